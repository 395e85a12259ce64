import { type Piece, restyle, wrap } from "@shijimi/core";
import { type ChangedWords, changedWords, type Hunk, type TextDiff } from "@shijimi/core/git";
import { lineWidth } from "../screen/cells.ts";
import { type Line, look, span, type Style } from "../screen/style.ts";
import { type Row, type Side, sidesOf } from "./rows.ts";

/** Of a longer line, as in minified code, an excerpt is shown around its first change. */
const MAX_LINE_LENGTH = 2000;
const EXCERPT = { length: 400, leadIn: 100 };

const LOOKS = {
  before: { sign: "-", line: "removed", word: "removedWord", ink: look.error },
  after: { sign: "+", line: "added", word: "addedWord", ink: look.success },
} as const;

/** For each side, a line in syntax colours. */
type Coloured = Readonly<Record<Side, (line: number) => Line>>;

/** How a row is to be shown besides its text. */
export interface RowState {
  /** The cursor is here, on this side. */
  readonly cursor?: Side | undefined;
  readonly selected?: boolean;
  /** The hunk is left out of a proposal. */
  readonly dropped?: boolean;
}

const cursorMark = (y: number): string => (y === 0 ? "▸" : "▏");
const endingOf = (line: string): string => (line.endsWith("\r\n") ? "\r\n" : line.endsWith("\n") ? "\n" : "");
export const withoutEnding = (line: string): string => line.slice(0, line.length - endingOf(line).length);

/** Turns the rows of one diff into styled screen lines. Long lines wrap. */
export class DiffPainter {
  readonly #coloured: Coloured | undefined;
  readonly #diff: TextDiff;
  readonly #digits: number;
  readonly #words = new Map<Hunk, ChangedWords>();

  constructor(diff: TextDiff, coloured?: Coloured) {
    this.#coloured = coloured;
    this.#diff = diff;
    this.#digits = Math.max(2, String(Math.max(diff.before.length, diff.after.length)).length);
  }

  /** One column, with the old and the new line number or, for a narrow card, one of them. */
  unified(row: Row, width: number, state: RowState = {}, numbers: 1 | 2 = 2): Line[] {
    const sides = sidesOf(row);
    const side = sides.at(-1);
    if (!side) return this.#aside(row, width, state);
    const shown = numbers === 1 ? [side] : (["before", "after"] as const);
    const label = shown.map((each) => this.#number(sides.includes(each) ? row[each] : undefined)).join(" ");
    return this.#cell(row, side, label, width, { ...state, cursor: state.cursor && side });
  }

  /** The old text on the left and the new on the right. */
  split(row: Row, width: number, state: RowState = {}): Line[] {
    const sides = sidesOf(row);
    if (sides.length === 0) return this.#aside(row, width, state);
    const half = (width - 1) >> 1;
    const cell = (side: Side, cells: number): Line[] =>
      sides.includes(side) ? this.#cell(row, side, this.#number(row[side]), cells, state) : [];
    const [left, right] = [cell("before", half), cell("after", width - half - 1)];
    return Array.from({ length: Math.max(left.length, right.length) }, (_, y) => [
      ...(left[y] ?? [span(" ".repeat(half))]),
      span("│", look.muted),
      ...(right[y] ?? []),
    ]);
  }

  #number(line: number | undefined): string {
    return (line === undefined ? "" : String(line + 1)).padStart(this.#digits);
  }

  #aside(row: Row, width: number, { cursor }: RowState): Line[] {
    const mark = (y: number): Line => [cursor ? span(cursorMark(y), look.title) : span(" ")];
    if (row.kind === "note")
      return row.note.lines(width - 2).map((line, y) => [...mark(y), span(" "), ...line]);
    const text = `${" ".repeat(this.#digits - 1)}⋯ ${row.kind === "fold" ? row.count : 0} unchanged lines`;
    return [[...mark(0), span(text, look.muted)]];
  }

  /** One side of a row, in lines of exactly `width` cells. */
  #cell(row: Row, side: Side, label: string, width: number, { cursor, selected, dropped }: RowState): Line[] {
    const hunk = row.kind === "changed" ? row.hunk : undefined;
    // Dropping a hunk keeps its old lines and strikes out its new ones.
    const tone = hunk && !dropped ? LOOKS[side] : undefined;
    const struck = hunk && dropped && side === "after";
    const base: Style = struck ? { ...look.muted, strike: true } : { bg: tone?.line };
    const here = cursor === side;
    const gutter: Style =
      here || selected ? { ...look.chosen, bold: true } : { ...look.muted, bg: tone?.line };
    const room = Math.max(1, width - label.length - 4);
    const pieces = this.#pieces(side, row[side], tone && hunk);
    return wrap({ at: 0, pieces }, room).map((wrapped, y) => {
      const content = wrapped.pieces.map(({ text, style }) =>
        span(text, struck ? base : { ...base, ...style }),
      );
      const sign = y > 0 ? "↪" : struck ? "×" : (tone?.sign ?? " ");
      return [
        span(here ? cursorMark(y) : " ", { ...gutter, fg: "accent" }),
        span(y === 0 ? label : " ".repeat(label.length), gutter),
        span(` ${sign} `, { ...(y > 0 || !tone ? look.muted : tone.ink), bg: tone?.line }),
        ...content,
        span(" ".repeat(Math.max(0, room - lineWidth(content))), { bg: tone?.line }),
      ];
    });
  }

  /** A line's text with its colours, changed words, and signs for what cannot be seen. */
  #pieces(side: Side, line: number, hunk: Hunk | undefined): Piece<Style>[] {
    const whole = this.#diff[side][line] ?? "";
    const text = withoutEnding(whole);
    const partner = hunk && this.#partner(side, line, hunk);
    const note = (words: string): Piece<Style> => ({ text: words, style: { ...look.muted, italic: true } });
    if (text.length > MAX_LINE_LENGTH) {
      let same = 0;
      while (same < text.length && text[same] === partner?.[same]) same++;
      const from = Math.max(0, same - EXCERPT.leadIn);
      const rest = text.length - from - EXCERPT.length;
      return [
        ...(from > 0 ? [note(`[${from} characters] `)] : []),
        { text: text.slice(from, from + EXCERPT.length) },
        ...(rest > 0 ? [note(` [${rest} more characters]`)] : []),
      ];
    }

    let offset = 0;
    let pieces = (this.#coloured?.[side](line) ?? [span(text)]).map((piece): Piece<Style> => ({
      ...piece,
      source: { from: offset, to: (offset += piece.text.length) },
    }));
    if (!hunk) return pieces;
    const words = this.#words.get(hunk) ?? changedWords(this.#diff, hunk);
    this.#words.set(hunk, words);
    for (const { start: from, end: to } of words[side][line - hunk[`${side}Start`]] ?? []) {
      pieces = restyle(pieces, { from, to }, (style) => ({ ...style, bg: LOOKS[side].word }));
    }
    const ending = endingOf(whole);
    if (ending === "") pieces.push(note(" (no final newline)"));
    else if (ending === "\r\n" && partner && endingOf(partner) === "\n") pieces.push(note(" (CRLF)"));
    if (text.startsWith("\ufeff") && !partner?.startsWith("\ufeff")) pieces.push(note(" (BOM)"));
    return pieces;
  }

  /** The line at the same place in the other side of a hunk, or that side's last. */
  #partner(side: Side, line: number, hunk: Hunk): string | undefined {
    const other = side === "before" ? "after" : "before";
    const index = Math.min(line - hunk[`${side}Start`], hunk[`${other}Count`] - 1);
    return index < 0 ? undefined : this.#diff[other][hunk[`${other}Start`] + index];
  }
}

/** "+3 -1", leaving out a side with nothing. */
export function countSpans({ added, removed }: { added: number; removed: number }): Line {
  return [
    ...(added > 0 ? [span(` +${added}`, look.success)] : []),
    ...(removed > 0 ? [span(` -${removed}`, look.error)] : []),
  ];
}
