import type { Hunk } from "../git/sequence-diff.ts";
import { diffText } from "../git/text-diff.ts";
import type { LineSpan } from "./pull-request.ts";

/** Follows lines from one version of a file to another. Lines on the `before` side stay as they are. */
export interface LineMap {
  /** Where the same lines are, or `undefined` if any of them changed. */
  exact(span: LineSpan): LineSpan | undefined;
  /** Where the lines, or what took their place, are. */
  nearest(span: LineSpan): LineSpan;
}

/** Line endings, a final newline and a byte order mark make no difference. */
const plain = (text: string): string =>
  text.replace(/^\ufeff/, "").replaceAll("\r\n", "\n") + (text === "" || text.endsWith("\n") ? "" : "\n");

/** Maps the lines of `from` to those of `to`. */
export function lineMap(from: string, to: string): LineMap {
  const { hunks } = diffText(plain(from), plain(to));
  const endOf = (hunk: Hunk): number => hunk.beforeStart + hunk.beforeCount;
  const move = (line: number): number => {
    const hunk = hunks.findLast(({ beforeStart }) => beforeStart < line);
    if (!hunk) return line;
    const end = hunk.afterStart + hunk.afterCount;
    return line > endOf(hunk)
      ? line - endOf(hunk) + end
      : Math.min(line - hunk.beforeStart + hunk.afterStart, end) || 1;
  };
  const nearest = (span: LineSpan): LineSpan =>
    span.side === "before" ? span : { ...span, start: move(span.start), end: move(span.end) };
  return {
    nearest,
    exact: (span) =>
      span.side === "after" && hunks.some((hunk) => hunk.beforeStart < span.end && endOf(hunk) >= span.start)
        ? undefined
        : nearest(span),
  };
}
