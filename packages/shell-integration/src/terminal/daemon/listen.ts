import { once } from "node:events";
import { chmodSync, mkdirSync, rmSync, statSync } from "node:fs";
import type { Server } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { failedWith, TerminalError } from "../../errors.ts";
import { dial, secureFolder } from "./protocol.ts";

/** The lock is held for milliseconds, so one this old was left by a daemon that died. */
const STALE_LOCK_MS = 5000;
const LOCK_RETRY_MS = 20;

async function lock(path: string): Promise<void> {
  for (;;) {
    try {
      return mkdirSync(path);
    } catch (error) {
      if (!failedWith(error, "EEXIST")) throw error;
    }
    const since = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Math.abs(Date.now() - since) > STALE_LOCK_MS) rmSync(path, { recursive: true, force: true });
    await sleep(LOCK_RETRY_MS);
  }
}

/** Listens on `path`, replacing a dead daemon's socket. Of several that try at once, exactly one succeeds. */
export async function listenAlone(server: Server, path: string): Promise<void> {
  const isFile = process.platform !== "win32";
  secureFolder(path);
  if (isFile) await lock(`${path}.lock`);
  try {
    const other = await dial(path);
    other?.destroy();
    if (other) throw new TerminalError("daemon-running", `A daemon is already listening on ${path}.`);
    if (isFile) rmSync(path, { force: true });
    await once(server.listen(path), "listening");
    if (isFile) chmodSync(path, 0o600);
  } finally {
    if (isFile) rmSync(`${path}.lock`, { recursive: true, force: true });
  }
}
