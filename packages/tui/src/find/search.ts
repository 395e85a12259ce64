// Searching in the active buffer.
import { runInNewContext } from "node:vm";
import { EditorSelection, type SelectionRange } from "@codemirror/state";
import { errorCode, type Extent, ShijimiError } from "@shijimi/core";
import type { App } from "../app/app.ts";
import { extentOf, flatten } from "../editor/text.ts";
import { ask } from "../widgets/ask.ts";

/** A pattern that backtracks for longer than this, in milliseconds, is stopped. */
const MAX_SEARCH_MS = 2000;

/** What the user typed or selected, and what that looks for. */
interface Query {
  readonly text: string;
  readonly pattern: RegExp;
}

/** Case counts only if there is a capital. */
const flagsFor = (text: string): string => (/(?<!\\)\p{Lu}/u.test(text) ? "gmu" : "gmui");

/** What is not a valid pattern, such as `f(`, is looked for as it is. */
function compile(text: string): Query {
  // JavaScript alone refuses a needless backslash before punctuation.
  const source = text.replace(
    /\\([^\w\s]| )/gu,
    (_, mark: string) => `\\u{${mark.codePointAt(0)!.toString(16)}}`,
  );
  try {
    return { text, pattern: new RegExp(source, flagsFor(text)) };
  } catch {
    return { text, pattern: new RegExp(RegExp.escape(text), flagsFor(text)) };
  }
}

function withinTime<T>({ text, pattern }: Query, find: (pattern: RegExp) => T): T {
  try {
    return runInNewContext(
      "find(pattern)",
      { find, pattern: new RegExp(pattern) },
      { timeout: MAX_SEARCH_MS },
    ) as T;
  } catch (error) {
    if (errorCode(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new ShijimiError("too-slow", `The search for ${text} took too long and was stopped`);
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
  readonly #history: string[] = [];
  #query: Query | undefined;

  constructor(app: App) {
    this.#app = app;
  }

  /** Asks for a pattern, and goes to its nearest match. */
  async ask(forward: boolean): Promise<void> {
    if (!(await this.#askPattern(forward ? "/" : "?", (query) => this.#go(query, forward)))) return;
    this.#app.editor.markJump();
    this.again(forward, 1);
  }

  /** Asks for a pattern, and selects each of its matches inside the selection. */
  async select(): Promise<void> {
    if (!(await this.#askPattern("select: ", (query) => this.#selectAll(query))) || !this.#query) return;
    if (!this.#selectAll(this.#query)) this.#app.say(`No match for ${this.#query.text}`, "warning");
  }

  again(forward: boolean, count: number): void {
    if (!this.#query) return this.#app.say("Search first: / asks for a pattern, * takes the selection");
    if (!this.#go(this.#query, forward, count)) this.#app.say(`No match for ${this.#query.text}`, "warning");
  }

  /** Takes the selection as the pattern or, with none, the word at the cursor. */
  useSelection(): void {
    const { doc, selection } = this.#app.editor.active;
    const { from, to, empty } = selection.main;
    const before = /[\p{L}\p{N}_]*$/u.exec(doc.sliceString(Math.max(0, from - 200), from))![0];
    const after = /^[\p{L}\p{N}_]*/u.exec(doc.sliceString(from, from + 200))![0];
    const text = empty ? before + after : doc.sliceString(from, to);
    if (!text) return;
    // An end that is also a word's end must be one in the match too.
    const edge = (inside: string, at: number): string =>
      /\w/.test(inside) && !/\w/.test(at < 0 ? "" : doc.sliceString(at, at + 1)) ? "\\b" : "";
    const start = empty ? from - before.length : from;
    const literal = RegExp.escape(text.replaceAll("\r\n", "\n"));
    const source = edge(text[0]!, start - 1) + literal + edge(text.at(-1)!, start + text.length);
    this.#query = { text, pattern: new RegExp(source, flagsFor(text)) };
    this.#app.say(`n finds the next ${text}`);
  }

  /** Shows what a pattern would do while it is typed. Returns whether one was given. */
  async #askPattern(label: string, preview: (query: Query) => void): Promise<boolean> {
    const { active } = this.#app.editor;
    const { selection, doc } = active;
    const scroll = { ...active.scroll };
    const goBack = (): void => {
      if (active.doc !== doc) return;
      active.selection = selection;
      Object.assign(active.scroll, scroll);
    };
    const onChange = (text: string): void => {
      goBack();
      if (text) preview(compile(text));
    };
    const text = await ask(this.#app, { label, history: this.#history, onChange });
    goBack();
    if (text) this.#query = compile(text);
    return text !== undefined;
  }

  #selectAll(query: Query): boolean {
    const { active } = this.#app.editor;
    const { text, inward, outward } = flatten(active.doc);
    const found: SelectionRange[] = [];
    withinTime(query, (pattern) => {
      for (const range of active.selection.ranges) {
        const { from, to } = extentOf(active.doc, range);
        const [start, end] = [inward(from), inward(to)];
        for (const { index, 0: match } of text.slice(start, end).matchAll(pattern)) {
          if (start + index < end)
            found.push(EditorSelection.range(outward(start + index), outward(start + index + match.length)));
        }
      }
    });
    if (found.length > 0) active.selection = EditorSelection.create(found);
    return found.length > 0;
  }

  #go(query: Query, forward: boolean, count = 1): boolean {
    const { active, view, mode } = this.#app.editor;
    const { text, inward, outward } = flatten(active.doc);
    const { from, to } = extentOf(active.doc, active.selection.main);
    const match = withinTime(query, (pattern) => {
      let last: Extent | undefined = { from: inward(from), to: inward(to) };
      for (let left = count; last && left > 0; left--)
        last = nearest(text, pattern, forward ? Math.max(last.to, last.from + 1) : last.from, forward);
      return last;
    });
    if (!match) return false;
    const range = EditorSelection.range(outward(match.from), outward(match.to));
    active.selection = mode === "select" ? active.selection.addRange(range) : EditorSelection.create([range]);
    view.centre();
    return true;
  }
}
