import * as fs from "node:fs/promises";
import { join } from "node:path";
import { writeWhole } from "../system/write-whole.ts";
import { isBinary, MAX_TEXT_BYTES, statIfAny } from "./edits.ts";
import type { Abortable, Repository } from "./repository.ts";
import type { Status } from "./status.ts";

/** Past this many changed files, one search by git is quicker than reading each. */
const MAX_READ_CHANGED = 1000;
/** More untracked files than this are build output that nobody has ignored yet. */
const MAX_READ_UNTRACKED = 5000;
const READS_AT_ONCE = 16;
/** An index of about 500 files. Searching fewer takes no longer than remembering them. */
const MIN_REMEMBERED_INDEX_BYTES = 40_000;
const VERSION = 1;
/** A file this large, such as untracked data, is read again only once it has changed. */
const MIN_STAMPED_BYTES = 64 * 1024;
/** A file's times may be this coarse, so a newer one could change again unseen. */
const CLOCK_STEP_MS = 2000;

/** The inode, size and change time at which each large file had no markers. */
const unmarked = new Map<string, string>();

/** At `commit`, no file but these held markers. It spares later runs the reading of every file. */
interface Suspects {
  readonly version: number;
  readonly commit: string;
  readonly paths: readonly string[];
}

/** The files that are unmerged, or have lines starting with both `<<<<<<<` and `>>>>>>>`, committed or not. */
export async function findConflicts(
  repository: Repository,
  status: Status,
  { signal }: Abortable,
): Promise<string[]> {
  const file = join(repository.gitDir, "shijimi", "markers.json");
  const known = await fs
    .readFile(file, "utf8")
    .then((text) => JSON.parse(text) as Suspects | null)
    .catch(() => undefined);
  const { head, unmerged, untracked } = status;
  const dirty = [...status.staged, ...status.modified, ...status.deleted, ...unmerged];

  let suspects =
    head && known?.version === VERSION ? await since(repository, known, head, signal) : undefined;
  suspects &&= [...suspects, ...dirty];
  if (!suspects || suspects.length > MAX_READ_CHANGED) {
    const search = ["grep", "-lzIF", "--no-recurse-submodules", "--no-color", "-e", ">>>>>>>"];
    suspects = (await repository.run(search, { accept: [0, 1], signal })).fields;
  }
  const marked = await withMarkers(repository.root, [...suspects, ...untracked.slice(0, MAX_READ_UNTRACKED)]);

  const index = await statIfAny(join(repository.gitDir, "index"));
  const worthIt = (index?.size ?? 0) >= MIN_REMEMBERED_INDEX_BYTES && dirty.length <= MAX_READ_CHANGED;
  if (head && worthIt && (!known || (known.version === VERSION && known.commit !== head))) {
    // What a dirty file held at the commit was not seen.
    const seen: Suspects = { version: VERSION, commit: head, paths: [...new Set([...marked, ...dirty])] };
    // A repository that cannot be written to is only slower.
    await writeWhole(file, JSON.stringify(seen)).catch(() => undefined);
  }
  return [...new Set([...unmerged, ...marked])].sort();
}

async function since(
  repository: Repository,
  { commit, paths }: Suspects,
  head: string,
  signal: AbortSignal | undefined,
): Promise<readonly string[] | undefined> {
  if (!Array.isArray(paths) || !/^[0-9a-f]+$/.test(commit)) return undefined;
  if (commit === head) return paths as string[];
  const args = ["diff-tree", "-r", "-z", "--name-only", "--no-renames"];
  const { exitCode, fields } = await repository.run(args, {
    revisions: [commit, head],
    accept: "any",
    signal,
  });
  return exitCode === 0 ? [...(paths as string[]), ...fields] : undefined;
}

async function withMarkers(root: string, paths: readonly string[]): Promise<string[]> {
  const waiting = new Set(paths).values();
  const marked: string[] = [];
  const work = async (): Promise<void> => {
    for (const path of waiting) if (await hasMarkers(join(root, path)).catch(() => false)) marked.push(path);
  };
  await Promise.all(Array.from({ length: READS_AT_ONCE }, work));
  return marked;
}

async function hasMarkers(path: string): Promise<boolean> {
  const stats = await fs.lstat(path);
  if (!stats.isFile() || stats.size > MAX_TEXT_BYTES) return false;
  const stamp = `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
  if (unmarked.get(path) === stamp) return false;
  const settled = stats.size >= MIN_STAMPED_BYTES && Date.now() - stats.ctimeMs > CLOCK_STEP_MS;
  const bytes = await fs.readFile(path);
  const start = bytes.toString("utf8", 0, 10).replace(/^\ufeff/, "");
  const begins = (marker: string): boolean => start.startsWith(marker) || bytes.includes(`\n${marker}`);
  if (!isBinary(bytes) && begins("<<<<<<<") && begins(">>>>>>>")) return true;
  if (unmarked.size > MAX_READ_UNTRACKED + MAX_READ_CHANGED) unmarked.clear();
  if (settled) unmarked.set(path, stamp);
  return false;
}
