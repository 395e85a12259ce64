import type { Readable } from "node:stream";
import { Decoder } from "./decoder.ts";
import { Framer, type InputFrame } from "./framer.ts";
import type { Input } from "./input.ts";

/** How long to wait for the rest, in milliseconds: briefly for what may be the Esc key, longer over a slow link. */
const PATIENCE = { escape: 20, sequence: 500 };

/** Reads a terminal's input as keys, mouse reports and pastes. */
export function readInput(stream: Readable, onInput: (inputs: Input[]) => void): void {
  const framer = new Framer();
  const decoder = new Decoder();
  let timer: NodeJS.Timeout | undefined;
  const deliver = (frames: InputFrame[]): void =>
    onInput(frames.flatMap((frame) => decoder.decode(frame) ?? []));
  stream.on("data", (bytes: Buffer) => {
    clearTimeout(timer);
    deliver(framer.push(bytes));
    if (!framer.waiting) return;
    // Timers run before reads, so after a busy spell the rest may be there already: give it one more turn.
    timer = setTimeout(() => (timer = setTimeout(() => deliver(framer.flush()))), PATIENCE[framer.waiting]);
  });
}
