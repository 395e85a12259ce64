import { basename, join, relative, sep } from "node:path";
import { ShijimiError } from "../../conventions.ts";
import { ancestors, isForbidden, MAX_FILE_BYTES, statNow } from "../edits.ts";
import type { Abortable } from "../repository.ts";
import { nulTerminated } from "../run.ts";
import type { Cache } from "./cache.ts";
import { filesToCheck, noteCopies, type Permissions, readPermissions } from "./permissions.ts";

/** What one snapshot will copy of files that git does not have. With no repository, that is all of them. */
const MAX_NEW_FILES = 20_000;
const MAX_NEW_BYTES = 256 * 2 ** 20;
/** How many oversized folders are left out before the workspace as a whole counts as too large. */
const MAX_LEFT_OUT = 32;
/** How deep repositories inside repositories are followed. */
const MAX_NESTING = 4;
/** Ignored files such as `.env` are not saved, but a change to one is reported. More than this are build output. */
const MAX_WATCHED_IGNORED = 1000;
/** A generous guess at the trees that one snapshot adds to the cache. */
const OVERHEAD_BYTES = 256 * 1024;

/** The working tree at one moment. */
export interface Snapshot {
  /** A commit in the cache. */
  readonly commit: string;
  /** The ignored files, and folders ending in `/`. */
  readonly ignored: ReadonlySet<string>;
  /** Files and folders left out for their size, or because they cannot be read. */
  readonly skipped: ReadonlySet<string>;
  /** The size and time of files that were left out, to tell whether they change. */
  readonly stamps: ReadonlyMap<string, string>;
  readonly permissions: Permissions;
  /** Whether a `.gitignore` differs from the previous snapshot's. */
  readonly ignoresChanged: boolean;
}

interface SnapshotOptions extends Abortable {
  /** What this left out stays out: it is not known what those files held. */
  readonly earlier?: Snapshot;
  /** Files that the user tracks although they are ignored. */
  readonly forced?: ReadonlySet<string>;
}

export function stamp(root: string, path: string): string {
  const stats = statNow(join(root, path));
  return `${stats?.size} ${stats?.mtimeMs}`;
}

function isWithin(path: string, places: ReadonlySet<string>): boolean {
  return places.has(path) || ancestors(path).some((folder) => places.has(`${folder}/`));
}

/** Brings the cache's index up to the working tree, reading only the files that changed. */
export async function takeSnapshot(
  cache: Cache,
  { earlier, forced, signal }: SnapshotOptions,
): Promise<Snapshot> {
  const { root, repository, directory } = cache.place;
  const own = `${relative(root, directory).replaceAll(sep, "/")}/`;
  const ignored = new Set([own, ...(earlier?.ignored ?? [])]);
  const skipped = new Set(earlier?.skipped);
  const wanted = (path: string): boolean => !isWithin(path, ignored) && !isWithin(path, skipped);

  let status = await cache.status({ signal });
  for (let depth = 0; depth < MAX_NESTING; depth++) {
    const nested = status.untracked.filter((path) => path.endsWith("/") && wanted(path));
    if (nested.length === 0) break;
    // Git does not look into another repository, unless its own index names a file there.
    const { text: id } = await cache.run(["hash-object", "-w", "--stdin"], { signal });
    await cache.setEntries(
      nested.map((folder) => `100644 ${id}\t${folder}.shijimi-placeholder`),
      { signal },
    );
    status = await cache.status({ signal });
  }

  const added = [...status.untracked.filter(wanted), ...(forced ?? [])];
  const modified = status.modified.filter((path) => !isWithin(path, skipped));
  const deleted = status.deleted.filter((path) => !skipped.has(path));
  const leaveOut = (paths: string[], limit: number, weigh: (path: string) => number): string[] => {
    for (let count = 0; paths.reduce((sum, path) => sum + weigh(path), 0) > limit; count++) {
      if ((!repository && !earlier) || count === MAX_LEFT_OUT) throw tooLarge(root);
      skipped.add(heaviest(paths, weigh));
      paths = paths.filter((path) => !isWithin(path, skipped));
    }
    return paths;
  };
  const sizes = new Map<string, number>();
  const inspect = (path: string): boolean => {
    const stats = statNow(join(root, path));
    if (path.endsWith("/")) skipped.add(path);
    // A name that is not UTF-8 cannot be spelled in a string.
    else if (!stats && path.includes("\ufffd")) skipped.add(path);
    else if (!stats?.isFile() && !stats?.isSymbolicLink()) deleted.push(path);
    else if (stats.size > MAX_FILE_BYTES || (stats.isFile() && isForbidden(join(root, path))))
      skipped.add(path);
    else sizes.set(path, stats.size);
    return sizes.has(path);
  };
  const sizeOf = (path: string): number => sizes.get(path) ?? 0;
  const readable = leaveOut(added, MAX_NEW_FILES, () => 1).filter(inspect);
  const copied = [...modified.filter(inspect), ...leaveOut(readable, MAX_NEW_BYTES, sizeOf)];

  await cache.removeEntries(deleted, { signal });
  if (copied.length > 0) {
    const input = nulTerminated(copied);
    await cache.run(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { input, signal });
  }
  const copies = await noteCopies(cache, copied);
  const permissions = await readPermissions(
    root,
    earlier ? copied : await filesToCheck(cache, copies, { signal }),
  );
  let commit = status.head;
  const changed = status.staged.length + copied.length + deleted.length > 0;
  if (changed || !commit) {
    const { text: tree } = await cache.run(["write-tree", "--missing-ok"], { signal });
    commit = (await cache.run(["commit-tree", "--no-gpg-sign", "-m", "Snapshot", tree], { signal })).text;
    // Against a matching HEAD, the next status has nothing to print.
    await cache.write("HEAD", `${commit}\n`);
  }
  await cache.publish(copied.reduce((sum, path) => sum + sizeOf(path), changed ? OVERHEAD_BYTES : 0));

  const ignoredFiles = status.ignored.filter((path) => !path.endsWith("/") && !forced?.has(path));
  const watched = [...skipped, ...ignoredFiles.slice(0, MAX_WATCHED_IGNORED)];
  return {
    commit,
    ignored: new Set([...ignored, ...status.ignored]),
    skipped,
    stamps: new Map(watched.map((path) => [path, stamp(root, path)])),
    permissions,
    ignoresChanged: [...copied, ...deleted].some((path) => basename(path) === ".gitignore"),
  };
}

/** The deepest folder, or file, that holds most of the weight: `src/data/` rather than all of `src/`. */
function heaviest(paths: readonly string[], weigh: (path: string) => number, folder = ""): string {
  const weights = new Map<string, number>();
  let total = 0;
  for (const path of paths.filter((candidate) => candidate.startsWith(folder))) {
    const child = path.slice(0, path.indexOf("/", folder.length) + 1 || path.length);
    weights.set(child, (weights.get(child) ?? 0) + weigh(path));
    total += weigh(path);
  }
  const [child, weight] = [...weights].reduce((most, next) => (next[1] > most[1] ? next : most));
  if (folder && weight * 2 <= total) return folder;
  return child.endsWith("/") ? heaviest(paths, weigh, child) : child;
}

function tooLarge(root: string): ShijimiError {
  const limit = `${MAX_NEW_FILES.toLocaleString("en")} files or ${MAX_NEW_BYTES / 2 ** 20} MiB`;
  return new ShijimiError(
    "workspace-too-large",
    `${root} is too large for checkpoints: more than ${limit} that git does not track. ` +
      "Commit them, name them in .gitignore, or open a smaller folder.",
  );
}
