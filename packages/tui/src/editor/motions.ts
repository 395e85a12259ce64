// Where Helix's motions lead. Each is a pure function of the text and one range.
import { EditorSelection, type SelectionRange, type Text } from "@codemirror/state";
import { graphemes } from "@shijimi/core";
import { cellsOf, FAR, offsetAtCell } from "./columns.ts";
import { afterLine, cursorOf, extentOf, flatten, lastLine, lineEnd, next, previous, snap } from "./text.ts";

export type Motion = (doc: Text, range: SelectionRange) => SelectionRange;

/** The range that covers the graphemes at `anchor` and `cursor`, whichever comes first. */
export function covering(doc: Text, anchor: number, cursor: number, goal?: number): SelectionRange {
  if (anchor === cursor) return EditorSelection.cursor(cursor, 0, undefined, goal);
  return cursor > anchor
    ? EditorSelection.range(anchor, next(doc, cursor), goal)
    : EditorSelection.range(next(doc, anchor), cursor, goal);
}

/** In select mode: keeps a range's fixed end and takes the cursor of where a motion led. */
export function extend(doc: Text, from: SelectionRange, to: SelectionRange): SelectionRange {
  return covering(
    doc,
    from.anchor > from.head ? previous(doc, from.anchor) : from.anchor,
    cursorOf(doc, to),
    to.goalColumn,
  );
}

/** A motion that takes the cursor to an offset. */
export const jump =
  (to: (doc: Text, cursor: number) => number): Motion =>
  (doc, range) =>
    EditorSelection.cursor(to(doc, cursorOf(doc, range)));

/** Moves by lines, keeping to the screen column where the vertical moves began. */
export const vertical =
  (rows: number, tab: number): Motion =>
  (doc, range) => {
    const cursor = cursorOf(doc, range);
    const from = doc.lineAt(cursor);
    const character = cursor - from.from;
    const goal =
      range.goalColumn ?? (character < FAR ? cellsOf(from.text.slice(0, character), tab) : character);
    const line = doc.line(Math.max(1, Math.min(from.number + rows, Math.max(from.number, lastLine(doc)))));
    const text = line.text.slice(0, lineEnd(doc, line) - line.from);
    const far = (): number => (goal >= text.length ? text.length : snap(doc, line.from + goal) - line.from);
    return EditorSelection.cursor(
      line.from + (goal < FAR ? offsetAtCell(text, goal, tab) : far()),
      0,
      undefined,
      goal,
    );
  };

type Kind = "newline" | "space" | "word" | "other";

function kindOf(grapheme: string): Kind {
  if (grapheme.endsWith("\n")) return "newline";
  return /^\s/.test(grapheme) ? "space" : /^[\p{L}\p{N}_]/u.test(grapheme) ? "word" : "other";
}

const CHUNK = 256;

/** The graphemes from an offset on, or back from it, each with the offset reached after it. */
function* walk(doc: Text, at: number, forward: boolean): Generator<{ kind: Kind; reached: number }> {
  while (forward ? at < doc.length : at > 0) {
    const parts = [
      ...graphemes(forward ? doc.sliceString(at, at + CHUNK) : doc.sliceString(Math.max(0, at - CHUNK), at)),
    ];
    if (!forward) parts.reverse();
    // The last may be cut short by the chunk, so the next round takes it again.
    for (const part of parts.length > 1 ? parts.slice(0, -1) : parts) {
      yield { kind: kindOf(part), reached: (at += forward ? part.length : -part.length) };
    }
  }
}

/** `w`, `e` and `b`: selects up to the next word's start, this word's end, or back to a word's start. A `long` word ends only at a blank. */
export const word =
  (target: "next" | "end" | "back", long = false): Motion =>
  (doc, range) => {
    const forward = target !== "back";
    const cursor = cursorOf(doc, range);
    const blank = (kind: Kind): boolean => kind === "space" || kind === "newline";
    const stops = (before: Kind, after: Kind): boolean =>
      before !== after && (after === "newline" || (target === "next" ? after !== "space" : !blank(before)));
    let anchor = forward ? cursor : next(doc, cursor);
    let [head, steps] = [anchor, 0];
    let last: Kind | undefined;
    for (const { kind: own, reached } of walk(doc, anchor, forward)) {
      const kind = long && own === "other" ? "word" : own;
      // A stop right beside the cursor, and line breaks on the way, move the start instead of ending the motion.
      if (last === "newline") anchor = head;
      else if (last && stops(last, kind)) {
        if (steps > 1) break;
        anchor = head;
      }
      [head, last] = [reached, kind];
      steps++;
    }
    return anchor === head || last === "newline" ? range : EditorSelection.range(anchor, head);
  };

/** `f`, `t`, `F` and `T`: selects through, or up to, the next or previous `text`. */
export const seek =
  (text: string, forward: boolean, through: boolean, count: number): Motion =>
  (doc, range) => {
    const cursor = cursorOf(doc, range);
    const { text: all, inward, outward } = flatten(doc);
    let found = inward(through ? cursor : forward ? next(doc, cursor) : previous(doc, cursor));
    for (let left = count; left > 0; left--) {
      found = forward ? all.indexOf(text, found + 1) : found > 0 ? all.lastIndexOf(text, found - 1) : -1;
      if (found < 0) return range;
    }
    const at = outward(found);
    return covering(doc, cursor, through ? at : forward ? previous(doc, at) : next(doc, at));
  };

/** `x`: selects whole lines, and one more each time. */
export const wholeLines: Motion = (doc, range) => {
  const { from, to } = extentOf(doc, range);
  const start = doc.lineAt(from).from;
  const end = afterLine(doc, doc.lineAt(Math.max(from, to - 1)));
  const already = !range.empty && from === start && to === end;
  return EditorSelection.range(start, already ? afterLine(doc, doc.lineAt(end)) : end);
};

const BRACKETS = "()[]{}";

/** `mm`: the bracket that pairs with the one at the cursor, else the one that closes around it. */
export function matchingBracket(doc: Text, from: number): number {
  const { text, inward, outward } = flatten(doc);
  const cursor = inward(from);
  const own = cursor < text.length ? BRACKETS.indexOf(text[cursor]!) : -1;
  const step = own % 2 === 1 ? -1 : 1;
  for (let at = cursor + step, depth = 1; at >= 0 && at < text.length; at += step) {
    const index = BRACKETS.indexOf(text[at]!);
    if (index < 0 || (own >= 0 && index >> 1 !== own >> 1)) continue;
    if ((depth += index % 2 === 0 ? step : -step) === 0) return outward(at);
  }
  return from;
}
