// Finding files, and text in them, across the workspace.
import { statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { errorCode, type RevealTarget, ShijimiError } from "@shijimi/core";
import { Repository, runGit } from "@shijimi/core/git";
import type { App } from "../app/app.ts";
import { shorten } from "../screen/cells.ts";
import { type Choice, fuzzy, MAX_MATCHES, pick } from "../widgets/picker.ts";

/** Outside a repository nothing says what to ignore, so the walk stops after this many files. */
const MAX_WALKED = 100_000;
const MAX_HITS = 1000;
const MAX_GREP_BYTES = 32 * 2 ** 20;
const MAX_HIT_LENGTH = 200;
/** So little is shown in front of a match that it stays in sight at 80 columns. */
const LEAD_CELLS = 20;

async function walk(root: string): Promise<string[]> {
  const files: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    for (const entry of await readdir(join(root, folder), { withFileTypes: true }).catch(() => [])) {
      if (!entry.isDirectory()) files.push(join(folder, entry.name));
      else if (!/^(\.|node_modules$)/.test(entry.name)) folders.push(join(folder, entry.name));
    }
    if (files.length + folders.length > MAX_WALKED) break;
  }
  return files;
}

/** The workspace's files that git does not ignore, those of submodules too, relative to its root. */
export async function listFiles(root: string): Promise<string[]> {
  const repository = await Repository.find({ root });
  if (!repository) return walk(root);
  const [tracked, untracked] = await Promise.all([
    repository.run(["ls-files", "-z", "--deduplicate", "--recurse-submodules"]),
    repository.untrackedFiles(),
  ]);
  return tracked.fields.concat(untracked.filter((path) => !path.endsWith("/")));
}

/** Git also lists deleted files. Looking only at the best matches spares a large tree a pass over all of it. */
function onDisk(root: string, matches: readonly Choice<string>[]): Choice<string>[] {
  const kept: Choice<string>[] = [];
  for (const match of matches) {
    try {
      const stats = statSync(join(root, match.value), { throwIfNoEntry: false });
      if (stats?.isFile() && kept.push(match) >= MAX_MATCHES) break;
    } catch {
      // It cannot be reached.
    }
  }
  return kept;
}

export async function pickFile(app: App, initial = ""): Promise<void> {
  const match = fuzzy(
    listFiles(app.root).then((paths) => paths.map((path) => ({ value: path, label: path }))),
  );
  const path = await pick<string>(app, {
    title: "Open a file",
    initial,
    choices: async (query, signal) => onDisk(app.root, await match(query, signal)),
    cut: "start",
  });
  if (path !== undefined) app.editor.reveal({ path: join(app.root, path) });
}

/** Literal text in saved files. Case counts only if there is a capital. */
async function grep(
  root: string,
  tracked: boolean,
  query: string,
  signal: AbortSignal,
): Promise<Choice<RevealTarget>[]> {
  const anyCase = query === query.toLowerCase();
  const flags = [
    tracked ? "--untracked" : "--no-index",
    "--exclude-standard",
    "--no-color",
    "--no-column",
    "-nzIF",
  ];
  const args = ["grep", ...flags, ...(anyCase ? ["-i"] : []), "-f", "-"];
  const { text } = await runGit(args, {
    cwd: root,
    input: query,
    accept: [0, 1],
    maxBytes: MAX_GREP_BYTES,
    signal,
  }).catch((error: unknown) => {
    throw errorCode(error) === "output-too-large"
      ? new ShijimiError("too-many", "Too many matches; type more")
      : error;
  });
  const hits: Choice<RevealTarget>[] = [];
  for (const [, path = "", number, row = ""] of text.matchAll(/([^\0]+)\0(\d+)\0([^\n]*)\n?/g)) {
    const line = Number(number) - 1;
    const found = line === 0 ? row.replace(/^\ufeff/, "") : row;
    const character = Math.max(0, (anyCase ? found.toLowerCase() : found).indexOf(query));
    const range = { start: { line, character }, end: { line, character: character + query.length } };
    const before = shorten(found.slice(0, character).trimStart().slice(-MAX_HIT_LENGTH), LEAD_CELLS, "start");
    hits.push({
      value: { path: join(root, path), range },
      place: `${path}:${number}`,
      label: before + found.slice(character, character + MAX_HIT_LENGTH).trimEnd(),
      matched: Array.from({ length: query.length }, (_, index) => before.length + index),
    });
    if (hits.length >= MAX_HITS) break;
  }
  return hits;
}

export async function searchProject(app: App): Promise<void> {
  const tracked = (await Repository.find({ root: app.root })) !== undefined;
  const target = await pick<RevealTarget>(app, {
    title: "Search the workspace",
    choices: (query, signal) => (query.trim() ? grep(app.root, tracked, query, signal) : []),
  });
  if (target) app.editor.reveal(target);
}
