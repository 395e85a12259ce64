// The README's picture: the real screen of the demo at its permission card, as SVG.
import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { newUser } from "../test/support/programs.ts";
import { Screen } from "../test/support/screen.ts";

const [COLUMNS, ROWS, CELL, LINE, PAD] = [120, 30, 8.4, 18, 10];
const [INK, PAPER] = ["#d8dee4", "#16191d"];
const BASIC = ["#000000", "#d78787", "#87af87", "#d7af5f", "#87afd7", "#af87d7", "#87d7d7", INK];

/** One of xterm's 256 colours. */
function indexed(index: number): string {
  if (index === 8) return indexed(244);
  if (index < 16) return BASIC[index % 8]!;
  const level = (step: number): number => (step === 0 ? 0 : 55 + step * 40);
  const rgb =
    index >= 232
      ? Array(3).fill(8 + (index - 232) * 10)
      : [36, 6, 1].map((unit) => level(Math.floor((index - 16) / unit) % 6));
  return `rgb(${rgb.join()})`;
}

function toSvg(screen: Screen): string {
  const [backs, texts]: string[][] = [[], []];
  const colour = (value: number, rgb: boolean): string =>
    rgb ? `#${value.toString(16).padStart(6, "0")}` : indexed(value);
  for (let y = 0; y < ROWS; y++) {
    const runs: { x: number; text: string; ink: string; paper: string; bold: boolean }[] = [];
    for (let x = 0; x < COLUMNS; x++) {
      const cell = screen.cell(x, y);
      const colours = [
        cell.isFgDefault() ? INK : colour(cell.getFgColor(), cell.isFgRGB()),
        cell.isBgDefault() ? PAPER : colour(cell.getBgColor(), cell.isBgRGB()),
      ];
      const [ink, paper] = (cell.isInverse() ? colours.reverse() : colours) as [string, string];
      const [text, bold, last] = [cell.getChars() || " ", cell.isBold() !== 0, runs.at(-1)];
      if (last?.ink === ink && last.paper === paper && last.bold === bold) last.text += text;
      else runs.push({ x, text, ink, paper, bold });
    }
    for (const { x, text, ink, paper, bold } of runs) {
      const left = (column: number): string => (PAD + column * CELL).toFixed(1);
      if (paper !== PAPER)
        backs!.push(
          `<rect x="${left(x)}" y="${PAD + y * LINE}" width="${(text.length * CELL + 0.4).toFixed(1)}" height="${LINE}" fill="${paper}"/>`,
        );
      // Each word is placed by itself, so that columns hold in any font.
      for (const { 0: word, index } of text.matchAll(/\S+/g)) {
        const safe = word.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
        texts!.push(
          `<text x="${left(x + index)}" y="${PAD + y * LINE + 14}" fill="${ink}"${bold ? ' font-weight="bold"' : ""}>${safe}</text>`,
        );
      }
    }
  }
  const size = `width="${COLUMNS * CELL + 2 * PAD}" height="${ROWS * LINE + 2 * PAD}"`;
  const font = `font-family="Menlo, 'DejaVu Sans Mono', 'Liberation Mono', monospace" font-size="14"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} ${font}>`,
    `<rect ${size} rx="8" fill="${PAPER}"/>`,
    ...backs!,
    ...texts!,
    "</svg>\n",
  ].join("\n");
}

export async function picture(): Promise<string> {
  const environment = newUser({ environment: { COLORTERM: "truecolor" } });
  const cwd = join(import.meta.dirname, "../../..");
  const demo = new Screen(process.execPath, ["examples/demo.ts"], {
    cwd,
    environment,
    columns: COLUMNS,
    rows: ROWS,
  });
  const steps: [string | RegExp, ...string[]][] = [
    ["SCRIPTED", "Alt+T"],
    [/^\$ /m, "node t.js", "Enter"],
    ["▸ Investigate the failure?", "Alt+I", "Enter"],
    ["▸ Apply the proposed fix?", "Enter"],
    ["y allow once"],
  ];
  try {
    for (const [shown, ...keys] of steps) {
      await demo.see(shown);
      demo.press(...keys);
    }
    return toSvg(demo);
  } finally {
    demo.press("Ctrl+Q");
    await demo.exited;
    rmSync(dirname(environment.HOME), { recursive: true, force: true });
  }
}
