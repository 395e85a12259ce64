// The two reference pages, made from the command table and the settings schema.
import { format } from "prettier";
import * as z from "zod/mini";
import type { Command } from "../src/app/feature.ts";
import { features } from "../src/app/features.ts";
import { projectSchema, userSchema } from "../src/settings/schema.ts";

/** Where each key context applies, in words. */
const PLACES: Record<string, string> = {
  global: "everywhere",
  app: "outside terminals",
  menu: "when not typing",
  editor: "editor",
  normal: "normal mode",
  insert: "insert mode",
  side: "side column",
  suggestions: "Agent tab",
  agent: "Agent tab",
  diff: "diff mode",
  "diff-lines": "diff mode or a proposal",
};

const NOTE = "<!-- Made by `npm run docs`. Change the source, not this page. -->";
const code = (text: string): string => `\`${text.replaceAll("|", "\\|")}\``;
const table = (head: string[], rows: string[][]): string =>
  [head, head.map(() => "-"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

function commandRow({ title, keys = {}, names = [], argument }: Command): string[] {
  const bound = Object.entries(keys).map(
    ([context, sequences]) =>
      `${sequences.map(code).join(" ")} (${PLACES[context] ?? context.replaceAll("-", " ")})`,
  );
  return [
    title,
    bound.join(", "),
    names.map((name, index) => code(`:${name}${argument && index === 0 ? ` ${argument}` : ""}`)).join(" "),
  ];
}

function keysPage(): string {
  const sections = features
    .filter(({ commands }) => commands.length > 0)
    .map(
      ({ title, commands }) =>
        `## ${title}\n\n${table(["Does", "Keys", "Command"], commands.map(commandRow))}`,
    );
  const lead =
    "`F1` lists these in the editor, and `Space` shows what can follow it. `Space f` is two keys, one after the other. A number in front of a key repeats it. `shj --help` lists the command line.";
  return ["# Keys and commands", NOTE, lead, ...sections].join("\n\n");
}

type Schema = z.core.JSONSchema.BaseSchema;

function typeOf({ enum: values, type, items, minimum, maximum }: Schema): string {
  if (values) return values.map((value) => code(JSON.stringify(value))).join(", ");
  if (type === "integer") return `${minimum} to ${maximum}`;
  return type === "array" ? `list: ${typeOf(items as Schema)}` : type === "object" ? "table" : String(type);
}

function settingRows(schema: Schema, path: string[]): string[][] {
  const { properties, additionalProperties: each, items, description, default: fallback } = schema;
  const own = description
    ? [
        [
          code(path.join(".")),
          typeOf(schema),
          fallback === undefined ? "" : code(JSON.stringify(fallback)),
          description,
        ],
      ]
    : [];
  const parts = Object.entries({ ...properties, NAME: each, N: items }).filter(
    ([, part]) => typeof part === "object",
  );
  return [...own, ...parts.flatMap(([key, part]) => settingRows(part as Schema, [...path, key]))];
}

function settingsPage(): string {
  const { properties = {} } = z.toJSONSchema(userSchema, { io: "input" });
  const section = (project: boolean): string =>
    table(
      ["Key", "Takes", "Default", "Meaning"],
      Object.entries(properties).flatMap(([key, schema]) =>
        key in projectSchema.shape === project ? settingRows(schema as Schema, [key]) : [],
      ),
    );
  return `# Settings

${NOTE}

None is required. Yours are in \`~/.config/shijimi/config.toml\` (\`XDG_CONFIG_HOME\` is respected); \`:config\` opens the file, and saving it applies it.

\`\`\`toml
[agent]
command = "claude-agent-acp"
\`\`\`

A bad or unknown setting is reported with its file, its key and what was expected. The editor leaves it out and applies the rest; a \`shj\` command that needs settings stops. The file is UTF-8, with or without a BOM, and at most 1 MiB.

## Yours alone

${section(false)}

## Yours or a project's

A project's \`.shijimi/config.toml\` may set these and no others, so a cloned repository cannot start a program, name an endpoint or loosen a guard. Its values win over yours, except that lists add up.

${section(true)}`;
}

/** Each page's text, by its name in `docs/`. */
export async function referencePages(): Promise<Record<string, string>> {
  const tidy = (text: string): Promise<string> => format(text, { parser: "markdown", printWidth: 110 });
  return { "keys.md": await tidy(keysPage()), "settings.md": await tidy(settingsPage()) };
}
