import { writeSync } from "node:fs";

/** Alternate screen, mouse drags in SGR form, focus reports, bracketed paste. */
const MODES = [1049, 1002, 1006, 1004, 2004];
const ENTER = `${MODES.map((mode) => `\x1b[?${mode}h`).join("")}\x1b[?7l`;
const LEAVE = `\x1b[?2026l\x1b[0m\x1b[?7h\x1b[0 q\x1b[?25h\x1b[?1003l${MODES.map((mode) => `\x1b[?${mode}l`)
  .reverse()
  .join("")}`;

/** Takes the terminal over, until `giveBack` or any exit. */
export function takeOver(): void {
  process.on("exit", giveBack);
  process.stdin.setRawMode(true);
  process.stdout.write(ENTER);
}

export function giveBack(): void {
  process.off("exit", giveBack);
  try {
    writeSync(1, LEAVE);
    process.stdin.setRawMode(false);
  } catch {
    // The terminal has gone, so there is nothing to restore.
  }
}

/** Stops this job and returns when the shell resumes it, or at once where no shell could. */
export function suspend(): void {
  giveBack();
  process.kill(0, "SIGTSTP");
  takeOver();
  // A stopped job is not told of a new window size.
  process.kill(process.pid, "SIGWINCH");
}
