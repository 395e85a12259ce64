import type { ReadStream } from "node:tty";
import { printable } from "@shijimi/core";

/** Prints a line of results. Outside text in it cannot act as an escape sequence. */
export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

/** Prints a line on stderr, beside the results. */
export function warn(text: string): void {
  process.stderr.write(`shj: ${printable(text)}\n`);
}

/** Prints `value` as JSON under `--json`, else as the lines that `describe` gives. */
export function report<T>(
  options: { json?: boolean },
  value: T,
  describe: (value: T) => readonly string[],
): void {
  if (!options.json) return describe(value).forEach(print);
  // JSON leaves C1 controls as they are, and a terminal would obey them.
  const json = JSON.stringify(value, undefined, 2).replace(
    /[\x7f-\x9f]/g,
    (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
  );
  process.stdout.write(`${json}\n`);
}

/** Asks a yes-or-no question at the terminal. The answer is no unless the user types yes. */
export async function askYesNo(question: string, input: ReadStream = process.stdin): Promise<boolean> {
  if (!input.isTTY) return false;
  const { createInterface } = await import("node:readline/promises");
  const lines = createInterface({ input, output: process.stderr, terminal: false });
  const closed = new Promise<string>((resolve) => lines.once("close", () => resolve("")));
  const answer = await Promise.race([
    lines.question(`${printable(question)} [y/N] `).catch(() => ""),
    closed,
  ]);
  lines.close();
  return /^y(es)?$/i.test(answer.trim());
}
