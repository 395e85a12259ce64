// A trusted workspace is a file of its own, so two editors never write the same one.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { writeWhole } from "@shijimi/core/system";
import { statePath } from "../paths.ts";

const VERSION = 1;

const fileOf = (root: string): string =>
  statePath("trust", `${createHash("sha256").update(root).digest("hex")}.json`);

/** Whether the user has trusted exactly this workspace. Whatever cannot be read counts as no. */
export function isTrusted(root: string): boolean {
  try {
    const stored = JSON.parse(readFileSync(fileOf(root), "utf8")) as { version?: unknown; root?: unknown };
    return stored.version === VERSION && stored.root === root;
  } catch {
    return false;
  }
}

export async function setTrusted(root: string, trusted: boolean): Promise<void> {
  if (trusted) await writeWhole(fileOf(root), `${JSON.stringify({ version: VERSION, root })}\n`, 0o600);
  else await rm(fileOf(root), { force: true });
}
