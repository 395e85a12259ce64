import {
  type Blob,
  describeChange,
  parseRawDiff,
  RAW_DIFF,
  RAW_DIFF_CONFIG,
  type RawChange,
} from "../changes.ts";
import { type FileContent, type FileEdit, MAX_FILE_BYTES, rebaseEdit, sameContent } from "../edits.ts";
import type { Cache } from "./cache.ts";
import { permissionsOf } from "./permissions.ts";
import type { Change } from "./saved.ts";
import { type Snapshot, stamp } from "./snapshot.ts";

/** What one checkpoint holds, both sides together. The largest files are left out first. */
const MAX_CHECKPOINT_BYTES = 512 * 2 ** 20;
/** How much is read from git at a time. */
const BATCH_BYTES = 16 * 2 ** 20;

/** What happened between two snapshots, less the `own` edits that the user made meanwhile. */
export async function compareSnapshots(
  cache: Cache,
  before: Snapshot,
  after: Snapshot,
  own: readonly FileEdit[],
): Promise<{ changes: AsyncIterable<Change>; uncovered: string[] }> {
  const uncovered = new Set(
    [...after.skipped].filter((path) => path.endsWith("/") || !before.skipped.has(path)),
  );
  for (const [path, old] of before.stamps) if (stamp(cache.place.root, path) !== old) uncovered.add(path);
  for (const { path } of own) uncovered.delete(path);

  const options = { revisions: [before.commit, after.commit], config: RAW_DIFF_CONFIG };
  const same = before.commit === after.commit;
  const raw = same ? [] : parseRawDiff((await cache.run(["diff-tree", "-r", ...RAW_DIFF], options)).fields);
  const sizes = await blobSizes(cache, raw.flatMap(blobsOf));
  const sizeOf = ({ id }: Blob): number => sizes.get(id) ?? NaN;
  const weigh = (change: RawChange): number => blobsOf(change).reduce((sum, blob) => sum + sizeOf(blob), 0);

  const held = raw.filter((change) => blobsOf(change).every((blob) => sizeOf(blob) <= MAX_FILE_BYTES));
  let total = 0;
  const kept = new Set(
    held
      .sort((a, b) => weigh(a) - weigh(b))
      .filter((change) => (total += weigh(change)) <= MAX_CHECKPOINT_BYTES),
  );
  const batches: RawChange[][] = [];
  let room = 0;
  for (const change of raw) {
    if (!kept.has(change)) uncovered.add(change.file.path);
    else if ((room -= weigh(change) + 1) >= 0) batches.at(-1)!.push(change);
    else {
      batches.push([change]);
      room = BATCH_BYTES - weigh(change);
    }
  }

  async function* changes(): AsyncGenerator<Change> {
    for (const batch of batches) {
      const input = idLines(batch.flatMap(blobsOf));
      const { stdout } = await cache.run(["cat-file", "--batch=", "--buffer"], { input, maxBytes: Infinity });
      let offset = 0;
      const next = (
        blob: Blob | undefined,
        { permissions }: Snapshot,
        path: string,
      ): FileContent | undefined => {
        if (!blob || blob.mode === "submodule") return undefined;
        // Each blob comes between an empty header line and a newline.
        const start = offset + 1;
        offset = start + sizeOf(blob) + 1;
        return {
          mode: blob.mode,
          bytes: stdout.subarray(start, offset - 1),
          ...permissionsOf(permissions, path),
        };
      };
      for (const { file, ...blobs } of batch) {
        const old = next(blobs.before, before, file.oldPath ?? file.path);
        yield* withoutOwn({ file, before: old, after: next(blobs.after, after, file.path) }, own);
      }
    }
  }
  return { changes: changes(), uncovered: [...uncovered].sort() };
}

/** Treats the user's saves as if they had come first. One that builds on the turn's lines takes those with it. */
function withoutOwn(change: Change, own: readonly FileEdit[]): Change[] {
  const { file, after } = change;
  let { before } = change;
  for (const edit of own) {
    if (edit.path === file.path || edit.path === file.oldPath) before = (rebaseEdit(edit, before) ?? edit).to;
  }
  if (before === change.before) return [change];
  if (file.oldPath === undefined && sameContent(before, after)) return [];
  return [{ file: describeChange(file, before, after), before, after }];
}

function blobsOf({ before, after }: RawChange): Blob[] {
  return [before ?? [], after ?? []].flat();
}

function idLines(blobs: readonly Blob[]): string {
  return blobs.map(({ id }) => `${id}\n`).join("");
}

/** `NaN` for a blob that is gone, which takes a `git gc --prune=now` in mid-turn. */
async function blobSizes(cache: Cache, blobs: readonly Blob[]): Promise<Map<string, number>> {
  if (blobs.length === 0) return new Map();
  const { text } = await cache.run(["cat-file", "--batch-check=%(objectsize)", "--buffer"], {
    input: idLines(blobs),
  });
  return new Map(text.split("\n").map((size, index) => [blobs[index]!.id, Number(size)]));
}
