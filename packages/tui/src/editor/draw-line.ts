import { textWidth } from "@shijimi/core";
import { sliceCells } from "../screen/cells.ts";
import type { Span, Style } from "../screen/style.ts";
import type { Token } from "../syntax/colours.ts";
import { expandTabs } from "./columns.ts";

/**
 * Styles a line's text. Later marks lie over earlier ones; their offsets are `shift` ahead of `text`.
 * The first `skip` cells are left out.
 */
export function styleLine(
  text: string,
  marks: readonly Token[],
  shift: number,
  skip: number,
  tab: number,
): Span[] {
  const inText = (offset: number): number => Math.max(0, Math.min(offset - shift, text.length));
  const edges = [
    ...new Set([0, text.length, ...marks.flatMap(({ from, to }) => [inText(from), inText(to)])]),
  ].sort((a, b) => a - b);
  const spans: Span[] = [];
  let column = 0;
  for (let index = 1; index < edges.length; index++) {
    const from = edges[index - 1]!;
    let style: Style | undefined;
    for (const mark of marks) {
      if (mark.from <= from + shift && mark.to > from + shift)
        style = style ? { ...style, ...mark.style } : mark.style;
    }
    const part = expandTabs(text.slice(from, edges[index]), column, tab);
    const width = textWidth(part);
    if (column + width > skip)
      spans.push({ text: column < skip ? sliceCells(part, skip - column, width) : part, style });
    column += width;
  }
  return spans;
}
