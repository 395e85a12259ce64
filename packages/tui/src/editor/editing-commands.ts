import { EditorSelection, type SelectionRange, type Text } from "@codemirror/state";
import { plural, ShijimiError } from "@shijimi/core";
import type { App } from "../app/app.ts";
import type { Command, Feature } from "../app/feature.ts";
import { copyText } from "../widgets/clipboard.ts";
import type { TextBuffer } from "./buffer.ts";
import {
  backspace,
  breakLine,
  clear,
  editEach,
  erase,
  indent,
  indentUnit,
  joinLines,
  openLines,
  overwrite,
  paste,
  replace,
  type,
} from "./edits.ts";
import { word } from "./motions.ts";
import { select, withCharacter } from "./movement-commands.ts";
import { cursorOf, extentOf, indentOf, lineEnd, next, previous } from "./text.ts";

/** A count may not paste more than this many UTF-16 units at once. */
const MAX_PASTE = 100_000_000;
/** Deeper than any code is nested. */
const MAX_LEVELS = 100;
/** Each new line gets a cursor. */
const MAX_NEW_LINES = 10_000;

/** What was last yanked or deleted, and whether `a` began the typing, so that Esc steps back onto it. */
const memories = new WeakMap<App, { register: readonly string[]; appending: boolean }>();

function memory(app: App): { register: readonly string[]; appending: boolean } {
  const kept = memories.get(app) ?? { register: [], appending: false };
  memories.set(app, kept);
  return kept;
}

function selectedTexts({ doc, selection }: TextBuffer): string[] {
  return selection.ranges
    .map((range) => extentOf(doc, range))
    .map(({ from, to }) => doc.sliceString(from, to));
}

/** Makes one change from normal mode: one undo step, and the end of select mode. */
export function step({ editor }: App, change: (buffer: TextBuffer) => void): void {
  change(editor.active);
  editor.active.commit();
  editor.setMode("normal");
}

function cut(app: App): void {
  memory(app).register = selectedTexts(app.editor.active);
  editEach(app.editor.active, (doc, range) => ({ ...extentOf(doc, range), insert: "", caret: 0 }));
}

function startTyping(
  app: App,
  at: (doc: Text, range: SelectionRange) => number = (_, { head }) => head,
  appending = false,
): void {
  select(app, (doc, range) => EditorSelection.cursor(at(doc, range)));
  memory(app).appending = appending;
  app.editor.setMode("insert");
}

function typeOnNewLines(app: App, below: boolean, count: number): void {
  const { active } = app.editor;
  const carets: SelectionRange[] = [];
  const lines = Math.min(count, MAX_NEW_LINES);
  openLines(active, below, lines);
  for (const { head } of active.selection.ranges) {
    const { number, from } = active.doc.lineAt(head);
    for (let row = 0; row < lines; row++)
      carets.push(EditorSelection.cursor(active.doc.line(number + row).from + head - from));
  }
  active.selection = EditorSelection.create(carets, active.selection.mainIndex * lines);
  startTyping(app);
}

function stopTyping(app: App): void {
  if (app.editor.mode === "insert" && memory(app).appending) {
    select(app, (doc, { head }) =>
      EditorSelection.cursor(Math.max(doc.lineAt(head).from, previous(doc, head))),
    );
  }
  app.editor.setMode("normal");
}

function pasteRegister(app: App, after: boolean, count: number): void {
  const { register } = memory(app);
  if (register.join("").length * count > MAX_PASTE)
    throw new ShijimiError("too-large", "That would paste more than 100 MB");
  if (register.length > 0)
    step(app, (buffer) =>
      paste(
        buffer,
        register.map((text) => text.repeat(count)),
        after,
      ),
    );
}

function travel(app: App, way: "undo" | "redo", count: number): void {
  let done = 0;
  while (done < count && app.editor.active[way]()) done++;
  if (done === 0) app.say(`Nothing to ${way}`);
}

const tabWidth = (app: App): number => app.editor.view.options["tab-width"];
const normal = (title: string, key: string, run: (app: App, count: number) => unknown): Command => ({
  title,
  keys: { normal: [key] },
  run: (app, { count }) => run(app, count),
});
const typing = (title: string, keys: string[], run: (buffer: TextBuffer, app: App) => void): Command => ({
  title,
  keys: { insert: keys },
  run: (app) => run(app.editor.active, app),
});

export const editingFeature: Feature = {
  title: "Editing",
  commands: [
    normal("Type before the selection", "i", (app) => startTyping(app, (_, { from }) => from)),
    normal("Type after the selection", "a", (app) =>
      startTyping(app, (doc, range) => extentOf(doc, range).to, true),
    ),
    normal("Type at the line's start", "I", (app) =>
      startTyping(app, (doc, range) => {
        const line = doc.lineAt(cursorOf(doc, range));
        return line.from + indentOf(line).length;
      }),
    ),
    normal("Type at the line's end", "A", (app) =>
      startTyping(app, (doc, range) => lineEnd(doc, doc.lineAt(cursorOf(doc, range)))),
    ),
    normal("Type on a new line below", "o", (app, count) => typeOnNewLines(app, true, count)),
    normal("Type on a new line above", "O", (app, count) => typeOnNewLines(app, false, count)),
    { title: "Back to normal mode", keys: { editor: ["Esc"] }, run: stopTyping },
    normal("Delete the selection", "d", (app) => step(app, () => cut(app))),
    normal("Change the selection", "c", (app) => {
      memory(app).register = selectedTexts(app.editor.active);
      clear(app.editor.active);
      startTyping(app);
    }),
    normal("Yank the selection", "y", (app) => {
      memory(app).register = selectedTexts(app.editor.active);
      app.editor.setMode("normal");
      app.say(`Yanked ${plural(memory(app).register.length, "selection")}`);
    }),
    normal("Copy to the clipboard", "Space y", (app) =>
      copyText(app, selectedTexts(app.editor.active).join("\n"), "the editor"),
    ),
    normal("Paste after", "p", (app, count) => pasteRegister(app, true, count)),
    normal("Paste before", "P", (app, count) => pasteRegister(app, false, count)),
    normal("Replace with what was yanked", "R", (app) => {
      const { register } = memory(app);
      if (register.length > 0) step(app, (buffer) => replace(buffer, register));
    }),
    normal("Replace with a character", "r", (app) =>
      withCharacter(app, (text) => step(app, (buffer) => overwrite(buffer, text))),
    ),
    normal("Undo", "u", (app, count) => travel(app, "undo", count)),
    normal("Redo", "U", (app, count) => travel(app, "redo", count)),
    normal("Indent", ">", (app, count) =>
      step(app, (buffer) => indent(buffer, Math.min(count, MAX_LEVELS), tabWidth(app))),
    ),
    normal("Unindent", "<", (app, count) =>
      step(app, (buffer) => indent(buffer, -Math.min(count, MAX_LEVELS), tabWidth(app))),
    ),
    normal("Join lines", "J", (app) => step(app, joinLines)),
    typing("Break the line", ["Enter", "Ctrl+J"], breakLine),
    typing("Insert one level of indentation", ["Tab"], (buffer, app) =>
      type(buffer, indentUnit(buffer, tabWidth(app))),
    ),
    typing("Delete the character before", ["Backspace"], (buffer, app) => backspace(buffer, tabWidth(app))),
    typing("Delete the character after", ["Delete"], (buffer) => erase(buffer, next)),
    typing("Delete the word before", ["Ctrl+W", "Alt+Backspace"], (buffer) =>
      erase(buffer, (doc, at) => Math.min(at, word("back")(doc, EditorSelection.cursor(at)).head)),
    ),
    typing("Delete to the line's start", ["Ctrl+U"], (buffer) =>
      erase(buffer, (doc, at) => doc.lineAt(at).from),
    ),
  ],
};
