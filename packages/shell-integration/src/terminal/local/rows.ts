import type { CellStyle, Color, ScreenRow, ScreenRun } from "../screen.ts";
import type { Cell, Lines } from "./xterm.ts";

/** Styles are shared, so that comparing rows is cheap. The table starts afresh at this size. */
const MAX_STYLES = 4096;
const styles = new Map<string, CellStyle>();

const color = (value: number, rgb: boolean): Color =>
  rgb ? `#${value.toString(16).padStart(6, "0")}` : value;

function styleOf(cell: Cell): CellStyle | undefined {
  if (cell.isAttributeDefault()) return undefined;
  const key = `${cell.fg};${cell.bg};${cell.isUnderline()}`;
  let style = styles.get(key);
  if (style) return style;
  style = {
    ...(!cell.isFgDefault() && { fg: color(cell.getFgColor(), cell.isFgRGB()) }),
    ...(!cell.isBgDefault() && { bg: color(cell.getBgColor(), cell.isBgRGB()) }),
    ...(cell.isBold() && { bold: true }),
    ...(cell.isDim() && { dim: true }),
    ...(cell.isItalic() && { italic: true }),
    ...(cell.isUnderline() && { underline: true }),
    ...(cell.isInverse() && { inverse: true }),
    ...(cell.isStrikethrough() && { strike: true }),
    ...(cell.isInvisible() && { hidden: true }),
  };
  if (styles.size >= MAX_STYLES) styles.clear();
  styles.set(key, style);
  return style;
}

/** Reads one row. `cell` is scratch space. */
export function readRow(
  lines: Lines,
  index: number,
  columns: number,
  cell: Cell,
  prompt: boolean,
): ScreenRow {
  const line = lines.get(index);
  const runs: { text: string; width: number; style?: CellStyle }[] = [];
  let run: (typeof runs)[number] | undefined;
  let [fg, bg] = [0, 0];
  let end = Math.min(columns, line.getNoBgTrimmedLength());
  // A wide character that did not fit leaves an unwritten cell, which is no part of the line's text.
  const continued = index + 1 < lines.length && lines.get(index + 1).isWrapped;
  if (continued && end === columns && !line.loadCell(end - 1, cell).getCode() && cell.getWidth() === 1) end--;
  for (let column = 0; column < end;) {
    line.loadCell(column, cell);
    const text = cell.getChars() || " ";
    const width = cell.getWidth() || 1;
    const combined = text.length > (cell.getCode() > 0xffff ? 2 : 1);
    if (run && !combined && cell.fg === fg && cell.bg === bg) {
      run.text += text;
      run.width += width;
    } else {
      const style = styleOf(cell);
      runs.push((run = style ? { text, width, style } : { text, width }));
      ({ fg, bg } = cell);
      if (combined) run = undefined;
    }
    column += width;
  }
  return { runs, ...(line.isWrapped && { wrapped: true }), ...(prompt && { prompt }) };
}

export function sameRow(a: ScreenRow, b: ScreenRow): boolean {
  const sameRun = (run: ScreenRun, index: number): boolean => {
    const other = b.runs[index]!;
    return run.text === other.text && run.style === other.style;
  };
  return (
    a.wrapped === b.wrapped &&
    a.prompt === b.prompt &&
    a.runs.length === b.runs.length &&
    a.runs.every(sameRun)
  );
}
