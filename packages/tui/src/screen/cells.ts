import { graphemes, graphemeWidth, isPlainText, printable, textWidth } from "@shijimi/core";
import type { Line, Span, Style } from "./style.ts";

/** Text that is safe to write, and the cells it covers. */
export class Run implements Span {
  readonly text: string;
  readonly style: Style | undefined;
  readonly width: number;

  constructor(text: string, style: Style | undefined, width: number) {
    this.text = text;
    this.style = style;
    this.width = width;
  }
}

/** The cells `from` up to `to` of a text. Half of a wide character becomes a space. */
export function sliceCells(text: string, from: number, to: number): string {
  if (isPlainText(text)) return text.slice(from, to);
  let [kept, column] = ["", 0];
  for (const grapheme of graphemes(text)) {
    const end = column + graphemeWidth(grapheme);
    if (column >= from && end <= to) kept += grapheme;
    else if (end > from && column < to) kept += " ";
    if ((column = end) >= to) break;
  }
  return kept;
}

/** No grapheme worth drawing is longer, so a huge text is cut before it is measured. */
const UNITS_PER_CELL = 32;

function toRun({ text: whole, style }: Span, room: number): Run {
  const start = whole.slice(0, room * UNITS_PER_CELL);
  if (isPlainText(start)) return new Run(start.slice(0, room), style, Math.min(start.length, room));
  const text = sliceCells(printable(start).replaceAll("\t", "    ").replaceAll("\n", "↵"), 0, room);
  return new Run(text, style, textWidth(text));
}

/** A line as runs of at most `room` cells in all. A view that keeps them draws that line again for next to nothing. */
export function toRuns(line: Line, room: number): Run[] {
  const runs: Run[] = [];
  for (const part of line) {
    if (room <= 0) break;
    const run = part instanceof Run && part.width <= room ? part : toRun(part, room);
    if (run.width > 0) runs.push(run);
    room -= run.width;
  }
  return runs;
}

/** The cells `from` up to `to` of some runs. */
export function sliceRuns(runs: readonly Run[], from: number, to: number): Run[] {
  const kept: Run[] = [];
  let column = 0;
  for (const run of runs) {
    const start = Math.max(from - column, 0);
    const end = Math.min(to - column, run.width);
    if (end - start === run.width) kept.push(run);
    else if (end > start) kept.push(new Run(sliceCells(run.text, start, end), run.style, end - start));
    if ((column += run.width) >= to) break;
  }
  return kept;
}

export function lineWidth(line: Line): number {
  return line.reduce((width, { text }) => width + textWidth(text), 0);
}

/** Shortens a text to `width` cells with an ellipsis, at its end or (for paths) its start. */
export function shorten(text: string, width: number, side: "end" | "start" = "end"): string {
  const whole = textWidth(text);
  if (whole <= width) return text;
  if (width < 1) return "";
  return side === "end"
    ? `${sliceCells(text, 0, width - 1)}…`
    : `…${sliceCells(text, whole - width + 1, whole)}`;
}

/** {@link shorten} for text in several styles. */
export function shortenLine(line: Line, width: number, side: "end" | "start" = "end"): Line {
  const runs = toRuns(line, side === "end" ? width + 1 : Infinity);
  const whole = lineWidth(runs);
  if (whole <= width) return runs;
  if (width < 1) return [];
  const kept = side === "end" ? sliceRuns(runs, 0, width - 1) : sliceRuns(runs, whole - width + 1, whole);
  return side === "end"
    ? [...kept, { text: "…", style: kept.at(-1)?.style }]
    : [{ text: "…", style: kept[0]?.style }, ...kept];
}

/** As many whole hints as fit, of those that `keyHints` made. Another line is shortened. */
export function fitHints(hints: Line, width: number): Line {
  let kept = hints;
  // The gap after the last hint need not fit.
  while (kept.length > 2 && lineWidth(kept) - 2 > width) kept = kept.slice(0, -2);
  return kept.length > 1 ? kept : shortenLine(kept, width);
}
