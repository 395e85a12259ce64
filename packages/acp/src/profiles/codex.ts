import { existsSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { realPath } from "@shijimi/core/system";
import { standInHome } from "./codex-home.ts";
import type { AgentProfile } from "./profile.ts";
import { readSettings, type Table, table } from "./settings-file.ts";

const SYSTEM_FOLDER = "/etc/codex";

/** Features that act outside the sandbox. */
const READ_ONLY_FEATURES = {
  hooks: false,
  apps: false,
  plugins: false,
  browser_use: false,
  computer_use: false,
  image_generation: false,
};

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

/** A folder and those above it. */
const upwards = (folder: string): string[] =>
  dirname(folder) === folder ? [] : [folder, ...upwards(dirname(folder))];

/** The `.codex` folders that Codex reads in a trusted workspace, from the top of the repository down. */
function projectFolders(root: string): string[] {
  const folders = upwards(root);
  const top = folders.findIndex((folder) => existsSync(join(folder, ".git")));
  return folders
    .slice(0, Math.max(top, 0) + 1)
    .map((folder) => join(folder, ".codex"))
    .reverse();
}

/**
 * Codex runs the hooks that the user has approved, which it lists as `path:event:group:index`. Those that
 * would answer in the user's place go off, and the rest stay approved under their paths in the stand-in home.
 */
function hookStates(states: Table, home: string, standIn: string | undefined): Table {
  const restated = Object.entries(states).map(([key, state]) => {
    const folder = [home, realPath(home)].find((each) => key.startsWith(each + sep));
    return [
      folder && standIn ? realPath(standIn) + key.slice(folder.length) : key,
      /:permission_request:\d+:\d+$/.test(key) ? { enabled: false } : state,
    ];
  });
  return Object.fromEntries(restated) as Table;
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
  repositoryFiles: [".codex/config.toml", ".codex/hooks.json", ".codex/rules", "AGENTS.md"],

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
    const project = trusted ? projectFolders(root).filter((folder) => folder !== realPath(home)) : [];
    const folders = [SYSTEM_FOLDER, home, ...project];
    const layers = await Promise.all(folders.map((folder) => readSettings(join(folder, "config.toml"))));
    const { mcp_servers: servers, apps } = [...layers, config].reduce(merge);
    const standIn = await standInHome(home, [SYSTEM_FOLDER, ...project], context.folder);
    // A repository cannot approve a hook.
    const approved = table(table(merge(layers[1]!, config).hooks).state);
    const guard =
      access === "ask"
        ? {
            mcp_servers: mapTable(servers, prompting),
            apps: mapTable(apps, prompting),
            hooks: { state: hookStates(approved, home, standIn?.path) },
          }
        : {
            mcp_servers: mapTable(servers, () => ({ enabled: false })),
            features: READ_ONLY_FEATURES,
            web_search: "disabled",
          };
    return {
      files: standIn?.files,
      ended: standIn?.ended,
      environment: {
        ...(standIn && { CODEX_HOME: standIn.path }),
        CODEX_SQLITE_HOME: environment.CODEX_SQLITE_HOME ?? home,
        INITIAL_AGENT_MODE: "read-only",
        CODEX_CONFIG: JSON.stringify(merge(config, guard)),
      },
    };
  },
};
