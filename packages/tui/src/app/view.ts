import type { Awaitable } from "@shijimi/core";
import type { Key, Mouse } from "../screen/input.ts";
import type { Line } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";

/** Something on screen: the main area, the bottom panel, a side tab or an overlay. */
export interface View {
  /** Draws the state as it is now. It runs for every frame, so it must cost by what is visible. */
  draw(surface: Surface, focused: boolean): void;
  /**
   * The contexts whose keys apply now, most specific first. `global` always applies. Add `app` for
   * Ctrl+S and the like, and `menu` for `Space …` and `:`, where the view is not taking text.
   */
  readonly contexts: readonly string[];
  /** Keys typed here are text, so nothing else may take the keyboard. */
  readonly typing?: boolean;
  /** While it has the keyboard, the side column gives way rather than leave it under 80 columns. */
  readonly wide?: boolean;
  /** Shown at the left of the status line while it has the keyboard: `NOR`, `DIFF`. */
  readonly mode?: string;
  /** The keys worth knowing here, for the bottom row. */
  readonly hints?: Line;
  /** A key that no command took. The next input waits for a returned promise. */
  key?(key: Key): Awaitable<void>;
  paste?(text: string): Awaitable<void>;
  mouse?(event: Mouse): Awaitable<void>;
}
