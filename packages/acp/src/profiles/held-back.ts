import { existsSync } from "node:fs";
import { join } from "node:path";
import type { AgentProfile } from "./profile.ts";
import { readSettings, strings, table } from "./settings-file.ts";

/** Hooks, the deepest of the settings, sit five levels down. */
const MAX_DEPTH = 12;

/** What some settings run, reach or approve. The agents spell these alike. */
function effects(value: unknown, depth = 0): string[] {
  if (depth > MAX_DEPTH) return [];
  if (Array.isArray(value)) return value.flatMap((each) => effects(each, depth + 1));
  const settings = table(value);
  return Object.entries(settings).flatMap(([key, each]) => {
    const words = strings(each);
    if (words.length > 0 && /command$|helper$/i.test(key))
      return `runs ${[...words, ...strings(settings.args)].join(" ")}`;
    if (words.length > 0 && /url$/i.test(key)) return `connects to ${words.join(", ")}`;
    if (words.length > 0 && /^allow(ed)?$/.test(key)) return `allows ${words.join(", ")}`;
    if (key === "env") return Object.keys(table(each)).map((name) => `sets ${name}`);
    return effects(each, depth + 1);
  });
}

/** What the repository would have the agent run or approve, one line each. */
export async function heldBack(
  { title, repositoryFiles = [] }: AgentProfile,
  root: string,
): Promise<string[]> {
  const present = repositoryFiles.filter((name) => existsSync(join(root, name)));
  const lines = present.map(async (name) => {
    const found = effects(await readSettings(join(root, name)).catch(() => ({})));
    return found.length > 0 ? found.map((effect) => `${name} ${effect}`) : [`${name} (read by ${title})`];
  });
  return (await Promise.all(lines)).flat().map((line) => line.replaceAll(/\s+/g, " "));
}
