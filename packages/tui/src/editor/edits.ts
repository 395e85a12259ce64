// Helix's changes, on every range of a buffer.
import { EditorSelection, type Line, type SelectionRange, type Text } from "@codemirror/state";
import { type Extent, graphemes } from "@shijimi/core";
import type { TextBuffer } from "./buffer.ts";
import { afterLine, endingAt, extentOf, indentOf, lastLine, lineEnd, previous } from "./text.ts";

/** One range's change. Afterwards the range is a cursor `caret` units into the new text, or else selects it. */
export interface Edit extends Extent {
  readonly insert: string;
  readonly caret?: number;
}

/** How many lines are looked at to learn a file's indentation. */
const SAMPLE_LINES = 1000;
/** Files that are indented with tabs even while they are empty. */
const TABS_ONLY = /(\.(go|mk)|[\\/](GNUm|[Mm])akefile)$/;

export function editEach(
  buffer: TextBuffer,
  edit: (doc: Text, range: SelectionRange, index: number) => Edit,
): void {
  const { ranges, mainIndex } = buffer.selection;
  let [shift, reached] = [0, 0];
  const after: SelectionRange[] = [];
  const changes = ranges.map((range, index) => {
    const { insert, caret, ...extent } = edit(buffer.doc, range, index);
    // Neighbouring cursors may reach into one another.
    const from = Math.max(extent.from, reached);
    const to = (reached = Math.max(extent.to, from));
    const start = from + shift;
    after.push(
      caret === undefined
        ? EditorSelection.range(start, start + insert.length)
        : EditorSelection.cursor(start + caret),
    );
    shift += insert.length - (to - from);
    return { from, to, insert };
  });
  buffer.change(changes, EditorSelection.create(after, mainIndex));
}

/** Text with the line endings that the file has at `at`. */
export const withEndings = (doc: Text, at: number, text: string): string =>
  text.replace(/\r?\n/g, endingAt(doc, at));

/** Types at each caret. It replaces nothing: an agent may have selected text while the user was typing. */
export function type(buffer: TextBuffer, text: string): void {
  editEach(buffer, (doc, { head }) => {
    const insert = withEndings(doc, head, text);
    return { from: head, to: head, insert, caret: insert.length };
  });
}

/** Starts a line indented like the caret's. Indentation with nothing after it is not left behind. */
export function breakLine(buffer: TextBuffer): void {
  editEach(buffer, (doc, { head }) => {
    const line = doc.lineAt(head);
    const indent = indentOf(line).slice(0, head - line.from);
    const insert = endingAt(doc, head) + indent;
    const from = line.from + indent.length === head ? line.from : head;
    return { from, to: head, insert, caret: insert.length };
  });
}

/** Deletes the character before each caret or, in an indentation of spaces, one level. */
export function backspace(buffer: TextBuffer, tabWidth: number): void {
  let level: number | undefined;
  erase(buffer, (doc, at) => {
    const line = doc.lineAt(at);
    const column = at - line.from;
    if (column === 0 || !/^ +$/.test(line.text.slice(0, column))) return previous(doc, at);
    level ??= indentUnit(buffer, tabWidth).length;
    return at - (column % level || level);
  });
}

/** Deletes each range to type in its place. Of whole lines, the first's indentation and the last's ending stay. */
export function clear(buffer: TextBuffer): void {
  editEach(buffer, (doc, range) => {
    const { from, to } = extentOf(doc, range);
    const first = doc.lineAt(from);
    const lines = to > from && first.from === from && doc.lineAt(to).from === to;
    if (!lines) return { from, to, insert: "", caret: 0 };
    const insert = indentOf(first);
    return { from, to: previous(doc, to), insert, caret: insert.length };
  });
}

/** Deletes from each caret to where `reach` says. */
export function erase(buffer: TextBuffer, reach: (doc: Text, at: number) => number): void {
  editEach(buffer, (doc, { head }) => {
    const other = reach(doc, head);
    return { from: Math.min(head, other), to: Math.max(head, other), insert: "", caret: 0 };
  });
}

/** A tab, or the smallest step of two or more spaces that the file's lines take. */
export function indentUnit({ doc, path }: TextBuffer, tabWidth: number): string {
  if (TABS_ONLY.test(path ?? "")) return "\t";
  let least = Infinity;
  for (const text of doc.iterLines(1, Math.min(doc.lines, SAMPLE_LINES) + 1)) {
    if (text.startsWith("\t")) return "\t";
    least = Math.min(least, /^ {2,}(?=[^\s*])/.exec(text)?.[0].length ?? Infinity);
  }
  return " ".repeat(least <= 8 ? least : tabWidth);
}

/** Opens lines below or above each range, indented like its own, and goes to the first. */
export function openLines(buffer: TextBuffer, below: boolean, count: number): void {
  editEach(buffer, (doc, range) => {
    const line = doc.lineAt(below ? Math.max(range.from, range.to - 1) : range.from);
    const [at, indent, ending] = [
      below ? lineEnd(doc, line) : line.from,
      indentOf(line),
      endingAt(doc, line.from),
    ];
    return {
      from: at,
      to: at,
      insert: (below ? ending + indent : indent + ending).repeat(count),
      caret: indent.length + (below ? ending.length : 0),
    };
  });
}

/** Pastes beside each range. Text that ends with a newline goes on lines of its own. */
export function paste(buffer: TextBuffer, texts: readonly string[], after: boolean): void {
  editEach(buffer, (doc, range, index) => {
    const { from, to } = extentOf(doc, range);
    let text = texts[Math.min(index, texts.length - 1)] ?? "";
    let at = after ? to : from;
    if (text.endsWith("\n")) {
      const line = doc.lineAt(after ? Math.max(from, to - 1) : from);
      at = after ? afterLine(doc, line) : line.from;
      if (after && line.number === doc.lines && line.length > 0) text = `\n${text.replace(/\r?\n$/, "")}`;
    }
    return { from: at, to: at, insert: withEndings(doc, at, text) };
  });
}

/** Puts a text in place of each range. */
export function replace(buffer: TextBuffer, texts: readonly string[]): void {
  editEach(buffer, (doc, range, index) => ({
    ...extentOf(doc, range),
    insert: withEndings(doc, range.from, texts[Math.min(index, texts.length - 1)] ?? ""),
  }));
}

/** Replaces every selected character but the line endings. */
export function overwrite(buffer: TextBuffer, character: string): void {
  editEach(buffer, (doc, range) => {
    const { from, to } = extentOf(doc, range);
    const fill = withEndings(doc, from, character);
    const insert = Array.from(graphemes(doc.sliceString(from, to)), (old) =>
      old.endsWith("\n") ? old : fill,
    ).join("");
    return { from, to, insert, caret: range.empty ? 0 : undefined };
  });
}

/** The lines that the selection touches, each once. With `joining`, the lines whose ending goes. */
function selectedLines({ doc, selection }: TextBuffer, joining = false): Line[] {
  const numbers = new Set<number>();
  for (const { from, to } of selection.ranges) {
    const [first, last] = [doc.lineAt(from).number, doc.lineAt(Math.max(from, to - 1)).number];
    const end = joining ? Math.min(Math.max(first, last - 1), lastLine(doc) - 1) : last;
    for (let number = first; number <= end; number++) numbers.add(number);
  }
  return [...numbers].map((number) => doc.line(number));
}

/** Adds or, for negative `levels`, removes indentation. Blank lines stay as they are. */
export function indent(buffer: TextBuffer, levels: number, tabWidth: number): void {
  const unit = indentUnit(buffer, tabWidth);
  const steps = new RegExp(`^(?:\\t| {1,${unit === "\t" ? tabWidth : unit.length}}){0,${Math.abs(levels)}}`);
  const changes = selectedLines(buffer)
    .filter(({ text }) => text.trim())
    .map(({ from, text }) =>
      levels > 0 ? { from, insert: unit.repeat(levels) } : { from, to: from + steps.exec(text)![0].length },
    );
  buffer.change(changes);
}

/** Joins the selected lines, or the cursor's line and the next, with one space. */
export function joinLines(buffer: TextBuffer): void {
  const { doc } = buffer;
  const changes = selectedLines(buffer, true).map((line) => {
    const below = doc.line(line.number + 1);
    return {
      from: lineEnd(doc, line),
      to: below.from + indentOf(below).length,
      insert: below.text.trim() ? " " : "",
    };
  });
  buffer.change(changes);
}
