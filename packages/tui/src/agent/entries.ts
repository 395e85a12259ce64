// How each entry of a transcript looks.
import type { Entry, ToolCall } from "@shijimi/acp";
import { plural } from "@shijimi/core";
import type { Checkpoint } from "@shijimi/core/git";
import { type Line, look, span } from "../screen/style.ts";
import type { Block } from "../widgets/blocks.ts";
import { callTitle, STATUS_MARKS } from "./calls.ts";

const MARK_LOOKS = {
  pending: look.muted,
  in_progress: look.accent,
  completed: look.success,
  failed: look.error,
};
const NOTICE_LOOKS = { info: look.muted, warning: look.warning, error: look.error };
/** How much of a tool's title and output, and of a turn's files, is listed. */
const TITLE_CHARACTERS = 300;
const OUTPUT_LINES = 3;
const LISTED_FILES = 12;

function toolLines(call: ToolCall, root: string): Line[] {
  const title = callTitle(call, root);
  const start = title.slice(0, TITLE_CHARACTERS).split("\n", 1)[0]!;
  const shown = start === title ? title : `${start}…`;
  const told = call.status === "failed" || (call.kind === "execute" && call.status === "completed");
  const output = told
    ? call.text.split(/\r?\n/).filter((line) => line.trim() && !line.startsWith("```"))
    : [];
  return [
    [span(`${STATUS_MARKS[call.status]} `, MARK_LOOKS[call.status]), span(shown)],
    ...output.slice(-OUTPUT_LINES).map((line) => [span(`  ${line.slice(0, TITLE_CHARACTERS)}`, look.muted)]),
  ];
}

function changeLines({ files, uncovered, undone }: Checkpoint): Line[] {
  const more = (all: readonly unknown[]): Line[] =>
    all.length > LISTED_FILES ? [[span(`  and ${all.length - LISTED_FILES} more`, look.muted)]] : [];
  const lines: Line[] = [];
  if (files.length > 0)
    lines.push([
      span(`Changed ${plural(files.length, "file")}`, look.bold),
      span(undone ? " (undone)" : "", look.muted),
    ]);
  for (const { path, added, removed, binary, status } of files.slice(0, LISTED_FILES)) {
    const counts = binary ? [] : [span(` +${added}`, look.success), span(` -${removed}`, look.error)];
    lines.push([
      span(`  ${path}`, { strike: undone }),
      ...counts,
      span(status === "modified" ? "" : ` ${status}`, look.muted),
    ]);
  }
  lines.push(...more(files));
  if (uncovered.length > 0) lines.push([span("Changed, and beyond undo:", look.warning)]);
  return [
    ...lines,
    ...uncovered.slice(0, LISTED_FILES).map((path) => [span(`  ${path}`)]),
    ...more(uncovered),
  ];
}

export function entryBlock(entry: Entry, root: string): Block {
  switch (entry.type) {
    case "prompt":
      return { lines: [[span("› ", look.title), span(entry.text, look.bold)]] };
    case "reply":
      return { markdown: entry.text };
    case "thought":
      return { markdown: entry.text, style: { ...look.muted, italic: true } };
    case "tool":
      return { lines: toolLines(entry.call, root) };
    case "plan": {
      const steps = entry.steps.map(({ status, content }) => [
        span(`${STATUS_MARKS[status]} `, MARK_LOOKS[status]),
        span(content, status === "completed" ? look.muted : undefined),
      ]);
      return { lines: [[span("Plan", look.bold)], ...steps] };
    }
    case "notice":
      return { lines: [[span(entry.text, NOTICE_LOOKS[entry.level])]] };
    case "changes":
      return { lines: changeLines(entry.checkpoint) };
  }
}
