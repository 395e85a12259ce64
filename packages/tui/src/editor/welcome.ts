import { look, span } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";

const FIRST_KEYS = [
  ["Space f", "open a file"],
  ["Alt+T", "open a terminal"],
  ["Alt+I", "suggestions and your agent"],
  ["i", "start typing (Helix keys)"],
  ["F1", "list every command"],
  ["Ctrl+Q", "quit"],
] as const;
const WIDTH = 37;

/** What an empty editor shows. */
export function drawWelcome(surface: Surface): void {
  const lines = [
    [span("shijimi", look.title)],
    [span("When a command fails, it offers help.", look.muted)],
    [],
    ...FIRST_KEYS.map(([key, does]) => [span(key.padEnd(9), look.accent), span(does)]),
  ];
  surface
    .area((surface.width - WIDTH) >> 1, Math.max(1, Math.floor((surface.height - lines.length) / 3)))
    .lines(lines);
}
