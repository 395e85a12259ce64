/** A control sequence (parameters, final byte), a control string, another escape, or one control character. */
const CONTROL =
  /\x1b\[([0-?]*)[ -/]*([@-~]|$)|\x1b[\]PX^_][^\x07\x1b]*\x07?|\x1b[ -/]*[0-~]?|[\0-\x08\n-\x1f\x7f-\x9f]/g;
const ALTERNATE_SCREEN = /^\?(?:\d+;)*(?:1049|1047|47)(?:;|$)/;
/** How far right a cursor movement may pad a row, so that a few bytes cannot become gigabytes. */
const MAX_PADDING = 1000;

/** `text` without escape sequences, and without control characters other than tab. */
export const stripControls = (text: string): string => text.replace(CONTROL, "");

/** The size of the window that output was written for. */
export interface WindowSize {
  readonly columns: number;
  readonly rows: number;
}

/**
 * The text that terminal output leaves behind: progress bars and redrawn lines in their last form, soft wraps
 * joined, and nothing from the alternate screen or from before the screen was cleared.
 * It follows line-wise drawing only; every UTF-16 unit counts as one column.
 */
export function renderText(output: string, size?: WindowSize): string {
  const { columns, rows: height } = size ?? { columns: Infinity, rows: 100 };
  let rows = [""];
  const wrapped = new Set<number>();
  let [x, y, savedX, savedY] = [0, 0, 0, 0];
  let hidden = false;

  const top = (): number => Math.max(0, rows.length - height);
  const move = (column: number, row: number): void => {
    x = Math.max(0, Math.min(column, columns - 1, Math.max(MAX_PADDING, x)));
    y = Math.max(top(), Math.min(row, top() + height - 1));
    while (rows.length <= y) rows.push("");
  };
  const lineFeed = (): void => void (++y === rows.length && rows.push(""));
  const clear = (): void => {
    rows = [""];
    wrapped.clear();
    x = y = 0;
  };
  const splice = (remove: number, text: string): void => {
    const row = rows[y]!;
    rows[y] = x === row.length ? row + text : row.slice(0, x).padEnd(x) + text + row.slice(x + remove);
  };

  function print(text: string): void {
    for (let at = 0; at < text.length;) {
      if (x >= columns) {
        lineFeed();
        wrapped.add(y);
        x = 0;
      }
      const piece = text.slice(at, at + columns - x);
      splice(piece.length, piece);
      x += piece.length;
      at += piece.length;
    }
  }

  function sequence(parameters: string, final: string): void {
    const first = parseInt(parameters) || 0;
    const count = first || 1;
    if (final === "A" || final === "F") move(final === "A" ? x : 0, y - count);
    else if (final === "B" || final === "E") move(final === "B" ? x : 0, y + count);
    else if (final === "C" || final === "D") move(final === "C" ? x + count : x - count, y);
    else if (final === "G") move(count - 1, y);
    else if (final === "H") move((parseInt(parameters.split(";")[1] ?? "") || 1) - 1, top() + count - 1);
    else if (final === "P") splice(count, "");
    else if (final === "@") splice(0, " ".repeat(Math.min(count, MAX_PADDING)));
    else if (final === "J" && first === 2) clear();
    else if (final === "K" || (final === "J" && first === 0)) {
      const row = rows[y]!;
      rows[y] = first === 0 ? row.slice(0, x) : first === 1 ? row.slice(x + 1).padStart(row.length) : "";
      if (!rows[y]) wrapped.delete(y);
      if (first !== 1) wrapped.delete(y + 1);
      if (final === "J") rows.splice(y + 1).forEach((_, index) => wrapped.delete(y + 1 + index));
    }
  }

  // Colours are most of the sequences, and are quickest to drop all at once.
  output = output.replace(/\x1b\[[\d;:]*m/g, "");
  let printed = 0;
  for (const match of output.matchAll(CONTROL)) {
    const [control, parameters = "", final] = match;
    if (!hidden && match.index > printed) print(output.slice(printed, match.index));
    printed = match.index + control.length;
    if ((final === "h" || final === "l") && ALTERNATE_SCREEN.test(parameters)) hidden = final === "h";
    else if (hidden) continue;
    else if (control === "\r") x = 0;
    else if (control === "\n") {
      lineFeed();
      wrapped.delete(y);
      x = 0;
    } else if (control === "\b") x = Math.max(0, x - 1);
    else if (control === "\x1bc") clear();
    else if (control === "\x1bM") move(x, y - 1);
    else if (control === "\x1b7" || control === "\x1b[s") [savedX, savedY] = [x, y];
    else if (control === "\x1b8" || control === "\x1b[u") move(savedX, savedY);
    else if (final) sequence(parameters, final);
  }
  if (!hidden) print(output.slice(printed));

  const lines: string[] = [];
  rows.forEach((row, index) => lines.push(wrapped.has(index) ? (lines.pop() ?? "") + row : row));
  return lines
    .map((line) => line.trimEnd())
    .join("\n")
    .trimEnd();
}
