// Git keeps only the executable bit. The rest is noted here, so that a private file comes back private.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { ancestors, type FileContent, isPrivate, statNow } from "../edits.ts";
import type { Abortable } from "../repository.ts";
import type { Cache } from "./cache.ts";

/** An index of about 5,000 files. Looking at each of more would cost several times a `git status`. */
const MAX_SWEPT_INDEX_BYTES = 500_000;
/** A few milliseconds of work, after which keys get their turn. */
const STATS_AT_ONCE = 500;
const COPIED = "copied.json";

/** The permission bits of the files that are private or read-only, and of the private folders. */
export type Permissions = ReadonlyMap<string, number>;

/** What a file needs to be made anew as it was. */
export function permissionsOf(
  known: Permissions,
  path: string,
): Pick<FileContent, "permissions" | "folders"> {
  const folders = ancestors(path).flatMap((folder) =>
    known.has(folder) ? [[folder, known.get(folder)]] : [],
  );
  return {
    permissions: known.get(path),
    folders: folders.length > 0 ? (Object.fromEntries(folders) as Record<string, number>) : undefined,
  };
}

export async function readPermissions(root: string, paths: readonly string[]): Promise<Permissions> {
  const permissions = new Map<string, number>();
  for (const [index, path] of [...new Set([...paths, ...paths.flatMap(ancestors)])].entries()) {
    if (index % STATS_AT_ONCE === 0) await setImmediate();
    const stats = statNow(join(root, path));
    if (
      stats &&
      !stats.isSymbolicLink() &&
      (isPrivate(stats.mode) || (stats.isFile() && !(stats.mode & 0o200)))
    )
      permissions.set(path, stats.mode & 0o777);
  }
  return permissions;
}

/** Adds to the files that the cache has copied, and gives them all. */
export async function noteCopies(cache: Cache, paths: readonly string[]): Promise<string[]> {
  const known = await readFile(join(cache.gitDir, COPIED), "utf8")
    .then((text) => JSON.parse(text) as string[])
    .catch(() => []);
  const all = [...new Set([...known, ...paths])];
  if (all.length > known.length) await cache.write(COPIED, JSON.stringify(all));
  return all;
}

/**
 * The files to look at before a turn, since a `chmod` is no change to git. In a large repository that is only
 * the `copies`, provided that whoever could read another file once it is made anew can read it in git already.
 */
export async function filesToCheck(cache: Cache, copies: string[], { signal }: Abortable): Promise<string[]> {
  const { repository } = cache.place;
  if (!repository) return copies;
  const isClosed = (path: string): boolean => isPrivate(statNow(path)?.mode ?? 0);
  // The cache was made under the umask, as a restored file will be.
  const exposed =
    !isClosed(cache.gitDir) && ["", "objects"].some((name) => isClosed(join(repository.commonDir, name)));
  if (!exposed && (statNow(cache.index)?.size ?? 0) > MAX_SWEPT_INDEX_BYTES) return copies;
  return (await cache.run(["ls-files", "-z"], { signal })).fields;
}
