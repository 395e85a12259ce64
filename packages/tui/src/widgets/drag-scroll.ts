/** How often a view scrolls while the pointer is held past its edge, in milliseconds. */
const STEP_MS = 50;

/** Keeps a view scrolling while a drag rests above or below it. Terminals report only movement. */
export class DragScroll {
  #timer: NodeJS.Timeout | undefined;

  /** Call at each drag. `step` gets the rows to scroll by, negative for up, and must extend the selection. */
  update(y: number, height: number, step: (rows: number) => void): void {
    this.stop();
    const rows = y < 0 ? y : Math.max(0, y - height + 1);
    if (rows !== 0) this.#timer = setInterval(() => step(rows), STEP_MS);
    step(rows);
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
