import type { Entry } from "@shijimi/acp";

/** Far more than a model writes between two frames, and little enough to lay out between two keys. */
const FRAME_CHARACTERS = 4096;

/** Lets a flood of streamed text into the panel a frame's worth at a time, so that no key waits for it. */
export class Pacer {
  /** The entry being caught up with, and as much of it as is shown. */
  #state: { goal: Entry & { text: string }; shown: Entry & { text: string } } | undefined;

  /**
   * Call once a frame with the newest entry, and whether it is being streamed. With `hold`, no more of the
   * same entry is let in. Returns whether more may be to come.
   */
  advance(entry: Entry | undefined, streaming: boolean, hold = false): boolean {
    const old = this.#state?.goal.id === entry?.id ? this.#state : undefined;
    if (old && hold) return true;
    this.#state = undefined;
    if ((entry?.type !== "reply" && entry?.type !== "thought") || !(old ?? streaming)) return false;
    // Reading a text that has grown copies all of it, so a newer one is taken only when the last is used up.
    const goal = old && old.shown !== old.goal ? old.goal : entry;
    let end = (old?.shown.text.length ?? 0) + FRAME_CHARACTERS;
    if ((goal.text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    const shown = end < goal.text.length ? { ...goal, text: goal.text.slice(0, end) } : goal;
    this.#state = { goal, shown };
    return shown !== entry;
  }

  /** As much of an entry as may be shown now. */
  shown(entry: Entry): Entry {
    return this.#state?.shown.id === entry.id ? this.#state.shown : entry;
  }

  reset(): void {
    this.#state = undefined;
  }
}
