import { isUtf8 } from "node:buffer";
import { basename, dirname } from "node:path";
import { ShijimiError } from "@shijimi/core";
import { readContent } from "@shijimi/core/git";
import { realPath } from "@shijimi/core/system";
import { table } from "../profiles/settings-file.ts";
import type { ToolCall, ToolDiff } from "../transcript.ts";

/** A file's text, or `undefined` if there is no such file. It throws for bytes that are not UTF-8. */
export async function readDisk(path: string): Promise<string | undefined> {
  const content = await readContent(dirname(path), basename(path));
  if (content && !isUtf8(content.bytes)) throw new ShijimiError("not-utf8", `${path} is not UTF-8 text`);
  return content?.bytes.toString();
}

const withLf = (text: string): string => text.replaceAll("\r\n", "\n");
const textAt = async (path: string): Promise<string> => withLf((await readDisk(path).catch(() => "")) ?? "");

/**
 * The call with diffs that show what would really happen, and to which file, if a link is in the way.
 * Claude gives only the text it replaces, however often that occurs, and shows a file that it overwrites as new.
 * Codex shows a move as an edit of its target, and only names the source.
 */
export async function withWholeFiles(call: ToolCall): Promise<ToolCall> {
  const everywhere = table(call.input).replace_all === true;
  const onlyNamed = call.locations
    .filter(({ path }) => call.diffs.length > 0 && !call.diffs.some((diff) => diff.path === path))
    .map(async ({ path }): Promise<ToolDiff> => ({ path, oldText: await textAt(path), newText: "" }));
  const removals = await Promise.all(onlyNamed);
  const diffs = call.diffs.map(async (diff): Promise<ToolDiff[]> => {
    const path = realPath(diff.path);
    const [whole, from, to] = [await textAt(path), withLf(diff.oldText), withLf(diff.newText)];
    const source = removals.find(({ oldText }) => oldText && oldText === from);
    if (source) return [source, { path, oldText: whole, newText: to }];
    if (!whole.includes(from) || whole === from) return [{ ...diff, path }];
    const newText = from ? whole[everywhere ? "replaceAll" : "replace"](from, () => to) : to;
    return [{ path, oldText: whole, newText }];
  });
  return { ...call, diffs: (await Promise.all(diffs)).flat() };
}
