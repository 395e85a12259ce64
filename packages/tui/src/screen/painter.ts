import type { Run } from "./cells.ts";
import { type Palette, sgr } from "./palette.ts";
import type { Frame } from "./surface.ts";

const CURSOR_SHAPES = { block: 2, underline: 4, bar: 6 };

const sameRuns = (a: readonly Run[], b: readonly Run[]): boolean =>
  a.length === b.length &&
  a.every(({ text, style }, index) => text === b[index]!.text && style === b[index]!.style);

/** Turns frames into terminal output, sending only the rows that changed. */
export class Painter {
  palette: Palette;
  #rows: { runs: readonly Run[]; palette: Palette; output: string }[] = [];
  #cursor = "";
  /** Whether moves are reported; `undefined` if they were, and may no longer be. */
  #pointer: boolean | undefined = false;

  constructor(palette: Palette) {
    this.palette = palette;
  }

  /** The screen is no longer known, as after a resize: the next frame is sent whole. */
  forget(): void {
    this.#rows = [];
    this.#cursor = "";
    this.#pointer &&= undefined;
  }

  /** What to write so that the screen shows `frame`. Empty when it already does. */
  paint({ rows, cursor: place, wantsPointer = false }: Frame): string {
    // The mouse modes replace each other, so drags are asked for again.
    const mode = wantsPointer ? "\x1b[?1003h" : "\x1b[?1003l\x1b[?1002h";
    let changed = wantsPointer === this.#pointer ? "" : mode;
    this.#pointer = wantsPointer;
    rows.forEach((runs, y) => {
      const old = this.#rows[y];
      if (old?.palette === this.palette && sameRuns(old.runs, runs)) return;
      const output = this.#encode(runs);
      if (output !== old?.output) changed += `\x1b[${y + 1}H${output}`;
      this.#rows[y] = { runs, palette: this.palette, output };
    });
    const cursor = place
      ? `\x1b[${place.y + 1};${place.x + 1}H\x1b[${CURSOR_SHAPES[place.shape]} q\x1b[?25h`
      : "";
    if (!changed && cursor === this.#cursor) return "";
    this.#cursor = cursor;
    // Mode 2026 shows the frame at once, in terminals that know it.
    return `\x1b[?2026h\x1b[?25l${changed}\x1b[0m${cursor}\x1b[?2026l`;
  }

  #encode(runs: readonly Run[]): string {
    let [row, column] = ["", 1];
    runs.forEach(({ text, style, width }, index) => {
      if (index === 0 || style !== runs[index - 1]?.style) row += sgr(style, this.palette);
      column += width;
      // Terminals disagree on the width of emoji, so such cells are cleared first and the column set after.
      row +=
        text.length === width && !/[\u2600-\uffff]/.test(text)
          ? text
          : `\x1b[${width}X${text}\x1b[${column}G`;
    });
    return row;
  }
}
