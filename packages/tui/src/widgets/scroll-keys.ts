/** How far a wheel notch scrolls, in rows. */
export const WHEEL_ROWS = 3;

/** The rows that a key scrolls a view of this height by, if it is such a key. */
export function scrollKey(name: string, height: number): number | undefined {
  const half = Math.max(1, height >> 1);
  const rows: Record<string, number> = {
    j: 1,
    Down: 1,
    k: -1,
    Up: -1,
    "Ctrl+D": half,
    "Ctrl+U": -half,
    PageDown: height,
    PageUp: -height,
  };
  return rows[name];
}
