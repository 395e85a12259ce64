import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

const UNDER_HOME = { config: ".config", state: ".local/state", cache: ".cache" };

/** shijimi's folder for settings, for what it remembers, or for what can be made again. It follows XDG. */
export function userFolder(
  kind: "config" | "state" | "cache",
  environment: Readonly<Record<string, string | undefined>> = process.env,
): string {
  const named = environment[`XDG_${kind.toUpperCase()}_HOME`];
  return join(
    named && isAbsolute(named) ? named : join(environment.HOME ?? homedir(), UNDER_HOME[kind]),
    "shijimi",
  );
}
