import type { ChangedFile } from "@shijimi/core/git";
import { lineWidth, shorten } from "../screen/cells.ts";
import { type Line, look, span } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";
import { countSpans } from "./painter.ts";

const LETTERS = {
  added: span("A", look.success),
  modified: span("M", look.warning),
  deleted: span("D", look.error),
  renamed: span("R", look.accent),
};

export interface FileRow {
  readonly file: ChangedFile;
  /** Drawn before the counts. */
  readonly badge?: Line | undefined;
}

/** A file's letter, name and counts in exactly `width` cells. The name gives way, from its start. */
export function fileLine({ file, badge = [] }: FileRow, width: number, name = file.path, fill = " "): Line {
  const counts = [...badge, ...(file.binary ? [span(" bin", look.muted)] : countSpans(file)), span(" ")];
  const room = width - lineWidth(counts) - 2;
  const shown = span(shorten(name, room, "start"));
  const gap = Math.max(0, room - lineWidth([shown]));
  return [
    LETTERS[file.status],
    span(" "),
    shown,
    span(" ".padEnd(gap, fill).slice(0, gap), look.muted),
    ...counts,
  ];
}

/** The rule above a file's lines. */
export function fileHeading(row: FileRow, width: number): Line {
  const { path, oldPath } = row.file;
  const [letter, space, name, ...rest] = fileLine(
    row,
    width - 2,
    oldPath === undefined ? path : `${oldPath} → ${path}`,
    "─",
  );
  return [span("─ ", look.muted), letter!, space!, span(name!.text, look.bold), ...rest];
}

/** Draws the files around the current one, and returns the index of the first. */
export function drawFileList(
  surface: Surface,
  count: number,
  current: number,
  rowAt: (index: number) => FileRow,
): number {
  const first = Math.max(0, Math.min(current - (surface.height >> 1), count - surface.height));
  for (let y = 0; y < Math.min(surface.height, count); y++) {
    const chosen = first + y === current;
    const line = [span(chosen ? "▸" : " ", look.accent), ...fileLine(rowAt(first + y), surface.width - 1)];
    surface.line(y, line, chosen ? { bg: "current", bold: true } : undefined);
  }
  return first;
}

/** The top row of a diff view. The title gives way to what is on the right. */
export function drawTitle(surface: Surface, title: string, right: Line, focused: boolean): void {
  const text = shorten(title, surface.width - lineWidth(right) - 3);
  surface.line(0, [span(` ${text}`, focused ? look.title : look.bold)], look.bar);
  surface.right(0, [...right, span(" ")], look.bar);
}
