import { extentAt, graphemes, plainParagraphs, type Row, textWidth, wrap } from "@shijimi/core";
import type { Key } from "../screen/input.ts";
import { look, span, type Style } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";

export interface TextInputOptions {
  /** Alt+Enter and Ctrl+J make a new line, and a paste keeps its own. */
  readonly multiline?: boolean;
  readonly placeholder?: string;
}

/** No grapheme worth stepping over is longer. */
const REACH = 64;

/** An editable field with readline's keys. It wraps, and keeps the caret in view. */
export class TextInput {
  readonly #options: TextInputOptions;
  #text = "";
  #caret = 0;
  #laidOut: { text: string; width: number; rows: Row<Style>[] } | undefined;

  constructor(options: TextInputOptions = {}) {
    this.#options = options;
  }

  get text(): string {
    return this.#text;
  }

  /** Setting it puts the caret at the end. */
  set text(text: string) {
    this.replace(0, this.#text.length, text);
  }

  /** A UTF-16 offset. */
  get caret(): number {
    return this.#caret;
  }

  /** Replaces part of the text and puts the caret after it. */
  replace(from: number, to: number, text: string): void {
    this.#text = this.#text.slice(0, from) + text + this.#text.slice(to);
    this.#caret = from + text.length;
  }

  paste(text: string): void {
    this.replace(
      this.#caret,
      this.#caret,
      this.#options.multiline ? text : text.replace(/\n+$/, "").replaceAll("\n", " "),
    );
  }

  /** Returns whether it used the key. Enter, Esc and Tab are left to the owner. */
  key({ name, text }: Key): boolean {
    const [value, caret] = [this.#text, this.#caret];
    const newline = this.#options.multiline && (name === "Alt+Enter" || name === "Ctrl+J");
    if (text !== undefined || newline) return (this.replace(caret, caret, text ?? "\n"), true);

    const left = caret - ([...graphemes(value.slice(Math.max(0, caret - REACH), caret))].at(-1)?.length ?? 0);
    const right = caret + ([...graphemes(value.slice(caret, caret + REACH))][0]?.length ?? 0);
    const start = caret === 0 ? 0 : value.lastIndexOf("\n", caret - 1) + 1;
    const end = `${value}\n`.indexOf("\n", caret);
    const before = value.slice(0, caret).trimEnd();
    const wordLeft = Math.max(before.lastIndexOf(" "), before.lastIndexOf("\n")) + 1;
    const wordRight = caret + /^\s*\S*/.exec(value.slice(caret))![0].length;
    const moves: Record<string, number | undefined> = {
      Left: left,
      Right: right,
      Home: start,
      "Ctrl+A": start,
      End: end,
      "Ctrl+E": end,
      "Ctrl+Left": wordLeft,
      "Ctrl+Right": wordRight,
      Up: this.#vertical(-1),
      Down: this.#vertical(1),
    };
    const deletions: Record<string, number> = {
      Backspace: left,
      Delete: right,
      "Ctrl+W": wordLeft,
      "Alt+Backspace": wordLeft,
      "Ctrl+U": start,
      "Ctrl+K": end,
    };
    const [move, upTo] = [moves[name], deletions[name]];
    if (move !== undefined) this.#caret = move;
    if (upTo !== undefined) this.replace(Math.min(caret, upTo), Math.max(caret, upTo), "");
    return (move ?? upTo) !== undefined;
  }

  /** The rows that it needs at this width. */
  height(width: number): number {
    return this.#rows(width).length;
  }

  draw(surface: Surface, focused: boolean, base?: Style): void {
    const rows = this.#rows(surface.width);
    const { row, column } = this.#place(rows);
    const top = Math.max(0, row - surface.height + 1);
    surface.lines(
      rows.slice(top, top + surface.height).map(({ pieces }) => pieces),
      base,
    );
    if (!this.#text) surface.line(0, [span(this.#options.placeholder ?? "", look.muted)], base);
    if (focused) surface.cursor(column, row - top);
  }

  #rows(width: number): Row<Style>[] {
    const text = this.#text;
    if (this.#laidOut?.text !== text || this.#laidOut.width !== width) {
      // The last column is kept for the caret.
      const rows = plainParagraphs<Style>(text).flatMap((paragraph) =>
        wrap(paragraph, Math.max(2, width - 1)),
      );
      this.#laidOut = { text, width, rows };
    }
    return this.#laidOut.rows;
  }

  #place(rows: readonly Row[]): { row: number; column: number } {
    const row = Math.max(
      0,
      rows.findLastIndex(({ from }) => from <= this.#caret),
    );
    const { from, to } = rows[row]!;
    return {
      row,
      column: textWidth(this.#text.slice(from, Math.min(this.#caret, to)).replaceAll("\t", "    ")),
    };
  }

  #vertical(by: number): number | undefined {
    if (!this.#options.multiline || !this.#laidOut) return undefined;
    const rows = this.#rows(this.#laidOut.width);
    const { row, column } = this.#place(rows);
    const target = rows[row + by];
    return target && extentAt(target, column).from;
  }
}
