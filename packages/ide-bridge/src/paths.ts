import { createHash } from "node:crypto";
import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

/** Environment variables, as in `process.env`. */
export type Environment = Readonly<Record<string, string | undefined>>;

export function homeFolder(environment: Environment): string {
  return environment.HOME || homedir();
}

/** Where Claude Code keeps its settings: `$CLAUDE_CONFIG_DIR`, else `~/.claude`. */
export function claudeFolder(environment: Environment = process.env): string {
  return resolve(environment.CLAUDE_CONFIG_DIR || join(homeFolder(environment), ".claude"));
}

/** A file of this package's `shell` folder. */
export function asset(name: string): URL {
  return new URL(name, new URL("../shell/", import.meta.url));
}

/** `path` with its symbolic links resolved, as far as it exists. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

/** Whether `path` is `folder` or lies below it. Both are absolute. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** The same hexadecimal digits for a workspace, however it was reached. */
export function workspaceHash(root: string): string {
  return createHash("sha256").update(realPath(root)).digest("hex").slice(0, 8);
}
