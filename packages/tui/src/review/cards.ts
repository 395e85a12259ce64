// How threads and unsent comments look among the lines of a diff.
import { plural } from "@shijimi/core";
import type { LineSpan, Thread, UnsentComment } from "@shijimi/core/review";
import { wrapText } from "../app/status-line.js";
import { type Line, look, span, type Style } from "../screen/style.js";

/** Prose is hard to read in longer rows. */
const MAX_WIDTH = 100;

export const firstLine = (body: string): string => body.trim().split(/\r?\n/, 1)[0] ?? "";

/** "lines 3-5", for a card that stands under its last line. */
const extent = (lines: LineSpan | undefined): string[] =>
  !lines ? ["whole file"] : lines.start < lines.end ? [`lines ${lines.start}-${lines.end}`] : [];

function card(
  width: number,
  edge: Style,
  entries: readonly { author: string; body: string }[],
  tags: string[],
): Line[] {
  const rows = entries.flatMap(({ author, body }, index): Line[] => [
    [span(author, look.bold), span(index === 0 ? tags.map((tag) => ` · ${tag}`).join("") : "", edge)],
    ...wrapText(body.replaceAll("\r\n", "\n").trim(), Math.min(width - 2, MAX_WIDTH)),
  ]);
  return rows.map((row) => [span("┃ ", edge), ...row]);
}

export function commentCard({ author = "You", body, lines }: UnsentComment, width: number): Line[] {
  return card(width, look.warning, [{ author, body }], ["unsent", ...extent(lines)]);
}

/** A resolved thread takes one row. */
export function threadCard({ comments, resolved, outdated, lines }: Thread, width: number): Line[] {
  if (!resolved) return card(width, look.accent, comments, outdated ? ["outdated"] : extent(lines));
  const { author = "", body = "" } = comments[0] ?? {};
  return [
    [span(`┃ ✓ resolved, ${plural(comments.length, "comment")} · ${author}: ${firstLine(body)}`, look.muted)],
  ];
}
