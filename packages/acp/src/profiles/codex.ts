import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, symlink } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { errorCode } from "@shijimi/core";
import type { AgentProfile, AgentLaunch, LaunchContext } from "./profile.js";
import { readSettings, type Table, table } from "./settings-file.js";

/** Features that act outside the sandbox. */
const READ_ONLY_FEATURES = {
  hooks: false,
  apps: false,
  plugins: false,
  browser_use: false,
  computer_use: false,
  image_generation: false,
};

/** Rules are Starlark. Renamed to call this, those that forbid or prompt stay and those that allow go. */
const UNLESS_ALLOWED = `def unless_allowed(pattern, decision = "allow", **rest):
    if decision != "allow":
        prefix_rule(pattern = pattern, decision = decision, **rest)
`;

function merge(base: Table, over: Table): Table {
  const merged = Object.entries(over).map(([key, value]) => [
    key,
    value === table(value) ? merge(table(base[key]), table(value)) : value,
  ]);
  return { ...base, ...(Object.fromEntries(merged) as Table) };
}

function mapTable(value: unknown, change: (entry: Table) => Table): Table {
  return Object.fromEntries(
    Object.entries(table(value)).map(([name, entry]) => [name, change(table(entry))]),
  );
}

const prompting = ({ tools }: Table): Table => ({
  default_tools_approval_mode: "prompt",
  tools: mapTable(tools, () => ({ approval_mode: "prompt" })),
});

/** A folder and those above it. Codex reads `.codex` in each, up to the top of the repository. */
const upwards = (folder: string): string[] =>
  dirname(folder) === folder ? [] : [folder, ...upwards(dirname(folder))];

/**
 * A command that one of the user's rules allows runs unasked and outside the sandbox in every mode, and no
 * setting turns rules off. So Codex gets a home made of links to the real one, with rules of its own.
 */
async function withoutAllowRules(home: string, { folder }: LaunchContext): Promise<AgentLaunch> {
  if (!existsSync(join(home, "rules"))) return {};
  const standIn = join(folder, createHash("sha256").update(home).digest("hex").slice(0, 12));
  await mkdir(standIn, { recursive: true, mode: 0o700 });
  await mkdir(join(home, "sessions"), { recursive: true });
  for (const name of new Set([...(await readdir(home)), "auth.json"])) {
    if (name === "rules") continue;
    await symlink(join(home, name), join(standIn, name)).catch((error: unknown) => {
      if (errorCode(error) !== "EEXIST") throw error;
    });
  }
  const files: Record<string, string> = {};
  for (const name of await readdir(join(standIn, "rules")).catch(() => [])) {
    if (name.endsWith(".rules")) files[join(standIn, "rules", name)] = "";
  }
  for (const name of (await readdir(join(home, "rules"))).filter((each) => each.endsWith(".rules"))) {
    const rules = await readFile(join(home, "rules", name), "utf8");
    files[join(standIn, "rules", name)] =
      UNLESS_ALLOWED + rules.replaceAll(/\bprefix_rule\b/g, "unless_allowed");
  }
  return { files, environment: { CODEX_HOME: standIn } };
}

export const codex: AgentProfile = {
  id: "codex",
  title: "Codex",
  agentName: "@agentclientprotocol/codex-acp",
  program: {
    command: "codex-acp",
    args: [],
    pattern: /codex-acp/,
    install: "npm install -g @agentclientprotocol/codex-acp",
  },
  askingModes: ["read-only"],
  expandsMentions: false,
  cancelLeavesCommands: true,
  repositoryFiles: [".codex/config.toml", ".codex/hooks.json", ".codex/rules"],

  async launch(context) {
    const { access, root, trusted, environment } = context;
    const distrust = Object.fromEntries(
      upwards(root).map((folder) => [folder, { trust_level: "untrusted" }]),
    );
    const config = merge(
      table(JSON.parse(environment.CODEX_CONFIG || "{}")),
      trusted ? {} : { projects: distrust },
    );
    if (access === "own") return { environment: { CODEX_CONFIG: JSON.stringify(config) } };

    const home = resolve(environment.CODEX_HOME || join(context.home, ".codex"));
    const folders = ["/etc/codex", home, ...(trusted ? [join(root, ".codex")] : [])];
    const layers = await Promise.all(folders.map((folder) => readSettings(join(folder, "config.toml"))));
    const { mcp_servers: servers, apps } = [...layers, config].reduce(merge);
    const guard =
      access === "ask"
        ? { mcp_servers: mapTable(servers, prompting), apps: mapTable(apps, prompting) }
        : {
            mcp_servers: mapTable(servers, () => ({ enabled: false })),
            features: READ_ONLY_FEATURES,
            web_search: "disabled",
          };
    const rules = await withoutAllowRules(home, context);
    return {
      ...rules,
      environment: {
        ...rules.environment,
        CODEX_SQLITE_HOME: environment.CODEX_SQLITE_HOME ?? home,
        INITIAL_AGENT_MODE: "read-only",
        CODEX_CONFIG: JSON.stringify(merge(config, guard)),
      },
    };
  },
};
