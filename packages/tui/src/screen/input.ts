export interface Key {
  readonly type: "key";
  /** `j`, `J`, `Space`, `Enter`, `Esc`, `Up`, `PageDown`, `F1`, `Ctrl+S`, `Alt+T`, `Shift+Tab`; empty if unknown. */
  readonly name: string;
  /** The character, if the key types one. */
  readonly text?: string;
  /** As the terminal sent it. */
  readonly raw: string;
  /** For Alt with a key: that key alone. Esc and a quickly typed key look just the same. */
  readonly withoutAlt?: Key;
}

export interface Mouse {
  readonly type: "mouse";
  readonly action: "press" | "drag" | "release" | "wheel-up" | "wheel-down";
  readonly button: "left" | "middle" | "right";
  /** 0-based in the view that gets it. A drag stays with that view, so it can be outside. */
  readonly x: number;
  readonly y: number;
  /** 2 and 3 for a double and a triple click. */
  readonly clicks: number;
  readonly shift: boolean;
  readonly alt: boolean;
  readonly ctrl: boolean;
}

export type Input =
  | Key
  | Mouse
  /** With LF line endings. */
  | { readonly type: "paste"; readonly text: string }
  /** The pointer moved with no button down, which is reported only while a frame asks. */
  | { readonly type: "pointer"; readonly x: number; readonly y: number }
  | { readonly type: "focus"; readonly focused: boolean }
  /** The terminal's answer when asked for its background colour. */
  | { readonly type: "background"; readonly light: boolean };

/** The key that types one character. */
export function characterKey(text: string): Key {
  return { type: "key", name: text === " " ? "Space" : text, text, raw: text };
}
