import { accessSync, constants, lstatSync, type Stats } from "node:fs";
import * as fs from "node:fs/promises";
import { dirname, isAbsolute, join, posix } from "node:path";
import { errorCode, errorMessage, ShijimiError } from "../conventions.ts";
import { mergeText } from "./text-diff.ts";

/** Larger files are neither compared line by line nor merged. */
export const MAX_TEXT_BYTES = 16 * 2 ** 20;
/** Larger files are not read at all: no checkpoint holds them, and they cannot be reverted. */
export const MAX_FILE_BYTES = 64 * 2 ** 20;
/** Git's own test: a NUL this early makes a file binary. */
const BINARY_PROBE_BYTES = 8000;

/** What is at a path, as far as git cares. */
export type FileMode = "file" | "executable" | "symlink";

/** One state of a file. The bytes of a symbolic link are its target. */
export interface FileContent {
  readonly mode: FileMode;
  readonly bytes: Buffer;
  /** The permission bits, where known, for when the file has to be made anew. */
  readonly permissions?: number | undefined;
  /** Likewise the bits of those folders on its path that other users may not read. */
  readonly folders?: Readonly<Record<string, number>> | undefined;
}

/** A change to one file. `undefined` stands for no file. */
export interface FileEdit {
  /** Relative to the root, with `/`. */
  readonly path: string;
  readonly from: FileContent | undefined;
  readonly to: FileContent | undefined;
}

/** What edits come to, given what is on disk now. */
export interface EditPlan {
  /** From the bytes on disk to the bytes to write. Edits already in effect are left out. */
  readonly edits: readonly FileEdit[];
  /** Files whose edit cannot be made without losing a change made since. */
  readonly conflicts: readonly string[];
}

export function isBinary(bytes: Buffer): boolean {
  return bytes.subarray(0, BINARY_PROBE_BYTES).includes(0);
}

export function sameContent(one: FileContent | undefined, other: FileContent | undefined): boolean {
  return one && other ? one.mode === other.mode && one.bytes.equals(other.bytes) : one === other;
}

export function statIfAny(path: string): Promise<Stats | undefined> {
  return fs.lstat(path).catch((error: unknown) => {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  });
}

/** For many files in a row, where a promise each would cost more than the look itself. */
export function statNow(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Whether permission bits keep other users from reading. */
export function isPrivate(mode: number): boolean {
  return !(mode & 0o004);
}

export function isForbidden(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return false;
  } catch (error) {
    return errorCode(error) === "EACCES";
  }
}

/** The folders that lead to a relative path, outermost first. */
export function ancestors(path: string): string[] {
  const folders: string[] = [];
  for (let end = path.indexOf("/"); end > 0; end = path.indexOf("/", end + 1))
    folders.push(path.slice(0, end));
  return folders;
}

/** A file or link that stands where `path` needs a folder. Following a link could lead out of the root. */
async function blockingAncestor(root: string, path: string): Promise<string | undefined> {
  const parts = path.split(process.platform === "win32" ? /[\\/]/ : "/");
  if (isAbsolute(path) || parts.some((part) => /^(\.{0,2}|\.git)$/i.test(part)))
    throw new RangeError(`Expected the relative path of a file in the workspace, not "${path}"`);
  for (const folder of ancestors(path)) {
    if ((await statIfAny(join(root, folder)))?.isDirectory() === false) return folder;
  }
  return undefined;
}

/**
 * What is at `path` now, following no link. A folder counts as no file.
 * @throws ShijimiError `file-too-large` past 64 MiB.
 */
export async function readContent(root: string, path: string): Promise<FileContent | undefined> {
  if (await blockingAncestor(root, path)) return undefined;
  const target = join(root, path);
  const stats = await statIfAny(target);
  if (stats?.isSymbolicLink()) return { mode: "symlink", bytes: await fs.readlink(target, "buffer") };
  if (!stats?.isFile()) return undefined;
  if (stats.size > MAX_FILE_BYTES)
    throw new ShijimiError("file-too-large", `${path} is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB`);
  const mode = stats.mode & 0o100 ? "executable" : "file";
  const closed = ancestors(path)
    .map((folder): [string, number] => [folder, (statNow(join(root, folder))?.mode ?? 0) & 0o777])
    .filter(([, bits]) => isPrivate(bits));
  const folders = closed.length > 0 && { folders: Object.fromEntries(closed) };
  return { mode, bytes: await fs.readFile(target), permissions: stats.mode & 0o777, ...folders };
}

/** The edits that take `edits` back. */
function invertEdits(edits: readonly FileEdit[]): FileEdit[] {
  return edits.map(({ path, from, to }) => ({ path, from: to, to: from }));
}

/** `edit` made on top of whatever has happened to the file since. */
export function rebaseEdit({ path, from, to }: FileEdit, now: FileContent | undefined): FileEdit | undefined {
  if (sameContent(now, to) || sameContent(from, to)) return { path, from: now, to: now };
  if (sameContent(now, from)) return { path, from: now, to };
  if (!from || !to || !now || [from, to, now].some(({ mode }) => mode === "symlink")) return undefined;
  const mode = from.mode === to.mode ? now.mode : to.mode;
  const bytes = mergeBytes(from.bytes, to.bytes, now.bytes);
  return bytes && { path, from: now, to: { ...to, mode, bytes } };
}

function mergeBytes(base: Buffer, one: Buffer, other: Buffer): Buffer | undefined {
  if (base.equals(one) || one.equals(other)) return other;
  if (base.equals(other)) return one;
  if ([base, one, other].some((bytes) => bytes.length > MAX_TEXT_BYTES || isBinary(bytes))) return undefined;
  // Latin-1 maps every byte to one character and back, whatever the file's real encoding.
  const text = mergeText(base.toString("latin1"), one.toString("latin1"), other.toString("latin1"));
  return text === undefined ? undefined : Buffer.from(text, "latin1");
}

/** Fits edits to the disk without writing. Changes made since to other lines of a file are kept. */
export async function planEdits(root: string, wanted: readonly FileEdit[]): Promise<EditPlan> {
  const fitted: FileEdit[] = [];
  const conflicts: string[] = [];
  for (const edit of wanted) {
    try {
      const rebased = rebaseEdit(edit, await readContent(root, edit.path));
      if (!rebased) conflicts.push(edit.path);
      else if (!sameContent(rebased.from, rebased.to)) fitted.push(rebased);
    } catch (error) {
      if (errorCode(error) !== "file-too-large") throw error;
      conflicts.push(edit.path);
    }
  }
  const deleted = new Set(fitted.filter(({ to }) => !to).map(({ path }) => path));
  const edits: FileEdit[] = [];
  for (const edit of fitted) {
    if (edit.from || (await isFree(root, edit.path, deleted))) edits.push(edit);
    else conflicts.push(edit.path);
  }
  return { edits, conflicts };
}

/** Whether a file can be made at `path` once the `deleted` files are gone. */
async function isFree(root: string, path: string, deleted: ReadonlySet<string>): Promise<boolean> {
  const blocker = await blockingAncestor(root, path);
  if (blocker) return deleted.has(blocker);
  const stats = await statIfAny(join(root, path));
  if (!stats?.isDirectory()) return !stats || deleted.has(path);
  const names = await fs.readdir(join(root, path));
  const free = await Promise.all(names.map((name) => isFree(root, posix.join(path, name), deleted)));
  return free.every(Boolean);
}

/**
 * Writes the edits of a fresh {@link EditPlan}, each file atomically, all or none.
 * @throws ShijimiError `write-failed`, after putting back what it had written.
 */
export async function writeEdits(root: string, edits: readonly FileEdit[]): Promise<void> {
  const done: FileEdit[] = [];
  // Deletions go first: a file may be making way for a folder.
  for (const edit of edits.toSorted((a, b) => Number(!!a.to) - Number(!!b.to))) {
    try {
      await write(root, edit);
      done.unshift(edit);
    } catch (cause) {
      const stuck: string[] = [];
      for (const back of invertEdits(done)) await write(root, back).catch(() => stuck.push(back.path));
      const outcome = stuck.length > 0 ? `Could not put back: ${stuck.join(", ")}` : "Nothing was changed.";
      const message = `Cannot write ${edit.path} (${errorMessage(cause)}). ${outcome}`;
      throw new ShijimiError("write-failed", message, { cause });
    }
  }
}

async function write(root: string, { path, from, to }: FileEdit): Promise<void> {
  const target = join(root, path);
  if (!sameContent(await readContent(root, path), from)) throw new Error("it has just changed");
  if (!to) {
    await fs.unlink(target);
    return removeIfEmpty(root, ancestors(path).reverse());
  }
  if (await blockingAncestor(root, path)) throw new Error("a file or link is in place of its folder");
  const old = await statIfAny(target);
  if (old?.isDirectory()) await removeEmptyFolders(target);
  const missing: string[] = [];
  for (const folder of ancestors(path)) if (!(await statIfAny(join(root, folder)))) missing.unshift(folder);
  const temporary = join(dirname(target), `.shijimi-${crypto.randomUUID()}.tmp`);
  try {
    for (const folder of missing.toReversed()) {
      const bits = to.folders && Object.hasOwn(to.folders, folder) ? to.folders[folder] : undefined;
      await fs.mkdir(join(root, folder), { recursive: true, mode: (bits ?? 0o777) | 0o700 });
    }
    if (to.mode === "symlink") await fs.symlink(to.bytes, temporary);
    else await writeRegular(temporary, to, old?.isFile() ? old : undefined);
    await fs.rename(temporary, target);
  } catch (error) {
    await fs.unlink(temporary).catch(() => undefined);
    await removeIfEmpty(root, missing);
    throw error;
  }
}

async function removeIfEmpty(root: string, folders: readonly string[]): Promise<void> {
  for (const folder of folders) await fs.rmdir(join(root, folder)).catch(() => undefined);
}

async function writeRegular(path: string, content: FileContent, old: Stats | undefined): Promise<void> {
  const executable = content.mode === "executable";
  const { permissions } = content;
  // What was private stays so, even where an open file has since taken its place.
  const allowed = permissions !== undefined && isPrivate(permissions) ? permissions | 0o700 : 0o777;
  const known = old ? old.mode & allowed : permissions;
  await fs.writeFile(path, content.bytes, { mode: known ?? (executable ? 0o777 : 0o666), flush: true });
  if (known === undefined) return;
  const switched = executable ? known | ((known & 0o444) >> 2) : known & ~0o111;
  await fs.chmod(path, !!(known & 0o100) === executable ? known : switched);
  // Only root may give a file away, and only root needs to.
  if (old) await fs.chown(path, old.uid, old.gid).catch(() => undefined);
}

async function removeEmptyFolders(folder: string): Promise<void> {
  for (const entry of await fs.readdir(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) await removeEmptyFolders(join(folder, entry.name));
  }
  await fs.rmdir(folder);
}
