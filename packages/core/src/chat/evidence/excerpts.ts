// The record of every line that the model has been shown, which is what its citations are checked against.
import { maskSecrets } from "../../secrets/mask.ts";
import type { LineRange } from "./pins.ts";
import type { Query } from "./query.ts";

/** Longer lines are data, and are cut. */
const MAX_LINE_LENGTH = 1000;
/** What a line's number adds to its cost. */
const LINE_OVERHEAD = 6;
/** An excerpt is three blocks of this many lines. */
const BLOCK = 10;
const DEFINITION_BONUS = 3;

/** A file, or a text from git, as the model may see it. */
export class Document {
  /** A path, or `git:…`. */
  readonly name: string;
  /** As read, with LF line endings. It is never sent. */
  readonly original: string;
  /** Masked, and cut where too long. */
  readonly lines: readonly string[];
  /** The numbers of the lines shown so far. */
  readonly shown = new Set<number>();

  private constructor(name: string, original: string, lines: readonly string[]) {
    this.name = name;
    this.original = original;
    this.lines = lines;
  }

  static async of(name: string, text: string): Promise<Document> {
    const original = text.replaceAll("\r\n", "\n");
    const lines = (await maskSecrets(original)).replace(/\n$/, "").split("\n");
    const cut = (line: string): string =>
      line.length > MAX_LINE_LENGTH
        ? `${line.slice(0, MAX_LINE_LENGTH).replace(/[\ud800-\udbff]$/, "")}…`
        : line;
    return new Document(name, original, lines.map(cut));
  }

  /** The model has seen all of it, with nothing masked or cut. */
  get seenWhole(): boolean {
    return (
      this.shown.size === this.lines.length && this.lines.join("\n") === this.original.replace(/\n$/, "")
    );
  }

  get all(): LineRange {
    return { start: 1, end: this.lines.length };
  }

  get cost(): number {
    return this.lines.reduce((sum, line) => sum + line.length + LINE_OVERHEAD, 0);
  }

  /** Its passages that match `query`, best first, and then its start. */
  passages(query: Query, worth: Float64Array): LineRange[] {
    const blocks: Map<number, number>[] = [];
    for (let start = 0; start < this.lines.length; start += BLOCK) {
      const terms = new Map<number, number>();
      query.match(Buffer.from(this.lines.slice(start, start + BLOCK).join("\n")), (term, _offset, defines) =>
        terms.set(term, Math.max(terms.get(term) ?? 0, worth[term]! * (defines ? DEFINITION_BONUS : 1))),
      );
      blocks.push(terms);
    }
    const sum = (terms: Map<number, number>): number => terms.values().reduce((a, b) => a + b, 0);
    const best = blocks
      .map((terms, index) => ({
        index,
        score:
          terms.size &&
          sum(terms) +
            sum(
              new Map(
                blocks
                  .slice(index, index + 3)
                  .reverse()
                  .flatMap((block) => [...block]),
              ),
            ),
      }))
      .filter(({ score }) => score > 0)
      .sort((a, b) => b.score - a.score);
    // A few lines above the match hold its comment or the start of its statement.
    return [...best.map(({ index }) => ({ start: index * BLOCK - 3, end: (index + 3) * BLOCK })), this.all];
  }
}

/** Consecutive numbers, joined. */
export function rangesOf(numbers: Iterable<number>): LineRange[] {
  const ranges: { start: number; end: number }[] = [];
  for (const line of [...numbers].sort((a, b) => a - b)) {
    if (ranges.at(-1)?.end === line - 1) ranges.at(-1)!.end = line;
    else ranges.push({ start: line, end: line });
  }
  return ranges;
}

/** The excerpts of one message to the model, within a budget of characters. */
export class Excerpts {
  left: number;
  readonly #lines = new Map<Document, number[]>();
  readonly #notes: string[] = [];

  constructor(left: number) {
    this.left = left;
  }

  /** Adds the lines of `ranges` that were not shown before, in order, until `share` is spent. */
  add(document: Document, ranges: readonly LineRange[], share: number): void {
    const floor = Math.max(0, this.left - share);
    for (const { start, end } of ranges) {
      for (let line = Math.max(1, start); line <= Math.min(end, document.lines.length); line++) {
        if (document.shown.has(line)) continue;
        const cost = document.lines[line - 1]!.length + LINE_OVERHEAD;
        if (this.left - cost < floor) return;
        this.left -= cost;
        document.shown.add(line);
        this.#lines.getOrInsert(document, []).push(line);
      }
    }
  }

  note(text: string): void {
    this.#notes.push(text);
  }

  /** Every line starts with its number, so no file can pass off its text as the end of its excerpt. */
  async render(): Promise<string> {
    const sources = [...this.#lines].map(([{ name, lines }, numbers]) => {
      const parts = rangesOf(numbers).map(({ start, end }) =>
        lines
          .slice(start - 1, end)
          .map((line, index) => `${start + index}| ${line}`)
          .join("\n"),
      );
      return `<source name=${JSON.stringify(name)} lines="${lines.length}">\n${parts.join("\n…\n")}\n</source>`;
    });
    return [...sources, ...(await Promise.all(this.#notes.map(maskSecrets)))].join("\n\n");
  }
}
