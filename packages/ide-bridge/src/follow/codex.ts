import { resolve } from "node:path";
import { type AgentEdit, fields, type Landmark, phaseOf, textOf } from "./edit.ts";

/** One `*** … File:` section, without its header. */
interface Section {
  readonly verb: string;
  readonly name: string;
  movedTo?: string;
  readonly body: string[];
}

function sections(patch: string): Section[] {
  const found: Section[] = [];
  for (const line of patch.split("\n")) {
    const [, verb, name = ""] = /^\*\*\* (Add File|Update File|Delete File|Move to): (.+)/s.exec(line) ?? [];
    const current = found.at(-1);
    if (line.startsWith("*** End Patch")) break;
    if (verb === undefined) current?.body.push(line);
    else if (verb !== "Move to") found.push({ verb, name: name.trim(), body: [] });
    else if (current) current.movedTo = name.trim();
  }
  return found;
}

/** The first chunk that changes something, as it reads on one side of the patch. */
function firstChange(body: readonly string[], phase: AgentEdit["phase"]): Landmark | undefined {
  const change = body.findIndex((line) => /^[-+]/.test(line));
  if (change < 0) return undefined;
  const isBoundary = (line: string): boolean => /^(@@|\*\*\*)/.test(line);
  const start = body.findLastIndex((line, index) => index < change && isBoundary(line)) + 1;
  const end = body.findIndex((line, index) => index > change && isBoundary(line));
  const chunk = body.slice(start, end < 0 ? undefined : end);
  const side = chunk.filter((line) => !line.startsWith(phase === "before" ? "+" : "-"));
  if (side.length === 0) return undefined;
  return {
    text: side.map((line) => line.slice(1)).join("\n"),
    context: change - start,
    wholeLines: true,
    below: body.slice(0, start).flatMap((line) => /^@@ (.*\S)/.exec(line)?.[1] ?? []),
    // A chunk that only adds, with no context, is appended to the file.
    last: body[end] === "*** End of File" || chunk.every((line) => line.startsWith("+")),
  };
}

/**
 * The edits in a Codex PreToolUse or PostToolUse payload for `apply_patch`, in the patch's order. A moved
 * file has its old name before and its new name after. Deleted files, and any other value, give none.
 */
export function parseCodexHook(payload: unknown): AgentEdit[] {
  const { hook_event_name, tool_name, tool_input, cwd } = fields(payload);
  const phase = phaseOf(hook_event_name);
  if (!phase || tool_name !== "apply_patch" || typeof cwd !== "string") return [];
  return sections(textOf(fields(tool_input).command)).flatMap(
    ({ verb, name, movedTo, body }): AgentEdit[] => {
      if (verb === "Delete File") return [];
      const path = resolve(cwd, (phase === "after" && movedTo) || name);
      return [
        verb === "Add File" ? { path, phase, line: 0 } : { path, phase, landmark: firstChange(body, phase) },
      ];
    },
  );
}
