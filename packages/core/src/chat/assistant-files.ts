// Drafts the files that tell coding agents about a repository. Drafting writes nothing.
import { basename } from "node:path";
import { z } from "zod";
import { errorMessage } from "../conventions.ts";
import { type FileEdit, readContent, writeEdits } from "../git/edits.ts";
import { type Abortable, Repository } from "../git/repository.ts";
import { Chat } from "./chat.ts";
import { Sources } from "./evidence/sources.ts";
import type { ChatModel } from "./model.ts";
import { withFileNames } from "./reply.ts";

const LISTED_FOLDERS = 12;
const CLAUDE_SETTINGS = ".claude/settings.json";
/** Stands in a draft for what only its owner can write. */
const NO_NOTES = "<!-- What should an agent know that the code does not tell? -->";

/** An assistant that reads files of its own. `AGENTS.md`, which Codex and most others read, is drafted for any. */
export type Assistant = "claude" | "codex" | "gemini";

/** `agents` (a reviewer) and `hooks` (the project's check, before a turn ends) are for Claude Code. */
export type AssistantFileKind = "instructions" | "agents" | "hooks";

/** Options of {@link draftAssistantFiles}. */
export interface AssistantFilesOptions extends Abortable {
  readonly root: string;
  readonly assistants: readonly Assistant[];
  readonly kinds: readonly AssistantFileKind[];
  /** What the user wants agents to know. */
  readonly notes?: string;
  /** Writes the instructions from the source. Without one, they are made from the manifests and folders. */
  readonly model?: ChatModel | undefined;
  /** Draft from HEAD, and send the model nothing of the working tree. Default: false. */
  readonly committedOnly?: boolean;
}

/** A file that could be written. */
export interface AssistantDraft {
  /** Relative to the root. */
  readonly path: string;
  readonly text: string;
  /** What is there now. Writing the draft replaces it, so ask first. */
  readonly existing: string | undefined;
}

/** What {@link draftAssistantFiles} gives. */
export interface AssistantDrafts {
  readonly root: string;
  /** Files that would not change are left out. */
  readonly drafts: readonly AssistantDraft[];
  /** What could not be drafted, and why. */
  readonly notices: readonly string[];
  /** Writes the chosen drafts, all or none. Throws `write-failed` if a file has changed since it was drafted. */
  write(chosen: readonly AssistantDraft[]): Promise<void>;
}

type Commands = Partial<Record<"Build" | "Test" | "Lint", string>>;

/** A manifest's commands. They are our own words: nothing that a file or a model says goes into a hook. */
const MANIFESTS: Record<string, (text: string, tracked: ReadonlySet<string>) => Commands> = {
  Makefile: (text) => named((name) => new RegExp(`^${name}:`, "m").test(text), "make"),
  "package.json": (text, tracked) => {
    const locks = { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun" };
    const runner = Object.entries(locks).find(([lock]) => tracked.has(lock))?.[1] ?? "npm";
    const { scripts } = JSON.parse(text) as { scripts?: Record<string, string> };
    return named((name) => scripts?.[name] !== undefined, `${runner} run`);
  },
  "Cargo.toml": () => ({ Build: "cargo build", Test: "cargo test", Lint: "cargo clippy" }),
  "go.mod": () => ({ Build: "go build ./...", Test: "go test ./...", Lint: "go vet ./..." }),
  "pyproject.toml": (text) => ({
    ...(text.includes("pytest") && { Test: "pytest" }),
    ...(text.includes("ruff") && { Lint: "ruff check" }),
  }),
  "pom.xml": () => ({ Build: "mvn package", Test: "mvn test" }),
  gradlew: () => ({ Build: "./gradlew build", Test: "./gradlew test" }),
};

function named(has: (name: string) => boolean, runner: string): Commands {
  const names = ["Build", "Test", "Lint"].filter((name) => has(name.toLowerCase()));
  return Object.fromEntries(names.map((name) => [name, `${runner} ${name.toLowerCase()}`]));
}

async function commandsOf(sources: Sources, notices: string[]): Promise<Commands> {
  const tracked = new Set(await sources.repository.trackedFiles());
  let commands: Commands = {};
  for (const [path, read] of Object.entries(MANIFESTS)) {
    const file = await sources.read(path);
    try {
      if ("text" in file) commands = { ...read(file.text, tracked), ...commands };
    } catch (error) {
      notices.push(`${path} cannot be read: ${errorMessage(error)}`);
    }
  }
  return commands;
}

const section = (title: string, lines: readonly string[]): string[] =>
  lines.length > 0 ? [`## ${title}\n\n${lines.join("\n")}`] : [];

/** The title, the notes and each section. */
function plainInstructions(
  { paths, repository }: Sources,
  commands: Commands,
  notes: string | undefined,
): string[] {
  const counts = new Map<string, number>();
  for (const [folder] of paths.map((path) => /^[^./][^/]*\//.exec(path) ?? []))
    if (folder) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  const folders = [...counts].sort((a, b) => b[1] - a[1]).slice(0, LISTED_FOLDERS);
  return [
    `# ${basename(repository.root)}`,
    notes?.trim() || NO_NOTES,
    ...section(
      "Commands",
      Object.entries(commands).map(([name, command]) => `- ${name}: \`${command}\``),
    ),
    ...section(
      "Layout",
      folders.map(([folder]) => `- \`${folder}\``),
    ),
  ];
}

/** Adds paragraphs to the end of a file, with its line endings. */
function appended(existing: string, paragraphs: readonly string[]): string {
  if (paragraphs.length === 0) return existing;
  const added = `\n\n${paragraphs.join("\n\n")}\n`;
  return existing.trimEnd() + (existing.includes("\r\n") ? added.replaceAll("\n", "\r\n") : added);
}

/** What someone wrote is worth more than an outline, so it only gains the notes and sections that it lacks. */
function withOutline(existing: string | undefined, outline: readonly string[]): string {
  if (!existing?.trim()) return `${outline.join("\n\n")}\n`;
  const present = existing.replaceAll("\r\n", "\n");
  const lacks = (part: string): boolean =>
    part !== NO_NOTES && !present.includes(/^## .*/.exec(part)?.[0] ?? part);
  return appended(existing, outline.slice(1).filter(lacks));
}

async function modelInstructions(
  { paths }: Sources,
  outline: string,
  { root, model, committedOnly, signal }: AssistantFilesOptions,
  notices: string[],
): Promise<string> {
  const chat = await Chat.open({ root, model, settings: { actions: [], committedOnly } });
  for (const path of paths.filter(
    (each) => Object.hasOwn(MANIFESTS, each) || /^(?:readme|contributing|agents)\b[^/]*$/i.test(each),
  ))
    await chat.pin({ path });
  const exchange = await chat.ask(
    "Write this repository's AGENTS.md: its purpose, how to build, run and test it, its architecture, and the " +
      `conventions that its code follows. Reply with only that file, in under 60 lines, building on this outline:\n\n${outline}`,
    { signal },
  );
  signal?.throwIfAborted();
  if (exchange.error) throw exchange.error;
  notices.push(...exchange.notices.map((notice) => `AGENTS.md: ${notice}`));
  return `${withFileNames(exchange)}\n`;
}

function reviewer({ Test }: Commands): string {
  return `---
name: reviewer
description: Reviews the uncommitted changes for faults. Use after finishing a change.
tools: Read, Grep, Glob, Bash
---

Read AGENTS.md, then \`git diff HEAD\`.${Test ? ` Run \`${Test}\`.` : ""}

Report what is wrong, worst first, each with its path and line: faults, missing
tests, and departures from the conventions. Change no file.
`;
}

const claudeSettings = z.object({ hooks: z.object({ Stop: z.array(z.unknown()).optional() }).optional() });

/** Adds a hook that hands a failing check back to Claude, once, before it ends its turn. All other settings stay. */
function withHook(existing: string | undefined, check: string): string {
  const command = `grep -q '"stop_hook_active": *true' || (cd "$CLAUDE_PROJECT_DIR" && ${check}) >&2 || exit 2`;
  if (existing?.includes(JSON.stringify(command))) return existing;
  const settings = JSON.parse(existing?.replace(/^\ufeff/, "").trim() || "{}") as z.infer<
    typeof claudeSettings
  >;
  if (!claudeSettings.safeParse(settings).success) throw new Error("it is not shaped like Claude's settings");
  const Stop = [...(settings.hooks?.Stop ?? []), { hooks: [{ type: "command", command }] }];
  return `${JSON.stringify({ ...settings, hooks: { ...settings.hooks, Stop } }, undefined, 2)}\n`;
}

/** Adds a line that imports `AGENTS.md` to whatever is there. */
function withImport(existing: string | undefined, line: string): string {
  if (existing === undefined) return `${line}\n`;
  return appended(existing, /^\ufeff?@(?:\.\/)?AGENTS\.md/m.test(existing) ? [] : [line]);
}

/**
 * Drafts instructions, agents and hooks for a repository, from what it holds.
 * @throws ShijimiError `not-a-repository`.
 */
export async function draftAssistantFiles(options: AssistantFilesOptions): Promise<AssistantDrafts> {
  const { assistants, kinds, signal } = options;
  const repository = await Repository.open({ root: options.root, signal });
  const { root } = repository;
  const sources = await Sources.open(repository, { committedOnly: options.committedOnly, signal });
  const notices: string[] = [];
  const commands = await commandsOf(sources, notices);
  const edits = new Map<AssistantDraft, FileEdit>();
  const add = async (path: string, make: (existing: string | undefined) => string): Promise<void> => {
    try {
      const from = await readContent(root, path);
      if (from?.mode === "symlink") throw new Error("it is a symbolic link");
      const existing = from?.bytes.toString();
      if (existing?.includes("\ufffd")) throw new Error("it is not UTF-8");
      const text = make(existing);
      if (text !== existing)
        edits.set(
          { path, text, existing },
          { path, from, to: { mode: "file", ...from, bytes: Buffer.from(text) } },
        );
    } catch (error) {
      notices.push(`${path} is left as it is: ${errorMessage(error)}`);
    }
  };

  if (kinds.includes("instructions")) {
    const outline = plainInstructions(sources, commands, options.notes);
    let written: string | undefined;
    try {
      const given = outline.filter((part) => part !== NO_NOTES).join("\n\n");
      if (options.model) written = await modelInstructions(sources, given, options, notices);
    } catch (error) {
      signal?.throwIfAborted();
      notices.push(`AGENTS.md was drafted without the model. ${errorMessage(error)}`);
    }
    await add("AGENTS.md", (existing) => written ?? withOutline(existing, outline));
    if (assistants.includes("claude"))
      await add("CLAUDE.md", (existing) => withImport(existing, "@AGENTS.md"));
    if (assistants.includes("gemini"))
      await add("GEMINI.md", (existing) => withImport(existing, "@./AGENTS.md"));
  }
  if (assistants.includes("claude") && kinds.includes("agents"))
    await add(".claude/agents/reviewer.md", () => reviewer(commands));
  if (assistants.includes("claude") && kinds.includes("hooks")) {
    const check = commands.Lint ?? commands.Test;
    if (check) await add(CLAUDE_SETTINGS, (existing) => withHook(existing, check));
    else notices.push("No lint or test command was found, so there is no hook to draft.");
  }

  const unknown = ({ path }: AssistantDraft): never => {
    throw new RangeError(`"${path}" is not one of these drafts`);
  };
  return {
    root,
    drafts: [...edits.keys()],
    notices,
    write: async (chosen) =>
      writeEdits(
        root,
        chosen.map((draft) => edits.get(draft) ?? unknown(draft)),
      ),
  };
}
