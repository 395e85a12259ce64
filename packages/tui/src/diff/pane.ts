import { isDeepStrictEqual } from "node:util";
import type { Hunk, TextDiff } from "@shijimi/core/git";
import type { Mouse } from "../screen/input.ts";
import type { Line } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";
import { Colours } from "../syntax/colours.ts";
import { WHEEL_ROWS } from "../widgets/scroll-keys.ts";
import { DiffPainter, withoutEnding } from "./painter.ts";
import { layOut, type Note, type Row, type Side, sidesOf } from "./rows.ts";

const CONTEXT_LINES = 3;
/** Until the user chooses, two columns are used where each gets this many cells. */
const SPLIT_COLUMN = 70;

/** How the user likes diffs shown. It is shared by every pane of an editor. */
export interface Preferences {
  split?: boolean | undefined;
  whole?: boolean;
}

/** A screen line: one of the lines that a row takes. */
interface Spot {
  readonly row: number;
  readonly skip: number;
}

/** Where the user is, in a form that outlasts a new layout. */
type Place = Readonly<Record<"cursor" | "top" | "anchor", Row | undefined>>;

/** The lines of one file's diff, with a cursor. Only the rows on screen are ever painted. */
export class DiffPane {
  readonly diff: TextDiff;
  readonly preferences: Preferences;
  /** Hunks left out of a proposal. */
  readonly dropped = new Set<Hunk>();
  /** Which of two paired lines the cursor is on. */
  side: Side = "after";
  readonly #painter: DiffPainter;
  readonly #opened = new Set<number>();
  #notes: readonly Note[] = [];
  #rows: Row[] = [];
  #split = false;
  #whole = false;
  #cursor = 0;
  #anchor: number | undefined;
  #top: Spot = { row: 0, skip: 0 };
  /** What the next frame must do to show the cursor. */
  #reveal: "near" | "hunk" | undefined = "hunk";
  #width = 80;
  #height = 20;
  /** The row on each screen line of the last frame. */
  #shown: number[] = [];
  /** The screen lines that each row takes, where it has been measured at this width. */
  readonly #heights = new Map<number, number>();

  constructor(path: string, diff: TextDiff, preferences: Preferences, redraw: () => void) {
    this.diff = diff;
    this.preferences = preferences;
    const coloured = (all: readonly string[]): ((line: number) => Line) => {
      const colours = new Colours({ path }, redraw);
      const lines = { length: all.length, at: (line: number) => withoutEnding(all[line] ?? "") };
      return (line) => colours.line(lines, line);
    };
    this.#painter = new DiffPainter(diff, { before: coloured(diff.before), after: coloured(diff.after) });
    this.#layOut();
    this.toEnd("first");
  }

  get row(): Row | undefined {
    return this.#rows[this.#cursor];
  }

  /** A file that is all new or all gone is shown in one column even so. */
  get wantsSplit(): boolean {
    return this.preferences.split ?? this.#width >= 2 * SPLIT_COLUMN;
  }

  get selecting(): boolean {
    return this.#anchor !== undefined;
  }

  get #place(): Place {
    // A view of the very top stays there, so that a note that arrives above the first line is seen.
    const top = this.#top.row > 0 ? this.#rows[this.#top.row] : undefined;
    return { cursor: this.row, top, anchor: this.#rows[this.#anchor ?? -1] };
  }

  /** The selected rows, or the cursor's. */
  get #selection(): Row[] {
    const anchor = this.#anchor ?? this.#cursor;
    return this.#rows.slice(Math.min(anchor, this.#cursor), Math.max(anchor, this.#cursor) + 1);
  }

  /** The 0-based lines of the selection, on one side: the new one, unless the user is on the old. */
  get selectedLines(): { side: Side; lines: number[] } {
    const wanted = this.row && (this.#split || !this.selecting) ? this.#sideAt(this.row) : "after";
    const linesOn = (side: Side): number[] =>
      this.#selection.flatMap((row) => (sidesOf(row).includes(side) ? row[side] : []));
    const side = [wanted, "before" as const].find((each) => linesOn(each).length > 0) ?? "after";
    return { side, lines: linesOn(side) };
  }

  /** The hunks that the selection touches. From an unchanged line, the hunk whose context it is. */
  get hunks(): Hunk[] {
    const hunks = [...new Set(this.#selection.flatMap((row) => (row.kind === "changed" ? [row.hunk] : [])))];
    if (hunks.length > 0 || this.selecting || this.row?.kind !== "same") return hunks;
    for (let distance = 1; distance <= CONTEXT_LINES; distance++) {
      for (const row of [this.#rows[this.#cursor + distance], this.#rows[this.#cursor - distance]]) {
        if (row?.kind === "changed") return [row.hunk];
      }
    }
    return [];
  }

  /** The side of the line under the cursor. */
  #sideAt(row: Row): Side {
    const sides = sidesOf(row);
    return sides.length === 1 ? sides[0]! : this.#split ? this.side : "after";
  }

  setNotes(notes: readonly Note[]): void {
    if (notes.length + this.#notes.length === 0) return;
    this.#notes = notes;
    this.#layOut();
  }

  /** Starts a selection at the cursor, or ends it. */
  select(on = !this.selecting): void {
    this.#anchor = on ? this.#cursor : undefined;
  }

  move(by: number): void {
    const last = this.#shown.at(-1) === this.#cursor && this.#bottomIsCut();
    // A row taller than the screen is read through before it is left.
    if (by === 1 && last && this.#top.row === this.#cursor) this.#top = this.#step(this.#top, 1);
    else this.#goTo(this.#cursor + by, "near");
  }

  /** Scrolls by screens. The cursor keeps its place on the screen, or goes to the end that was reached. */
  page(screens: number): void {
    const by = Math.trunc(screens * this.#height) || Math.sign(screens);
    const cursor = this.#step(
      { row: this.#cursor, skip: this.#cursor === this.#top.row ? this.#top.skip : 0 },
      by,
    );
    this.#scroll(by);
    this.#cursor = cursor.row;
  }

  /** Goes to the first or last hunk or note. */
  toEnd(end: "first" | "last", kind: "changed" | "note" = "changed"): void {
    this.#cursor = end === "first" ? -1 : this.#rows.length;
    if (!this.jump(end === "first" ? 1 : -1, kind)) this.#goTo(0, "near");
  }

  /** Goes to the start of the next or previous hunk or note. Returns whether there was one. */
  jump(direction: 1 | -1, kind: "changed" | "note"): boolean {
    const here = this.row;
    const hunkOf = (row: Row | undefined): Hunk | undefined =>
      row?.kind === "changed" ? row.hunk : undefined;
    for (let index = this.#cursor + direction, row; (row = this.#rows[index]); index += direction) {
      if (row.kind !== kind || (kind === "changed" && hunkOf(row) === hunkOf(here))) continue;
      this.#goTo(
        kind === "note" ? index : this.#rows.findIndex((first) => hunkOf(first) === hunkOf(row)),
        "hunk",
      );
      return true;
    }
    return false;
  }

  /** Takes the place that the user had in an earlier diff of the same file. */
  resume(earlier: DiffPane): void {
    for (const line of earlier.#opened) this.#opened.add(line);
    [this.side, this.#width, this.#split, this.#whole] = [
      earlier.side,
      earlier.#width,
      earlier.#split,
      earlier.#whole,
    ];
    this.#layOut();
    // Once the lines have changed, a selection is no longer of what the user chose.
    const same = isDeepStrictEqual(earlier.diff.hunks, this.diff.hunks);
    this.#restore({ ...earlier.#place, ...(!same && { anchor: undefined }) });
  }

  draw(surface: Surface, focused: boolean): void {
    if (surface.width !== this.#width || surface.height !== this.#height) {
      [this.#width, this.#height] = [surface.width, surface.height];
      this.#heights.clear();
      this.#reveal ??= "near";
    }
    const oneSided = this.diff.before.length === 0 || this.diff.after.length === 0;
    const [split, whole] = [this.wantsSplit && !oneSided, this.preferences.whole ?? false];
    if (this.#split !== split || this.#whole !== whole) {
      [this.#split, this.#whole] = [split, whole];
      this.#layOut();
    }
    if (this.#rows.length === 0 || surface.height === 0) return;
    this.#showCursor();
    this.#shown = [];
    for (let row = this.#top.row; row < this.#rows.length && this.#shown.length < surface.height; row++) {
      const lines = this.#paint(row, focused).slice(row === this.#top.row ? this.#top.skip : 0);
      for (const line of lines.slice(0, surface.height - this.#shown.length))
        surface.line(this.#shown.push(row) - 1, line);
    }
    const ends = [this.#cursor, this.#anchor ?? this.#cursor];
    surface.frame.subject = {
      top: surface.y + this.#shown.findIndex((row) => row >= Math.min(...ends)),
      bottom: surface.y + this.#shown.findLastIndex((row) => row <= Math.max(...ends)) + 1,
    };
  }

  /** A click moves the cursor or opens a fold, a drag selects lines, and the wheel scrolls. */
  mouse({ action, x, y }: Mouse): void {
    if (action === "wheel-up" || action === "wheel-down") {
      this.#scroll(action === "wheel-up" ? -WHEEL_ROWS : WHEEL_ROWS);
      // Keys act on the cursor, so it never leaves the screen.
      this.#cursor = Math.max(
        this.#top.row,
        Math.min(this.#cursor, this.#step(this.#top, this.#height - 1).row),
      );
    } else if (action === "press" && this.#shown[y] !== undefined) {
      [this.#cursor, this.#anchor] = [this.#shown[y], undefined];
      if (this.#split) this.side = x < this.#width >> 1 ? "before" : "after";
      this.openFold();
    } else if (action === "drag") {
      const row = this.#shown[y] ?? (y < 0 ? this.#top.row - 1 : (this.#shown.at(-1) ?? 0) + 1);
      if (row !== this.#cursor) this.#anchor ??= this.#cursor;
      this.#goTo(row, "near");
    }
  }

  /** Shows the lines of the fold under the cursor. Returns whether there was one. */
  openFold(): boolean {
    if (this.row?.kind !== "fold") return false;
    this.#opened.add(this.row.after);
    this.#layOut();
    return true;
  }

  #layOut(): void {
    const place = this.#place;
    const context = this.#whole ? Infinity : CONTEXT_LINES;
    this.#rows = layOut(this.diff, { split: this.#split, context, opened: this.#opened, notes: this.#notes });
    this.#heights.clear();
    this.#restore(place);
  }

  /** Finds rows again by their old line, which neither a revert nor a new layout moves. */
  #restore({ cursor, top, anchor }: Place): void {
    const find = (wanted: Row | undefined): number => {
      if (!wanted) return 0;
      const side = sidesOf(wanted)[0];
      const same = (row: Row): boolean => {
        if (wanted.kind === "note") return row.kind === "note" && row.note.key === wanted.note.key;
        const near = side === "after" || row.before === wanted.before;
        return side !== undefined && near && row[side] === wanted[side] && sidesOf(row).includes(side);
      };
      const exact = this.#rows.findIndex(same);
      return exact >= 0
        ? exact
        : Math.max(
            0,
            this.#rows.findLastIndex((row) => row.before <= wanted.before),
          );
    };
    this.#cursor = find(cursor);
    this.#top = { row: find(top), skip: 0 };
    this.#anchor = anchor && find(anchor);
    this.#reveal ??= "near";
  }

  #goTo(row: number, reveal: "near" | "hunk"): void {
    this.#cursor = Math.max(0, Math.min(row, this.#rows.length - 1));
    this.#reveal = reveal;
  }

  #paint(index: number, focused = false): Line[] {
    const row = this.#rows[index];
    if (!row) return [];
    const anchor = this.#anchor;
    const state = {
      cursor: focused && index === this.#cursor ? this.#sideAt(row) : undefined,
      selected: anchor !== undefined && (index - anchor) * (index - this.#cursor) <= 0,
      dropped: row.kind === "changed" && this.dropped.has(row.hunk),
    };
    return this.#painter[this.#split ? "split" : "unified"](row, this.#width, state);
  }

  #heightOf(row: number): number {
    const height = this.#heights.get(row) ?? Math.max(1, this.#paint(row).length);
    this.#heights.set(row, height);
    return height;
  }

  /** The screen line `by` lines further on, stopping at either end. */
  #step({ row, skip }: Spot, by: number): Spot {
    skip += by;
    while (skip < 0 && row > 0) skip += this.#heightOf(--row);
    for (let height; skip >= (height = this.#heightOf(row)); row++) {
      if (row >= this.#rows.length - 1) return { row, skip: height - 1 };
      skip -= height;
    }
    return { row, skip: Math.max(0, skip) };
  }

  /** The top that puts the end of a row on the last line of the screen. */
  #topEndingAt(row: number): Spot {
    return this.#step({ row, skip: 0 }, this.#heightOf(row) - this.#height);
  }

  #bottomIsCut(): boolean {
    return isBefore(this.#top, this.#topEndingAt(this.#cursor));
  }

  #scroll(by: number): void {
    this.#top = this.#step(this.#top, by);
    this.#reveal = undefined;
    // Only near the end can there be room to spare below.
    if (this.#rows.length - this.#top.row > this.#height) return;
    const last = this.#topEndingAt(Math.max(0, this.#rows.length - 1));
    if (isBefore(last, this.#top)) this.#top = last;
  }

  #showCursor(): void {
    const start = { row: this.#cursor, skip: 0 };
    if (this.#reveal === "hunk") {
      const row = this.row;
      const length = row?.kind === "changed" ? row.hunk.beforeCount + row.hunk.afterCount : 1;
      const end = Math.min(this.#cursor + Math.min(length, this.#height), this.#rows.length - 1);
      const hidden = isBefore(start, this.#top) || isBefore(this.#top, this.#topEndingAt(end));
      if (hidden) this.#top = this.#step(start, -Math.min(CONTEXT_LINES + 1, this.#height >> 2));
    }
    if (this.#reveal) {
      if (this.#bottomIsCut()) this.#top = this.#topEndingAt(this.#cursor);
      if (isBefore(start, this.#top)) this.#top = start;
    }
    this.#scroll(0);
  }
}

function isBefore(one: Spot, other: Spot): boolean {
  return one.row < other.row || (one.row === other.row && one.skip < other.skip);
}
