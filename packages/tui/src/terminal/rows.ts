// Between a terminal's rows and events and the editor's own.
import { type Piece, textWidth } from "@shijimi/core";
import type { ScreenRow, TerminalInput } from "@shijimi/shell-integration/terminal";
import type { Mouse } from "../screen/input.ts";
import type { Style } from "../screen/style.ts";

/** A row as pieces whose source is its line's text, in which the row starts at `offset`. */
export function piecesOf({ runs }: ScreenRow, offset = 0): Piece<Style>[] {
  return runs.flatMap(({ text, width, style }): Piece<Style>[] => {
    const source = { from: offset, to: (offset += text.length) };
    if (style?.hidden) return [{ text: " ".repeat(width), style, source }];
    // Should the two disagree on a width, the emulator's rules, since the program placed its cursor by it.
    const padding = width - textWidth(text);
    return [{ text, style, source }, ...(padding > 0 ? [{ text: " ".repeat(padding), style }] : [])];
  });
}

export function mouseInput({ action, button, x, y, shift, alt, ctrl }: Mouse): TerminalInput {
  const place = { type: "mouse", column: x, row: y, shift, alt, ctrl } as const;
  if (action === "wheel-up" || action === "wheel-down") return { ...place, action: "press", button: action };
  return { ...place, action: action === "drag" ? "move" : action, button };
}
