// The guard of a read-only turn for an agent that has no profile: bubblewrap, with the whole system read-only.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { promisify } from "node:util";
import { realPath } from "@shijimi/core/system";
import which from "which";

/** `/proc` stays as it is, so that the agent can make a sandbox of its own. */
const SYSTEM = ["--ro-bind", "/", "/", "--dev", "/dev", "--bind", "/proc", "/proc", "--die-with-parent"];
const XDG_FOLDERS = { CONFIG: ".config", DATA: ".local/share", STATE: ".local/state", CACHE: ".cache" };

/**
 * The start of a command line that mounts everything read-only, where the system allows one. Agents write
 * caches and logs as they start, so where it can be done, writes to `home` and `/tmp` succeed and are thrown away.
 */
export async function findMount(home: string): Promise<string[] | undefined> {
  const path = await which("bwrap", { nothrow: true });
  if (!path) return undefined;
  const system = [...SYSTEM, "--setenv", "TMPDIR", "/dev/shm"];
  const throwaway = (folder: string): string[] => ["--overlay-src", folder, "--tmp-overlay", folder];
  for (const folders of [["/tmp", home], [home], ["/tmp"], []]) {
    const args = [...system, ...folders.map(realPath).flatMap(throwaway)];
    const works = await promisify(execFile)(path, [...args, "true"]).catch(() => undefined);
    if (works) return [path, ...args];
  }
  return undefined;
}

/**
 * Where an agent of this name keeps its own state, such as `~/.goose` and `~/.config/goose`. A sign-in that
 * it renews there must last, or the user would be signed out.
 */
export function ownFolders(agentName: string | undefined, home: string, env: NodeJS.ProcessEnv): string[] {
  const word = /[a-z\d]+/.exec(basename(agentName ?? "").toLowerCase())?.[0];
  if (!word) return [];
  const variable = new RegExp(`^${word.toUpperCase()}_(\\w+_)?(HOME|DIR)$`);
  return [
    join(home, `.${word}`),
    ...Object.entries(XDG_FOLDERS).map(([kind, usual]) =>
      join(env[`XDG_${kind}_HOME`] || join(home, usual), word),
    ),
    ...Object.entries(env).flatMap(([name, value = ""]) => (variable.test(name) ? value : [])),
  ]
    .filter((folder) => isAbsolute(folder) && existsSync(folder))
    .map(realPath)
    .filter((folder) => folder !== realPath(home));
}

/** What goes before the agent's command. */
export function mounted(
  mount: readonly string[],
  own: readonly string[],
  root: string,
  cwd: string,
): string[] {
  const binds = own.flatMap((folder) => ["--bind", folder, folder]);
  return [...mount, ...binds, "--ro-bind", root, root, "--chdir", cwd, "--"];
}
