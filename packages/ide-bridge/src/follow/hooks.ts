// Puts the follow hook into the agents' settings, and takes it out again.
import { readFile, rm, rmdir } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { errorCode, errorMessage, ShijimiError } from "@shijimi/core";
import { isWithin, writeWhole } from "@shijimi/core/system";
import { asset, claudeFolder, type Environment, homeFolder } from "../paths.ts";
import { fields, items } from "./edit.ts";

/** An agent that has hooks. */
export type HookAgent = "claude" | "codex";

/** Options of {@link installHooks}, {@link uninstallHooks} and {@link hookStatus}. */
export interface HookOptions {
  /** Both unless given. */
  readonly agents?: readonly HookAgent[];
  /** Says where the agents' settings are. `process.env` unless given. */
  readonly environment?: Environment;
}

/** The state of one agent's hook, after the call. */
export interface HookReport {
  readonly agent: HookAgent;
  /** Its settings file. */
  readonly path: string;
  /** The hook is there, whole and up to date. */
  readonly installed: boolean;
  /** This call wrote or removed something. */
  readonly changed: boolean;
}

type Json = Record<string, unknown>;

/** One agent's files as they are now. */
interface Setup {
  readonly agent: HookAgent;
  readonly path: string;
  readonly text: string | undefined;
  readonly settings: Json;
  readonly scriptPath: string;
  readonly script: string | undefined;
  /** Our entry for each event. */
  readonly group: Json;
}

const SCRIPT_NAME = "shijimi-follow.sh";
const EVENTS = ["PreToolUse", "PostToolUse"];
const AGENTS = {
  claude: { folder: claudeFolder, file: "settings.json", matcher: "Edit|MultiEdit|Write|NotebookEdit" },
  codex: {
    folder: (environment: Environment) =>
      resolve(environment.CODEX_HOME || join(homeFolder(environment), ".codex")),
    file: "hooks.json",
    matcher: "apply_patch",
  },
};

/**
 * The same words in sh, zsh and fish, with no port or version in them: Codex asks for trust again whenever
 * they change. `$HOME` and `cat` keep settings that are shared between machines harmless: without the script,
 * the payload is still read.
 */
function commandFor(script: string, home: string): string {
  const quoted = (text: string): string => `'${text.replaceAll("'", `'"'"'`)}'`;
  const path = isWithin(home, script) ? `"$HOME"/${quoted(relative(home, script))}` : quoted(script);
  return `sh ${path} 2>/dev/null || cat >/dev/null`;
}

const isObject = (value: unknown): boolean => fields(value) === value && !Array.isArray(value);
const isOurs = (hook: unknown): boolean => String(fields(hook).command).includes(SCRIPT_NAME);

function refuse(path: string, problem: string): never {
  throw new ShijimiError("bad-settings", `${path}: ${problem}. Nothing was changed; mend it and try again`);
}

async function readIfThere(path: string): Promise<string | undefined> {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(await readFile(path));
  } catch (error) {
    return errorCode(error) === "ENOENT" ? undefined : refuse(path, errorMessage(error));
  }
}

function parseSettings(path: string, text = ""): Json {
  let settings: unknown;
  try {
    settings = JSON.parse(text.trim() || "{}");
  } catch (error) {
    refuse(path, `not valid JSON (${errorMessage(error)})`);
  }
  if (!isObject(settings)) refuse(path, "expected a JSON object");
  const { hooks = {} } = fields(settings);
  if (!isObject(hooks)) refuse(path, `"hooks" should be an object`);
  for (const event of EVENTS) {
    if (!Array.isArray(fields(hooks)[event] ?? [])) refuse(path, `"hooks.${event}" should be a list`);
  }
  return settings as Json;
}

/** Reads every agent's files before anything is written, so that one broken file stops it all. */
function readSetups({
  agents = ["claude", "codex"],
  environment = process.env,
}: HookOptions): Promise<Setup[]> {
  return Promise.all(
    agents.map(async (agent) => {
      if (!Object.hasOwn(AGENTS, agent))
        throw new RangeError(`An agent must be claude or codex, not ${agent}`);
      const { folder, file, matcher } = AGENTS[agent];
      const path = join(folder(environment), file);
      const scriptPath = join(folder(environment), "hooks", SCRIPT_NAME);
      const [text, script] = await Promise.all([readIfThere(path), readIfThere(scriptPath)]);
      const command = commandFor(scriptPath, homeFolder(environment));
      const group = { matcher, hooks: [{ type: "command", command }] };
      return { agent, path, text, settings: parseSettings(path, text), scriptPath, script, group };
    }),
  );
}

/** `groups` less our hook, and less the groups that held nothing else. */
function withoutOurs(groups: readonly unknown[]): unknown[] {
  return groups.flatMap((group) => {
    const hooks = items(fields(group).hooks);
    if (!hooks.some(isOurs)) return [group];
    return hooks.every(isOurs) ? [] : [{ ...fields(group), hooks: hooks.filter((hook) => !isOurs(hook)) }];
  });
}

function added({ settings, group }: Setup): Json {
  const hooks = { ...fields(settings.hooks) };
  for (const event of EVENTS) {
    // Ours goes last and then stays where it is: Codex remembers trust by position.
    const groups = items(hooks[event]);
    if (!groups.some((other) => isDeepStrictEqual(other, group)))
      hooks[event] = [...withoutOurs(groups), group];
  }
  return { ...settings, hooks };
}

function removed({ settings }: Setup): Json {
  const hooks = { ...fields(settings.hooks) };
  for (const event of EVENTS.filter((name) => items(hooks[name]).length > 0)) {
    hooks[event] = withoutOurs(items(hooks[event]));
    if (items(hooks[event]).length === 0) delete hooks[event];
  }
  if (isDeepStrictEqual(hooks, fields(settings.hooks))) return settings;
  const { hooks: _, ...rest } = settings;
  return Object.keys(hooks).length > 0 ? { ...settings, hooks } : rest;
}

/** Writes `settings` if they differ, in the file's own indentation and line endings. */
async function save({ path, text = "\n", settings: old }: Setup, settings: Json): Promise<boolean> {
  if (isDeepStrictEqual(settings, old)) return false;
  const json = JSON.stringify(settings, undefined, /^[ \t]+(?=")/m.exec(text)?.[0] ?? 2);
  const mark = text.startsWith("\ufeff") ? "\ufeff" : "";
  const ending = text.includes("\r\n") ? "\r\n" : "\n";
  await writeWhole(path, mark + json.replaceAll("\n", ending) + (text.endsWith("\n") ? ending : ""));
  return true;
}

const currentScript = (): Promise<string> => readFile(asset("follow-hook.sh"), "utf8");

/**
 * Adds the follow hook to the agents' user settings and keeps the rest. It can be repeated. If a settings
 * file is broken it throws `bad-settings` and changes nothing.
 */
export async function installHooks(options: HookOptions = {}): Promise<HookReport[]> {
  const script = await currentScript();
  const reports: HookReport[] = [];
  for (const setup of await readSetups(options)) {
    const outdated = setup.script !== script;
    if (outdated) await writeWhole(setup.scriptPath, script);
    const changed = (await save(setup, added(setup))) || outdated;
    reports.push({ agent: setup.agent, path: setup.path, installed: true, changed });
  }
  return reports;
}

/** Removes what {@link installHooks} added, and nothing else. */
export async function uninstallHooks(options: HookOptions = {}): Promise<HookReport[]> {
  const reports: HookReport[] = [];
  for (const setup of await readSetups(options)) {
    const changed = (await save(setup, removed(setup))) || setup.script !== undefined;
    if (setup.script !== undefined) {
      await rm(setup.scriptPath);
      await rmdir(dirname(setup.scriptPath)).catch(() => {}); // It stays if it holds the user's own hooks.
    }
    reports.push({ agent: setup.agent, path: setup.path, installed: false, changed });
  }
  return reports;
}

/** Says which agents have the hook, and changes nothing. */
export async function hookStatus(options: HookOptions = {}): Promise<HookReport[]> {
  const script = await currentScript();
  return (await readSetups(options)).map((setup) => ({
    agent: setup.agent,
    path: setup.path,
    installed: setup.script === script && isDeepStrictEqual(added(setup), setup.settings),
    changed: false,
  }));
}
