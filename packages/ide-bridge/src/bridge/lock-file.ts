import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { realPath } from "@shijimi/core/system";
import { claudeFolder, type Environment } from "../paths.ts";

interface Announcement {
  readonly port: number;
  readonly root: string;
  readonly name: string;
  readonly token: string;
}

/** Announces a listening bridge to Claude Code, and returns the lock file's path. */
export function writeLockFile({ port, root, name, token }: Announcement, environment: Environment): string {
  const folder = join(claudeFolder(environment), "ide");
  const path = join(folder, `${port}.lock`);
  // Claude Code compares its real working folder with these as text, in either Unicode form.
  const real = realPath(root);
  const workspaceFolders = [...new Set([real, real.normalize("NFC")])];
  const lock = { pid: process.pid, workspaceFolders, ideName: name, transport: "ws", authToken: token };

  // It deletes a lock that it finds half written, so this one appears whole.
  const draft = join(folder, `.${port}.draft`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  rmSync(draft, { force: true });
  writeFileSync(draft, JSON.stringify(lock), { mode: 0o600, flag: "wx" });
  renameSync(draft, path);
  return path;
}
