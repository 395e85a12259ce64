import { isAbsolute } from "node:path";
import { type AgentEdit, fields, textOf } from "./edit.ts";
import { replacement } from "./locate.ts";

/** The parts of an ACP tool call that tell where it works. Merge its updates first: they come piecemeal. */
export interface ToolCallLike {
  readonly kind?: string | null;
  readonly status?: string | null;
  /** Lines are 1-based. */
  readonly locations?: readonly { readonly path: string; readonly line?: number | null | undefined }[] | null;
  readonly content?: readonly unknown[] | null;
  /** The diffs of `content`, as a `ToolCall` of `@shijimi/acp` has them. */
  readonly diffs?: readonly { readonly path: string; readonly oldText: string; readonly newText: string }[];
}

/** The edits of an ACP tool call of kind `edit` or `move`. Other kinds, and failed calls, give none. */
export function parseToolCall(call: ToolCallLike): AgentEdit[] {
  const { kind, status, locations, content } = call;
  if ((kind !== "edit" && kind !== "move") || status === "failed") return [];
  const phase = status === "completed" ? "after" : "before";
  const edits = new Map<string, AgentEdit>();
  const diffs = call.diffs?.map(fields) ?? (content ?? []).map(fields).filter(({ type }) => type === "diff");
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
