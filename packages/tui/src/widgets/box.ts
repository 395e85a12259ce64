import { fitHints, shorten } from "../screen/cells.ts";
import { type Line, look, span } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";

export interface BoxOptions {
  readonly title: string;
  /** Of the inside. The box shrinks to fit the screen. */
  readonly width: number;
  readonly height: number;
  /** Shown in the bottom border. */
  readonly hints?: Line;
  /** In the middle unless given. */
  readonly corner?: "bottom-right";
}

/** The border and padding take this many columns. */
export const BOX_COLUMNS = 4;

/** A little above the middle, unless that covers the frame's subject and there is room under or over it. */
function topOf({ frame: { subject }, height: rows }: Surface, height: number): number {
  const usual = Math.floor((rows - height) / 3);
  if (!subject || usual >= subject.bottom || usual + height <= subject.top) return usual;
  if (subject.bottom + height <= rows) return subject.bottom;
  return subject.top >= height ? subject.top - height : usual;
}

/** Draws a bordered box and returns its cleared inside. Draw there with `look.popup` as the base. */
export function drawBox(screen: Surface, { title, hints, corner, ...inside }: BoxOptions): Surface {
  const width = Math.min(inside.width + BOX_COLUMNS, screen.width);
  const height = Math.min(inside.height + 2, screen.height);
  const [x, y] = [screen.width - width, screen.height - height];
  const box = corner
    ? screen.area(x, y - 2, width, height)
    : screen.area(x >> 1, topOf(screen, height), width, height);
  const across = Math.max(0, width - 2);
  for (let row = 0; row < height; row++) {
    const [left, middle, right] = row === 0 ? "╭─╮" : row === height - 1 ? "╰─╯" : "│ │";
    box.line(row, [span(left! + middle!.repeat(across) + right!, look.muted)], look.popup);
  }
  const edge = box.area(1, 0, across);
  if (title) edge.put(0, 0, [span(` ${shorten(title, across - 2)} `, look.title)], look.popup);
  if (hints) edge.put(0, height - 1, [span(" "), ...fitHints(hints, across - 1)], look.popup);
  return box.area(2, 1, width - BOX_COLUMNS, height - 2);
}
