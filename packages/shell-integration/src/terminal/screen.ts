/** A palette index from 0 to 255, or `#rrggbb`. */
export type Color = number | `#${string}`;

/** How cells look. What is left out is the terminal's default. */
export interface CellStyle {
  readonly fg?: Color;
  readonly bg?: Color;
  readonly bold?: boolean;
  readonly dim?: boolean;
  readonly italic?: boolean;
  readonly underline?: boolean;
  readonly inverse?: boolean;
  readonly strike?: boolean;
  readonly hidden?: boolean;
}

/** Neighbouring cells of one style. A cell with combining marks is a run of its own. */
export interface ScreenRun {
  readonly text: string;
  /** In cells. */
  readonly width: number;
  readonly style?: CellStyle;
}

/** One row. Unwritten cells at its end are left out. */
export interface ScreenRow {
  readonly runs: readonly ScreenRun[];
  /** It continues the row above, after a soft wrap. */
  readonly wrapped?: boolean;
  /** A shell prompt starts here. */
  readonly prompt?: boolean;
}

/** A picture of a terminal. A row that has not changed is the same object as in the picture before. */
export interface Screen {
  readonly columns: number;
  /** The last `height` of `rows` are the live screen. Any before them are scrollback. */
  readonly height: number;
  readonly rows: readonly ScreenRow[];
  /**
   * The number of the line that `rows[0]` belongs to; a line is a row and those that continue it.
   * Within one `epoch`, a line keeps its number through scrolling and resizing.
   */
  readonly firstLine: number;
  /** Changes when the text is replaced as a whole: a reset, cleared scrollback, or a switch of screens. */
  readonly epoch: number;
  /** 0-based, on the live screen. */
  readonly cursor: {
    readonly row: number;
    readonly column: number;
    readonly visible: boolean;
    readonly shape: "block" | "underline" | "bar";
  };
  /** A full-screen program has the alternate screen, which has no scrollback. */
  readonly alternate: boolean;
  /** The program wants mouse events. */
  readonly mouse: boolean;
}

/** A row and those that continue it. */
export interface ScreenLine {
  /** Without soft wraps or trailing spaces. */
  readonly text: string;
  /** The index of its first row. */
  readonly row: number;
}

const texts = new WeakMap<ScreenRow, string>();

/** The characters of a row. */
export function rowText(row: ScreenRow): string {
  let text = texts.get(row);
  if (text === undefined) texts.set(row, (text = row.runs.map((run) => run.text).join("")));
  return text;
}

/** Rows joined into lines. For a screen's `rows`, the line at index `i` has the number `firstLine + i`. */
export function linesOf(rows: readonly ScreenRow[]): ScreenLine[] {
  const lines: ScreenLine[] = [];
  for (let index = 0; index < rows.length;) {
    const row = index;
    let text = "";
    do text += rowText(rows[index++]!);
    while (rows[index]?.wrapped);
    lines.push({ text: text.trimEnd(), row });
  }
  return lines;
}
