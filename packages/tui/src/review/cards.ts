// How threads and unsent comments look among the lines of a diff.
import { plural } from "@shijimi/core";
import type { LineSpan, Thread, UnsentComment } from "@shijimi/core/review";
import { wrapText } from "../app/status-line.ts";
import { type Line, look, span, type Style } from "../screen/style.ts";
import { blockRows } from "../widgets/block-rows.ts";

/** Prose is hard to read in longer rows. */
const MAX_WIDTH = 100;

export const firstLine = (body: string): string => body.trim().split(/\r?\n/, 1)[0] ?? "";

/** "lines 3-5", for a card that stands under its last line. */
const extent = (lines: LineSpan | undefined): string[] =>
  !lines ? ["whole file"] : lines.start < lines.end ? [`lines ${lines.start}-${lines.end}`] : [];

function card(
  edge: Style,
  entries: readonly { author: string; rows: readonly Line[] }[],
  tags: string[],
): Line[] {
  const heading = tags.map((tag) => ` · ${tag}`).join("");
  return entries
    .flatMap(({ author, rows }, index) => [
      [span(author, look.bold), span(index === 0 ? heading : "", edge)],
      ...rows,
    ])
    .map((row) => [span("┃ ", edge), ...row]);
}

const textOf = (body: string): string => body.replaceAll("\r\n", "\n").trim();
const inside = (width: number): number => Math.min(width - 2, MAX_WIDTH);

/** As written, since Markdown could hide part of what is about to be posted under the user's name. */
export function commentCard({ author = "You", body, lines }: UnsentComment, width: number): Line[] {
  return card(
    look.warning,
    [{ author, rows: wrapText(textOf(body), inside(width)) }],
    ["unsent", ...extent(lines)],
  );
}

/** A resolved thread takes one row. */
export function threadCard({ comments, resolved, outdated, lines }: Thread, width: number): Line[] {
  if (!resolved) {
    const entries = comments.map(({ author, body }) => ({
      author,
      rows: blockRows({ markdown: textOf(body) }, inside(width)),
    }));
    return card(look.accent, entries, outdated ? ["outdated"] : extent(lines));
  }
  const { author = "", body = "" } = comments[0] ?? {};
  return [
    [span(`┃ ✓ resolved, ${plural(comments.length, "comment")} · ${author}: ${firstLine(body)}`, look.muted)],
  ];
}
