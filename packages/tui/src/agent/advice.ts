// Wording on setting an agent up, which the editor, `shj ask` and `shj doctor` share.
import { type AgentCommand, findAgents } from "@shijimi/acp";
import { userSettingsPath } from "../settings/read.ts";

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
