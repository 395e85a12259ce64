// Tool calls as plain text, for the panel and `shj ask`.
import type { ToolCall } from "@shijimi/acp";
import { diffText } from "@shijimi/core/git";
import { displayPath } from "../paths.ts";

export const STATUS_MARKS = { pending: "○", in_progress: "◐", completed: "●", failed: "✗" } as const;

const VERBS: Partial<Record<ToolCall["kind"], string>> = { read: "Read ", edit: "Edit ", search: "Search " };

/** A title with the workspace's path taken out, and the verb or the files where the agent leaves them out. */
export function callTitle({ title, kind, locations }: ToolCall, root: string): string {
  if (/^Edit(ing)? files$/.test(title) && locations.length > 0)
    return `Edit ${locations.map(({ path }) => displayPath(root, path)).join(", ")}`;
  const verb = /^\p{Lu}\p{Ll}+(\s|$)|^grep /u.test(title) ? "" : (VERBS[kind] ?? "");
  return verb + title.replaceAll(`${root}/`, "");
}

/** A call in words, for someone who is asked to allow it. Each part leaves out what another, or a diff, says. */
export function describeCall(
  call: ToolCall,
  root: string,
): { title: string; detail: string; places: string } {
  const title = call.command !== undefined && call.title.includes(call.command) ? "" : callTitle(call, root);
  const detail = callDetail(call);
  const places = call.locations
    .filter(({ path }) => !call.diffs.some((diff) => diff.path === path))
    .map(({ path }) => displayPath(root, path))
    .filter((path) => !`${title} ${detail}`.includes(path));
  return { title, detail, places: places.join("\n") };
}

/** What a call would do, where its diffs do not say: its command, else its description and arguments. */
function callDetail({ command, diffs, input, text }: ToolCall): string {
  if (command !== undefined) return `$ ${command}`;
  if (diffs.length > 0) return "";
  const hasInput = typeof input === "object" && input !== null && Object.keys(input).length > 0;
  const values = hasInput ? Object.entries(input).filter(([, value]) => value !== text) : [];
  const lines = values.map(
    ([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  return [text, ...lines].filter(Boolean).join("\n");
}

/** Every line that a call would remove (`- `) or add (`+ `), uncut, each run under its `path:line`. */
export function changedLines({ diffs }: ToolCall, root: string): string[] {
  const marked = (mark: string, lines: readonly string[], start: number, count: number): string[] =>
    lines.slice(start, start + count).map((line) => `${mark} ${line.replace(/\r?\n$/, "")}`);
  return diffs.flatMap(({ path, oldText, newText }) => {
    const { before, after, hunks } = diffText(oldText, newText);
    return hunks.flatMap((hunk) => [
      `${displayPath(root, path)}:${hunk.afterStart + 1}`,
      ...marked("-", before, hunk.beforeStart, hunk.beforeCount),
      ...marked("+", after, hunk.afterStart, hunk.afterCount),
    ]);
  });
}
