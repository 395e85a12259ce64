import { EditorSelection } from "@codemirror/state";
import { DragSelection, type Hit } from "@shijimi/core";
import type { App } from "../app/app.ts";
import type { Key, Mouse } from "../screen/input.ts";
import { DragScroll } from "../widgets/drag-scroll.ts";
import { WHEEL_ROWS } from "../widgets/scroll-keys.ts";
import { step } from "./editing-commands.ts";
import { paste, type } from "./edits.ts";
import { next } from "./text.ts";

/** Typed text, pastes and the mouse: the editor's input that is not in the command table. */
export class EditorInput {
  readonly #app: App;
  readonly #dragScroll = new DragScroll();
  readonly #drag: DragSelection;
  #pressed: Hit | undefined;

  constructor(app: App) {
    this.#app = app;
    this.#drag = new DragSelection({ text: (line) => app.editor.active.doc.line(line).text });
  }

  key(key: Key): void {
    const { view, active, mode } = this.#app.editor;
    const { nextKey } = view;
    const { text } = key;
    view.nextKey = undefined;
    if (nextKey) nextKey(key);
    else if (mode === "insert" && text !== undefined) type(active, text);
  }

  paste(text: string): void {
    const { active, mode } = this.#app.editor;
    if (mode === "insert") type(active, text);
    else step(this.#app, (buffer) => paste(buffer, [text], false));
  }

  mouse({ action, button, x, y, clicks }: Mouse): void {
    const { editor } = this.#app;
    const { body, tabs } = editor.view;
    if (action.startsWith("wheel")) return this.#scroll(action === "wheel-up" ? -WHEEL_ROWS : WHEEL_ROWS);
    this.#dragScroll.stop();
    if (button !== "left" || action === "release") return void (this.#pressed = undefined);
    if (action === "press" && y < body.y)
      return editor.activate(tabs.find(({ end }) => x < end)?.buffer ?? editor.active);
    if (action === "press") {
      this.#pressed = this.#hit(x, y);
      this.#drag.press(this.#pressed, clicks);
      this.#select(this.#pressed);
      this.#app.once("input", () => this.#dragScroll.stop());
    } else if (this.#pressed) {
      this.#dragScroll.update(y - body.y, body.height, (rows) => {
        this.#scroll(rows);
        const hit = this.#hit(x, Math.max(body.y, Math.min(y, body.y + body.height - 1)));
        this.#drag.drag(hit);
        this.#select(hit);
        this.#app.redraw();
      });
    }
  }

  #scroll(rows: number): void {
    const { scroll, doc } = this.#app.editor.active;
    scroll.top = Math.max(0, Math.min(scroll.top + rows, doc.lines - 1));
  }

  #hit(x: number, y: number): Hit {
    const { view, active } = this.#app.editor;
    const at = view.offsetAt(x, y);
    const line = active.doc.lineAt(at);
    return {
      block: line.number,
      from: at - line.from,
      to: Math.min(next(active.doc, at), line.to) - line.from,
    };
  }

  #select(head: Hit): void {
    const { editor } = this.#app;
    const { doc } = editor.active;
    const anchor = this.#pressed!;
    const edge = (block: number, side: "from" | "to"): number =>
      Math.min(
        doc.line(Math.min(block, doc.lines)).from + (this.#drag.extentIn(block)?.[side] ?? head.from),
        doc.length,
      );
    const [from, to] = [
      edge(Math.min(anchor.block, head.block), "from"),
      edge(Math.max(anchor.block, head.block), "to"),
    ];
    const backward = (head.block - anchor.block || head.from - anchor.from) < 0;
    editor.active.selection = backward ? EditorSelection.single(to, from) : EditorSelection.single(from, to);
    if (from !== to) editor.setMode("normal");
  }
}
