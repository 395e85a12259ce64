// Text that is sure to scroll out of the scrollback before anyone sees it need not be emulated. That is known
// only of plain output: text, colours, erasing within the line, and no cursor movement but along the line.

import { isAscii } from "node:buffer";

const ESC = 0x1b;
export const CRLF = Buffer.from("\r\n");
const RESETS = ["\x1b[0m", "\x1b[m", "\x1b[0;"].map((reset) => Buffer.from(reset));
/** The ASCII bytes of plain output, carriage return aside, that fill no cell of their own. */
const NOT_PRINTED = [ESC, 0x09, 0x0a, 0x7f];
const STYLE = /\x1b\[[\d;:]*m/g;

/** Tells plain output from the rest, across chunk boundaries. */
export class PlainDetector {
  #state: "text" | "escape" | "parameters" | "lead" = "text";

  isPlain(bytes: Uint8Array): boolean {
    const { length } = bytes;
    let state = this.#state;
    this.#state = "text";
    for (let at = 0; at < length;) {
      let byte = bytes[at++]!;
      if (state === "text") {
        while (byte >= 0x20 && byte !== 0xc2 && at < length) byte = bytes[at++]!;
        if (byte === ESC) state = "escape";
        else if (byte === 0xc2) state = "lead";
        else if (byte < 0x20 && byte !== 0x0a && byte !== 0x0d && byte !== 0x09) return false;
      } else if (state === "escape") {
        if (byte !== 0x5b) return false;
        state = "parameters";
      } else if (state === "lead") {
        if (byte < 0xa0 || byte > 0xbf) return false; // U+0080 to U+009F are controls.
        state = "text";
      } else {
        while (byte >= 0x30 && byte <= 0x3b && at < length) byte = bytes[at++]!;
        if (byte === 0x6d || byte === 0x4b) state = "text";
        else if (byte < 0x30 || byte > 0x3b) return false;
      }
    }
    this.#state = state;
    return true;
  }
}

/** The fewest rows that a line adds by wrapping. It counts ASCII and common CJK only. */
function leastWraps(line: Buffer, columns: number): number {
  if (line.includes(0x0d)) return 0;
  if (isAscii(line) && !NOT_PRINTED.some((byte) => line.includes(byte)))
    return Math.ceil(line.length / columns) - 1;
  let cells = 0;
  for (let at = 0; at < line.length; at++) {
    const byte = line[at]!;
    if (byte === ESC) while (at < line.length && line[at] !== 0x6d && line[at] !== 0x4b) at++;
    else if (byte >= 0x20 && byte < 0x7f) cells++;
    else if (byte >= 0xe5 && byte <= 0xe9 && line[at + 1]! >> 6 === 2 && line[at + 2]! >> 6 === 2) cells += 2;
  }
  return Math.max(0, Math.ceil(cells / columns) - 1);
}

/** The colours that `plain` leaves in force, as sequences: each distinct one since the last reset, by last use. */
function lastingStyle(plain: Buffer): Buffer {
  let from = plain.indexOf(ESC);
  if (from < 0) return Buffer.alloc(0);
  // Each search goes back only as far as the best so far.
  for (const reset of RESETS) from += Math.max(0, plain.subarray(from).lastIndexOf(reset));
  const styles = new Set<string>();
  for (const style of plain.toString("latin1", from).match(STYLE)?.reverse() ?? []) styles.add(style);
  return Buffer.from([...styles].reverse().join(""));
}

/**
 * Shorter output with the same result as `plain`: colours, then its end. Nothing if it is too short to cut. It must start at a line's start, outside any sequence
 * and with no scrolling region. `keep` is the number of rows that must follow whatever is left out.
 */
export function shorten(
  plain: Buffer,
  keep: number,
  wrapAt: number | undefined,
): [style: Buffer, end: Buffer] | undefined {
  let end = plain.lastIndexOf(CRLF);
  for (let rows = 0; rows < keep && end > 0; rows++) {
    const previous = plain.lastIndexOf(CRLF, end - 1);
    if (wrapAt && end - previous > wrapAt * 2) rows += leastWraps(plain.subarray(previous + 2, end), wrapAt);
    end = previous;
  }
  return end > 0 ? [lastingStyle(plain.subarray(0, end)), plain.subarray(end)] : undefined;
}
