import type { Screen } from "../screen.ts";
import type { Emulator } from "./emulator.ts";

const FRAME_MS = 16;
/** How long a program may keep a half-done drawing from being shown. */
const MAX_DRAWING_MS = 200;

/** Brings one listener the newest screen: at once after a quiet spell, and otherwise once a frame. */
export class Watcher {
  readonly #emulator: Emulator;
  readonly #picture: () => Screen;
  readonly #listener: (screen: Screen) => Promise<void>;
  #state: "idle" | "due" | "delivering" | "stopped" = "idle";
  #dirtyAt: number | undefined;
  #shownAt = -Infinity;
  #timer: NodeJS.Timeout | undefined;

  constructor(emulator: Emulator, scrollback: boolean, listener: (screen: Screen) => Promise<void>) {
    this.#emulator = emulator;
    this.#picture = emulator.camera(scrollback);
    this.#listener = listener;
    this.changed();
  }

  changed(): void {
    this.#dirtyAt ??= performance.now();
    if (this.#state !== "idle") return;
    this.#state = "due";
    clearTimeout(this.#timer);
    const wait = this.#shownAt + FRAME_MS - performance.now();
    if (wait > 0) this.#timer = setTimeout(() => this.#show(), wait);
    else setImmediate(() => this.#show());
  }

  /** The user has typed, so the echo should not wait for the next frame. */
  hurry(): void {
    this.#shownAt = -Infinity;
  }

  stop(): void {
    this.#state = "stopped";
    clearTimeout(this.#timer);
  }

  #show(): void {
    if (this.#state !== "due") return;
    const patience = this.#dirtyAt! + MAX_DRAWING_MS - performance.now();
    if (this.#emulator.drawing && patience > 0) {
      this.#state = "idle";
      this.#timer = setTimeout(() => this.changed(), patience);
      return;
    }
    this.#state = "delivering";
    this.#dirtyAt = undefined;
    this.#shownAt = performance.now();
    void this.#listener(this.#picture()).then(() => {
      if (this.#state === "stopped") return;
      this.#state = "idle";
      if (this.#dirtyAt !== undefined) this.changed();
    });
  }
}
