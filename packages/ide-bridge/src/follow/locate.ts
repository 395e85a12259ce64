import { offsetAt, positionAt } from "@shijimi/core";
import type { Landmark } from "./edit.ts";

/** The 0-based line on which two texts first differ. */
export function firstChangedLine(before: string, after: string): number {
  let same = 0;
  while (same < after.length && before.charCodeAt(same) === after.charCodeAt(same)) same++;
  return positionAt(after, same).line;
}

/** Each way of comparing lines that `apply_patch` tries, strictest first. */
const LOOSENINGS = [(line: string) => line, (line: string) => line.trimEnd(), (line: string) => line.trim()];

function findLines(text: string, { text: wanted, below = [], last }: Landmark): number | undefined {
  for (const loosen of LOOSENINGS) {
    const framed = (lines: string): string => `\n${lines.split("\n").map(loosen).join("\n")}\n`;
    const file = framed(text);
    let from = 0;
    for (const line of below) from = Math.max(from, file.indexOf(`${line.trim()}\n`, from));
    const at = last ? file.lastIndexOf(framed(wanted)) : file.indexOf(framed(wanted), from);
    if (at >= 0) return positionAt(file, at).line;
  }
  return undefined;
}

/** The 0-based line that a landmark points to, if it is in `text`. */
export function locate(text: string, landmark: Landmark): number | undefined {
  const { context = 0, fromLine = 0, wholeLines } = landmark;
  if (wholeLines) {
    const line = findLines(text, landmark);
    return line === undefined ? undefined : line + context;
  }
  const near = text.indexOf(landmark.text, offsetAt(text, { line: fromLine, character: 0 }));
  const at = near < 0 ? text.lastIndexOf(landmark.text) : near;
  return at < 0 ? undefined : positionAt(text, at).line + context;
}

/** The landmark of a replacement of `oldText` by `newText`, on the side that is in the file now. */
export function replacement(oldText: string, newText: string, done: boolean): Landmark | undefined {
  const text = done ? newText : oldText;
  return text ? { text, context: firstChangedLine(oldText, newText) } : undefined;
}
