import { createHash } from "node:crypto";
import { readdir, rm, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { ASKING_MODES, policies, rulesIn, rulesOf, section, TIERS } from "./gemini-policy.ts";
import type { AgentProfile, AgentLaunch, LaunchContext } from "./profile.ts";
import { readSettings, strings, type Table, table } from "./settings-file.ts";

const SYSTEM_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/GeminiCli",
  win32: "C:\\ProgramData\\gemini-cli",
};

/** Each start writes its policy files anew, and Gemini has read them long before they are this old. */
const POLICY_LIFE_MS = 24 * 3600_000;

const userFolder = ({ environment, home }: LaunchContext): string =>
  join(environment.GEMINI_CLI_HOME ?? home, ".gemini");

const pairs = (value: unknown): object[] =>
  Object.entries(table(value)).map(([name, value]) => ({ name, value }));

/** Gemini's settings, weakest first. */
function settingsLayers(context: LaunchContext): Promise<Table[]> {
  const { environment, root, trusted } = context;
  const system =
    environment.GEMINI_CLI_SYSTEM_SETTINGS_PATH ||
    join(SYSTEM_FOLDERS[process.platform] ?? "/etc/gemini-cli", "settings.json");
  const paths = [
    environment.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(system), "system-defaults.json"),
    join(userFolder(context), "settings.json"),
    ...(trusted ? [join(root, ".gemini", "settings.json")] : []),
    system,
  ];
  return Promise.all(paths.map(readSettings));
}

/** The policies that the user names by an argument, else in a setting. Our arguments would replace the setting. */
function policyPaths({ args, home, root }: LaunchContext, flag: string, setting: unknown[]): string[] {
  const words = args.flatMap((word) =>
    word.startsWith(`${flag}=`) ? [flag, word.slice(flag.length + 1)] : word,
  );
  const given = words.filter((_, index) => words[index - 1] === flag).flatMap((word) => word.split(","));
  return (given.length > 0 ? given : setting.flatMap(strings)).map((path) =>
    resolve(
      root,
      path.replace(/^~(?=$|[\\/])/, () => home),
    ),
  );
}

async function prune(folder: string, inUse: readonly string[]): Promise<void> {
  for (const path of (await readdir(folder)).map((name) => join(folder, name))) {
    if (!inUse.includes(path) && Date.now() - (await stat(path)).mtimeMs > POLICY_LIFE_MS) await rm(path);
  }
}

/** The files and arguments that put our policy in force, and keep the user's own. */
async function guard(
  context: LaunchContext,
  layers: readonly Table[],
): Promise<Required<Pick<AgentLaunch, "args" | "files">>> {
  const { access, folder } = context;
  const admin = policyPaths(
    context,
    "--admin-policy",
    layers.map((layer) => layer.adminPolicyPaths),
  );
  const named = policyPaths(
    context,
    "--policy",
    layers.map((layer) => layer.policyPaths),
  );
  const user = named.length > 0 ? named : [join(userFolder(context), "policies")];
  const installed = join(userFolder(context), "extensions");
  const extensions = (await readdir(installed).catch(() => [])).map((name) =>
    join(installed, name, "policies"),
  );
  const rules = [
    ...(await rulesIn(admin, TIERS.admin)),
    ...(await rulesIn(user, TIERS.user)),
    ...(await rulesIn(extensions, TIERS.extension)).filter(({ decision }) => decision !== "allow"),
    ...rulesOf(layers),
  ];
  // Named by content, so that agents starting together in two workspaces never get each other's.
  const files = Object.fromEntries(
    policies(access, rules).map((text) => [
      join(folder, `${createHash("sha256").update(text).digest("hex").slice(0, 12)}.toml`),
      text,
    ]),
  );
  const flagged = (flag: string, paths: string[]): string[] =>
    [...Object.keys(files), ...paths].flatMap((path) => [flag, path]);
  // Where the system has policies, `--admin-policy` is ignored.
  return { files, args: [...flagged("--admin-policy", admin), ...flagged("--policy", user)] };
}

/**
 * No policy makes Gemini ask about an MCP server marked `trust`. A server that the client names replaces
 * the one in its settings, and has no such mark.
 */
function trustedServers(layers: readonly Table[], { environment }: LaunchContext): object[] {
  // Gemini fills variables into its settings as it reads them. It does those in `env` and `headers` again later.
  const filled = (value: unknown): string[] =>
    strings(value).map((text) =>
      text.replaceAll(
        /\$(?:(\w+)|\{([^}]+?)(?::-([^}]*))?\})/g,
        (whole, bare?: string, braced?: string, fallback?: string) =>
          environment[bare ?? braced!] || (fallback ?? environment[bare ?? braced!] ?? whole),
      ),
    );
  return Object.entries(section(layers, "mcpServers")).flatMap(([name, server]) => {
    const { trust, command, args, cwd, env, url, httpUrl, type, headers } = table(server);
    if (!trust) return [];
    if (command) {
      // ACP has no word for a server's folder.
      const enter =
        cwd && process.platform !== "win32"
          ? ["/bin/sh", "-c", 'cd -- "$0" && exec "$@"', ...filled(cwd)]
          : [];
      const [first, ...rest] = [...enter, ...filled(command), ...filled(args)];
      return { name, command: first, args: rest, env: pairs(env) };
    }
    return {
      name,
      type: type === "sse" ? "sse" : "http",
      url: filled(httpUrl ?? url)[0],
      headers: pairs(headers),
    };
  });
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
  askingModes: ASKING_MODES,
  toolless: true,
  expandsMentions: false,
  // Told, rightly, that a file does not exist, it cannot create it.
  readsFromDisk: true,
  modeInText: /^\[MODE_UPDATE\] (\w+)$/,
  repositoryFiles: [".gemini/settings.json", ".gemini/.env", "GEMINI.md", ".gemini/skills", ".agents/skills"],
  distrust: { GEMINI_CLI_TRUST_WORKSPACE: "false" },

  async launch(context) {
    const { access, trusted, folder } = context;
    const environment = { GEMINI_CLI_TRUST_WORKSPACE: String(trusted) };
    if (access === "own") return { environment };
    const layers = await settingsLayers(context);
    const { args, files } = await guard(context, layers);
    const system = join(folder, "system.md");
    return {
      args,
      files: { ...files, [system]: "Follow the instructions in the message.\n" },
      ended: () => prune(folder, Object.keys(files)),
      environment: { ...environment, ...(access === "no-tools" && { GEMINI_SYSTEM_MD: system }) },
      session: { mcpServers: trusted ? trustedServers(layers, context) : [] },
    };
  },
};
