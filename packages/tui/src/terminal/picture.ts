import type { Row } from "@shijimi/core";
import { type ScreenLine, linesOf, rowText, type Screen } from "@shijimi/shell-integration/terminal";
import type { Style } from "../screen/style.ts";
import { piecesOf } from "./rows.ts";

/** A place in a terminal's text that outlasts new output and resizing: a line's number and a UTF-16 offset in it. */
export interface Place {
  readonly line: number;
  readonly offset: number;
}

/** One screen, with the way from rows to places in the text and back. */
export class Picture {
  readonly screen: Screen;
  readonly #lines: ScreenLine[];
  readonly #places: Place[] = [];

  constructor(screen: Screen) {
    this.screen = screen;
    this.#lines = linesOf(screen.rows);
    let [line, offset] = [screen.firstLine - 1, 0];
    for (const [index, row] of screen.rows.entries()) {
      if (index === 0 || !row.wrapped) [line, offset] = [line + 1, 0];
      this.#places.push({ line, offset });
      offset += rowText(row).length;
    }
  }

  /** The index of the live screen's first row. */
  get liveTop(): number {
    return this.screen.rows.length - this.screen.height;
  }

  text(line: number): string {
    return this.#lines[line - this.screen.firstLine]?.text ?? "";
  }

  /** Where a row starts. */
  placeOf(row: number): Place {
    return this.#places[Math.max(0, Math.min(row, this.#places.length - 1))]!;
  }

  /** The row that holds a place, or the nearest. */
  rowOf({ line, offset }: Place): number {
    if (line < this.screen.firstLine) return 0;
    let row = this.#lines[line - this.screen.firstLine]?.row ?? this.#places.length - 1;
    while (this.#places[row + 1]?.line === line && this.#places[row + 1]!.offset <= offset) row++;
    return row;
  }

  pieces(index: number): Row<Style> {
    const row = this.screen.rows[index] ?? { runs: [] };
    const from = this.placeOf(index).offset;
    return { pieces: piecesOf(row, from), from, to: from + rowText(row).length };
  }

  /** Where a global `pattern` matches, oldest first. */
  matches(pattern: RegExp): Place[] {
    return this.#lines.flatMap(({ text }, index) =>
      [...text.matchAll(pattern)].map((match) => ({
        line: this.screen.firstLine + index,
        offset: match.index,
      })),
    );
  }
}
