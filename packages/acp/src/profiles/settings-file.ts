import { readFile, stat } from "node:fs/promises";
import { errorCode, errorMessage, ShijimiError } from "@shijimi/core";
import { parse as parseToml } from "smol-toml";
import stripComments from "strip-json-comments";

export type Table = Record<string, unknown>;

/** Far above any settings file. It keeps a repository's link to something huge from being read. */
const MAX_SETTINGS_BYTES = 4 * 2 ** 20;

/** `value` if it is an object, else an empty one. */
export function table(value: unknown): Table {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Table) : {};
}

/** The strings in `value`, which may be one or a list. */
export function strings(value: unknown): string[] {
  return [value].flat().filter((each) => typeof each === "string");
}

/** An agent's own settings, in TOML or in JSON with comments. A missing file has none. */
export async function readSettings(path: string): Promise<Table> {
  try {
    const stats = await stat(path);
    if (!stats.isFile() || stats.size > MAX_SETTINGS_BYTES) throw new Error("it is not a small, plain file");
    const text = new TextDecoder().decode(await readFile(path));
    if (path.endsWith(".toml")) return parseToml(text);

    return table(JSON.parse(stripComments(text).trim() || "{}"));
  } catch (cause) {
    if (errorCode(cause) === "ENOENT" || errorCode(cause) === "ENOTDIR") return {};
    throw new ShijimiError("bad-agent-settings", `Cannot read ${path}: ${errorMessage(cause)}`, { cause });
  }
}
