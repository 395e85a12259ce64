import { graphemes } from "../text/width.ts";
import type { Extent } from "./wrap.ts";

/** The text that can be selected, as numbered blocks: messages, or a terminal's lines. */
export interface TextSource {
  /** A block's source text. Its number must stay the same while more text arrives. */
  text(block: number): string;
  /** What stands between this block and the next in a copy. A newline unless given. */
  separator?(block: number): string;
}

/** The source under the pointer: one grapheme, or an empty extent beside the text. */
export interface Hit extends Extent {
  readonly block: number;
}

const WORD = /[\p{L}\p{N}\p{M}_]/u;
const SPACE = /[^\S\n]/;
/** How far a double click looks each way, so that a huge line costs nothing. */
const WORD_REACH = 500;

function lineAround(text: string, { from, to }: Extent): Extent {
  const start = from === 0 ? 0 : text.lastIndexOf("\n", from - 1) + 1;
  const newline = text.indexOf("\n", to);
  const end = newline < 0 ? text.length : newline;
  return { from: start, to: end > start && text[end - 1] === "\r" ? end - 1 : end };
}

function wordAround(text: string, hit: Extent): Extent {
  const kind = [WORD, SPACE].find((pattern) => pattern.test(text.slice(hit.from, hit.to)));
  if (!kind) return hit;
  const reach = (parts: string[]): number => {
    const stop = parts.findIndex((part) => !kind.test(part));
    return (stop < 0 ? parts : parts.slice(0, stop)).join("").length;
  };
  const before = [...graphemes(text.slice(Math.max(0, hit.from - WORD_REACH), hit.from))].reverse();
  const after = [...graphemes(text.slice(hit.to, hit.to + WORD_REACH))];
  return { from: hit.from - reach(before), to: hit.to + reach(after) };
}

/**
 * A mouse selection. It holds source offsets, not cells, so it stays on its text through scrolling,
 * new output and resizing, and a copy has no trace of wrapping.
 */
export class DragSelection {
  readonly #source: TextSource;
  #anchor: Hit | undefined;
  #head: Hit | undefined;
  #clicks = 1;
  #dragging = false;

  constructor(source: TextSource) {
    this.#source = source;
  }

  /** The button is down. */
  get dragging(): boolean {
    return this.#dragging;
  }

  /** The selected source text; empty when nothing is selected. */
  get text(): string {
    const [start, end] = this.#ends() ?? [];
    let text = "";
    for (let block = start?.block ?? 0; end && block <= end.block; block++) {
      const { from, to } = this.extentIn(block)!;
      text += this.#source.text(block).slice(from, to);
      if (block < end.block) text += this.#source.separator?.(block) ?? "\n";
    }
    return text;
  }

  /** The button goes down. One click selects nothing until it is dragged; two take a word, three a line. */
  press(hit: Hit, clicks = 1): void {
    this.#clicks = clicks;
    this.#dragging = true;
    this.#anchor = this.#grow(hit);
    this.#head = clicks > 1 ? this.#anchor : undefined;
  }

  /** The pointer moves, in either direction. Both the first and the last character are taken. */
  drag(hit: Hit): void {
    if (this.#dragging) this.#head = this.#grow(hit);
  }

  /** The button comes up. Returns what to copy, which is empty after a plain click. */
  release(): string {
    const text = this.#dragging ? this.text : "";
    this.#dragging = false;
    return text;
  }

  /** Drops the selection. */
  clear(): void {
    this.#anchor = this.#head = undefined;
    this.#dragging = false;
  }

  /** The selected part of one block. `to` is `Infinity` where the selection goes on past it. */
  extentIn(block: number): Extent | undefined {
    const [start, end] = this.#ends() ?? [];
    if (!start || !end || block < start.block || block > end.block) return undefined;
    return { from: block === start.block ? start.from : 0, to: block === end.block ? end.to : Infinity };
  }

  #ends(): [Hit, Hit] | undefined {
    const [anchor, head] = [this.#anchor, this.#head];
    if (!anchor || !head) return undefined;
    if (anchor.block !== head.block) return anchor.block < head.block ? [anchor, head] : [head, anchor];
    const both = {
      block: head.block,
      from: Math.min(anchor.from, head.from),
      to: Math.max(anchor.to, head.to),
    };
    return [both, both];
  }

  #grow(hit: Hit): Hit {
    if (this.#clicks < 2) return hit;
    const around = this.#clicks === 2 ? wordAround : lineAround;
    return { ...hit, ...around(this.#source.text(hit.block), hit) };
  }
}
