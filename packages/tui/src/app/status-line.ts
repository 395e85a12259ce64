import { plural, wrap } from "@shijimi/core";
import { fitHints, lineWidth, shorten } from "../screen/cells.ts";
import { type Line, look, span, type Style } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";
import type { App } from "./app.ts";

export type Tone = "info" | "warning" | "error";

const TONES: Record<Tone, Style | undefined> = { info: undefined, warning: look.warning, error: look.error };
const MAX_MESSAGE = { rows: 6, length: 2000 };
/** The file's name keeps at least this many cells. */
const NAME_CELLS = 12;
/** Under diff mode, the buffer's name and position would be taken for the diff's. */
const NO_BUFFER = { name: "", position: [], marks: [] };

/** Text in one style as rows of at most `width` cells. */
export function wrapText(text: string, width: number, style?: Style): Line[] {
  return text
    .split("\n")
    .flatMap((line) => wrap({ at: 0, pieces: [{ text: line, style }] }, width).map((row) => row.pieces));
}

/** The status line, and under it the last message or the keys worth knowing. */
export class StatusLine {
  /** Shown at the right while there is room; the first added is the last to go. */
  readonly items = new Set<() => Line | undefined>();
  message: { readonly text: string; readonly tone: Tone } | undefined;

  /** The rows that the message needs. */
  messageRows(width: number): Line[] {
    if (!this.message) return [];
    const { text, tone } = this.message;
    return wrapText(text.slice(0, MAX_MESSAGE.length).trimEnd(), width, TONES[tone]).slice(
      0,
      MAX_MESSAGE.rows,
    );
  }

  /** Draws at the bottom of the screen. A long message grows upwards, over the panes. */
  draw(app: App, screen: Surface, sideShown: boolean): void {
    const message = this.messageRows(screen.width - 1);
    const rows = message.length > 0 ? message : [fitHints(app.layout.focused.hints ?? [], screen.width - 1)];
    const surface = screen.area(0, screen.height - rows.length - 1);
    rows.forEach((row, y) => surface.line(y + 1, [span(" "), ...row]));

    const suggestions = sideShown && app.layout.sideTab === "Agent" ? 0 : app.suggestions.suggestions.length;
    const { name, position, marks } = app.layout.main === app.editor.view ? app.editor.status() : NO_BUFFER;
    const mode = [
      span(` ${app.layout.focused.mode ?? app.layout.inPane.mode ?? app.layout.main.mode ?? ""} `, {
        ...look.title,
        inverse: true,
      }),
      span(" "),
    ];
    let room = surface.width - lineWidth([...mode, ...marks]);
    const right = [
      suggestions > 0
        ? [span(`${plural(suggestions, "suggestion")} (Alt+I)`, { ...look.warning, bold: true })]
        : [],
      position,
      ...[...this.items].map((item) => item() ?? []),
    ].filter((item, index) => {
      const width = lineWidth(item) + 2;
      if (width === 2 || room - width < (index === 0 ? 0 : NAME_CELLS)) return false;
      room -= width;
      return true;
    });
    surface.line(0, [...mode, span(shorten(name, room - 1, "start")), ...marks], look.bar);
    const ordered = [
      ...right.filter((item) => item !== position),
      ...right.filter((item) => item === position),
    ];
    surface.right(
      0,
      ordered.flatMap((item) => [span(" "), ...item, span(" ")]),
      look.bar,
    );
  }
}
