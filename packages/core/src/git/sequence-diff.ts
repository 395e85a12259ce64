import { diffArrays } from "diff";

/** One run of changed lines, without context. Starts are 0-based; one of the counts may be 0. */
export interface Hunk {
  readonly beforeStart: number;
  readonly beforeCount: number;
  readonly afterStart: number;
  readonly afterCount: number;
}

/** The search costs edits × length at worst. These keep one search to a few tens of milliseconds. */
const MAX_EDITS = 600;
const MAX_STEPS = 20_000_000;

/**
 * The runs in which two sequences differ, in order, with at least one equal item between them. Past the
 * limits the runs grow coarser, never wrong.
 */
export function diffSequences(before: readonly string[], after: readonly string[]): Hunk[] {
  const hunks: Hunk[] = [];
  const add = (beforeStart: number, beforeCount: number, afterStart: number, afterCount: number): void => {
    if (beforeCount + afterCount > 0) append(hunks, { beforeStart, beforeCount, afterStart, afterCount });
  };

  function compare(a: number, aEnd: number, b: number, bEnd: number, maySplit: boolean): void {
    for (; a < aEnd && b < bEnd && before[a] === after[b]; a++) b++;
    for (; a < aEnd && b < bEnd && before[aEnd - 1] === after[bEnd - 1]; aEnd--) bEnd--;
    if (a === aEnd || b === bEnd || (aEnd - a === 1 && bEnd - b === 1)) return add(a, aEnd - a, b, bEnd - b);
    const [left, right] = [before.slice(a, aEnd), after.slice(b, bEnd)];
    // Items on one side only cost the search nothing, though it counts them as edits.
    const free = countMissing(left, right) + countMissing(right, left);
    const maxEditLength = free + Math.min(MAX_EDITS, Math.floor(MAX_STEPS / (left.length + right.length)));
    const parts = diffArrays(left, right, { maxEditLength });
    if (parts) {
      for (const { added, removed, count } of parts) {
        add(a, removed ? count : 0, b, added ? count : 0);
        if (!added) a += count;
        if (!removed) b += count;
      }
    } else if (maySplit) {
      let [from, to] = [a, b];
      for (const [x, y] of anchors(left, right)) {
        compare(from, a + x, to, b + y, false);
        [from, to] = [a + x + 1, b + y + 1];
      }
      compare(from, aEnd, to, bEnd, false);
    } else add(a, aEnd - a, b, bEnd - b);
  }

  compare(0, before.length, 0, after.length, true);
  return slideDown(hunks, before, after);
}

function append(hunks: Hunk[], hunk: Hunk): void {
  const last = hunks.at(-1);
  if (!last || last.beforeStart + last.beforeCount < hunk.beforeStart) hunks.push(hunk);
  else {
    const beforeCount = last.beforeCount + hunk.beforeCount;
    hunks[hunks.length - 1] = { ...last, beforeCount, afterCount: last.afterCount + hunk.afterCount };
  }
}

function countMissing(items: readonly string[], others: readonly string[]): number {
  const known = new Set(others);
  return items.reduce((count, item) => count + (known.has(item) ? 0 : 1), 0);
}

/** The longest chain of items that occur once on each side, in the same order: patience diff's anchors. */
function anchors(left: readonly string[], right: readonly string[]): [number, number][] {
  const placesOf = (items: readonly string[]): Map<string, number> => {
    const places = new Map<string, number>();
    items.forEach((item, index) => places.set(item, places.has(item) ? -1 : index));
    return places;
  };
  interface Link {
    readonly pair: [number, number];
    readonly previous: Link | undefined;
  }
  const inRight = placesOf(right);
  const piles: Link[] = [];
  for (const [item, x] of placesOf(left)) {
    const y = inRight.get(item) ?? -1;
    if (x < 0 || y < 0) continue;
    let low = 0;
    for (let high = piles.length; low < high;) {
      const middle = (low + high) >> 1;
      if (piles[middle]!.pair[1] < y) low = middle + 1;
      else high = middle;
    }
    piles[low] = { pair: [x, y], previous: piles[low - 1] };
  }
  const chain: [number, number][] = [];
  for (let link = piles.at(-1); link; link = link.previous) chain.push(link.pair);
  return chain.reverse();
}

/** Among equal items an insertion or deletion could sit in several places. Always taking the last makes merges agree. */
function slideDown(hunks: readonly Hunk[], before: readonly string[], after: readonly string[]): Hunk[] {
  const slid: Hunk[] = [];
  hunks.forEach((hunk, index) => {
    append(slid, hunk);
    const last = slid.at(-1)!;
    const { beforeStart, beforeCount, afterStart, afterCount } = last;
    if (beforeCount > 0 && afterCount > 0) return;
    const [items, start] = beforeCount > 0 ? [before, beforeStart] : [after, afterStart];
    const room = (hunks[index + 1]?.beforeStart ?? before.length) - beforeStart - beforeCount;
    let by = 0;
    while (by < room && items[start + by] === items[start + by + beforeCount + afterCount]) by++;
    slid[slid.length - 1] = { ...last, beforeStart: beforeStart + by, afterStart: afterStart + by };
  });
  return slid;
}
