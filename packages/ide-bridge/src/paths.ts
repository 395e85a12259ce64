import { createHash } from "node:crypto";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { realPath } from "@shijimi/core/system";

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

/** The same hexadecimal digits for a workspace, however it was reached. */
export function workspaceHash(root: string): string {
  return createHash("sha256").update(realPath(root)).digest("hex").slice(0, 8);
}
