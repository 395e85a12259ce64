import { StringDecoder } from "node:string_decoder";

/** One whole character or escape sequence, or one whole paste. */
export interface InputFrame {
  readonly paste: boolean;
  readonly text: string;
}

const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";
/** No key or reply of a terminal is longer. */
const MAX_SEQUENCE = 256;
// A legacy mouse report, CSI, SS3, an OSC reply, or Alt with a character.
const WHOLE =
  /^\x1b(?:\[M[^\x1b]{3}|\[(?!M)[0-?]*[ -/]*[@-~]|O[\d;]*[@-~]|\]\d[^\x07\x1b]*(?:\x07|\x1b\\)|[^[O\]\x1b])/u;
const UNFINISHED = /^\x1b(?:\[M[^\x1b]{0,2}|\[[0-?]*[ -/]*|O[\d;]*|\](?:\d[^\x07\x1b]*\x1b?)?)?$/u;

/** Cuts terminal input, however its reads were split, into frames that a key decoder can take one by one. */
export class Framer {
  readonly #decoder = new StringDecoder("utf8");
  #held = "";
  #paste: string[] | undefined;

  /** What is held may be the Esc key or the start of a sequence; call `flush` if no more comes soon. */
  get waiting(): "escape" | "sequence" | undefined {
    if (this.#paste || !this.#held) return undefined;
    return this.#held.length <= 2 ? "escape" : "sequence";
  }

  push(bytes: Uint8Array): InputFrame[] {
    this.#held += this.#decoder.write(bytes);
    return this.#cut(false);
  }

  /** Takes what is held as typed keys. */
  flush(): InputFrame[] {
    return this.#cut(true);
  }

  #cut(final: boolean): InputFrame[] {
    const frames: InputFrame[] = [];
    const text = this.#held;
    let at = 0;
    while (at < text.length) {
      if (this.#paste) {
        const end = text.indexOf(PASTE_END, at);
        const upTo = end < 0 ? Math.max(at, text.length - PASTE_END.length + 1) : end;
        this.#paste.push(text.slice(at, upTo));
        at = upTo;
        if (end < 0) break;
        frames.push({ paste: true, text: this.#paste.join("") });
        this.#paste = undefined;
        at += PASTE_END.length;
        continue;
      }
      const ahead = text[at] === "\x1b" ? text.slice(at, at + MAX_SEQUENCE) : "";
      if (!final && ahead.length < MAX_SEQUENCE && UNFINISHED.test(ahead)) break;
      const unit = WHOLE.exec(ahead)?.[0] ?? String.fromCodePoint(text.codePointAt(at)!);
      if (unit === PASTE_START) this.#paste = [];
      else frames.push({ paste: false, text: unit });
      at += unit.length;
    }
    this.#held = text.slice(at);
    return frames;
  }
}
