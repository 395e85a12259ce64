import { type Awaitable, graphemes, textWidth } from "@shijimi/core";
import type { App } from "../app/app.ts";
import type { View } from "../app/view.ts";
import { lineWidth, shorten, shortenLine } from "../screen/cells.ts";
import type { Key, Mouse } from "../screen/input.ts";
import { keyHints, type Line, look, span } from "../screen/style.ts";
import { contains, type Rect, type Surface } from "../screen/surface.ts";
import { BOX_COLUMNS, drawBox } from "./box.ts";
import { WHEEL_ROWS } from "./scroll-keys.ts";
import { TextInput } from "./text-input.ts";

export interface Choice<T> {
  readonly value: T;
  /** What is shown and matched. */
  readonly label: string;
  /** The UTF-16 offsets in the label that the query matched. */
  readonly matched?: readonly number[];
  /** Shown in front of the label, such as where it was found. */
  readonly place?: string;
  /** Shown at the right. */
  readonly detail?: string | undefined;
}

/** Gives the choices for a query. The signal aborts when the query changes. */
export type Search<T> = (query: string, signal: AbortSignal) => Awaitable<readonly Choice<T>[]>;

export interface PickOptions<T> {
  readonly title: string;
  /** A list, matched fuzzily, or a search of your own. */
  readonly choices: Awaitable<readonly Choice<T>[]> | Search<T>;
  /** The query to start with. */
  readonly initial?: string;
  /** Where to cut a label that is too long. */
  readonly cut?: "start" | "end";
}

/** Only the best matches of a list are sorted and shown. */
export const MAX_MATCHES = 500;

/** Matches a list with fuzzysort. A longer query looks only at what the shorter one matched. */
export function fuzzy<T>(list: Awaitable<readonly Choice<T>[]>): Search<T> {
  let last: { query: string; among: readonly Choice<T>[] } | undefined;
  return async (query) => {
    const [all, { default: fuzzysort }] = await Promise.all([list, import("fuzzysort")]);
    if (!query.trim()) return all;
    const among = last && query.startsWith(last.query) ? last.among : all;
    const results = fuzzysort.go(query, among, { key: "label", limit: MAX_MATCHES, threshold: 0 });
    last = { query, among: results.length < MAX_MATCHES ? results.map(({ obj }) => obj) : among };
    return results.map(({ obj, indexes }) => ({ ...obj, matched: indexes }));
  };
}

/** The label with its matched characters marked. */
function marked({ label, matched }: Choice<unknown>): Line {
  if (!matched) return [span(label)];
  let offset = 0;
  return Array.from(graphemes(label), (grapheme) => {
    const hit = matched.includes(offset);
    offset += grapheme.length;
    return span(grapheme, hit ? look.title : undefined);
  });
}

class Picker<T> implements View {
  readonly app: App;
  readonly options: PickOptions<T>;
  readonly finish: (value: T | undefined) => void;
  readonly contexts = [];
  readonly #input = new TextInput({ placeholder: "type to search" });
  readonly #search: Search<T>;
  #choices: readonly Choice<T>[] = [];
  #searching: { abort: AbortController; done: Promise<void>; settled: boolean } | undefined;
  #index = 0;
  #top = 0;
  #list: Rect = { x: 0, y: 0, width: 0, height: 1 };

  constructor(app: App, options: PickOptions<T>, finish: (value: T | undefined) => void) {
    this.app = app;
    this.options = options;
    this.finish = finish;
    this.#search = typeof options.choices === "function" ? options.choices : fuzzy(options.choices);
    this.#input.text = options.initial ?? "";
    this.#refresh();
  }

  draw(screen: Surface, focused: boolean): void {
    const { title, choices, cut } = this.options;
    const hints = keyHints(["↑↓", "move"], ["Enter", "choose"], ["Esc", "close"]);
    const rows = Array.isArray(choices) ? Math.max(1, choices.length) : Infinity;
    const size = {
      width: Math.min(100, screen.width - BOX_COLUMNS),
      height: Math.min(rows + 1, 24, Math.max(3, screen.height - 6)),
    };
    const inside = drawBox(screen, { title, hints, ...size });
    inside.put(0, 0, [span("› ", look.accent)], look.popup);
    this.#input.draw(inside.area(2, 0, Infinity, 1), focused, look.popup);

    const list = (this.#list = inside.area(0, 1));
    this.#top = Math.max(Math.min(this.#top, this.#index), this.#index - list.height + 1);
    if (this.#choices.length === 0 && (this.#input.text || typeof choices !== "function")) {
      list.line(0, [span(this.#searching?.settled ? "Nothing found" : "Looking…", look.muted)], look.popup);
    }
    this.#choices.slice(this.#top, this.#top + list.height).forEach((choice, y) => {
      const { place, detail = "" } = choice;
      const base = this.#top + y === this.#index ? look.chosen : look.popup;
      const right = shorten(detail, list.width >> 1);
      const left = place ? [span(`${shorten(place, list.width >> 1, "start")}  `, look.muted)] : [];
      const room = list.width - lineWidth(left) - (right ? textWidth(right) + 1 : 0);
      list.line(y, [...left, ...shortenLine(marked(choice), room, cut)], base);
      list.right(y, [span(right, look.muted)], base);
    });
  }

  key(key: Key): Awaitable<void> {
    const page = this.#list.height;
    const steps: Record<string, number> = {
      Down: 1,
      Tab: 1,
      "Ctrl+N": 1,
      Up: -1,
      "Shift+Tab": -1,
      "Ctrl+P": -1,
      PageDown: page,
      PageUp: -page,
    };
    const step = steps[key.name];
    // Typed ahead, these must act on the results of the whole query.
    if (key.name === "Enter") return this.#searching?.done.then(() => this.#take());
    if (step) return this.#searching?.done.then(() => this.#move(step));
    if (key.name === "Esc" || key.name === "Ctrl+C") return this.#close(undefined);
    const before = this.#input.text;
    this.#input.key(key);
    if (this.#input.text !== before) this.#refresh();
  }

  paste(text: string): void {
    this.#input.paste(text);
    this.#refresh();
  }

  mouse({ action, x, y }: Mouse): void {
    if (action.startsWith("wheel")) this.#move(action === "wheel-up" ? -WHEEL_ROWS : WHEEL_ROWS);
    const { y: first, height } = this.#list;
    // Over the list are the query and the border, and under it the border.
    if (action === "press" && (y < first - 2 || y > first + height)) return this.#close(undefined);
    const index = this.#top + y - first;
    if (action !== "press" || !contains(this.#list, x, y) || index >= this.#choices.length) return;
    this.#index = index;
    this.#take();
  }

  #move(by: number): void {
    this.#index = Math.max(0, Math.min(this.#index + by, this.#choices.length - 1));
  }

  #take(): void {
    const choice = this.#choices[this.#index];
    if (choice) this.#close(choice.value);
  }

  #close(value: T | undefined): void {
    this.#searching?.abort.abort();
    this.finish(value);
  }

  /** Searches after the keys already typed are in and drawn. */
  #refresh(): void {
    this.#searching?.abort.abort();
    const abort = new AbortController();
    const search = async (): Promise<void> => {
      await new Promise((resolve) => setImmediate(resolve));
      try {
        abort.signal.throwIfAborted();
        const choices = await this.#search(this.#input.text, abort.signal);
        if (!abort.signal.aborted) [this.#choices, this.#index] = [choices, 0];
      } catch (error) {
        if (!abort.signal.aborted) this.app.report(error);
      }
      searching.settled = true;
      this.app.redraw();
    };
    const searching = (this.#searching = { abort, done: search(), settled: false as boolean });
  }
}

/** Lets the user search a list and take one. Esc gives `undefined`. */
export function pick<T>(app: App, options: PickOptions<T>): Promise<T | undefined> {
  return new Promise((resolve) => {
    const close = app.layout.openOverlay(
      new Picker(app, options, (value) => {
        close();
        resolve(value);
      }),
    );
  });
}
