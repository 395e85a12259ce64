import { OscDecoder } from "./decode.ts";
import type { OscEvent } from "./events.ts";

/** A longer sequence is dropped. It leaves room for a pasted script as the command line. */
const MAX_OSC_BYTES = 256 * 1024;

const BEL = 0x07;
const CAN = 0x18;
const SUB = 0x1a;
const ESC = 0x1b;
const BACKSLASH = 0x5c;
const BRACKET = 0x5d;
const INTRODUCER = Buffer.from([ESC, BRACKET]);

/** Turns chunks of either kind into UTF-8, keeping a surrogate pair whole when a split falls inside it. */
export class ByteStream {
  #half = "";

  bytes(chunk: Uint8Array | string): Buffer {
    if (Buffer.isBuffer(chunk)) return chunk;
    if (typeof chunk !== "string") return Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
    const text = this.#half + chunk;
    this.#half = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
    return Buffer.from(this.#half ? text.slice(0, -1) : text);
  }
}

/**
 * Finds the OSC sequences in terminal output. The events do not depend on how the stream is split,
 * nothing makes it throw, and it holds at most 256 KiB between calls.
 */
export class OscParser {
  readonly #decoder = new OscDecoder();
  readonly #stream = new ByteStream();
  #offset = 0;
  /** Where the open sequence began, or -1 outside one. */
  #start = -1;
  #afterEscape = false;
  /** One character a byte, so that a split UTF-8 character needs no care. */
  #body = "";

  /** The events that `chunk` completes, in order. */
  write(chunk: Uint8Array | string): OscEvent[] {
    const bytes = this.#stream.bytes(chunk);
    const events: OscEvent[] = [];
    let at = 0;
    while (at < bytes.length) {
      if (this.#afterEscape) {
        this.#afterEscape = false;
        if (bytes[at] === BACKSLASH && this.#start >= 0) this.#finish(++at, events);
        else if (bytes[at] === BRACKET) this.#open(++at);
        else this.#start = -1;
      } else if (this.#start < 0) {
        const found = bytes.indexOf(INTRODUCER, at);
        this.#afterEscape = found < 0 && bytes[bytes.length - 1] === ESC;
        if (found < 0) break;
        this.#open((at = found + 2));
      } else {
        const from = at;
        let byte = bytes[at];
        while (byte !== undefined && byte !== BEL && byte !== ESC && byte !== CAN && byte !== SUB)
          byte = bytes[++at];
        const room = MAX_OSC_BYTES + 1 - this.#body.length;
        this.#body += bytes.toString("latin1", from, Math.min(at, from + room));
        at++;
        if (byte === BEL) this.#finish(at, events);
        else if (byte === ESC) this.#afterEscape = true;
        else if (byte !== undefined) this.#start = -1;
      }
    }
    this.#offset += bytes.length;
    return events;
  }

  #open(bodyAt: number): void {
    this.#start = this.#offset + bodyAt - INTRODUCER.length;
    this.#body = "";
  }

  #finish(endAt: number, events: OscEvent[]): void {
    if (this.#body.length <= MAX_OSC_BYTES) {
      const message = this.#decoder.decode(Buffer.from(this.#body, "latin1").toString());
      if (message) events.push({ ...message, start: this.#start, end: this.#offset + endAt });
    }
    this.#start = -1;
    this.#body = "";
  }
}
