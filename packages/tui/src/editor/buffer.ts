import { extname } from "node:path";
import {
  type ChangeSet,
  type ChangeSpec,
  ChangeSet as Changes,
  EditorSelection,
  type Text,
} from "@codemirror/state";
import type { Lines } from "../syntax/colours.ts";
import type { FileText } from "./bytes.ts";
import { cursorOf, snap, toOffset, toPosition, toText } from "./text.ts";

interface Step {
  readonly changes: ChangeSet;
  /** The selection to go back to. */
  readonly selection: EditorSelection;
}

/** Where a file's ending is not its LSP language id. */
const LANGUAGE_IDS: Record<string, string> = {
  ts: "typescript",
  mts: "typescript",
  cts: "typescript",
  tsx: "typescriptreact",
  js: "javascript",
  mjs: "javascript",
  cjs: "javascript",
  jsx: "javascriptreact",
  py: "python",
  rs: "rust",
  h: "c",
  cc: "cpp",
  hpp: "cpp",
  rb: "ruby",
  md: "markdown",
  sh: "shellscript",
  yml: "yaml",
  cs: "csharp",
  kt: "kotlin",
  txt: "plaintext",
  "": "plaintext",
};

/** One open text with its selection and undo history. It knows nothing of the disk or the screen. */
export class TextBuffer {
  /** Real and absolute. A scratch buffer has none. */
  path: string | undefined;
  /** Lines end with LF or CRLF, as in the file. */
  doc: Text;
  selection = EditorSelection.single(0);
  bom: boolean;
  /** The file changed on disk while this had unsaved edits. */
  conflict = false;
  /** It has a path, but no file is there: it is new, or the file was deleted. */
  missing: boolean;
  /** The first line and cell on screen. */
  readonly scroll = { top: 0, left: 0 };

  readonly #changed: (buffer: TextBuffer, changes: ChangeSet, before: Text) => void;
  readonly #undo: Step[] = [];
  readonly #redo: Step[] = [];
  #saved: Text;
  #derived: { doc: Text; dirty?: boolean; lines?: Lines } | undefined;
  #joining = false;

  constructor(
    path: string | undefined,
    file: FileText | undefined,
    changed: (buffer: TextBuffer, changes: ChangeSet, before: Text) => void,
  ) {
    this.path = path;
    this.doc = this.#saved = toText(file?.text ?? "");
    this.bom = file?.bom ?? false;
    this.missing = path !== undefined && !file;
    this.#changed = changed;
  }

  get dirty(): boolean {
    return (this.#current.dirty ??= this.doc.length !== this.#saved.length || !this.doc.eq(this.#saved));
  }

  /** The text as the disk last had it. */
  get saved(): Text {
    return this.#saved;
  }

  set saved(doc: Text) {
    this.#saved = doc;
    this.#derived = undefined;
    this.conflict = false;
  }

  get lines(): Lines {
    const { doc } = this;
    return (this.#current.lines ??= { length: doc.lines, at: (index) => doc.line(index + 1).text });
  }

  get languageId(): string {
    const ending = extname(this.path ?? "")
      .slice(1)
      .toLowerCase();
    return Object.hasOwn(LANGUAGE_IDS, ending) ? LANGUAGE_IDS[ending]! : ending;
  }

  get #current(): { doc: Text; dirty?: boolean; lines?: Lines } {
    if (this.#derived?.doc !== this.doc) this.#derived = { doc: this.doc };
    return this.#derived;
  }

  /** Edits the text. Changes join into one undo step until `commit`. By default the selection moves with its text. */
  change(spec: ChangeSpec, selection?: EditorSelection): void {
    const changes = Changes.of(spec, this.doc.length, "\n");
    if (changes.empty) return;
    const inverse = changes.invert(this.doc);
    const open = this.#joining ? this.#undo.pop() : undefined;
    this.#undo.push(
      open
        ? { ...open, changes: inverse.compose(open.changes) }
        : { changes: inverse, selection: this.selection },
    );
    this.#redo.length = 0;
    this.#joining = true;
    this.#apply(changes, selection ?? this.selection.map(changes, 1));
  }

  /** Ends the undo step. */
  commit(): void {
    this.#joining = false;
  }

  /** Takes on a whole new text as one undo step, touching only the part that differs. */
  replace(text: string): void {
    const old = this.doc.toString();
    const most = Math.min(old.length, text.length);
    let [head, tail] = [0, 0];
    while (head < most && old[head] === text[head]) head++;
    while (tail < most - head && old[old.length - tail - 1] === text[text.length - tail - 1]) tail++;
    const place = toPosition(this.doc, cursorOf(this.doc, this.selection.main));
    const inside = this.selection.ranges.some(({ from, to }) => to > head && from <= old.length - tail);
    this.commit();
    this.change({ from: head, to: old.length - tail, insert: text.slice(head, text.length - tail) });
    this.commit();
    if (inside) this.selection = EditorSelection.single(snap(this.doc, toOffset(this.doc, place)));
  }

  /** Returns whether there was something to undo. */
  undo(): boolean {
    return this.#travel(this.#undo, this.#redo);
  }

  redo(): boolean {
    return this.#travel(this.#redo, this.#undo);
  }

  #travel(from: Step[], to: Step[]): boolean {
    const step = from.pop();
    if (!step) return false;
    this.commit();
    to.push({ changes: step.changes.invert(this.doc), selection: this.selection });
    this.#apply(step.changes, step.selection);
    return true;
  }

  #apply(changes: ChangeSet, selection: EditorSelection): void {
    const before = this.doc;
    this.doc = changes.apply(before);
    this.selection = selection;
    this.#changed(this, changes, before);
  }
}
