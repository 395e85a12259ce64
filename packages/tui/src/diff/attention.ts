import type { App } from "../app/app.ts";

/** Someone who pressed a key this recently, in milliseconds, has the next one on its way. */
export const BUSY_MS = 700;

/** Whether a view put in the main area now would get keys that were meant for the one there. */
export function isAtWork({ layout, lastInputAt }: App): boolean {
  if (layout.pane !== "main") return false;
  return layout.overlay !== undefined || layout.main.typing === true || Date.now() - lastInputAt < BUSY_MS;
}
