import type { MarkedToken, Token, Tokens } from "marked";
import { textWidth } from "../text/width.ts";
import type { Paragraph, Piece } from "./wrap.ts";

/** What a piece of Markdown is. The interface chooses how each looks. */
export interface MarkdownStyle {
  readonly heading?: true;
  readonly strong?: true;
  readonly emphasis?: true;
  readonly struck?: true;
  readonly code?: true;
  /** A bullet, rule, quote bar or table border. */
  readonly marker?: true;
  /** The target of a link or image, as written. */
  readonly href?: string;
  readonly image?: true;
}

/** A logical line of rendered Markdown. */
export interface MarkdownParagraph extends Paragraph<MarkdownStyle> {
  /** For a line of a code block: the block's lines, which of them this is, and its source offset. */
  readonly code?: {
    readonly language: string;
    readonly lines: readonly string[];
    readonly line: number;
    readonly from: number;
  };
}

type MarkdownPiece = Piece<MarkdownStyle>;

const MARKER: MarkdownStyle = { marker: true };
/** A longer cell does not widen its column. */
const MAX_COLUMN = 30;

/** Turns tokens into paragraphs. Tokens carry no offsets, so each text is found again in the source. */
class Builder {
  readonly source: string;
  /** The offset of `source` in the whole text. */
  readonly base: number;
  readonly paragraphs: MarkdownParagraph[] = [];
  #pieces: MarkdownPiece[] = [];
  #cursor = 0;
  #indent = "";

  constructor(source: string, base: number) {
    this.source = source;
    this.base = base;
  }

  blocks(tokens: readonly Token[]): void {
    for (const token of tokens as MarkedToken[]) this.#block(token);
  }

  #block(token: MarkedToken): void {
    switch (token.type) {
      case "space":
        return this.#endLine();
      case "heading":
        this.#inline(token.tokens, { heading: true });
        this.#endLine();
        return token.raw.endsWith("\n\n") ? this.#endLine() : undefined;
      case "code":
        return this.#code(token);
      case "blockquote":
        return this.#indented("│ ", () => this.blocks(token.tokens));
      case "list":
        return token.items.forEach((item) => this.#item(item));
      case "table":
        return this.#table(token);
      case "checkbox":
        return this.#text(token.raw, MARKER);
      case "hr":
        this.#text(token.raw.trim(), MARKER, "─".repeat(12));
        return this.#endLine();
      case "paragraph":
      case "text":
        this.#inline(token.tokens ?? [token], {});
        return this.#endLine();
      default:
        this.#text(token.raw.trimEnd(), {});
        return this.#endLine();
    }
  }

  #inline(tokens: readonly Token[], style: MarkdownStyle): void {
    for (const token of tokens as MarkedToken[]) {
      if (token.type === "strong") this.#inline(token.tokens, { ...style, strong: true });
      else if (token.type === "em") this.#inline(token.tokens, { ...style, emphasis: true });
      else if (token.type === "del") this.#inline(token.tokens, { ...style, struck: true });
      else if (token.type === "escape") this.#text(token.raw, style, token.text);
      else if (token.type === "codespan") {
        this.#within(token.raw, () =>
          this.#text(token.raw.replace(/^`+ ?| ?`+$/g, ""), { ...style, code: true }),
        );
      } else if (token.type === "link") {
        this.#within(token.raw, () => this.#inline(token.tokens, { ...style, href: token.href }));
      } else if (token.type === "image") {
        this.#text(
          token.raw,
          { ...style, href: token.href, image: true },
          `[image: ${token.text || token.href}]`,
        );
      } else this.#text(token.raw, style);
    }
  }

  /** Shows the inside of some syntax, then steps over the rest of it. */
  #within(raw: string, show: () => void): void {
    const start = this.source.indexOf(raw, this.#cursor);
    if (start >= 0) this.#cursor = start;
    show();
    if (start >= 0) this.#cursor = Math.max(this.#cursor, start + raw.length);
  }

  #code({ raw, text, lang, codeBlockStyle }: Tokens.Code): void {
    const fenced = codeBlockStyle !== "indented";
    if (fenced) this.#find(raw.split("\n", 1)[0]!.trim());
    const lines = text.split("\n");
    const language = lang?.split(/\s/, 1)[0] ?? "";
    this.#indented("  ", () =>
      lines.forEach((content, line) => {
        if (fenced || line > 0) this.#find("\n");
        this.#text(content, {});
        this.#endLine({ language, lines, line, from: this.base + this.#cursor - content.length });
      }),
    );
    if (fenced && /\n\s*(```|~~~)[`~\s]*$/.test(raw)) this.#find(raw.trimEnd().slice(-3));
  }

  #item({ raw, tokens }: Tokens.ListItem): void {
    const marker = /\d+[.)]|[-*+]/.exec(raw)?.[0] ?? "-";
    this.#text(marker, MARKER, marker.length > 1 ? marker : "•");
    this.#pieces.push({ text: " " });
    this.#indented(" ".repeat(marker.length + 1), () => this.blocks(tokens));
    if (this.#pieces.length > 0) this.#endLine();
  }

  #table({ header, rows }: Tokens.Table): void {
    const table = [header, ...rows].map((cells, row) =>
      cells.map(({ tokens }) => {
        this.#inline(tokens, row === 0 ? { strong: true } : {});
        const pieces = this.#pieces.splice(0);
        return { pieces, width: textWidth(pieces.map(({ text }) => text).join("")) };
      }),
    );
    const widths = header.map((_, column) =>
      Math.min(MAX_COLUMN, Math.max(...table.map((cells) => cells[column]?.width ?? 0))),
    );
    for (const cells of table) {
      this.#start();
      cells.forEach(({ pieces, width }, column) => {
        const gap = " ".repeat(Math.max(0, (widths[column] ?? 0) - width));
        this.#pieces.push(...pieces.filter(({ style }) => !style?.marker));
        if (column < cells.length - 1) this.#pieces.push({ text: `${gap} │ `, style: MARKER });
      });
      this.#endLine();
    }
  }

  #indented(indent: string, show: () => void): void {
    const outer = this.#indent;
    this.#indent += indent;
    show();
    this.#indent = outer;
  }

  #start(): void {
    if (this.#pieces.length === 0 && this.#indent) this.#pieces.push({ text: this.#indent, style: MARKER });
  }

  /** Adds source text, shown as itself or as `shown`. A newline in it ends the line. */
  #text(raw: string, style: MarkdownStyle, shown?: string): void {
    (shown === undefined ? raw.split("\n") : [raw]).forEach((text, index) => {
      if (index > 0) this.#endLine();
      this.#start();
      // Inside lists and quotes the lexer turns leading tabs into spaces.
      const source = this.#find(text) ?? this.#find(text.trim());
      this.#pieces.push({ text: shown?.replaceAll("\n", " ") ?? text, source, style });
    });
  }

  #find(text: string): MarkdownPiece["source"] {
    const start = this.source.indexOf(text, this.#cursor);
    if (start < 0) return undefined;
    this.#cursor = start + text.length;
    return { from: this.base + start, to: this.base + this.#cursor };
  }

  #endLine(code?: MarkdownParagraph["code"]): void {
    const indent = this.#indent ? { text: this.#indent, style: MARKER } : undefined;
    const pieces = this.#pieces.splice(0);
    const at = pieces.find(({ source }) => source)?.source?.from ?? this.base + this.#cursor;
    this.paragraphs.push({ pieces, at, indent, code });
  }
}

/** The paragraphs of `tokens`, which were lexed from `source`, which starts at offset `base`. */
export function markdownParagraphs(
  tokens: readonly Token[],
  source: string,
  base: number,
): MarkdownParagraph[] {
  const builder = new Builder(source, base);
  builder.blocks(tokens);
  return builder.paragraphs;
}
