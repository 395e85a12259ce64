import { randomUUID } from "node:crypto";
import * as fs from "node:fs/promises";
import { dirname, join } from "node:path";
import { isBinary, MAX_TEXT_BYTES, statIfAny } from "./edits.js";
import type { Abortable, Repository } from "./repository.js";
import { readStatus } from "./status.js";

/** Past this many changed files, one search by git is quicker than reading each. */
const MAX_READ_CHANGED = 1000;
/** More untracked files than this are build output that nobody has ignored yet. */
const MAX_READ_UNTRACKED = 5000;
const READS_AT_ONCE = 16;
/** An index of about 500 files. Searching fewer takes no longer than remembering them. */
const MIN_REMEMBERED_INDEX_BYTES = 40_000;
const VERSION = 1;

/** At `commit`, no file but these held markers. It spares later runs the reading of every file. */
interface Suspects {
  readonly version: number;
  readonly commit: string;
  readonly paths: readonly string[];
}

/** The files that are unmerged, or have lines starting with both `<<<<<<<` and `>>>>>>>`, committed or not. */
export async function findConflicts(repository: Repository, { signal }: Abortable): Promise<string[]> {
  const file = join(repository.gitDir, "shijimi", "markers.json");
  const [status, known] = await Promise.all([
    readStatus(repository, [], { signal }),
    fs
      .readFile(file, "utf8")
      .then((text) => JSON.parse(text) as Suspects | null)
      .catch(() => undefined),
  ]);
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
    await remember(file, { version: VERSION, commit: head, paths: [...new Set([...marked, ...dirty])] });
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

/** A repository that cannot be written to is only slower. */
async function remember(file: string, suspects: Suspects): Promise<void> {
  const temporary = `${file}.${randomUUID()}`;
  try {
    await fs.mkdir(dirname(file), { recursive: true });
    await fs.writeFile(temporary, JSON.stringify(suspects));
    await fs.rename(temporary, file);
  } catch {
    await fs.unlink(temporary).catch(() => undefined);
  }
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
  const bytes = await fs.readFile(path);
  const start = bytes.toString("utf8", 0, 10).replace(/^\ufeff/, "");
  const begins = (marker: string): boolean => start.startsWith(marker) || bytes.includes(`\n${marker}`);
  return !isBinary(bytes) && begins("<<<<<<<") && begins(">>>>>>>");
}
