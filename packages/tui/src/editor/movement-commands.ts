import { EditorSelection, type SelectionRange, type Text } from "@codemirror/state";
import { ShijimiError } from "@shijimi/core";
import type { App } from "../app/app.ts";
import type { Command, Feature } from "../app/feature.ts";
import {
  covering,
  extend,
  jump,
  matchingBracket,
  type Motion,
  seek,
  vertical,
  wholeLines,
  word,
} from "./motions.ts";
import { cursorOf, indentOf, lastLine, lineEnd, next, previous } from "./text.ts";

/** Replaces each range with what `change` makes of it. */
export function select({ editor: { active } }: App, change: Motion): void {
  const { ranges, mainIndex } = active.selection;
  active.selection = EditorSelection.create(
    ranges.map((range) => change(active.doc, range)),
    mainIndex,
  );
}

/** Applies a motion to every range, `count` times; in select mode it extends them. */
export function move(app: App, motion: Motion, count = 1): void {
  select(app, (doc, range) => {
    let moved = range;
    for (let left = count, before; left > 0 && !before?.eq(moved); left--)
      moved = motion(doc, (before = moved));
    return app.editor.mode === "select"
      ? extend(doc, range, moved)
      : app.editor.mode === "insert"
        ? caretOf(moved)
        : moved;
  });
}

const caretOf = (range: SelectionRange): SelectionRange =>
  range.empty ? range : EditorSelection.cursor(range.head);

/** Gives the next typed character to `use`. Any other key cancels. */
export function withCharacter({ editor: { view } }: App, use: (text: string) => void): void {
  view.nextKey = ({ name, text = { Enter: "\n", Tab: "\t" }[name] }) => {
    if (text !== undefined) use(text);
  };
}

const moving = (title: string, keys: Command["keys"], motion: Motion): Command => ({
  title,
  keys,
  run: (app, { count }) => move(app, motion, count),
});

function byRows(
  title: string,
  keys: Command["keys"],
  rows: (height: number) => number,
  scroll = false,
): Command {
  const run: Command["run"] = (app, { count }) => {
    const { view, active } = app.editor;
    const by = Math.trunc(rows(view.body.height)) * count;
    move(app, vertical(by, view.options["tab-width"]));
    if (scroll)
      active.scroll.top = Math.max(0, Math.min(active.scroll.top + by, active.doc.lines - view.body.height));
  };
  return { title, keys, run };
}

const seeking = (title: string, key: string, forward: boolean, through: boolean): Command => ({
  title,
  keys: { normal: [key] },
  run: (app, { count }) => withCharacter(app, (text) => move(app, seek(text, forward, through, count))),
});

function goToLine(app: App, number: number): void {
  app.editor.markJump();
  app.editor.view.centre();
  move(
    app,
    jump((doc) => doc.line(Math.max(1, Math.min(number, lastLine(doc)))).from),
  );
}

function lastCharacter(doc: Text, cursor: number): number {
  const line = doc.lineAt(cursor);
  return Math.max(line.from, previous(doc, lineEnd(doc, line)));
}

/** Copies the main range onto the next lines that reach its columns. */
function addCursorBelow({ editor: { active, view } }: App, count: number): void {
  const { doc, selection } = active;
  const down = (at: number, rows: number): SelectionRange =>
    vertical(rows, view.options["tab-width"])(doc, EditorSelection.cursor(at));
  const below = (at: number, rows: number): number | undefined => {
    const { head, goalColumn } = down(at, rows);
    const short = head === lineEnd(doc, doc.lineAt(head)) && down(head, 0).goalColumn !== goalColumn;
    return short ? undefined : head;
  };
  const { main } = selection;
  const cursor = cursorOf(doc, main);
  const anchor = main.anchor > main.head ? previous(doc, main.anchor) : main.anchor;
  const bottom = doc.lineAt(Math.max(anchor, cursor)).number;
  const height = bottom - doc.lineAt(Math.min(anchor, cursor)).number + 1;
  const added: SelectionRange[] = [];
  for (let rows = height; added.length < count && bottom + rows <= lastLine(doc); rows += height) {
    const [from, to] = [below(anchor, rows), below(cursor, rows)];
    if (from !== undefined && to !== undefined) added.push(covering(doc, from, to));
  }
  if (added.length > 0)
    active.selection = EditorSelection.create(
      [...selection.ranges, ...added],
      selection.ranges.length + added.length - 1,
    );
}

export const movementFeature: Feature = {
  title: "Moving and selecting",
  commands: [
    moving("Move left", { normal: ["h"], editor: ["Left"] }, jump(previous)),
    moving("Move right", { normal: ["l"], editor: ["Right"] }, jump(next)),
    byRows("Move down", { normal: ["j"], editor: ["Down"] }, () => 1),
    byRows("Move up", { normal: ["k"], editor: ["Up"] }, () => -1),
    byRows("Half a page down", { normal: ["Ctrl+D"] }, (height) => height / 2, true),
    byRows("Half a page up", { normal: ["Ctrl+U"] }, (height) => -height / 2, true),
    byRows("A page down", { normal: ["Ctrl+F"], editor: ["PageDown"] }, (height) => height, true),
    byRows("A page up", { normal: ["Ctrl+B"], editor: ["PageUp"] }, (height) => -height, true),
    moving("Select to the next word", { normal: ["w"] }, word("next")),
    moving("Select to the word's end", { normal: ["e"], editor: ["Ctrl+Right"] }, word("end")),
    moving("Select back to a word's start", { normal: ["b"], editor: ["Ctrl+Left"] }, word("back")),
    moving("Select to the next word, counting punctuation in", { normal: ["W"] }, word("next", true)),
    moving("Select to the word's end, counting punctuation in", { normal: ["E"] }, word("end", true)),
    moving("Select back to a word's start, counting punctuation in", { normal: ["B"] }, word("back", true)),
    seeking("Select through a character", "f", true, true),
    seeking("Select up to a character", "t", true, false),
    seeking("Select back through a character", "F", false, true),
    seeking("Select back to a character", "T", false, false),
    {
      title: "Go to the first line, or line N",
      names: ["goto"],
      argument: "line",
      keys: { normal: ["g g"], editor: ["Ctrl+Home"] },
      run(app, { argument, count }) {
        if (!/^\d*$/.test(argument))
          throw new ShijimiError("bad-argument", `"${argument}" is not a line number`);
        goToLine(app, argument ? Number(argument) : count);
      },
    },
    {
      title: "Go to the last line",
      keys: { normal: ["g e"], editor: ["Ctrl+End"] },
      run: (app) => goToLine(app, Infinity),
    },
    moving(
      "Go to the line's start",
      { normal: ["g h"], editor: ["Home"] },
      jump((doc, at) => doc.lineAt(at).from),
    ),
    moving(
      "Go to the line's first word",
      { normal: ["g s"] },
      jump((doc, at) => doc.lineAt(at).from + indentOf(doc.lineAt(at)).length),
    ),
    {
      title: "Go to the line's end",
      keys: { normal: ["g l"], editor: ["End"] },
      run: (app) =>
        move(
          app,
          jump(app.editor.mode === "insert" ? (doc, at) => lineEnd(doc, doc.lineAt(at)) : lastCharacter),
        ),
    },
    {
      title: "Go back to where the last jump began",
      keys: { normal: ["Ctrl+O"] },
      run: (app) => app.editor.goBack() || app.say("There is no jump to go back from"),
    },
    moving("Go to the matching bracket", { normal: ["m m"] }, jump(matchingBracket)),
    {
      title: "Select the line, then the next",
      keys: { normal: ["x"] },
      run(app, { count }) {
        for (let left = Math.min(count, app.editor.active.doc.lines); left > 0; left--)
          select(app, wholeLines);
      },
    },
    {
      title: "Select everything",
      keys: { normal: ["%"] },
      run: (app) => select(app, (doc) => EditorSelection.range(0, doc.length)),
    },
    {
      title: "Shrink the selection to the cursor",
      keys: { normal: [";"] },
      run: (app) =>
        select(
          app,
          jump((_, at) => at),
        ),
    },
    {
      title: "Start or stop extending the selection",
      keys: { normal: ["v"] },
      run: ({ editor }) => editor.setMode(editor.mode === "select" ? "normal" : "select"),
    },
    {
      title: "Add a cursor below",
      keys: { normal: ["C"] },
      run: (app, { count }) => addCursorBelow(app, count),
    },
    {
      title: "Keep only the main cursor",
      keys: { normal: [","] },
      run: ({ editor: { active } }) => (active.selection = active.selection.asSingle()),
    },
  ],
};
