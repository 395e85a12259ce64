import { statSync } from "node:fs";
import { ShijimiError } from "../conventions.ts";

/** Throws `no-directory` unless a program could be run in `path`, which the option `name` gave. */
export function checkFolder(name: string, path: string): void {
  // Left out, it would quietly mean this process's folder.
  if (typeof path !== "string") throw new TypeError(`${name} must be a path, not ${String(path)}`);
  let cause;
  try {
    if (statSync(path).isDirectory()) return;
  } catch (error) {
    cause = error;
  }
  throw new ShijimiError("no-directory", `There is no folder ${path}.`, { cause });
}
