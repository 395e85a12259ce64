import { graphemes, graphemeWidth, isPlainText, textWidth } from "../text/width.ts";

/** A stretch of source text: UTF-16 offsets, `to` excluded. */
export interface Extent {
  readonly from: number;
  readonly to: number;
}

/** Text on screen. `Style` is the interface's own; the model only carries it. */
export interface Piece<Style = unknown> {
  /** No newline. */
  readonly text: string;
  /**
   * The source that it shows. With the same length as `text` the two match unit by unit; otherwise
   * (a tab, a bullet) it is selected whole. Decoration has none and is never selected.
   */
  readonly source?: Extent;
  readonly style?: Style;
}

/** One logical line, before wrapping. */
export interface Paragraph<Style = unknown> {
  readonly pieces: readonly Piece<Style>[];
  /** The source offset that it stands at when no piece has a source. */
  readonly at: number;
  /** Decoration in front of every row but the first. */
  readonly indent?: Piece<Style>;
}

/** One row of the screen, and the source that it covers. */
export interface Row<Style = unknown> extends Extent {
  readonly pieces: readonly Piece<Style>[];
}

const TAB = "    ";

/** Plain text as paragraphs, one a line. */
export function plainParagraphs<Style>(text: string, style?: Style): Paragraph<Style>[] {
  let at = 0;
  return text.split("\n").map((raw) => {
    const line = raw.endsWith("\r") ? raw.slice(0, -1) : raw;
    const paragraph = { at, pieces: [{ text: line, source: { from: at, to: at + line.length }, style }] };
    at += raw.length + 1;
    return paragraph;
  });
}

function isExact({ text, source }: Piece): boolean {
  return source !== undefined && source.to - source.from === text.length;
}

/** The part of a piece between two offsets in its text. */
function slicePiece<Style>(piece: Piece<Style>, start: number, end: number): Piece<Style> {
  const from = piece.source?.from ?? 0;
  const source = isExact(piece) ? { from: from + start, to: from + end } : piece.source;
  return { ...piece, text: piece.text.slice(start, end), source };
}

function expandTabs<Style>(piece: Piece<Style>): Piece<Style>[] {
  if (!piece.text.includes("\t")) return [piece];
  return [...piece.text.matchAll(/\t|[^\t]+/g)].map(({ 0: part, index }) => {
    const slice = slicePiece(piece, index, index + part.length);
    return part === "\t" ? { ...slice, text: TAB } : slice;
  });
}

/** The offsets in `text` that each row shows. A space that falls on a break is shown by neither side. */
function breakRows(text: string, first: number, rest: number): Extent[] {
  const rows: Extent[] = [];
  let [from, offset, used, room] = [0, 0, 0, first];
  let [soft, usedAtSoft, afterWide, hasWord] = [0, 0, false, false];
  const breakAt = (to: number, next: number, carried: number): void => {
    rows.push({ from, to });
    [from, soft, used, room, hasWord] = [next, next, carried, rest, carried > 0];
  };
  for (const grapheme of isPlainText(text) ? text : graphemes(text)) {
    const width = graphemeWidth(grapheme);
    const space = grapheme === " ";
    if (!space && hasWord && (width > 1 || afterWide || text[offset - 1] === " ")) {
      [soft, usedAtSoft] = [offset, used];
    }
    if (used + width > room && offset > from) {
      if (space) {
        breakAt(offset, ++offset, 0);
        continue;
      }
      if (soft > from) breakAt(soft, soft, used - usedAtSoft);
      if (used + width > room && offset > from) breakAt(offset, offset, 0);
    }
    used += width;
    offset += grapheme.length;
    afterWide = width > 1;
    hasWord ||= !space;
  }
  if (from < text.length || rows.length === 0) rows.push({ from, to: text.length });
  return rows;
}

/**
 * Breaks a paragraph into rows of at most `width` cells: between words, around wide characters, and
 * inside a word only when it must. A grapheme is never split. There is always at least one row.
 */
export function wrap<Style>(paragraph: Paragraph<Style>, width: number): Row<Style>[] {
  const pieces = paragraph.pieces.flatMap(expandTabs);
  const indentWidth = textWidth(paragraph.indent?.text ?? "");
  // An indent that would leave no room to read is left out.
  const indent = paragraph.indent && indentWidth * 2 <= width ? [paragraph.indent] : [];
  const text = pieces.map((piece) => piece.text).join("");
  let [index, start, at] = [0, 0, paragraph.at];
  return breakRows(text, width, indent.length ? width - indentWidth : width).map(({ from, to }, row) => {
    const shown: Piece<Style>[] = row > 0 ? [...indent] : [];
    for (let piece = pieces[index]; piece && start < to; piece = pieces[++index]) {
      const end = start + piece.text.length;
      if (end > from) shown.push(slicePiece(piece, Math.max(from - start, 0), Math.min(to, end) - start));
      if (end > to) break;
      start = end;
    }
    const first = shown.find((piece) => piece.source)?.source?.from ?? at;
    at = shown.findLast((piece) => piece.source)?.source?.to ?? at;
    return { pieces: shown, from: first, to: at };
  });
}

/** The piece under a 0-based column, cut down to the one grapheme there. */
export function pieceAt<Style>(row: Row<Style>, column: number): Piece<Style> | undefined {
  let edge = 0;
  for (const piece of column < 0 ? [] : row.pieces) {
    let offset = 0;
    for (const grapheme of graphemes(piece.text)) {
      edge += graphemeWidth(grapheme);
      if (column < edge) return slicePiece(piece, offset, offset + grapheme.length);
      offset += grapheme.length;
    }
  }
  return undefined;
}

/** The source under a column. Over decoration or beside the text it is empty, at the nearest place. */
export function extentAt(row: Row, column: number): Extent {
  const under = pieceAt(row, column)?.source;
  if (under) return under;
  let [edge, at] = [0, row.from];
  for (const { text, source } of row.pieces) {
    edge += textWidth(text);
    if (edge <= column) at = source?.to ?? at;
  }
  return { from: at, to: at };
}

/** Splits pieces at the ends of `extent` and restyles those inside it, as for drawing a selection. */
export function restyle<Style>(
  pieces: readonly Piece<Style>[],
  { from, to }: Extent,
  change: (style: Style | undefined) => Style,
): Piece<Style>[] {
  return pieces.flatMap((piece) => {
    const { source, text } = piece;
    if (!source || source.to <= from || source.from >= to) return [piece];
    const start = isExact(piece) ? Math.max(from - source.from, 0) : 0;
    const end = isExact(piece) ? Math.min(to - source.from, text.length) : text.length;
    const inside = { ...slicePiece(piece, start, end), style: change(piece.style) };
    return [slicePiece(piece, 0, start), inside, slicePiece(piece, end, text.length)].filter(
      (part) => part.text,
    );
  });
}
