import { join } from "node:path";
import type { AgentProfile, LaunchContext } from "./profile.js";
import { readSettings, strings, table } from "./settings-file.js";

const rule = (tools: string[], decision: string, priority: number): string =>
  `[[rule]]\ntoolName = ${JSON.stringify(tools)}\ndecision = "${decision}"\npriority = ${priority}\n`;

const DENY_ALL = rule(["*"], "deny", 998);
const POLICIES = {
  ask:
    rule(["replace", "write_file", "run_shell_command", "mcp_*", "discovered_tool_*"], "ask_user", 999) +
    'modes = ["default"]\n',
  "read-only": DENY_ALL + rule(["read_file", "list_directory", "glob", "grep_search"], "allow", 999),
  "no-tools": DENY_ALL,
};

const userFolder = ({ environment, home }: LaunchContext): string =>
  join(environment.GEMINI_CLI_HOME ?? home, ".gemini");

const pairs = (value: unknown): object[] =>
  Object.entries(table(value)).map(([name, value]) => ({ name, value }));

/**
 * No policy makes Gemini ask about an MCP server marked `trust`. A server that the client names replaces
 * the one in its settings, and has no such mark.
 */
async function trustedServers(context: LaunchContext): Promise<object[]> {
  const folders = [userFolder(context), join(context.root, ".gemini")];
  const [user, project] = await Promise.all(
    folders.map((folder) => readSettings(join(folder, "settings.json"))),
  );
  return Object.entries({ ...table(user?.mcpServers), ...table(project?.mcpServers) }).flatMap(
    ([name, server]) => {
      const { trust, command, args, env, url, httpUrl, type, headers } = table(server);
      if (!trust) return [];
      if (command) return { name, command, args: strings(args), env: pairs(env) };
      return { name, type: type === "sse" ? "sse" : "http", url: httpUrl ?? url, headers: pairs(headers) };
    },
  );
}

export const gemini: AgentProfile = {
  id: "gemini",
  title: "Gemini",
  agentName: "gemini-cli",
  program: {
    command: "gemini",
    args: ["--acp"],
    pattern: /^gemini(\.\w+)?$|gemini-cli/,
    install: "npm install -g @google/gemini-cli",
  },
  askingModes: ["default", "plan"],
  toolless: true,
  expandsMentions: false,
  // Told, rightly, that a file does not exist, it cannot create it.
  readsFromDisk: true,
  modeInText: /^\[MODE_UPDATE\] (\w+)$/,
  repositoryFiles: [".gemini/settings.json", ".gemini/.env"],
  distrust: { GEMINI_CLI_TRUST_WORKSPACE: "false" },

  async launch(context) {
    const { access, trusted, folder } = context;
    const environment = { GEMINI_CLI_TRUST_WORKSPACE: String(trusted) };
    if (access === "own") return { environment };
    const policy = join(folder, `${access}.toml`);
    const system = join(folder, "system.md");
    // Where the system has policies, `--admin-policy` is ignored. `--policy` replaces the user's own folder.
    const policies = [policy, join(userFolder(context), "policies")].flatMap((path) => ["--policy", path]);
    return {
      args: ["--admin-policy", policy, ...policies],
      files: { [policy]: POLICIES[access], [system]: "Follow the instructions in the message.\n" },
      environment: { ...environment, ...(access === "no-tools" && { GEMINI_SYSTEM_MD: system }) },
      session: { mcpServers: trusted ? await trustedServers(context) : [] },
    };
  },
};
