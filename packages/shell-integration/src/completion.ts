import { constants } from "node:fs";
import { access, readdir, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, resolve } from "node:path";

/** The line being edited at a zsh prompt. */
export interface EditLine {
  readonly text: string;
  /** A UTF-16 offset into `text`. */
  readonly cursor: number;
}

/** What {@link complete} looks at. */
export interface CompletionRequest extends EditLine {
  readonly cwd: string;
  /** The shell's `PATH`. With it, the first word of a command is searched for among installed programs. */
  readonly searchPath?: string | undefined;
}

/** One row of a completion menu. */
export interface Completion {
  readonly label: string;
  readonly kind: "directory" | "subcommand" | "command";
  /** The keys that complete the word: perhaps backspaces, then quoted text. Never Enter. */
  readonly keys: string;
}

/** More would not be looked through. */
const MAX_COMPLETIONS = 200;

/** Most used first. */
const SUBCOMMANDS = new Map(
  Object.entries({
    git: "status add commit push pull diff log switch checkout branch fetch merge rebase restore stash show reset clone cherry-pick revert remote tag blame bisect grep init mv rm worktree",
    "git stash": "push pop list show apply drop",
    "git remote": "add remove rename set-url show",
    "git worktree": "add list remove prune",
    docker:
      "ps run build compose exec logs images pull push start stop restart rm rmi inspect network volume system",
    "docker compose": "up down logs build ps exec run restart pull",
    npm: "install run test start ci update uninstall exec init outdated audit ls link pack publish version",
    cargo: "build test run check clippy fmt add remove update doc bench clean new init install publish tree",
  }).map(([command, names]) => [command, names.split(" ")]),
);

const quote = (text: string): string => text.replace(/[^\w./+,:@\u0080-\uffff-]/g, "\\$&");
/** A name with a control character in it would act as a key when typed. */
const typeable = (name: string): boolean => !/[\0-\x1f\x7f-\x9f]/.test(name);
const orFalse = (check: Promise<unknown>): Promise<boolean> =>
  check.then((result) => result !== false).catch(() => false);

const isProgram = (path: string): Promise<boolean> =>
  orFalse(access(path, constants.X_OK).then(async () => (await stat(path)).isFile()));

async function directories(word: string, cwd: string): Promise<Completion[]> {
  const typed = word.replace(/\\(.)/g, "$1");
  const parent = typed.slice(0, typed.lastIndexOf("/") + 1);
  const prefix = typed.slice(parent.length);
  const folder = word.startsWith("~/") ? join(homedir(), parent.slice(1)) : resolve(cwd, parent);
  const names: string[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
    const { name } = entry;
    if (!name.startsWith(prefix) || (!prefix && name.startsWith(".")) || !typeable(name)) continue;
    const linked =
      entry.isSymbolicLink() && (await orFalse(stat(join(folder, name)).then((s) => s.isDirectory())));
    if (entry.isDirectory() || linked) names.push(name);
  }
  return names.sort().map((name) => ({
    label: `${name}/`,
    kind: "directory",
    keys: `${!typed && /^[-+]/.test(name) ? "./" : ""}${quote(name.slice(prefix.length))}/`,
  }));
}

async function programs(word: string, searchPath: string): Promise<Completion[]> {
  const paths = new Map<string, string>();
  for (const folder of searchPath.split(delimiter).filter((path) => isAbsolute(path))) {
    for (const name of await readdir(folder).catch(() => []))
      if (name.includes(word) && typeable(name) && !paths.has(name)) paths.set(name, join(folder, name));
  }
  const names = [...paths.keys()].sort();
  const ranked = [...new Set([...names.filter((name) => name.startsWith(word)), ...names])].slice(
    0,
    MAX_COMPLETIONS,
  );
  const runnable = await Promise.all(ranked.map((name) => isProgram(paths.get(name)!)));
  return ranked
    .filter((_, index) => runnable[index])
    .map((name) => ({
      label: name,
      kind: "command",
      keys: `${"\x7f".repeat([...word].length)}${quote(name)} `,
    }));
}

/**
 * What the word before the cursor could become: a directory after `cd`, a common subcommand of git, docker,
 * npm or cargo, or an installed program. It only lists folders: it reads no history and runs nothing.
 */
export async function complete({ text, cursor, cwd, searchPath }: CompletionRequest): Promise<Completion[]> {
  const before = text.slice(0, cursor);
  const unescaped = before.replace(/\\./gs, "__");
  const inQuotes = /['"]/.test(unescaped.replace(/'[^']*'|"[^"]*"/g, ""));
  if (inQuotes || unescaped.endsWith("\\") || /^\S/.test(text.slice(cursor))) return [];
  const commandAt = Math.max(...[..."|&;(\n"].map((separator) => unescaped.lastIndexOf(separator))) + 1;
  const wordAt = Math.max(commandAt, unescaped.lastIndexOf(" ") + 1);
  const word = before.slice(wordAt);
  const command = before
    .slice(commandAt, wordAt)
    .trim()
    .replace(/\s+/g, " ")
    .replace(/^sudo\b ?/, "");
  if (/['"$`*?]/.test(unescaped.slice(wordAt))) return [];
  if (command === "") return searchPath === undefined ? [] : programs(word, searchPath);
  if (command === "cd" || command === "pushd")
    return (await directories(word, cwd)).slice(0, MAX_COMPLETIONS);
  return (SUBCOMMANDS.get(command) ?? [])
    .filter((name) => name.startsWith(word))
    .map((name) => ({ label: name, kind: "subcommand", keys: `${name.slice(word.length)} ` }));
}
