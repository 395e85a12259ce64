// Gemini obeys the first rule that matches, and ours must outrank the user's to beat what they approve in
// advance. So their rules are repeated above ours, in their own order, with nothing left more lenient.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { stringify } from "smol-toml";
import type { Access } from "./profile.ts";
import { readSettings, strings, type Table, table } from "./settings-file.ts";

/** One of the user's rules. `rank` is Gemini's: the tier, plus a thousandth of the priority. */
export type Rule = Table & { readonly rank: number };

export const TIERS = { extension: 2, user: 4, admin: 5 };
const TOP_PRIORITY = 999;
const SHELL = "run_shell_command";
const WRITE_TOOLS = ["replace", "write_file", SHELL, "mcp_*", "discovered_tool_*"];
const READ_TOOLS = ["read_file", "list_directory", "glob", "grep_search", "search_file_content"];
export const ASKING_MODES = ["default", "plan"];

/** The rules in policy files and folders of them. Like Gemini, it passes over a file that it cannot read. */
export async function rulesIn(paths: readonly string[], tier: number): Promise<Rule[]> {
  const rules: Rule[] = [];
  for (const path of paths) {
    const files = (await readdir(path).catch(() => [""])).map((name) => join(path, name));
    for (const file of files.filter((name) => name.endsWith(".toml"))) {
      const { rule = [] } = await readSettings(file).catch((): Table => ({}));
      for (const each of [rule].flat().map(table)) {
        if (typeof each.priority === "number") rules.push({ ...each, rank: tier + each.priority / 1000 });
      }
    }
  }
  return rules;
}

/** A list such as `["replace", "run_shell_command(git)"]`. */
function allowing(list: unknown, rank: number): Rule[] {
  return strings(list).map((entry) => {
    const [, name, commandPrefix] = /^([\w-]+)\((.*)\)$/.exec(entry) ?? [entry, entry];
    const toolName = name === "ShellTool" ? SHELL : name;
    return {
      toolName,
      ...(toolName === SHELL && commandPrefix && { commandPrefix }),
      decision: "allow",
      rank,
    };
  });
}

/** One table of Gemini's settings, from its layers, weakest first. */
export const section = (layers: readonly Table[], name: string): Table =>
  Object.fromEntries(layers.flatMap((layer) => Object.entries(table(layer[name]))));

/** The rules that Gemini makes of its settings, at the ranks it gives them. */
export function rulesOf(layers: readonly Table[]): Rule[] {
  const [tools, servers] = [section(layers, "tools"), section(layers, "mcpServers")];
  const united = (name: string, key: string): string[] =>
    layers.flatMap((layer) => strings(table(layer[name])[key]));
  const allowed = allowing(tools.allowed, 4.3);
  const deny = (toolName: unknown, rank: number): Rule => ({ toolName, decision: "deny", rank });
  return [
    ...united("mcp", "excluded").map((mcpName) => ({ ...deny("*", 4.9), mcpName })),
    deny(united("tools", "exclude"), 4.4),
    { toolName: strings(tools.confirmationRequired), decision: "ask_user", rank: 4.35 },
    ...allowed,
    ...(allowed.some(({ commandPrefix }) => commandPrefix) ? [deny(SHELL, 4.29)] : []),
    ...(tools.core ? [...allowing(tools.core, 4.25), deny("*", 4.24)] : []).map((rule) => ({
      ...rule,
      modes: ["default"],
    })),
    // A server that the client names again loses its filters.
    ...Object.entries(servers).flatMap(([mcpName, server]) => {
      const { excludeTools, includeTools } = table(server);
      const included = includeTools ? [...allowing(includeTools, 0.2), deny("*", 0.1)] : [];
      return [deny(strings(excludeTools), 6), ...included].map((rule) => ({ ...rule, mcpName }));
    }),
  ];
}

/** A rule as far as it bears on the tools that we decide about, if it does. */
function restate(rule: Rule, access: Access): Rule | [] {
  const ask = access === "ask";
  const ours = ask ? WRITE_TOOLS : READ_TOOLS;
  const names = strings(rule.toolName).flatMap((name) => {
    if (rule.mcpName || /^(mcp|discovered_tool)_/.test(name)) return ask ? name : [];
    if (name !== "*") return ours.includes(name) ? name : [];
    return ours;
  });
  const given = strings(rule.modes);
  const modes = ASKING_MODES.filter((mode) => given.length === 0 || given.includes(mode));
  if (names.length === 0 || modes.length === 0 || access === "no-tools") return [];
  // Nobody is asked in a read-only turn.
  const [lenient, stricter] = ask ? ["ask_user", "ask_user"] : ["allow", "deny"];
  const decision = rule.decision === "allow" ? lenient : rule.decision === "ask_user" ? stricter : "deny";
  return { ...rule, toolName: names.length === 1 ? names[0] : names, modes, decision };
}

/** Two policy files, since Gemini drops a whole file for one bad rule: the user's rules, and ours below them. */
export function policies(access: Access, usersRules: readonly Rule[]): string[] {
  const restated = usersRules.flatMap((rule) => restate(rule, access));
  const ranks = [...new Set(restated.map(({ rank }) => rank))].sort((a, b) => b - a);
  const priorityAt = (place: number): number => Math.max(0, TOP_PRIORITY - place);
  const priority = priorityAt(ranks.length);
  const denyAll = { toolName: "*", decision: "deny", priority: priorityAt(ranks.length + 1) };
  const ours =
    access === "ask"
      ? [
          { toolName: WRITE_TOOLS, decision: "ask_user", priority, modes: ["default"] },
          { toolName: SHELL, decision: "deny", priority, modes: ["plan"] },
        ]
      : [denyAll, ...(access === "read-only" ? [{ toolName: READ_TOOLS, decision: "allow", priority }] : [])];
  const theirs = restated.map(({ rank, ...rule }) => ({
    ...rule,
    priority: priorityAt(ranks.indexOf(rank)),
  }));
  return [theirs, ours].map((rule) => stringify({ rule }));
}
