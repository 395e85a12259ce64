import { isAbsolute } from "node:path";
import { type AgentEdit, fields, textOf } from "./edit.js";
import { replacement } from "./locate.js";

/** The parts of an ACP tool call that tell where it works. Merge its updates first: they come piecemeal. */
export interface ToolCallLike {
  readonly kind?: string | null;
  readonly status?: string | null;
  /** Lines are 1-based. */
  readonly locations?: readonly { readonly path: string; readonly line?: number | null }[] | null;
  readonly content?: readonly unknown[] | null;
}

/** The edits of an ACP tool call of kind `edit` or `move`. Other kinds, and failed calls, give none. */
export function parseToolCall({ kind, status, locations, content }: ToolCallLike): AgentEdit[] {
  if ((kind !== "edit" && kind !== "move") || status === "failed") return [];
  const phase = status === "completed" ? "after" : "before";
  const edits = new Map<string, AgentEdit>();
  const diffs = (content ?? []).map(fields).filter(({ type }) => type === "diff");
  for (const { path, line } of [...(locations ?? []), ...diffs].map(fields)) {
    if (typeof path !== "string" || !isAbsolute(path) || edits.has(path)) continue;
    const fromLine = Number.isInteger(line) ? Math.max(0, (line as number) - 1) : undefined;
    // A diff says more than a location, whose line is often that of the context above the change.
    const { oldText, newText } = diffs.find((diff) => diff.path === path) ?? {};
    const landmark = replacement(textOf(oldText), textOf(newText), phase === "after");
    edits.set(
      path,
      landmark ? { path, phase, landmark: { ...landmark, fromLine } } : { path, phase, line: fromLine },
    );
  }
  return [...edits.values()];
}
