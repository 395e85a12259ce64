import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { errorMessage, ShijimiError } from "@shijimi/core";
import { parse, TomlError } from "smol-toml";
import english from "zod/v4/locales/en.js";
import type * as z from "zod/mini";
import { configPath } from "../paths.ts";
import { projectSchema, type Settings, userSchema } from "./schema.ts";

type Table = Record<string, unknown>;

/** Far above any real settings file. */
const MAX_BYTES = 1024 * 1024;

export const userSettingsPath = (): string => configPath("config.toml");
export const projectSettingsPath = (root: string): string => join(root, ".shijimi", "config.toml");

const isTable = (value: unknown): value is Table =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** What looks like TOML's own spaces, quotes and signs, as pasted from a web page or typed in an IME. */
const LOOKALIKES: readonly (readonly [RegExp, string])[] = [
  [/[^\S \t\r\ufeff]/u, "a space that is not the plain one"],
  [/[\u2018-\u201f]/u, "a curly quote"],
  [/[\uff01-\uff5e]/u, "a full-width character"],
  [/\r/u, "a carriage return with no line feed"],
  [/(?!\t)\p{C}/u, "an invisible character"],
];

function nameLookalike(line = ""): string {
  for (const [pattern, name] of LOOKALIKES) {
    const code = pattern.exec(line)?.[0].codePointAt(0)?.toString(16).toUpperCase();
    if (code) return `; this line has ${name} (U+${code.padStart(4, "0")})`;
  }
  return "";
}

function readToml(file: string, problems: string[]): Table {
  let text = "";
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) return {};
    if (!stats.isFile() || stats.size > MAX_BYTES) throw new Error("expected a text file of at most 1 MiB");
    const bytes = readFileSync(file);
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    return parse(text);
  } catch (error) {
    // Only the first line: the rest quotes the file, which may hold a key.
    const message =
      error instanceof TypeError
        ? "it is not UTF-8 text; save it as UTF-8"
        : errorMessage(error).split("\n")[0];
    problems.push(
      error instanceof TomlError
        ? `${file}:${error.line}:${error.column}: ${message}${nameLookalike(text.split(/\r?\n/)[error.line - 1])}`
        : `${file}: ${message}`,
    );
    return {};
  }
}

/** Takes out the deepest part of `path` that is there. For a list, that is the whole list. */
function drop(values: Table, [key, ...rest]: readonly PropertyKey[]): boolean {
  const value = values[String(key)];
  if (value === undefined) return false;
  return (rest.length > 0 && isTable(value) && drop(value, rest)) || delete values[String(key)];
}

/** A file's valid settings. Each bad one is reported and left out, so the rest still apply. */
function readValid(file: string, schema: z.ZodMiniType, problems: string[]): Table {
  const values = readToml(file, problems);
  /** The keys of each table that has an unknown one. */
  const known = new Map<string, string[]>();
  const error: z.core.$ZodErrorMap = (issue) => {
    if (issue.code === "unrecognized_keys" && issue.inst)
      known.set(issue.path?.join(".") ?? "", Object.keys((issue.inst as z.ZodMiniObject).shape));
    return english().localeError(issue);
  };
  const issues = (): z.core.$ZodIssue[] => schema.safeParse(values, { error }).error?.issues ?? [];
  for (let found = issues(), first = true; found.length > 0; found = issues(), first = false) {
    for (const issue of found) {
      const unknown = issue.code === "unrecognized_keys";
      for (const path of unknown ? issue.keys.map((key) => [...issue.path, key]) : [issue.path]) {
        const userOnly = schema === projectSchema && path.length === 1 && String(path[0]) in userSchema.shape;
        const why = !unknown
          ? issue.message.replace(/^Invalid \w+: /, "")
          : userOnly
            ? `a project cannot set this; it belongs in ${userSettingsPath()}`
            : `unknown setting; expected one of ${known.get(issue.path.join("."))?.join(", ")}`;
        if (first) problems.push(`${file}: ${path.join(".")}: ${why}`);
        if (!drop(values, path) && !first) return {};
      }
    }
  }
  return values;
}

/** `over` laid on `under`. Lists add up, so that a project cannot take a guard of the user's away. */
function merge(under: unknown, over: unknown): unknown {
  if (Array.isArray(under) && Array.isArray(over))
    return [...new Set<unknown>([...(under as unknown[]), ...(over as unknown[])])];
  if (!isTable(under) || !isTable(over)) return over;
  return {
    ...under,
    ...Object.fromEntries(Object.entries(over).map(([key, value]) => [key, merge(under[key], value)])),
  };
}

/** The user's settings under the project's. Each problem names the file, the key and what was expected. */
export function readSettings(root: string): { settings: Settings; problems: string[] } {
  const problems: string[] = [];
  const user = userSchema.parse(readValid(userSettingsPath(), userSchema, problems));
  const project = readValid(projectSettingsPath(root), projectSchema, problems);
  return { settings: userSchema.parse(merge(user, project)), problems };
}

/** The settings for a `shj` command, which stops at a problem rather than act on a guess. */
export function requireSettings(root: string): Settings {
  const { settings, problems } = readSettings(root);
  if (problems.length > 0) throw new ShijimiError("bad-settings", problems.join("\n"));
  return settings;
}
