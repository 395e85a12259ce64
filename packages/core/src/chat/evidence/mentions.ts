// Finds the files that a question names, even by a path from another machine, as a stack trace does.
import type { Query } from "./query.ts";

interface Mentioned {
  /** 1, or less where the name fits several files. */
  share: number;
  /** The same, for a mention in the first line. */
  titleShare: number;
  /** The lines given with it, 1-based. */
  readonly lines: number[];
}

export type Mentions = ReadonlyMap<string, Mentioned>;

const PATH_AND_LINE = /([\p{L}\p{N}_.@+-][\p{L}\p{N}_./@+-]*)(?:(?::|#L|", line |\()(\d+))?/gu;

function mentionsIn(text: string): { path: string; line: number | undefined; offset: number }[] {
  return [...text.replaceAll("\\", "/").matchAll(PATH_AND_LINE)]
    .map(({ 1: path = "", 2: line, index }) => ({
      path: path.replace(/\.$/, ""),
      line: line ? Number(line) : undefined,
      offset: index,
    }))
    .filter(({ path }) => /[./][a-z_]|^[A-Z][a-z]+file$/.test(path));
}

export function mentionedFiles(paths: readonly string[], query: Query): Mentions {
  const found = new Map<string, Mentioned>();
  const mentions = mentionsIn(query.text);
  if (mentions.length === 0) return found;
  const byName = new Map<string, string[]>();
  for (const path of paths) {
    const name = path.slice(path.lastIndexOf("/") + 1);
    for (const key of [name, name.replace(/\.\w+$/, "/")]) byName.getOrInsert(key, []).push(path);
  }
  /** Those of `candidates` whose paths end most like `parts`, if they agree on at least `least` of them. */
  const closest = (parts: string[], key: string, least: number): string[] => {
    const candidates = byName.get(key) ?? [];
    const agreement = candidates.map((path) => {
      const own = path.split("/");
      let count = 1;
      while (count < own.length && own.at(-count - 1) === parts.at(-count - 1)) count++;
      return count;
    });
    const best = agreement.reduce((a, b) => Math.max(a, b), least);
    return candidates.filter((_path, index) => agreement[index] === best);
  };
  for (const { path, line, offset } of mentions) {
    const parts = path.split("/");
    let matches = closest(parts, parts.at(-1)!, 1);
    // A module's name, such as `app.models.user.User.save`.
    const names = parts.length === 1 ? path.split(".") : parts;
    for (let end = names.length; matches.length === 0 && end >= 2; end--)
      matches = closest(names.slice(0, end), `${names[end - 1]}/`, 2);
    for (const match of matches) {
      const entry = found.get(match) ?? { share: 0, titleShare: 0, lines: [] };
      entry.share = Math.max(entry.share, 1 / matches.length);
      if (offset < query.title.length) entry.titleShare = entry.share;
      if (line !== undefined) entry.lines.push(line);
      found.set(match, entry);
    }
  }
  return found;
}
