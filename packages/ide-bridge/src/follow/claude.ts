import { resolve } from "node:path";
import { type AgentEdit, fields, items, phaseOf, textOf } from "./edit.ts";
import { firstChangedLine, replacement } from "./locate.ts";

const EDIT_TOOLS: readonly unknown[] = ["Edit", "MultiEdit", "Write", "NotebookEdit"];

/** The first changed line by the tool's own account, which includes what the user changed in the diff. */
function reportedLine(response: unknown): number | undefined {
  const { structuredPatch, type, original_file, updated_file } = fields(response);
  const { newStart, lines } = fields(items(structuredPatch)[0]);
  if (Number.isInteger(newStart)) {
    const context = items(lines).findIndex((line) => /^[-+]/.test(textOf(line)));
    return Math.max(0, (newStart as number) - 1 + Math.max(0, context));
  }
  if (updated_file) return firstChangedLine(textOf(original_file), textOf(updated_file));
  return type === "create" ? 0 : undefined;
}

/**
 * The edit in a Claude Code PreToolUse or PostToolUse payload for Edit, MultiEdit, Write or
 * NotebookEdit. Any other value gives none.
 */
export function parseClaudeHook(payload: unknown): AgentEdit[] {
  const { hook_event_name, tool_name, tool_input, tool_response, cwd } = fields(payload);
  const input = fields(tool_input);
  const phase = phaseOf(hook_event_name);
  const name = input.file_path ?? input.notebook_path;
  if (!phase || !EDIT_TOOLS.includes(tool_name) || typeof name !== "string" || typeof cwd !== "string")
    return [];

  const { old_string, new_string } = fields(items(input.edits)[0] ?? input);
  const landmark =
    typeof input.cell_id === "string"
      ? { text: `"id": ${JSON.stringify(input.cell_id)}` }
      : replacement(textOf(old_string), textOf(new_string), phase === "after");
  return [{ path: resolve(cwd, name), phase, line: reportedLine(tool_response), landmark }];
}
