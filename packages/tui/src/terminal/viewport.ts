import { DragSelection, extentAt, type Hit, restyle, type Unsubscribe } from "@shijimi/core";
import type { Screen, Terminal } from "@shijimi/shell-integration/terminal";
import type { App } from "../app/app.ts";
import type { Mouse } from "../screen/input.ts";
import { look, span, type Style } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";
import { ask } from "../widgets/ask.ts";
import { copyText } from "../widgets/clipboard.ts";
import { DragScroll } from "../widgets/drag-scroll.ts";
import { WHEEL_ROWS } from "../widgets/scroll-keys.ts";
import { Picture, type Place } from "./picture.ts";
import { mouseInput } from "./rows.ts";

/** A screen that comes this soon after a key is its echo, and does not wait for the next frame. In milliseconds. */
const ECHO_MS = 30;
/** How long to wait for the scrollback, or for a new shell's prompt, before going on without. */
const PATIENCE_MS = 5000;

const invert = (style: Style | undefined): Style => ({ ...style, inverse: !style?.inverse });
const compare = (a: Place, b: Place): number => a.line - b.line || a.offset - b.offset;

/** One terminal on screen: scrolling, search and selection. Scrollback is fetched only while one of those needs it. */
export class Viewport {
  readonly terminal: Terminal;
  /** Keys move through the scrollback, and do not go to the program. */
  browsing = false;
  readonly #app: App;
  readonly #selection = new DragSelection({ text: (line) => this.#picture?.text(line) ?? "" });
  readonly #dragScroll = new DragScroll();
  readonly #waiting = new Set<() => void>();
  #picture: Picture | undefined;
  #watch: { scrollback: boolean; seen: boolean; stop: Unsubscribe } | undefined;
  /** At the top of the view. Absent while it follows the program. */
  #anchor: Place | undefined;
  #size = { columns: 0, rows: 1 };
  #pattern: RegExp | undefined;
  #match: Place | undefined;

  constructor(app: App, terminal: Terminal) {
    this.terminal = terminal;
    this.#app = app;
  }

  get alternate(): boolean {
    return this.#picture?.screen.alternate === true;
  }

  get #top(): number {
    const picture = this.#picture;
    return picture ? Math.min(this.#anchor ? picture.rowOf(this.#anchor) : Infinity, picture.liveTop) : 0;
  }

  draw(surface: Surface, focused: boolean): void {
    const size = { columns: Math.max(2, surface.width), rows: Math.max(1, surface.height) };
    if (size.columns !== this.#size.columns || size.rows !== this.#size.rows)
      this.terminal.resize(size.columns, size.rows);
    this.#size = size;
    const inUse = this.#watch?.scrollback === true && (this.#waiting.size > 0 || this.#selection.dragging);
    this.#look(this.browsing || this.#anchor !== undefined || inUse);
    const picture = this.#picture;
    if (!picture) return;
    const top = this.#top;
    for (let y = 0; y < surface.height && top + y < picture.screen.rows.length; y++) {
      const { line } = picture.placeOf(top + y);
      const { from, to, ...row } = picture.pieces(top + y);
      let { pieces } = row;
      for (const { index, 0: text } of this.#pattern ? picture.text(line).matchAll(this.#pattern) : []) {
        const current = this.#match?.line === line && this.#match.offset === index;
        const style: Style = {
          ...look.warning,
          ...(current ? { inverse: true } : { underline: true }),
          bold: true,
        };
        if (index < to && index + text.length > from)
          pieces = restyle(pieces, { from: index, to: index + text.length }, () => style);
      }
      const selected = this.#selection.extentIn(line);
      surface.line(y, selected ? restyle(pieces, selected, invert) : pieces);
    }
    const above = picture.liveTop - top;
    if (above > 0) surface.right(0, [span(` ↑ ${above} `, { ...look.title, inverse: true })]);
    const { row, column, visible, shape } = picture.screen.cursor;
    if (focused && visible && !this.browsing) surface.cursor(column, row + above, shape);
  }

  /** Stops fetching screens. The next drawing starts again, and sets the size again. */
  rest(): void {
    this.#size = { ...this.#size, columns: 0 };
    this.#watch?.stop();
    this.#watch = undefined;
    this.#dragScroll.stop();
  }

  /** Goes back to the live screen, and takes the size back from any other client. */
  follow(): void {
    this.browsing = false;
    this.#anchor = this.#pattern = this.#match = undefined;
    const { columns, rows } = this.#size;
    const screen = this.#picture?.screen;
    if (screen && columns > 0 && (screen.columns !== columns || screen.height !== rows))
      this.terminal.resize(columns, rows);
  }

  /** Waits until the program has drawn something, and a shell with integration its prompt. */
  async started(): Promise<void> {
    this.#look(this.#watch?.scrollback ?? false);
    const { shell } = this.terminal.info;
    await this.#until(({ rows, cursor }) =>
      shell
        ? rows.some(({ prompt }) => prompt) && cursor.column > 0
        : rows.some(({ runs }) => runs.length > 0),
    );
  }

  async browse(): Promise<void> {
    this.browsing = true;
    await this.#fetchScrollback();
  }

  scroll(rows: number): void {
    const picture = this.#picture;
    const top = Math.max(0, this.#top + rows);
    this.#anchor = picture && top < picture.liveTop ? picture.placeOf(top) : undefined;
  }

  page(count: number): void {
    this.scroll(count * Math.max(1, this.#size.rows - 1));
  }

  jumpToPrompt(direction: 1 | -1): void {
    const [rows, top] = [this.#picture?.screen.rows ?? [], this.#top];
    const found =
      direction < 0
        ? rows.findLastIndex(({ prompt }, index) => prompt && index < top)
        : rows.findIndex(({ prompt }, index) => prompt && index > top);
    if (found >= 0) this.scroll(found - top);
    else this.#app.say(`No ${direction < 0 ? "earlier" : "later"} prompt is marked`);
  }

  /** Asks for text and shows its newest match while it is typed. Case counts only if it has a capital. */
  async search(): Promise<void> {
    const anchor = this.#anchor;
    const onChange = (text: string): void => {
      const literal = RegExp.escape(text);
      this.#pattern = text ? new RegExp(literal, text === text.toLowerCase() ? "gi" : "g") : undefined;
      [this.#anchor, this.#match] = [anchor, undefined];
      this.find(-1);
    };
    onChange((await ask(this.#app, { label: "Search the terminal: ", onChange })) ?? "");
  }

  /** Shows the next match: older for -1, newer for 1. It wraps round. */
  find(direction: 1 | -1): void {
    const picture = this.#picture;
    if (!picture || !this.#pattern) return;
    const all = picture.matches(this.#pattern);
    const from = this.#match ?? { ...picture.placeOf(this.#top + this.#size.rows - 1), offset: Infinity };
    this.#match =
      direction < 0
        ? (all.findLast((match) => compare(match, from) < 0) ?? all.at(-1))
        : (all.find((match) => compare(match, from) > 0) ?? all[0]);
    if (!this.#match) return this.#app.say("No match in the terminal");
    const y = picture.rowOf(this.#match) - this.#top;
    if (y < 0 || y >= this.#size.rows) this.scroll(y - (this.#size.rows >> 1));
    this.#app.say(`Match ${all.indexOf(this.#match) + 1} of ${all.length}: n older, N newer, Esc back`);
  }

  /** The program gets the mouse if it asked for it, unless Shift or Alt is held. */
  async mouse(event: Mouse): Promise<void> {
    const { action, button, x, y, clicks } = event;
    const screen = this.#picture?.screen;
    if (!screen) return;
    const wheel = action.startsWith("wheel");
    const ours =
      event.shift || event.alt || this.browsing || this.#anchor !== undefined || this.#selection.dragging;
    if (!ours && (screen.mouse || (wheel && screen.alternate))) {
      const inside = {
        x: Math.max(0, Math.min(x, screen.columns - 1)),
        y: Math.max(0, Math.min(y, screen.height - 1)),
      };
      this.terminal.send(mouseInput({ ...event, ...inside }));
    } else if (wheel) {
      if (action === "wheel-up") await this.#fetchScrollback();
      this.scroll(action === "wheel-up" ? -WHEEL_ROWS : WHEEL_ROWS);
    } else if (action === "press" && button === "left") {
      // Offsets in a line that starts above the screen are known only with the scrollback.
      if (screen.rows[0]?.wrapped) await this.#fetchScrollback();
      this.#selection.press(this.#hit(x, y), clicks);
      this.#app.once("input", () => {
        this.#dragScroll.stop();
        this.#selection.clear();
      });
    } else if (action === "drag" && this.#selection.dragging) {
      await this.#fetchScrollback();
      this.#dragScroll.update(y, this.#size.rows, (rows) => {
        this.scroll(rows);
        this.#selection.drag(this.#hit(x, y));
        this.#app.redraw();
      });
    } else if (action === "release") {
      this.#dragScroll.stop();
      copyText(this.#app, this.#selection.release(), "the terminal");
    }
  }

  #hit(x: number, y: number): Hit {
    const { rows } = this.#size;
    const index = this.#top + Math.max(0, Math.min(y, rows - 1));
    const picture = this.#picture!;
    return {
      block: picture.placeOf(index).line,
      ...extentAt(picture.pieces(index), y < 0 ? -1 : y >= rows ? Infinity : x),
    };
  }

  #look(scrollback: boolean): void {
    if (this.#watch?.scrollback === scrollback) return;
    this.#watch?.stop();
    this.#watch = {
      scrollback,
      seen: false,
      stop: this.terminal.watch((screen) => this.#show(screen), { scrollback }),
    };
  }

  #show(screen: Screen): void {
    if (screen.epoch !== this.#picture?.screen.epoch) {
      this.#selection.clear();
      this.#anchor = this.#match = undefined;
    }
    this.#picture = new Picture(screen);
    if (this.#watch) this.#watch.seen = true;
    for (const check of this.#waiting) check();
    if (Date.now() - this.#app.lastInputAt < ECHO_MS) this.#app.paint();
    else this.#app.redraw();
  }

  async #fetchScrollback(): Promise<void> {
    this.#look(true);
    // Sending nothing tells whether the link is up. If it is not, the text that is here will do.
    if (this.terminal.info.exit || this.terminal.send(""))
      await this.#until(() => this.#watch?.seen === true);
  }

  #until(holds: (screen: Screen) => boolean): Promise<void> {
    return new Promise((resolve) => {
      const finish = (): void => {
        clearTimeout(timer);
        resolve();
        // Until the caller has acted on it, a frame must not give the scrollback up.
        setImmediate(() => this.#waiting.delete(check));
      };
      const check = (): void => void (this.#picture && holds(this.#picture.screen) && finish());
      const timer = setTimeout(finish, PATIENCE_MS);
      this.#waiting.add(check);
      check();
    });
  }
}
