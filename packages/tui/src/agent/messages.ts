// Wording that the panel, `shj ask` and `shj doctor` share.
import { type AgentCommand, findAgents, type ToolCall } from "@shijimi/acp";
import { diffText } from "@shijimi/core/git";
import { displayPath } from "../paths.js";
import { userSettingsPath } from "../settings/read.js";

export const STATUS_MARKS = { pending: "○", in_progress: "◐", completed: "●", failed: "✗" } as const;

/** How to get an agent. */
export function agentAdvice(): string {
  const known = findAgents();
  const { command, args = [], path, install } = known.find((agent) => agent.path) ?? known[0]!;
  const lines = `command = "${command}"${args.length > 0 ? ` and args = ${JSON.stringify(args)}` : ""}`;
  const set = `under [agent] in ${userSettingsPath()}`;
  return path ? `Set ${lines} ${set}` : `Install one (${install}), or set its command ${set}`;
}

export const noAgent = (): string => `No agent is set up. ${agentAdvice()}`;

/** A command as one would type it. Its environment is left out, since it may hold a key. */
export function commandLine({ command, args = [] }: AgentCommand): string {
  return [command, ...args]
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ");
}

/** What a call would do, where its diffs do not say: its command, else its description and arguments. */
export function callDetail({ command, diffs, input, text }: ToolCall): string {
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
