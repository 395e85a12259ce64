import type { Line, Span, Style } from "../screen/style.ts";

/** A coloured stretch of one line, in UTF-16 offsets. */
export interface Token {
  readonly from: number;
  readonly to: number;
  readonly style: Style;
}

/** The lines of a text; an array will do. Give the same object for as long as the text is the same. */
export interface Lines {
  readonly length: number;
  at(index: number): string | undefined;
}

/** What tells the language: a file's name, or a name such as a code fence has. */
export type LanguageHint = { readonly path: string } | { readonly language: string };

/** A line's tokens stay the same array for as long as its colours stay the same. */
export const NO_TOKENS: readonly Token[] = [];

/** Lines coloured on each side of the one asked for, and lines of lead-in that tell the parser its state. */
const AROUND = 150;
const LEAD_IN = 400;
/** A longer line stays plain. */
const MAX_LINE = 2000;
/** Parsing waits this long, in milliseconds, so that it never comes between a key and its frame. */
const DELAY_MS = 30;

/**
 * Syntax colours for one text. It answers at once from the last parse, and parses only the lines near
 * those asked for, in the background, so its cost does not depend on the size of the text.
 */
export class Colours {
  readonly #hint: LanguageHint;
  readonly #redraw: () => void;
  #parsed: { lines?: Lines; first: number; texts: string[]; tokens: Token[][] } = {
    first: 0,
    texts: [],
    tokens: [],
  };
  /** Stands in while lines have moved since the last parse. */
  #byText = new Map<string, Token[]>();
  #wanted: { lines: Lines; index: number } | undefined;
  #plain = false;

  constructor(hint: LanguageHint, redraw: () => void) {
    this.#hint = hint;
    this.#redraw = redraw;
  }

  tokens(lines: Lines, index: number): readonly Token[] {
    if (this.#plain || index >= lines.length) return NO_TOKENS;
    const { first, texts, tokens } = this.#parsed;
    const here = tokens[index - first];
    if (here && this.#parsed.lines === lines) return here;
    if (!this.#wanted)
      setTimeout(() => void this.#parse().catch(() => (this.#plain = true)), DELAY_MS).unref();
    this.#wanted = { lines, index };
    const text = lines.at(index) ?? "";
    if (text.length > MAX_LINE) return NO_TOKENS;
    return (texts[index - first] === text ? here : this.#byText.get(text)) ?? here ?? NO_TOKENS;
  }

  /** One line as coloured spans. */
  line(lines: Lines, index: number): Line {
    const text = lines.at(index) ?? "";
    const spans: Span[] = [];
    let at = 0;
    for (const { from, to, style } of this.tokens(lines, index)) {
      spans.push({ text: text.slice(at, from) }, { text: text.slice(from, to), style });
      at = to;
    }
    return [...spans, { text: text.slice(at) }];
  }

  async #parse(): Promise<void> {
    const { findParser, tokenize } = await import("./tokenize.ts");
    const parser = await findParser(this.#hint);
    if (!parser) return void (this.#plain = true);
    const { lines, index } = this.#wanted!;
    const first = startOfParse(lines, index - AROUND);
    const texts = Array.from({ length: Math.min(lines.length, index + AROUND) - first }, (_, offset) => {
      const text = lines.at(first + offset) ?? "";
      return text.length > MAX_LINE ? "" : text;
    });
    const tokens = await tokenize(parser, texts);
    this.#parsed = { lines, first, texts, tokens };
    this.#byText = new Map(texts.map((text, offset) => [text, tokens[offset]!]));
    this.#wanted = undefined;
    this.#redraw();
  }
}

/** The top of the text if it is near, else a line at or before `latest` that looks like the start of a top-level item. */
function startOfParse(lines: Lines, latest: number): number {
  if (latest <= LEAD_IN) return 0;
  for (let index = latest; index > latest - LEAD_IN; index--) {
    if (/^[\w#@/]/.test(lines.at(index) ?? "") && /^\r?$/.test(lines.at(index - 1) ?? "")) return index;
  }
  return latest;
}
