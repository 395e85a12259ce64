// How the editor and `shj` reach the daemon, and what they give a new terminal.
import { existsSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { daemonSocket, TerminalClient, type TerminalOptions } from "@shijimi/shell-integration/terminal";
import { writeWhole } from "@shijimi/core/system";
import { statePath } from "../paths.ts";
import type { Settings } from "../settings/schema.ts";

const shjPath = (): string => fileURLToPath(new URL("shj.cjs", import.meta.url));

export const daemonMayRun = (): boolean => process.platform === "win32" || existsSync(daemonSocket());

export function openClient(socket?: string): Promise<TerminalClient> {
  return TerminalClient.open({ socket, daemonCommand: [process.execPath, shjPath(), "daemon", "run"] });
}

/** Writes a `shj` that runs this installation. Its folder never changes, so old terminals get the new one after an update. */
export async function installShj(): Promise<string> {
  const folder = statePath("bin");
  const words = [process.execPath, shjPath()];
  const [name, script] =
    process.platform === "win32"
      ? ["shj.cmd", `@"${words.join('" "')}" %*\r\n`]
      : [
          "shj",
          `#!/bin/sh\nexec ${words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ")} "$@"\n`,
        ];
  const path = join(folder, name);
  if (!existsSync(path) || (await readFile(path, "utf8")) !== script) {
    await mkdir(folder, { recursive: true });
    await writeWhole(path, script, 0o755);
  }
  return folder;
}

/** The options that the settings give, with `shj` on PATH. A terminal is still worth having when that fails. */
export async function baseOptions(
  { shell, args, scrollback }: Settings["terminal"],
  variables: Record<string, string>,
  onError: (error: unknown) => void,
): Promise<TerminalOptions> {
  const env = { ...process.env, ...variables };
  const bin = await installShj().catch(onError);
  if (bin) {
    const key = Object.keys(env).find((name) => name.toUpperCase() === "PATH") ?? "PATH";
    Object.assign(env, { SHIJIMI_BIN: bin, [key]: [bin, env[key] ?? []].flat().join(delimiter) });
  }
  return { command: shell, args, scrollback, env };
}
