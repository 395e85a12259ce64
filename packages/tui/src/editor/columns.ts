// Between offsets in a line and cells on screen.
import { graphemes, graphemeWidth, isPlainText } from "@shijimi/core";

/**
 * Measuring stops this far into a line, in UTF-16 units. Past it, scrolling counts units instead of
 * cells, so a key costs the same on a line of any length.
 */
export const FAR = 1000;

const widthAt = (grapheme: string, column: number, tab: number): number =>
  grapheme === "\t" ? tab - (column % tab) : graphemeWidth(grapheme);

/** The cells that the start of a line covers. */
export function cellsOf(text: string, tab: number): number {
  if (isPlainText(text)) return text.length;
  let column = 0;
  for (const grapheme of graphemes(text)) column += widthAt(grapheme, column, tab);
  return column;
}

/** The offset of the grapheme at a cell, or the text's length past its end. */
export function offsetAtCell(text: string, cell: number, tab: number): number {
  let [column, offset] = [0, 0];
  for (const grapheme of graphemes(text)) {
    if ((column += widthAt(grapheme, column, tab)) > cell) break;
    offset += grapheme.length;
  }
  return offset;
}

/** The text with each tab as the spaces that it covers, when it starts at `column`. */
export function expandTabs(text: string, column: number, tab: number): string {
  if (!text.includes("\t")) return text;
  return text
    .split("\t")
    .reduce((done, part) => done + " ".repeat(tab - ((column + cellsOf(done, tab)) % tab)) + part);
}
