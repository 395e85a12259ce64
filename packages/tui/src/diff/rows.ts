import type { Hunk, TextDiff } from "@shijimi/core/git";
import type { Line } from "../screen/style.ts";

export type Side = "before" | "after";

/** Something drawn in place among the lines, such as a review thread. */
export interface Note {
  /** The cursor stays on the note with this key when the notes are asked for again. */
  readonly key: string;
  readonly side: Side;
  /** The 1-based line that it goes under. With none, or one that the file lacks, it goes at the top. */
  readonly line?: number | undefined;
  lines(width: number): readonly Line[];
}

/** One stop of the cursor. Lines are 0-based; on a side that has none, it is the next line there. */
export type Row = { readonly before: number; readonly after: number } & (
  | { readonly kind: "same" }
  | { readonly kind: "changed"; readonly hunk: Hunk; readonly sides: readonly Side[] }
  | { readonly kind: "fold"; readonly count: number }
  | { readonly kind: "note"; readonly note: Note }
);

export interface RowOptions {
  /** Pair removed lines with added ones. */
  readonly split?: boolean;
  /** Unchanged lines shown on each side of a hunk or a note. */
  readonly context: number;
  /** The `after` lines at which folds start that the user has opened. */
  readonly opened?: ReadonlySet<number>;
  readonly notes?: readonly Note[];
}

const BOTH: readonly Side[] = ["before", "after"];
const BEFORE: readonly Side[] = ["before"];
const AFTER: readonly Side[] = ["after"];

/** The sides on which a row shows a line. */
export function sidesOf(row: Row): readonly Side[] {
  return row.kind === "changed" ? row.sides : row.kind === "same" ? BOTH : [];
}

/** Lays a diff out as rows, folding what is far from any change. */
export function layOut(diff: TextDiff, { split, context, opened, notes = [] }: RowOptions): Row[] {
  const rows: Row[] = [];
  const under = { before: new Map<number, Note[]>(), after: new Map<number, Note[]>() };
  for (const note of notes) {
    const line = (note.line ?? 0) - 1;
    if (diff[note.side][line] === undefined) rows.push({ kind: "note", note, before: 0, after: 0 });
    else under[note.side].getOrInsert(line, []).push(note);
  }
  const add = (row: Row): void => {
    rows.push(row);
    for (const side of sidesOf(row)) {
      for (const note of under[side].get(row[side]) ?? [])
        rows.push({ kind: "note", note, before: row.before, after: row.after });
    }
  };

  let [before, after] = [0, 0];
  const show = (count: number): void => {
    while (count-- > 0) add({ kind: "same", before: before++, after: after++ });
  };
  /** A run of unchanged lines with no note in it. */
  const gap = (length: number, leading: number, trailing: number): void => {
    const count = length - leading - trailing;
    if (count < 2 || opened?.has(after + leading)) return show(length);
    show(leading);
    rows.push({ kind: "fold", before, after, count });
    [before, after] = [before + count, after + count];
    show(trailing);
  };
  const unchangedUpTo = (end: number, trailing: number): void => {
    const leading = (): number => (before + after === 0 ? 0 : context);
    for (let line = after; notes.length > 0 && line < end; line++) {
      if (!under.after.has(line) && !under.before.has(line - after + before)) continue;
      gap(line - after, leading(), context);
      show(1);
    }
    gap(end - after, leading(), trailing);
  };

  for (const hunk of diff.hunks) {
    unchangedUpTo(hunk.afterStart, context);
    const [beforeEnd, afterEnd] = [before + hunk.beforeCount, after + hunk.afterCount];
    while (before < beforeEnd || after < afterEnd) {
      const sides = before === beforeEnd ? AFTER : split && after < afterEnd ? BOTH : BEFORE;
      add({ kind: "changed", hunk, sides, before, after });
      if (sides !== AFTER) before++;
      if (sides !== BEFORE) after++;
    }
  }
  unchangedUpTo(diff.after.length, 0);
  return rows;
}
