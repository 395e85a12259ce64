import { type ChangeSet, EditorSelection, type Text } from "@codemirror/state";
import type { Position, RevealTarget } from "@shijimi/core";
import { realPath } from "@shijimi/core/system";
import { EventEmitter } from "eventemitter3";
import type { App } from "../app/app.ts";
import { displayPath } from "../paths.ts";
import { type Line, look, span } from "../screen/style.ts";
import { TextBuffer } from "./buffer.ts";
import { readText } from "./disk.ts";
import { cursorOf, snap, toOffset, toPosition } from "./text.ts";
import { EditorView } from "./view.ts";

export type Mode = "normal" | "insert" | "select";

export interface EditorEvents {
  opened: [buffer: TextBuffer];
  changed: [buffer: TextBuffer, changes: ChangeSet, before: Text];
  saved: [buffer: TextBuffer];
  closed: [buffer: TextBuffer];
  /** The cursor, the selection or the active buffer is another than in the last frame. */
  moved: [];
}

/** How many jumps can be gone back over. */
const MAX_TRAIL = 100;

/** The open buffers, the active one and the editing mode. */
export class Editor extends EventEmitter<EditorEvents> {
  readonly buffers: TextBuffer[] = [];
  readonly view: EditorView;
  active: TextBuffer;
  mode: Mode = "normal";
  readonly #app: App;
  readonly #trail: RevealTarget[] = [];

  constructor(app: App) {
    super();
    this.#app = app;
    this.view = new EditorView(app, this);
    this.active = this.add(undefined);
  }

  /** The offset of the primary cursor. */
  get cursor(): number {
    return cursorOf(this.active.doc, this.active.selection.main);
  }

  find(path: string): TextBuffer | undefined {
    const named = (name: string): TextBuffer | undefined =>
      this.buffers.find((buffer) => buffer.path === name);
    return named(path) ?? named(realPath(path));
  }

  nameOf({ path }: TextBuffer): string {
    return path === undefined ? "[scratch]" : displayPath(this.#app.root, path);
  }

  /** Opens a file, which need not exist, and leaves the keyboard where it is. */
  open({ path, range, background }: RevealTarget): TextBuffer {
    const buffer = this.find(path) ?? this.add(realPath(path));
    if (range) {
      const offset = (position: Position): number => snap(buffer.doc, toOffset(buffer.doc, position));
      buffer.selection = EditorSelection.single(offset(range.start), offset(range.end));
      if (!background) this.view.centre();
    }
    if (!background) this.activate(buffer);
    return buffer;
  }

  /** Takes the user to a place. A passive target leaves the keyboard, and a user at work, alone. */
  reveal(target: RevealTarget): void {
    const { layout, recentInput } = this.#app;
    const busy = layout.focused === this.view && (this.mode === "insert" || recentInput);
    if (target.passive && (busy || layout.overlay)) return;
    if (!target.background) this.markJump();
    this.open(target);
    if (target.passive || target.background) return;
    layout.showMain(this.view);
    layout.focus("main");
  }

  /** Remembers the cursor's place for `goBack`. */
  markJump(): void {
    const { path, doc } = this.active;
    const start = toPosition(doc, this.cursor);
    const last = this.#trail.at(-1);
    if (path === undefined || (last?.path === path && last.range?.start.line === start.line)) return;
    if (this.#trail.push({ path, range: { start, end: start } }) > MAX_TRAIL) this.#trail.shift();
  }

  /** Returns whether there was a jump to go back from. */
  goBack(): boolean {
    const target = this.#trail.pop();
    if (target) this.open(target);
    return target !== undefined;
  }

  activate(buffer: TextBuffer): void {
    const old = this.active;
    this.active = buffer;
    if (old !== buffer) this.setMode("normal");
    if (old !== buffer && old.path === undefined && old.doc.length === 0) this.close(old);
    this.#app.redraw();
  }

  setMode(mode: Mode): void {
    if (this.mode === "insert") for (const buffer of this.buffers) buffer.commit();
    this.mode = mode;
  }

  /** Closes a buffer without asking. */
  close(buffer: TextBuffer): void {
    const index = this.buffers.indexOf(buffer);
    if (index < 0) return;
    this.buffers.splice(index, 1);
    if (buffer === this.active) {
      this.active = this.buffers[Math.max(0, index - 1)] ?? this.add(undefined);
      this.setMode("normal");
    }
    this.emit("closed", buffer);
  }

  /** Adds a buffer on a real path, or a scratch one, without showing it. */
  add(path: string | undefined): TextBuffer {
    const buffer = new TextBuffer(path, path === undefined ? undefined : readText(path), (...change) => {
      this.emit("changed", ...change);
      this.#app.redraw();
    });
    this.buffers.push(buffer);
    this.emit("opened", buffer);
    return buffer;
  }

  /** The active buffer's part of the status line. */
  status(): { name: string; marks: Line; position: Line } {
    const { active } = this;
    const { line, character } = toPosition(active.doc, this.cursor);
    const cursors = active.selection.ranges.length;
    return {
      name: this.nameOf(active),
      marks: active.conflict
        ? [span(" [changed on disk]", look.error)]
        : active.dirty
          ? [span(" [+]", look.warning)]
          : active.missing
            ? [span(" [not on disk]", look.warning)]
            : [],
      position: [span(`${cursors > 1 ? `${cursors} cursors  ` : ""}${line + 1}:${character + 1}`)],
    };
  }
}
