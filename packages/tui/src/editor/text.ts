// Positions in a buffer. Lines are split at LF only; the CR of a CRLF stays in the text, so that saving
// gives back every ending as it was, and these functions step over it.
import { type Line, type SelectionRange, Text } from "@codemirror/state";
import { type Extent, graphemes, type Position } from "@shijimi/core";

/** No grapheme worth stepping over is longer. */
const REACH = 128;

export const toText = (text: string): Text => Text.of(text.split("\n"));

/** Where a line's visible text ends, before its CRLF or LF. */
export function lineEnd(doc: Text, line: Line): number {
  return line.number < doc.lines && line.text.endsWith("\r") ? line.to - 1 : line.to;
}

/** Where the next line starts, or the text ends. */
export const afterLine = (doc: Text, line: Line): number => Math.min(line.to + 1, doc.length);

/** The number of the last line with something on it: a final newline does not start another. */
export const lastLine = (doc: Text): number =>
  doc.lines > 1 && doc.line(doc.lines).length === 0 ? doc.lines - 1 : doc.lines;

/** The ending that a line break at `at` should have: that of its line, or of the one before. */
export function endingAt(doc: Text, at: number): string {
  const { number } = doc.lineAt(at);
  return doc.lines > 1 && doc.line(Math.min(number, doc.lines - 1)).text.endsWith("\r") ? "\r\n" : "\n";
}

export const indentOf = (line: Line): string => /^[ \t]*/.exec(line.text)![0];

/** The end of the grapheme that starts at `at`. */
export function next(doc: Text, at: number): number {
  for (const grapheme of graphemes(doc.sliceString(at, at + REACH))) return at + grapheme.length;
  return at;
}

/** The start of the grapheme that ends at `at`. */
export function previous(doc: Text, at: number): number {
  return at - ([...graphemes(doc.sliceString(Math.max(0, at - REACH), at))].at(-1)?.length ?? 0);
}

/** The start of the grapheme that `at` is in. */
export const snap = (doc: Text, at: number): number => (at < doc.length ? previous(doc, next(doc, at)) : at);

/** The grapheme that the block cursor is on. */
export function cursorOf(doc: Text, { anchor, head }: SelectionRange): number {
  return head > anchor ? previous(doc, head) : head;
}

/** What a command acts on. An empty range stands for the grapheme under the cursor. */
export function extentOf(doc: Text, { from, to }: SelectionRange): Extent {
  return { from, to: from === to ? next(doc, from) : to };
}

export function toPosition(doc: Text, at: number): Position {
  const line = doc.lineAt(at);
  return { line: line.number - 1, character: Math.min(at, lineEnd(doc, line)) - line.from };
}

/** Clamped to the line and the text. */
export function toOffset(doc: Text, position: Position): number {
  if (position.line >= doc.lines) return doc.length;
  const line = doc.line(Math.max(position.line, 0) + 1);
  return Math.min(line.from + Math.max(position.character, 0), lineEnd(doc, line));
}

/** A whole text to search, with LF endings, so that no match starts or ends inside a CRLF. */
export interface FlatText {
  readonly text: string;
  /** An offset in the buffer as one in `text`. */
  readonly inward: (at: number) => number;
  /** An offset in `text` as one in the buffer. */
  readonly outward: (at: number) => number;
}

const flattened = new WeakMap<Text, FlatText>();

export function flatten(doc: Text): FlatText {
  let flat = flattened.get(doc);
  if (flat) return flat;
  const text = doc.toString().replaceAll("\r\n", "\n");
  const lf = text.length === doc.length ? doc : toText(text);
  const between = (from: Text, to: Text) => (at: number) =>
    from === to ? at : toOffset(to, toPosition(from, at));
  flattened.set(doc, (flat = { text, inward: between(doc, lf), outward: between(lf, doc) }));
  return flat;
}
