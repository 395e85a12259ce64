import { textWidth } from "@shijimi/core";
import { complete, type Completion } from "@shijimi/shell-integration";
import type { Terminal, TerminalInfo } from "@shijimi/shell-integration/terminal";
import type { App } from "../app/app.ts";
import type { Key } from "../screen/input.ts";
import { look, span } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";

const MAX_ROWS = 8;
const MAX_WIDTH = 48;

/** The menu at a zsh prompt. It only ever types the rest of a word. */
export class CompletionMenu {
  readonly #app: App;
  /** Who wants it open: the typing itself, or Ctrl+Space. */
  #wanted: "typing" | "asked" | undefined;
  #items: readonly Completion[] = [];
  /** -1 until the user goes into the menu. */
  #index = -1;
  /** The end of the line as typed. A report that does not end so is from before the last key. */
  #typed = "";
  /** The report that the items are for, unless a key has gone out since. */
  #for: TerminalInfo["editing"];
  /** The cells typed so far of the name being completed, so that the items stand under it. */
  #indent = 0;
  #requests = 0;

  constructor(app: App) {
    this.#app = app;
  }

  get open(): boolean {
    return this.#items.length > 0;
  }

  close(): void {
    this.#wanted = this.#for = undefined;
    this.#items = [];
    this.#typed = "";
    this.#requests++;
  }

  /** Returns whether the menu took the key. */
  async key(key: Key, terminal: Terminal): Promise<boolean> {
    const { name, text } = key;
    if (name === "Ctrl+Space" && terminal.info.editing) {
      [this.#wanted, this.#for] = ["asked", undefined];
      await this.update(terminal);
      return true;
    }
    const count = this.#for ? this.#items.length : 0;
    if (this.open && name === "Esc") this.close();
    else if (count > 0 && (name === "Down" || name === "Up"))
      this.#index = (name === "Down" ? this.#index + 1 : Math.max(this.#index, 0) + count - 1) % count;
    else if (count > 0 && (name === "Tab" || (name === "Enter" && this.#index >= 0))) {
      terminal.send(this.#items[Math.max(0, this.#index)]!.keys);
      this.close();
    } else {
      if (text === undefined && name !== "Backspace") this.close();
      else {
        this.#typed = (
          text === undefined ? [...this.#typed].slice(0, -1).join("") : this.#typed + text
        ).slice(-MAX_WIDTH);
        if (this.#wanted !== "asked" || text === " ")
          this.#wanted = this.#app.settings.terminal["auto-complete"] ? "typing" : undefined;
        if (!this.#wanted) this.#items = [];
        [this.#for, this.#index] = [undefined, -1];
        this.#requests++;
      }
      return false;
    }
    return true;
  }

  /** Call when the terminal's `info` changes. */
  async update({ info: { editing, cwd, searchPath } }: Terminal): Promise<void> {
    if (!editing) this.#items = [];
    if (!editing || !this.#wanted || editing === this.#for) return;
    if (!editing.text.slice(0, editing.cursor).endsWith(this.#typed)) {
      this.#items = [];
      return;
    }
    const request = ++this.#requests;
    const asked = this.#wanted === "asked";
    const items = await complete({ ...editing, cwd, searchPath: asked ? searchPath : undefined });
    if (request !== this.#requests) return;
    // A word that is already whole needs no menu.
    this.#items = !asked && items.every(({ keys }) => keys === " ") ? [] : items;
    this.#indent = textWidth(/[^\s/|&;(]*$/.exec(editing.text.slice(0, editing.cursor))![0]);
    [this.#for, this.#index] = [editing, asked ? 0 : -1];
    if (asked && items.length === 0) this.#app.say("Nothing to complete here");
  }

  /** Draws under the cursor, or above it where there is no room. */
  draw(screen: Surface): void {
    const cursor = screen.frame.cursor;
    if (!cursor || !this.open) return;
    const below = screen.height - cursor.y - 3;
    const height = Math.min(this.#items.length, MAX_ROWS, Math.max(below, cursor.y));
    const first = Math.max(0, this.#index - height + 1);
    const width = Math.min(MAX_WIDTH, Math.max(...this.#items.map(({ label }) => textWidth(label))) + 2);
    const x = Math.max(0, Math.min(cursor.x - this.#indent - 1, screen.width - width));
    const box = screen.area(x, height <= below ? cursor.y + 1 : cursor.y - height, width, height);
    this.#items.slice(first, first + height).forEach(({ label }, y) => {
      box.line(y, [span(` ${label}`)], first + y === this.#index ? look.chosen : look.bar);
    });
  }
}
