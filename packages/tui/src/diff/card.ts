import { plural } from "@shijimi/core";
import { countLines, diffText } from "@shijimi/core/git";
import { type Line, look, span } from "../screen/style.ts";
import { fileLine } from "./file-list.ts";
import { DiffPainter } from "./painter.ts";
import { layOut } from "./rows.ts";

const CONTEXT_LINES = 2;

/** A change to one file. A side with no text has no file. */
export interface CardChange {
  readonly path: string;
  readonly before: string | null | undefined;
  readonly after: string | null | undefined;
}

/** A small unified diff under the file's name and counts. Past `maxRows`, the last row says how much is left out. */
export function diffCard({ path, before, after }: CardChange, width: number, maxRows = Infinity): Line[] {
  const [old, now] = [before ?? "", after ?? ""];
  // Agents often give only the lines around an edit, with no final newline on either side.
  const ending = [old, now].some((text) => text.endsWith("\n")) ? "" : "\n";
  const diff = diffText(old && old + ending, now && now + ending);
  const status = typeof before !== "string" ? "added" : typeof after === "string" ? "modified" : "deleted";
  const lines = [fileLine({ file: { path, status, binary: false, ...countLines(diff) } }, width)];
  const painter = new DiffPainter(diff);
  const rows = layOut(diff, { context: CONTEXT_LINES }).filter(
    (row, index, { length }) => row.kind !== "fold" || (index > 0 && index < length - 1),
  );
  for (const [index, row] of rows.entries()) {
    lines.push(...painter.unified(row, width, {}, 1));
    if (lines.length + (index < rows.length - 1 ? 1 : 0) <= maxRows) continue;
    const rest = span(`… ${plural(rows.length - index, "more line")}`, look.muted);
    return [...lines.slice(0, Math.max(1, maxRows - 1)), [rest]];
  }
  return lines;
}
