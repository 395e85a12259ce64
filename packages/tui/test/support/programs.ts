// Starting the two built programs, with no test runner needed.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { cleanEnvironment, writeFiles } from "../../../core/test/support/sandbox.ts";
import { Screen } from "./screen.ts";

export const SHIJIMI = join(import.meta.dirname, "../../dist/bundle/shijimi.cjs");
export const SHJ = join(import.meta.dirname, "../../dist/bundle/shj.cjs");

/** A fresh user: a throwaway home with these settings (TOML text), and an environment to go with it. */
export function newUser({ settings, environment: extra } = {}) {
  const environment = { ...cleanEnvironment(), ...extra };
  writeFiles(environment.HOME, { ".bash_profile": `PS1='$ '\nPATH=$PATH:'${environment.PATH}'\n` });
  if (settings !== undefined) writeFiles(environment.HOME, { ".config/shijimi/config.toml": settings });
  return environment;
}

/** The editor on a screen. `environment` is a whole one, from `newUser`. */
export function spawnEditor({ args = [], environment = newUser(), ...options }) {
  return Object.assign(new Screen(process.execPath, [SHIJIMI, ...args], { environment, ...options }), {
    environment,
  });
}

/** Runs `shj` with no terminal, and gives `{ stdout, stderr, exitCode }`. */
export function shj(args, { cwd, environment = newUser(), input = "" } = {}) {
  return new Promise((resolve) => {
    const options = { cwd: cwd ?? environment.HOME, env: environment, maxBuffer: 2 ** 28 };
    const child = execFile(process.execPath, [SHJ, ...args], options, (_error, stdout, stderr) =>
      resolve({ stdout, stderr, exitCode: child.exitCode }),
    );
    child.stdin.on("error", () => {}).end(input);
  });
}
