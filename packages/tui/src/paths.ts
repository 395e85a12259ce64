import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { isWithin, realPath, userFolder } from "@shijimi/core/system";

/** A path in the user's settings folder. */
export const configPath = (...names: string[]): string => join(userFolder("config"), ...names);

/** A path in the folder of what shijimi remembers between runs. */
export const statePath = (...names: string[]): string => join(userFolder("state"), ...names);

/** The git root above a folder, else the folder. It starts no process, as the first frame waits for it. */
export function workspaceRoot(folder = process.cwd()): string {
  const start = realPath(folder);
  for (let at = start; ; at = dirname(at)) {
    if (existsSync(join(at, ".git"))) return at;
    if (dirname(at) === at) return start;
  }
}

/** Relative inside `root`, absolute outside it. */
export function displayPath(root: string, path: string): string {
  return isWithin(root, path) ? relative(root, path) : path;
}

/** Reads `path[:line[:column]]`, both 1-based, into an absolute path and a 0-based position. */
export function parseLocation(
  text: string,
  cwd: string,
): { path: string; position?: { line: number; character: number } } {
  const absolute = (name: string): string =>
    resolve(cwd, /^~(\/|$)/.test(name) ? homedir() + name.slice(1) : name);
  const [, name, line, column] = /^(.+?):(\d+)(?::(\d+))?:?$/s.exec(text) ?? [];
  if (name === undefined || existsSync(absolute(text))) return { path: absolute(text) };
  const position = { line: Math.max(Number(line) - 1, 0), character: Math.max(Number(column ?? 1) - 1, 0) };
  return { path: absolute(name), position };
}
