// Searching in the active buffer.
import { runInNewContext } from "node:vm";
import { EditorSelection } from "@codemirror/state";
import { errorCode, type Extent, ShijimiError } from "@shijimi/core";
import type { App } from "../app/app.js";
import { extentOf } from "../editor/text.js";
import { ask } from "../widgets/ask.js";

/** A pattern that backtracks for longer than this, in milliseconds, is stopped. */
const MAX_SEARCH_MS = 2000;

const escape = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** Case counts only if there is a capital. What is not a valid pattern, such as `f(`, is looked for as it is. */
function compile(query: string): RegExp {
  const flags = /(?<!\\)\p{Lu}/u.test(query) ? "gmu" : "gmui";
  try {
    return new RegExp(query, flags);
  } catch {
    return new RegExp(escape(query), flags);
  }
}

/** The nearest match that starts at or after `at`, or before it; either way round the end. */
function nearest(text: string, pattern: RegExp, at: number, forward: boolean): Extent | undefined {
  const scan = (
    start: number,
    pick: (matches: Iterable<RegExpExecArray>) => RegExpExecArray | undefined,
  ): Extent | undefined => {
    pattern.lastIndex = start;
    const match = pick(text.matchAll(pattern));
    return match && { from: match.index, to: match.index + match[0].length };
  };
  const first = ([match]: Iterable<RegExpExecArray>): RegExpExecArray | undefined => match;
  const lastBefore = (end: number) => (matches: Iterable<RegExpExecArray>) => {
    let last;
    for (const match of matches) {
      if (match.index >= end) break;
      last = match;
    }
    return last;
  };
  return forward
    ? (scan(at, first) ?? scan(0, first))
    : (scan(0, lastBefore(at)) ?? scan(at, lastBefore(Infinity)));
}

export class Search {
  readonly #app: App;
  #query = "";

  constructor(app: App) {
    this.#app = app;
  }

  /** Asks for a pattern, and shows the match while it is typed. */
  async ask(forward: boolean): Promise<void> {
    const { active } = this.#app.editor;
    const { selection, doc } = active;
    const goBack = (): unknown => active.doc === doc && (active.selection = selection);
    const preview = (query: string): unknown => goBack() && query && this.#go(query, forward);
    const query = await ask(this.#app, { label: forward ? "/" : "?", onChange: preview });
    goBack();
    if (query === undefined) return;
    this.#query = query || this.#query;
    this.again(forward, 1);
  }

  again(forward: boolean, count: number): void {
    if (!this.#query) return this.#app.say("Search first: / asks for a pattern, * takes the selection");
    if (!this.#go(this.#query, forward, count)) this.#app.say(`No match for ${this.#query}`, "warning");
  }

  /** Takes the selection as the pattern or, with none, the word at the cursor. */
  useSelection(): void {
    const { doc, selection } = this.#app.editor.active;
    const { from, to, empty } = selection.main;
    const before = /[\p{L}\p{N}_]*$/u.exec(doc.sliceString(Math.max(0, from - 200), from))![0];
    const after = /^[\p{L}\p{N}_]*/u.exec(doc.sliceString(from, from + 200))![0];
    const text = empty ? before + after : doc.sliceString(from, to);
    if (!text) return;
    this.#query = escape(text);
    this.#app.say(`n finds the next ${text}`);
  }

  #go(query: string, forward: boolean, count = 1): boolean {
    const { active, view, mode } = this.#app.editor;
    const [text, pattern] = [active.doc.toString(), compile(query)];
    const find = (): Extent | undefined => {
      let match: Extent | undefined = extentOf(active.doc, active.selection.main);
      for (let left = count; match && left > 0; left--) {
        match = nearest(text, pattern, forward ? Math.max(match.to, match.from + 1) : match.from, forward);
      }
      return match;
    };
    let match;
    try {
      match = runInNewContext("find()", { find }, { timeout: MAX_SEARCH_MS }) as Extent | undefined;
    } catch (error) {
      if (errorCode(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      throw new ShijimiError("too-slow", `The search for ${query} took too long and was stopped`);
    }
    if (!match) return false;
    const range = EditorSelection.range(match.from, match.to);
    active.selection = mode === "select" ? active.selection.addRange(range) : EditorSelection.create([range]);
    view.centre();
    return true;
  }
}
