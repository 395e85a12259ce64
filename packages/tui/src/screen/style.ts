/** A colour by its job. The painter picks the shade for a dark or light terminal, or none. */
export type Role =
  | "accent"
  | "muted"
  | "error"
  | "warning"
  | "success"
  | "info"
  | "keyword"
  | "string"
  | "number"
  | "function"
  | "type"
  // Backgrounds.
  | "bar"
  | "popup"
  | "selection"
  | "current"
  | "added"
  | "removed"
  | "addedWord"
  | "removedWord";

/** A role, an index into the terminal's 256 colours, or `#rrggbb`. */
export type Color = Role | number | `#${string}`;

export interface Style {
  readonly fg?: Color | undefined;
  readonly bg?: Color | undefined;
  readonly bold?: boolean;
  readonly dim?: boolean;
  readonly italic?: boolean;
  readonly underline?: boolean;
  readonly inverse?: boolean;
  readonly strike?: boolean;
}

/** Any text, from anywhere: control characters are made visible when it is drawn. */
export interface Span {
  readonly text: string;
  readonly style?: Style | undefined;
}

export type Line = readonly Span[];

export const span = (text: string, style?: Style): Span => ({ text, style });

/** The styles that many views share. */
export const look = {
  muted: { fg: "muted" },
  accent: { fg: "accent" },
  title: { fg: "accent", bold: true },
  bold: { bold: true },
  error: { fg: "error" },
  warning: { fg: "warning" },
  success: { fg: "success" },
  bar: { bg: "bar" },
  popup: { bg: "popup" },
  /** The chosen row of a list that has the keyboard. Inverse where there is no colour. */
  chosen: { bg: "selection" },
} as const satisfies Record<string, Style>;

/** A tab's label: inverse when its view has the keyboard, bold when it is only the one shown. */
export function tabLabel(text: string, shown: boolean, focused: boolean): Span {
  return span(` ${text} `, !shown ? look.muted : focused ? { ...look.title, inverse: true } : look.bold);
}

/** "Enter run  x dismiss", from pairs of a key and what it does. */
export function keyHints(...pairs: (readonly [key: string, does: string])[]): Line {
  return pairs.flatMap(([key, does]) => [span(key, look.accent), span(` ${does}  `, look.muted)]);
}
