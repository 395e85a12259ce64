import type { Color, Role, Style } from "./style.ts";

/** A 256-colour index, and a finer shade for terminals with true colour. */
type Shade = readonly [index: number, exact?: `#${string}`];

const SHADES: Record<Role, readonly [dark: Shade, light: Shade]> = {
  accent: [[110], [25]],
  muted: [[245], [243]],
  error: [[174], [124]],
  warning: [[179], [130]],
  success: [[108], [28]],
  info: [[109], [30]],
  keyword: [[140], [91]],
  string: [[150], [64]],
  number: [[216], [166]],
  function: [[111], [26]],
  type: [[116], [30]],
  bar: [[236], [254]],
  popup: [[235], [255]],
  selection: [[239, "#36455a"], [153]],
  current: [[236], [255]],
  added: [
    [22, "#1c3324"],
    [194, "#e3f7e6"],
  ],
  removed: [
    [52, "#3d2226"],
    [224, "#fce8e8"],
  ],
  addedWord: [
    [28, "#2b5a38"],
    [157, "#b4ebbf"],
  ],
  removedWord: [
    [88, "#6e3038"],
    [217, "#f7bcbc"],
  ],
};

/** On these backgrounds the usual grey cannot be read, so muted text takes a stronger one: dark, light. */
const TINTED = new Set<Color | undefined>(["selection", "added", "removed", "addedWord", "removedWord"]);
const MUTED_ON_TINT = [252, 239] as const;

/** What stands in for a background that carries meaning, when there is no colour. */
const WITHOUT_COLOR: Partial<Record<Color, string>> = { selection: ";7", addedWord: ";4", removedWord: ";4" };

export interface Palette {
  /** Bits of colour, as `tty.WriteStream.getColorDepth` gives them: 1 is none. */
  readonly depth: number;
  readonly light: boolean;
}

function colorCode(color: Color | undefined, layer: 3 | 4, { depth, light }: Palette): string {
  if (color === undefined) return "";
  if (typeof color === "number") return color < 8 ? `;${layer}${color}` : `;${layer}8;5;${color}`;
  if (color.startsWith("#")) {
    const rgb = parseInt(color.slice(1), 16);
    return `;${layer}8;2;${rgb >> 16};${(rgb >> 8) & 255};${rgb & 255}`;
  }
  if (depth === 1) return (layer === 4 && WITHOUT_COLOR[color]) || "";
  const [index, exact] = SHADES[color as Role][light ? 1 : 0];
  return colorCode((depth >= 24 && exact) || index, layer, { depth, light });
}

/** The escape sequence that sets exactly this style. */
export function sgr(style: Style | undefined, palette: Palette): string {
  if (!style) return "\x1b[0m";
  let codes = "\x1b[0";
  if (style.bold) codes += ";1";
  if (style.dim) codes += ";2";
  if (style.italic) codes += ";3";
  if (style.underline) codes += ";4";
  if (style.inverse) codes += ";7";
  if (style.strike) codes += ";9";
  const faint = style.fg === "muted" && palette.depth > 1 && TINTED.has(style.bg);
  const fg = faint ? MUTED_ON_TINT[palette.light ? 1 : 0] : style.fg;
  return `${codes}${colorCode(fg, 3, palette)}${colorCode(style.bg, 4, palette)}m`;
}
