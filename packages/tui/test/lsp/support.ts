import { spawnSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { scratch } from "../../../core/test/support/sandbox.ts";

/** The folder that holds typescript-language-server. */
export const TOOLS = join(import.meta.dirname, "../../../../node_modules/.bin");

/** A folder for PATH that has `node`, and under each name a link to that file of `node_modules`. */
export function programFolder(programs) {
  const folder = scratch();
  symlinkSync(process.execPath, join(folder, "node"));
  for (const [name, file] of Object.entries(programs))
    symlinkSync(join(TOOLS, "..", file), join(folder, name));
  return folder;
}

/** The settings of the scripted server for `*.x` files, and the values that it has logged under a key. */
export function scripted(...modes) {
  const LOG = join(scratch({ log: "" }), "log");
  const args = [join(import.meta.dirname, "scripted-server.mjs"), ...modes];
  const entries = () =>
    readFileSync(LOG, "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return {
    settings: { command: process.execPath, args, "file-types": ["x"], environment: { LOG } },
    log: (key) => entries().flatMap((entry) => (entry[key] === undefined ? [] : [entry[key]])),
  };
}

/** A zombie has ended, though nothing may be left to reap it. */
export function isRunning(pid) {
  return /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", `${pid}`], { encoding: "utf8" }).stdout.trim());
}

export const serverSettings = (settings) => stringify({ "language-servers": { x: settings } });

export const trust = (editor) => editor.press(":trust", "Enter", "y");

export const TYPESCRIPT_PROJECT = {
  "tsconfig.json": '{ "compilerOptions": { "strict": true, "lib": ["es5"], "types": [] } }',
  "lib.ts": "/** Adds one. */\nexport function next(n: number) { return n + 1; }\n",
};
