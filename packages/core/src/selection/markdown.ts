import { Lexer, type Token } from "marked";
import { type MarkdownParagraph, markdownParagraphs } from "./markdown-paragraphs.ts";
import { plainParagraphs } from "./wrap.ts";

/**
 * How much text is lexed at once, in UTF-16 units. It keeps a streamed reply's cost linear. A single
 * list, table, paragraph or code block that is longer is cut at a line's end, else at a space.
 */
const WINDOW = 4096;
/** Text that nests quotes and lists deeper than this is shown as it is. */
const TOO_DEEP = /^(?:[ \t]*(?:>|[-*+] |\d+[.)] )){32}/m;

function lex(text: string): Token[] {
  return new Lexer({ gfm: true }).lex(text);
}

function render(text: string, base: number, tokens?: Token[]): MarkdownParagraph[] {
  if (!TOO_DEEP.test(text)) return markdownParagraphs(tokens ?? lex(text), text, base);
  return plainParagraphs<never>(text).map(({ at, pieces }) => ({
    at: base + at,
    pieces: pieces.map(({ text: line }) => ({
      text: line,
      source: { from: base + at, to: base + at + line.length },
    })),
  }));
}

/** Where to end a window that holds one unfinished block. */
function cutOf(window: string, least: number): number {
  const cut = [window.lastIndexOf("\n"), window.lastIndexOf(" ")].find((index) => index >= least);
  return cut === undefined ? window.replace(/[\ud800-\udbff]$/, "").length : cut + 1;
}

/**
 * Markdown as paragraphs whose pieces point into the source, so that a selection copies what was
 * written. Made for streaming: when the text grows, only its end is read again, and the paragraphs
 * before that keep their identity.
 */
export class MarkdownText {
  #source = "";
  #paragraphs: MarkdownParagraph[] = [];
  /** The source before `offset` gave the first `count` paragraphs, and may have left a code fence open. */
  #settled = { offset: 0, count: 0, fence: "" };

  constructor(source = "") {
    this.update(source);
  }

  /** The text that offsets refer to: what was given, with LF line endings. */
  get source(): string {
    return this.#source;
  }

  /** Ready for `wrap`. The array is reused by the next update. */
  get paragraphs(): readonly MarkdownParagraph[] {
    return this.#paragraphs;
  }

  /** Gives the whole text as it is now. */
  update(text: string): void {
    const source = text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text;
    if (source === this.#source) return;
    if (source.slice(0, this.#source.length) !== this.#source)
      this.#settled = { offset: 0, count: 0, fence: "" };
    this.#source = source;
    this.#paragraphs.length = this.#settled.count;
    while (source.length - this.#settled.offset > WINDOW) this.#settle();
    const { offset, fence } = this.#settled;
    this.#paragraphs.push(...render(fence + source.slice(offset).trimEnd(), offset - fence.length));
  }

  #settle(): void {
    const { offset, fence } = this.#settled;
    const window = fence + this.#source.slice(offset, offset + WINDOW);
    const tokens = TOO_DEEP.test(window) ? [] : lex(window);
    const last = tokens.findLast(({ type }) => type !== "space");
    // The last block may go on past the window, so it waits for the next one, unless it is all there is.
    const start = last ? window.lastIndexOf(last.raw.trimEnd()) : 0;
    const whole = last !== undefined && start > fence.length;
    const cut = whole ? start : cutOf(window, fence.length + WINDOW / 2);
    const done = whole ? tokens.slice(0, tokens.indexOf(last)) : undefined;
    this.#paragraphs.push(...render(window.slice(0, cut), offset - fence.length, done));
    const open = !whole && last?.type === "code" && !/\n\s*(```|~~~)[`~\s]*$/.test(window.slice(0, cut));
    this.#settled = {
      offset: offset + cut - fence.length,
      count: this.#paragraphs.length,
      fence: (open && /^ *(```|~~~).{0,80}\n/.exec(window)?.[0]) || "",
    };
  }
}
