// A command that a Codex rule allows runs unasked and outside the sandbox in every mode, and no setting
// turns rules off. So Codex gets a home made of links to the real one, with rules of its own.
import { createHash } from "node:crypto";
import {
  copyFileSync,
  lstatSync,
  statSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { errorCode } from "@shijimi/core";
import { realPath } from "@shijimi/core/system";
import type { AgentLaunch } from "./profile.ts";

/** Linked before they exist, so that Codex makes them in the real home. */
const EARLY_FILES = ["auth.json", "auth.lock", "config.toml"];
const EARLY_FOLDERS = ["sessions", "thread-writer-locks"];

/** Rules are Starlark. The user's are renamed to call this: those that forbid or prompt stay. */
const DROP_ALLOWED = `def shijimi_rule(pattern, decision = "allow", **rest):
    if decision != "allow":
        prefix_rule(pattern = pattern, decision = decision, **rest)
`;
/** Codex loads the others whatever its home is. Of two rules that match, it obeys the stricter. */
const PROMPT_ALLOWED = `def shijimi_rule(pattern, decision = "allow", **rest):
    if decision == "allow":
        prefix_rule(pattern = pattern, decision = "prompt", **rest)
`;

const entryAt = (path: string): ReturnType<typeof lstatSync> => lstatSync(path, { throwIfNoEntry: false });

async function rulesIn(folder: string, prelude: string): Promise<string[]> {
  const names = await readdir(join(folder, "rules")).catch(() => []);
  const texts = names
    .filter((name) => name.endsWith(".rules"))
    .map((name) => readFile(join(folder, "rules", name), "utf8"));
  return (await Promise.all(texts))
    .filter((text) => text.includes("prefix_rule"))
    .map((text) => prelude + text.replaceAll(/\bprefix_rule\b/g, "shijimi_rule"));
}

/** Moves a file or folder to the real home. Where that has its own, folders merge and the newer file stays. */
function handOver(ours: string, real: string): void {
  const [made, old] = [lstatSync(ours), statSync(real, { throwIfNoEntry: false })];
  if (made.isSymbolicLink()) return;
  if (made.isDirectory() && (!old || old.isDirectory())) {
    mkdirSync(realPath(real), { recursive: true, mode: made.mode });
    for (const entry of readdirSync(ours, { withFileTypes: true })) {
      const [from, to] = [join(ours, entry.name), join(real, entry.name)];
      if (!entry.isSymbolicLink()) handOver(from, to);
      else if (entryAt(to)) rmSync(from);
      else renameSync(from, to);
    }
    return rmdirSync(ours);
  }
  // A folder cannot merge with a file, so both stay.
  if (old && made.isDirectory() !== old.isDirectory()) return;
  if (old && made.mtimeMs <= old.mtimeMs) return rmSync(ours);
  try {
    renameSync(ours, realPath(real));
  } catch (error) {
    if (errorCode(error) !== "EXDEV" || !made.isFile()) throw error;
    const beside = `${realPath(real)}.${process.pid}`;
    copyFileSync(ours, beside);
    renameSync(beside, realPath(real));
    rmSync(ours);
  }
}

/** Leaves only links and rules in the stand-in. Synchronous, since agents start and end side by side. */
function relink(standIn: string, home: string, names: readonly string[]): void {
  for (const name of new Set([...names, ...readdirSync(standIn)])) {
    const [ours, real] = [join(standIn, name), join(home, name)];
    const made = entryAt(ours);
    if (name === "rules" || made?.isSymbolicLink()) continue;
    try {
      if (made) handOver(ours, real);
      symlinkSync(real, ours);
    } catch (error) {
      // Another process was first, or something could not be handed over, and stays.
      if (!["EEXIST", "ENOENT", "ENOTEMPTY", "EXDEV"].includes(errorCode(error) ?? "")) throw error;
    }
  }
}

/** A home under `folder` in which no rule allows anything: neither those of `home` nor those of `others`. */
export async function standInHome(
  home: string,
  others: readonly string[],
  folder: string,
): Promise<({ path: string } & Pick<AgentLaunch, "files" | "ended">) | undefined> {
  const foreign = await Promise.all(others.map((other) => rulesIn(other, PROMPT_ALLOWED)));
  const rules = [...(await rulesIn(home, DROP_ALLOWED)), ...foreign.flat()];
  if (rules.length === 0) return undefined;

  // It lasts, since Codex remembers conversations by their paths in it.
  const sources = [home, ...others.filter((_, index) => foreign[index]!.length > 0)];
  const path = join(folder, createHash("sha256").update(sources.join("\0")).digest("hex").slice(0, 12));
  mkdirSync(path, { recursive: true, mode: 0o700 });
  for (const name of EARLY_FOLDERS) mkdirSync(join(home, name), { recursive: true, mode: 0o700 });
  relink(path, home, [...readdirSync(home), ...EARLY_FILES]);

  const stale = await readdir(join(path, "rules")).catch(() => []);
  const files = [
    ...stale.filter((name) => name.endsWith(".rules")).map((name) => [name, ""] as const),
    ...rules.map((text, index) => [`${index}.rules`, text] as const),
  ];
  const login = (): Promise<string> => readFile(join(home, "auth.json"), "utf8").catch(() => "");
  const loginAtStart = await login();
  return {
    path,
    files: Object.fromEntries(files.map(([name, text]) => [join(path, "rules", name), text])),
    async ended() {
      // Signing out removes only the link.
      const signedOut = entryAt(join(path, "config.toml")) && !entryAt(join(path, "auth.json"));
      if (signedOut && (await login()) === loginAtStart) await rm(join(home, "auth.json"), { force: true });
      relink(path, home, []);
    },
  };
}
