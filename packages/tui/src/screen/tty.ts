import { writeSync } from "node:fs";
import type { ReadStream, WriteStream } from "node:tty";

/** Alternate screen, mouse drags in SGR form, focus reports, bracketed paste. */
const MODES = [1049, 1002, 1006, 1004, 2004];
const ENTER = `${MODES.map((mode) => `\x1b[?${mode}h`).join("")}\x1b[?7l`;
const LEAVE = `\x1b[?2026l\x1b[0m\x1b[?7h\x1b[0 q\x1b[?25h${MODES.map((mode) => `\x1b[?${mode}l`)
  .reverse()
  .join("")}`;

/** Takes the terminal over and returns the function that gives it back, which also runs on any exit. */
export function takeOver(input: ReadStream, output: WriteStream): () => void {
  const restore = (): void => {
    process.off("exit", restore);
    try {
      writeSync(1, LEAVE);
      input.setRawMode(false);
    } catch {
      // The terminal has gone, so there is nothing to restore.
    }
  };
  process.on("exit", restore);
  input.setRawMode(true);
  output.write(ENTER);
  return restore;
}
