import { lineWidth, Run, sliceRuns, toRuns } from "./cells.ts";
import type { Line, Style } from "./style.ts";

export type CursorShape = "block" | "bar" | "underline";

/** Screen cells, 0-based. */
export interface Rect {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

/** One whole picture of the screen. */
export interface Frame {
  readonly rows: Run[][];
  cursor?: { readonly x: number; readonly y: number; readonly shape: CursorShape } | undefined;
  /** Something on it answers to pointing, so the terminal is to report every move of the mouse. */
  wantsPointer?: boolean;
  /** The rows that a box is about, from `top` up to `bottom`. It leaves them in sight if it can. */
  subject?: { readonly top: number; readonly bottom: number };
}

/** A rectangle of a frame to draw on. Places are 0-based from its corner, and everything is clipped to it. */
export class Surface implements Rect {
  readonly frame: Frame;
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;

  private constructor(frame: Frame, x: number, y: number, width: number, height: number) {
    this.frame = frame;
    this.x = x;
    this.y = y;
    this.width = width;
    this.height = height;
  }

  static blank(width: number, height: number): Surface {
    const blank = new Run(" ".repeat(width), undefined, width);
    return new Surface({ rows: Array.from({ length: height }, () => [blank]) }, 0, 0, width, height);
  }

  /** A part of this surface; by default all that is right of and below its corner. */
  area(x: number, y: number, width = Infinity, height = Infinity): Surface {
    const left = Math.max(0, Math.min(x, this.width));
    const top = Math.max(0, Math.min(y, this.height));
    return new Surface(
      this.frame,
      this.x + left,
      this.y + top,
      Math.max(0, Math.min(width, this.width - left)),
      Math.max(0, Math.min(height, this.height - top)),
    );
  }

  /** Draws over some cells of a row and leaves the rest. */
  put(x: number, y: number, line: Line, base?: Style): void {
    this.#write(Math.max(x, 0), y, line, base, false);
  }

  /** Draws a whole row. `base` lies under every span and fills the rest. */
  line(y: number, line: Line, base?: Style): void {
    this.#write(0, y, line, base, true);
  }

  /** Draws rows from the top. */
  lines(lines: readonly Line[], base?: Style): void {
    lines.slice(0, this.height).forEach((line, y) => this.line(y, line, base));
  }

  /** Draws at the right end of a row. */
  right(y: number, line: Line, base?: Style): void {
    this.put(this.width - lineWidth(line), y, line, base);
  }

  /** Puts the terminal's real cursor here. Only the view with the keyboard should. */
  cursor(x: number, y: number, shape: CursorShape = "bar"): void {
    const inside = x >= 0 && x < this.width && y >= 0 && y < this.height;
    this.frame.cursor = inside ? { x: this.x + x, y: this.y + y, shape } : undefined;
  }

  #write(x: number, y: number, line: Line, base: Style | undefined, fill: boolean): void {
    const row = y >= 0 && y < this.height ? this.frame.rows[this.y + y] : undefined;
    if (!row || x >= this.width) return;
    let runs = toRuns(line, this.width - x);
    if (base)
      runs = runs.map(({ text, style, width }) => new Run(text, style ? { ...base, ...style } : base, width));
    const used = runs.reduce((sum, run) => sum + run.width, 0);
    const width = fill ? this.width : used;
    if (width > used) runs.push(new Run(" ".repeat(width - used), base, width - used));
    const left = this.x + x;
    this.frame.rows[this.y + y] = sliceRuns(row, 0, left).concat(
      runs,
      sliceRuns(row, left + width, Infinity),
    );
  }
}

export function contains(rect: Rect, x: number, y: number): boolean {
  return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}
