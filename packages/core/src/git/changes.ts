import { isUtf8 } from "node:buffer";
import { errorCode } from "../conventions.ts";
import {
  type FileContent,
  type FileEdit,
  type FileMode,
  isBinary,
  MAX_TEXT_BYTES,
  readContent,
} from "./edits.ts";
import type { Abortable } from "./repository.ts";
import type { Hunk } from "./sequence-diff.ts";
import { applyHunks, countLines, diffText, type TextDiff } from "./text-diff.ts";

/** One row of a list of changes. Paths are relative to the root, with `/`. */
export interface ChangedFile {
  readonly path: string;
  readonly status: "added" | "modified" | "deleted" | "renamed";
  /** Where a renamed file was. */
  readonly oldPath?: string;
  /** Lines added and removed. Both are 0 where `binary`. */
  readonly added: number;
  readonly removed: number;
  /** Its lines were not counted: it is not text, or is very large. */
  readonly binary: boolean;
}

/** The files that differ between a base and the working tree. Their contents are read on demand. */
export interface ChangeSet {
  readonly root: string;
  /** Set where this commit stands in for the working tree. The files on disk then play no part. */
  readonly head?: string;
  /** Sorted by path. */
  readonly files: readonly ChangedFile[];
  /** Compares one of `files` at the base with the file as it is on disk now. */
  load(file: ChangedFile, options?: Abortable): Promise<FileDiff>;
}

/** One file at the base and now. */
export interface FileDiff {
  readonly file: ChangedFile;
  /** Only `text` has lines. A `large` one may lack its contents too, and a `submodule` always does. */
  readonly kind: "text" | "binary" | "large" | "submodule";
  readonly before: FileContent | undefined;
  readonly after: FileContent | undefined;
  /** For a submodule, the commit on each side. */
  readonly text: TextDiff;
  /** How `text` maps to bytes. Anything but valid UTF-8 is held as `latin1`, one character a byte. */
  readonly encoding: "utf8" | "latin1";
}

/** Compares two states of a file. */
export function diffFile(
  file: ChangedFile,
  before: FileContent | undefined,
  after: FileContent | undefined,
): FileDiff {
  const sides = [before, after].map((side) => side?.bytes ?? Buffer.alloc(0));
  if (sides.some(isBinary)) return { ...withoutLines(file, "binary"), before, after };
  if (sides.some(({ length }) => length > MAX_TEXT_BYTES))
    return { ...withoutLines(file, "large"), before, after };
  const encoding = sides.every(isUtf8) ? "utf8" : "latin1";
  const [old = "", now = ""] = sides.map((bytes) => bytes.toString(encoding));
  return { file, kind: "text", before, after, text: diffText(old, now), encoding };
}

/** Compares the file on disk with the `base` state, which may depend on it. */
export async function loadDiff(
  root: string,
  file: ChangedFile,
  base: (now: FileContent | undefined) => Promise<FileContent | undefined>,
): Promise<FileDiff> {
  try {
    const after = await readContent(root, file.path);
    return diffFile(file, await base(after), after);
  } catch (error) {
    const code = errorCode(error);
    if (code === "file-too-large" || code === "output-too-large") return withoutLines(file, "large");
    throw error;
  }
}

/** The row for two states of a file. */
export function describeChange(
  { path, oldPath }: Pick<ChangedFile, "path" | "oldPath">,
  before: FileContent | undefined,
  after: FileContent | undefined,
): ChangedFile {
  const status = !before ? "added" : after ? "modified" : "deleted";
  const renamed = oldPath !== undefined && before && after && { status: "renamed" as const, oldPath };
  const file: ChangedFile = { path, status, added: 0, removed: 0, binary: false, ...renamed };
  const { kind, text } = diffFile(file, before, after);
  return { ...file, ...countLines(text), binary: kind !== "text" };
}

/** Compares the commits of a submodule. A side that is no submodule has none. */
export function diffSubmodule(
  file: ChangedFile,
  before: Blob | undefined,
  after: Blob | undefined,
): FileDiff {
  const line = (side: Blob | undefined): string =>
    side?.mode === "submodule" ? `Submodule at ${side.id}\n` : "";
  return { ...withoutLines(file, "submodule"), text: diffText(line(before), line(after)) };
}

export function withoutLines(file: ChangedFile, kind: FileDiff["kind"]): FileDiff {
  return { file, kind, before: undefined, after: undefined, text: diffText("", ""), encoding: "utf8" };
}

/**
 * The edits that put `hunks` back as they were at the base or, without `hunks`, the whole file with its name
 * and mode. There are none for a submodule or a file too large to read. Pass them to {@link CheckpointStore.write}.
 */
export function revertEdits(diff: FileDiff, hunks?: readonly Hunk[]): FileEdit[] {
  const { file, before, after, text } = diff;
  const { path } = file;
  if (!before && !after) return [];
  if (hunks?.length === 0) return [];
  if (hunks && before && after && (before.mode === "symlink") === (after.mode === "symlink")) {
    const reverted = new Set(hunks);
    const kept = text.hunks.filter((hunk) => !reverted.delete(hunk));
    if (reverted.size > 0) throw new RangeError(`Not hunks of ${path}: ${JSON.stringify([...reverted])}`);
    const bytes = Buffer.from(applyHunks(text, kept), diff.encoding);
    return [
      { path, from: after, to: { ...after, bytes, permissions: before.permissions ?? after.permissions } },
    ];
  }
  return revertFile(file, before, after);
}

export function revertFile(
  { path, oldPath }: ChangedFile,
  before: FileContent | undefined,
  after: FileContent | undefined,
): FileEdit[] {
  if (oldPath === undefined) return [{ path, from: after, to: before }];
  return [
    { path, from: after, to: undefined },
    {
      path: oldPath,
      from: undefined,
      to: before && { ...before, permissions: before.permissions ?? after?.permissions },
    },
  ];
}

/** One side of a line of git's raw diff. */
export interface Blob {
  readonly mode: FileMode | "submodule";
  readonly id: string;
}

export interface RawChange {
  readonly file: ChangedFile;
  readonly before: Blob | undefined;
  readonly after: Blob | undefined;
}

const MODES: Readonly<Record<string, Blob["mode"]>> = {
  100644: "file",
  100755: "executable",
  120000: "symlink",
  160000: "submodule",
};

/** Makes a diff command print what {@link parseRawDiff} reads. */
export const RAW_DIFF = ["-z", "--raw", "--numstat", "--no-abbrev", "--find-renames", "-l400"];
/** Keeps git from counting the lines of a file that we would not show. */
export const RAW_DIFF_CONFIG = { "core.bigFileThreshold": String(MAX_TEXT_BYTES) };

/** See "Raw output format" and "Other diff formats" in git-diff(1). */
export function parseRawDiff(fields: readonly string[]): RawChange[] {
  const changes = new Map<string, RawChange>();
  const blob = (mode = "", id = ""): Blob | undefined => MODES[mode] && { mode: MODES[mode], id };
  for (let index = 0; index < fields.length;) {
    const field = fields[index++]!;
    if (field.startsWith(":")) {
      const [oldMode, newMode, oldId, newId, letter] = field.slice(1).split(" ");
      const [before, after] = [blob(oldMode, oldId), blob(newMode, newId)];
      const renamed = letter?.startsWith("R") && { status: "renamed" as const, oldPath: fields[index++]! };
      const path = fields[index++]!;
      const status = !before ? "added" : after ? "modified" : "deleted";
      changes.set(path, {
        file: { path, status, added: 0, removed: 0, binary: false, ...renamed },
        before,
        after,
      });
    } else {
      const [, added, removed, name] = /^(\S+)\t(\S+)\t([^]*)$/.exec(field) ?? [];
      // A rename has no name here: the old and new ones follow.
      const change = changes.get(name || fields[(index += 2) - 1]!);
      const counts = { added: Number(added) || 0, removed: Number(removed) || 0, binary: added === "-" };
      if (change) changes.set(change.file.path, { ...change, file: { ...change.file, ...counts } });
    }
  }
  return [...changes.values()].sort((a, b) => (a.file.path < b.file.path ? -1 : 1));
}
