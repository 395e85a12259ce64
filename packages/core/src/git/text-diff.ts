import { diffSequences, type Hunk } from "./sequence-diff.ts";

/** Longer runs of lines get no word marks: nobody reads them word by word. */
const MAX_WORD_DIFF_LENGTH = 20_000;
/** Where less than this share of the text stays, marking words would only add noise. */
const MIN_KEPT_SHARE = 0.3;
/** Japanese and Chinese have no spaces, so each of their characters is a word. */
const WORDS =
  /\r?\n|[ \t]+|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{N}_]\p{M}*)+|[^](?:[\p{M}\p{Emoji_Modifier}]|\u200d.)*/gu;

/** Two texts and where they differ. */
export interface TextDiff {
  /** The lines, each with its own ending, so that joining them gives the text back exactly. */
  readonly before: readonly string[];
  readonly after: readonly string[];
  readonly hunks: readonly Hunk[];
}

/** UTF-16 offsets in a line, from `start` up to, and not including, `end`. */
export interface WordRange {
  readonly start: number;
  readonly end: number;
}

/** For each line of a hunk, on each side, the words that changed. */
export interface ChangedWords {
  readonly before: readonly (readonly WordRange[])[];
  readonly after: readonly (readonly WordRange[])[];
}

function splitLines(text: string): string[] {
  const lines: string[] = [];
  for (let start = 0; start < text.length;) {
    const end = text.indexOf("\n", start) + 1 || text.length;
    lines.push(text.slice(start, end));
    start = end;
  }
  return lines;
}

/** Compares two texts line by line, endings included. The work is bounded: hard cases get coarser hunks. */
export function diffText(beforeText: string, afterText: string): TextDiff {
  const [before, after] = [splitLines(beforeText), splitLines(afterText)];
  return { before, after, hunks: diffSequences(before, after) };
}

/** The old text with only `hunks` applied. To revert some hunks, apply the others. */
export function applyHunks(diff: TextDiff, hunks: Iterable<Hunk>): string {
  const chosen = new Set(hunks);
  let text = "";
  let line = 0;
  for (const hunk of diff.hunks) {
    if (!chosen.delete(hunk)) continue;
    text += diff.before.slice(line, hunk.beforeStart).join("") + addedText(diff, hunk);
    line = hunk.beforeStart + hunk.beforeCount;
  }
  if (chosen.size > 0) throw new RangeError(`Not hunks of this diff: ${JSON.stringify([...chosen])}`);
  return text + diff.before.slice(line).join("");
}

function addedText({ after }: TextDiff, { afterStart, afterCount }: Hunk): string {
  return after.slice(afterStart, afterStart + afterCount).join("");
}

/** How many lines a diff adds and removes. */
export function countLines({ hunks }: TextDiff): { added: number; removed: number } {
  return {
    added: hunks.reduce((sum, hunk) => sum + hunk.afterCount, 0),
    removed: hunks.reduce((sum, hunk) => sum + hunk.beforeCount, 0),
  };
}

/** Both sets of changes to `base` in one text, or `undefined` where they change the same lines differently. */
export function mergeText(base: string, one: string, other: string): string | undefined {
  const lines = splitLines(base);
  const changes = [one, other]
    .map((text) => diffText(base, text))
    .flatMap((diff) =>
      diff.hunks.map((hunk) => ({
        start: hunk.beforeStart,
        end: hunk.beforeStart + hunk.beforeCount,
        text: addedText(diff, hunk),
      })),
    )
    .sort((a, b) => a.start - b.start || a.end - b.end);
  const pieces: string[] = [];
  let last: (typeof changes)[number] | undefined;
  for (const change of changes) {
    const samePlace = last?.start === change.start && last.end === change.end;
    if (samePlace && last?.text === change.text) continue;
    if (samePlace || change.start < (last?.end ?? 0)) return undefined;
    pieces.push(lines.slice(last?.end, change.start).join(""), change.text);
    last = change;
  }
  const filled = [...pieces, lines.slice(last?.end).join("")].filter(Boolean);
  // One side dropped the final newline and the other wrote on after it.
  return filled.slice(0, -1).every((piece) => piece.endsWith("\n")) ? filled.join("") : undefined;
}

/** The words that differ within a hunk. Lines that were rewritten whole, or only added or removed, have none. */
export function changedWords(diff: TextDiff, hunk: Hunk): ChangedWords {
  const before = diff.before.slice(hunk.beforeStart, hunk.beforeStart + hunk.beforeCount);
  const after = diff.after.slice(hunk.afterStart, hunk.afterStart + hunk.afterCount);
  const none = { before: before.map(() => []), after: after.map(() => []) };
  const length = [...before, ...after].reduce((sum, line) => sum + line.length, 0);
  if (before.length === 0 || after.length === 0 || length > MAX_WORD_DIFF_LENGTH) return none;
  const [left = [], right = []] = [before, after].map((lines): string[] => lines.join("").match(WORDS) ?? []);
  const [removed, added] = [left.map(() => false), right.map(() => false)];
  for (const { beforeStart, beforeCount, afterStart, afterCount } of diffSequences(left, right)) {
    removed.fill(true, beforeStart, beforeStart + beforeCount);
    added.fill(true, afterStart, afterStart + afterCount);
  }
  return { before: markLines(left, removed), after: markLines(right, added) };
}

function markLines(words: readonly string[], changed: readonly boolean[]): WordRange[][] {
  const lines: WordRange[][] = [];
  let ranges: WordRange[] = [];
  let [offset, inked, kept] = [0, 0, 0];
  words.forEach((word, index) => {
    const ending = word.endsWith("\n");
    const ink = word.trim().length;
    inked += ink;
    if (!changed[index]) kept += ink;
    else if (!ending) {
      // A lone space between two changed words joins them.
      const joins = ranges.length > 0 && offset - ranges.at(-1)!.end <= (words[index - 1] === " " ? 1 : 0);
      ranges.push({ start: joins ? ranges.pop()!.start : offset, end: offset + word.length });
    }
    offset += word.length;
    if (!ending && index < words.length - 1) return;
    lines.push(kept >= inked * MIN_KEPT_SHARE ? ranges : []);
    ranges = [];
    [offset, inked, kept] = [0, 0, 0];
  });
  return lines;
}
