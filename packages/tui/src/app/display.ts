import type { WriteStream } from "node:tty";
import { Painter } from "../screen/painter.ts";
import { Surface } from "../screen/surface.ts";
import type { Settings } from "../settings/schema.ts";

/** Changes that the user did not cause are drawn at most this often, in milliseconds. */
export const FRAME_MS = 16;

// `performance` would load a module before the first frame.
const now = (): number => process.uptime() * 1000;

/** Paces frames onto the terminal. With nothing changed it does nothing. */
export class Display {
  readonly #output: WriteStream;
  readonly #painter: Painter;
  readonly #draw: (screen: Surface) => void;
  #theme: Settings["theme"] = "auto";
  #timer: NodeJS.Timeout | undefined;
  #paintedAt = 0;
  #stopped = false;

  constructor(output: WriteStream, draw: (screen: Surface) => void) {
    this.#output = output;
    this.#draw = draw;
    this.#painter = new Painter({
      depth: process.env.NO_COLOR ? 1 : Math.max(8, output.getColorDepth()),
      light: false,
    });
    output.on("resize", () => this.refresh());
  }

  get light(): boolean {
    return this.#painter.palette.light;
  }

  setTheme(theme: Settings["theme"]): void {
    this.#theme = theme;
    if (theme === "auto") this.write("\x1b]11;?\x1b\\");
    else this.#setLight(theme === "light");
  }

  /** The terminal has said what its background is. */
  backgroundIs(light: boolean): void {
    if (this.#theme === "auto") this.#setLight(light);
  }

  /** Sends the outer terminal a sequence that draws nothing. Outside text must be encoded or `printable`. */
  write(sequence: string): void {
    if (!this.#stopped && sequence) this.#output.write(sequence);
  }

  request(): void {
    if (this.#timer || this.#stopped) return;
    this.#timer = setTimeout(() => this.paint(), Math.max(0, this.#paintedAt + FRAME_MS - now()));
  }

  /** Asks for a whole frame, when what the terminal shows is no longer known. */
  refresh(): void {
    this.#painter.forget();
    this.request();
  }

  paint(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const screen = Surface.blank(this.#output.columns, this.#output.rows);
    this.#draw(screen);
    this.write(this.#painter.paint(screen.frame));
    this.#paintedAt = now();
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  #setLight(light: boolean): void {
    this.#painter.palette = { ...this.#painter.palette, light };
    this.request();
  }
}
