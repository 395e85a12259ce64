import { renderText, type WindowSize } from "./render-text.ts";

/** Text kept from the start of a command's output, and from its end, where failures are. In UTF-8 bytes. */
export const OUTPUT_HEAD_BYTES = 128 * 1024;
export const OUTPUT_TAIL_BYTES = 32 * 1024;
/** Raw output is kept at this multiple of the text, since colours and redraws render to nothing. */
const RAW_FACTOR = 4;
const RAW_HEAD = OUTPUT_HEAD_BYTES * RAW_FACTOR;
const RAW_TAIL = OUTPUT_TAIL_BYTES * RAW_FACTOR;
const GAP = "\n[… output left out …]\n";

/** What zsh prints to keep an unfinished line in view: a mark, a row of spaces, then carriage returns. */
const END_OF_LINE_MARK = /(?:(?:\x1b\[\d*m){1,3}[%#](?:\x1b\[\d*m){1,4})? {8,999}\r ?\r/;
const END_OF_LINE_REACH = 1500;

/** Cuts on a character boundary. */
const head = (text: string): string =>
  text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(OUTPUT_HEAD_BYTES)).read);
const tail = (text: string): string =>
  Buffer.from(text)
    .subarray(-OUTPUT_TAIL_BYTES)
    .toString()
    .replace(/^\ufffd+/, "");

function render(raw: string, size: WindowSize | undefined): string {
  const split = Math.max(0, raw.length - END_OF_LINE_REACH);
  const unmarked = raw.slice(0, split) + raw.slice(split).replace(END_OF_LINE_MARK, "");
  return renderText(Buffer.from(unmarked, "latin1").toString(), size);
}

/** The start and the end of a stream of output, in bounded memory. Nothing is rendered until asked for. */
export class Capture {
  #head = "";
  #tail = "";
  /** The tail before this one. Two take turns, so that adding never copies. */
  #older = "";
  #gap = false;

  /** `raw` holds one character a byte. */
  add(raw: string): void {
    const room = RAW_HEAD - this.#head.length;
    if (room > 0) this.#head += raw.slice(0, room);
    if (room >= raw.length) return;
    if (this.#tail.length >= RAW_TAIL) {
      this.#gap ||= this.#older !== "";
      this.#older = this.#tail;
      this.#tail = "";
    }
    this.#tail += room > 0 ? raw.slice(room) : raw;
  }

  text(size?: WindowSize): string {
    const end = this.#older + this.#tail;
    if (this.#gap) {
      // The kept end may begin inside a sequence or a character; its first line is given up.
      const recent = end.slice(-RAW_TAIL);
      const whole = recent.slice(recent.slice(0, 1000).indexOf("\n") + 1);
      return head(render(this.#head, size)) + GAP + tail(render(whole, size));
    }
    const text = render(this.#head + end, size);
    return Buffer.byteLength(text) > OUTPUT_HEAD_BYTES + OUTPUT_TAIL_BYTES
      ? head(text) + GAP + tail(text)
      : text;
  }
}
