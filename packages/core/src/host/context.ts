import { ShijimiError } from "../conventions.ts";
import type { EditorHost } from "./host.ts";

/** A longer code block is cut, and says so; the agent can read the rest from the named lines. */
const MAX_LINES = 200;

/** The user's selection, ready to hand to an agent. */
export interface EditorContext {
  /** Absolute. */
  readonly path: string;
  /** 0-based. */
  readonly firstLine: number;
  /** 0-based, and included. */
  readonly lastLine: number;
  /** `path:start-end` (relative, 1-based), a code block, and the diagnostics on those lines. */
  readonly text: string;
}

/** A Markdown code block around `text`, with a fence that nothing inside can close. */
export function codeBlock(text: string, language = ""): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

/**
 * Formats the lines of the selection, or the cursor's line. Throws `no-selection` when no file is
 * open, and `unsaved` when it has unsaved edits, because an agent reads the named lines from disk.
 */
export async function formatContext(host: EditorHost): Promise<EditorContext> {
  const selection = await host.selection?.();
  const source = selection && (await host.read(selection.path));
  if (!selection || source === undefined) throw new ShijimiError("no-selection", "Open a saved file first");
  const { path, range } = selection;
  const inside = path.startsWith(host.root) && /^[/\\]/.test(path.slice(host.root.length));
  const name = inside ? path.slice(host.root.length + 1) : path;
  const document = (await host.documents()).find((open) => open.path === path);
  if (document?.dirty) throw new ShijimiError("unsaved", `Save ${name} first: the agent reads it from disk`);

  const firstLine = range.start.line;
  const lastLine = Math.max(firstLine, range.end.line - (range.end.character === 0 ? 1 : 0));
  const lines = source.split("\n", lastLine + 1).slice(firstLine);
  const parts = [
    `${name}:${firstLine + 1}-${lastLine + 1}`,
    codeBlock(lines.slice(0, MAX_LINES).join("\n"), document?.languageId),
  ];
  if (lines.length > MAX_LINES) parts.push(`(the first ${MAX_LINES} of ${lines.length} lines)`);
  const problems = ((await host.diagnostics?.(path)) ?? [])
    .filter(({ range: { start, end } }) => start.line <= lastLine && end.line >= firstLine)
    .map(({ range: { start }, severity, message }) => `- line ${start.line + 1}, ${severity}: ${message}`);
  if (problems.length > 0) parts.push("Diagnostics:", ...problems);
  return { path, firstLine, lastLine, text: parts.join("\n") };
}
