// Selection-copy in another interface: here, HTML in a fixed-width font. A page would set `innerHTML`
// from `html`, and turn pointer events into rows and columns.
import { DragSelection, extentAt, type Hit, MarkdownText, restyle, type Row, wrap } from "@shijimi/core";

const escape = (text: string): string => text.replace(/[&<]/g, (sign) => `&#${sign.charCodeAt(0)};`);

export class HtmlPanel {
  readonly selection = new DragSelection({ text: () => this.#text.source });
  readonly #text: MarkdownText;
  #rows: Row[] = [];

  constructor(markdown: string) {
    this.#text = new MarkdownText(markdown);
  }

  html(columns: number): string {
    this.#rows = this.#text.paragraphs.flatMap((paragraph) => wrap(paragraph, columns));
    const selected = this.selection.extentIn(0);
    return this.#rows
      .map(({ pieces }) => (selected ? restyle(pieces, selected, () => "selected") : pieces))
      .map((pieces) =>
        pieces
          .map(({ text, style }) => (style === "selected" ? `<mark>${escape(text)}</mark>` : escape(text)))
          .join(""),
      )
      .join("\n");
  }

  hit(row: number, column: number): Hit {
    return { block: 0, ...extentAt(this.#rows[Math.max(0, Math.min(row, this.#rows.length - 1))]!, column) };
  }
}
