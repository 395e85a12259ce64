import type { Position } from "./host.ts";

/** The UTF-16 offset of a position, clamped to its line and to the text. */
export function offsetAt(text: string, { line, character }: Position): number {
  let start = 0;
  for (let passed = 0; passed < line; passed++) {
    start = text.indexOf("\n", start) + 1;
    if (start === 0) return text.length;
  }
  const end = text.indexOf("\n", start);
  return Math.min(start + Math.max(character, 0), end < 0 ? text.length : end);
}

/** The position of a UTF-16 offset, clamped to the text. */
export function positionAt(text: string, offset: number): Position {
  const target = Math.max(0, Math.min(offset, text.length));
  let line = 0;
  let start = 0;
  for (let end = text.indexOf("\n"); end >= 0 && end < target; end = text.indexOf("\n", start)) {
    line++;
    start = end + 1;
  }
  return { line, character: target - start };
}
