import {
  type MarkdownParagraph,
  type MarkdownStyle,
  MarkdownText,
  type Paragraph,
  type Piece,
  restyle,
  type Row,
  textWidth,
  wrap,
} from "@shijimi/core";
import { type Line, look, type Style } from "../screen/style.ts";
import { Colours } from "../syntax/colours.ts";

/**
 * One item of a `TextView`. It is laid out again only when `markdown` differs, or `lines` is another
 * array with other content, so a streamed reply costs by what was added.
 */
export type Block = ({ readonly markdown: string } | { readonly lines: readonly Line[] }) & {
  /** Under every piece. */
  readonly style?: Style;
  /** Cut long `lines` at the edge instead of wrapping them. */
  readonly clip?: boolean;
  /** Leave an empty row after it. */
  readonly gap?: boolean;
};

/** A style that may carry a link, which `TextView` reports on a click. */
export type LinkStyle = Style & Pick<MarkdownStyle, "href" | "image">;

/** A longer line is wrapped in parts, so that only what is on screen is laid out. */
const PART = 4096;

/** Leading spaces and a mark such as `● `. The later rows of a wrapped line start under the text after them. */
const LEAD = /^ *(?:[^\p{L}\p{N}\s] )?/u;
const MAX_LEAD = 40;

function markdownLook(style: MarkdownStyle = {}): LinkStyle {
  return {
    ...(style.heading && look.title),
    ...(style.strong && look.bold),
    ...(style.emphasis && { italic: true }),
    ...(style.struck && { strike: true }),
    ...(style.code && { fg: "type" }),
    ...(style.marker && look.muted),
    ...(style.href !== undefined && { fg: "accent", underline: true, href: style.href, image: style.image }),
  };
}

function sameLines(a: readonly Line[], b: readonly Line[]): boolean {
  return a === b || JSON.stringify(a) === JSON.stringify(b);
}

/** A block as paragraphs, each wrapped when it is first shown. */
export class BlockLayout {
  source = "";
  readonly #redraw: () => void;
  readonly #markdown = new MarkdownText();
  readonly #wrapped = new WeakMap<Paragraph, { width: number; rows: Row[] }>();
  readonly #colours = new Map<number, Colours>();
  #block: Block = { lines: [] };
  #paragraphs: readonly Paragraph[] = [];

  constructor(redraw: () => void) {
    this.#redraw = redraw;
  }

  /** At least 1. */
  get count(): number {
    return Math.max(1, this.#paragraphs.length + (this.#block.gap ? 1 : 0));
  }

  get gap(): boolean {
    return this.#block.gap === true;
  }

  update(block: Block): void {
    const old = this.#block;
    this.#block = block;
    if ("markdown" in block) {
      this.#markdown.update(block.markdown);
      [this.source, this.#paragraphs] = [this.#markdown.source, this.#markdown.paragraphs];
    } else if (!("lines" in old) || !sameLines(old.lines, block.lines)) this.#setLines(block.lines);
  }

  rows(index: number, width: number): readonly Row[] {
    const paragraph = this.#paragraphs[index];
    if (!paragraph) return [{ pieces: [], from: this.source.length, to: this.source.length }];
    let wrapped = this.#wrapped.get(paragraph);
    if (wrapped?.width !== width) {
      wrapped = { width, rows: wrap(paragraph, this.#block.clip ? Infinity : width) };
      this.#wrapped.set(paragraph, wrapped);
    }
    return wrapped.rows;
  }

  /** A row of paragraph `index`, with the styles it is drawn in. */
  styled(index: number, row: Row): Row<LinkStyle> {
    const markdown = "markdown" in this.#block;
    const base = this.#block.style;
    let pieces = row.pieces.map((piece): Piece<LinkStyle> => {
      const own = markdown ? markdownLook(piece.style as MarkdownStyle) : (piece.style as Style);
      return { ...piece, style: base ? { ...base, ...own } : own };
    });
    const { code } = (this.#paragraphs[index] ?? {}) as MarkdownParagraph;
    if (code?.language) {
      const { language } = code;
      const colours = this.#colours.getOrInsertComputed(
        index - code.line,
        () => new Colours({ language }, this.#redraw),
      );
      for (const { from, to, style } of colours.tokens(code.lines, code.line)) {
        pieces = restyle(pieces, { from: code.from + from, to: code.from + to }, (own) => ({
          ...own,
          ...style,
        }));
      }
    }
    return { ...row, pieces };
  }

  #setLines(lines: readonly Line[]): void {
    const paragraphs: Paragraph[] = [];
    let at = -1;
    for (const line of lines) {
      let pieces: Piece[] = [];
      paragraphs.push({ at: ++at, pieces });
      for (const { text: whole, style } of line) {
        for (const text of whole.match(new RegExp(`\\n|[^\\n]{1,${PART}}`, "gu")) ?? []) {
          if (text !== "\n") pieces.push({ text, style, source: { from: at, to: at + text.length } });
          at += text.length;
          if (text === "\n" || text.length >= PART) paragraphs.push({ at, pieces: (pieces = []) });
        }
      }
    }
    this.source = lines.map((line) => line.map(({ text }) => text).join("")).join("\n");
    this.#paragraphs = paragraphs.map((paragraph) => {
      const hang = textWidth(LEAD.exec(this.source.slice(paragraph.at, paragraph.at + MAX_LEAD))![0]);
      return hang > 0 ? { ...paragraph, indent: { text: " ".repeat(hang) } } : paragraph;
    });
  }
}
