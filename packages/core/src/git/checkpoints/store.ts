import { createHash } from "node:crypto";
import { mkdir, realpath } from "node:fs/promises";
import { basename, join, relative, resolve, sep } from "node:path";
import { errorCode } from "../../conventions.ts";
import { userFolder } from "../../system/user-folder.ts";
import { type ChangedFile, type ChangeSet, describeChange, loadDiff, revertFile } from "../changes.ts";
import {
  type FileContent,
  type FileEdit,
  planEdits,
  readContent,
  sameContent,
  statIfAny,
  writeEdits,
} from "../edits.ts";
import { type Abortable, Repository } from "../repository.ts";
import { Cache, type Place } from "./cache.ts";
import { compareSnapshots } from "./compare.ts";
import { Journal, type Start } from "./journal.ts";
import * as disk from "./saved.ts";
import { type Snapshot, takeSnapshot } from "./snapshot.ts";

/** Options of {@link CheckpointStore.open}. */
export interface CheckpointStoreOptions extends Abortable {
  /** The workspace. Inside a repository, the whole working tree is covered. */
  readonly root: string;
  /** Default: `shijimi/checkpoints` in the git directory or, with no repository, under `$XDG_STATE_HOME`. */
  readonly directory?: string;
}

/** What one turn did to the files. */
export interface Checkpoint {
  readonly id: string;
  /** Whether it was recorded from `begin` to `end`, or made by {@link CheckpointStore.write}. */
  readonly kind: "turn" | "write";
  readonly label: string;
  /** When it ended, in milliseconds since 1970. */
  readonly time: number;
  /** Relative to {@link CheckpointStore.root}. A checkpoint with none is not kept. */
  readonly files: readonly ChangedFile[];
  /** Changed and beyond undo: ignored, oversized or unreadable files, and folders (`name/`) too large to tell. */
  readonly uncovered: readonly string[];
  readonly undone: boolean;
  /** Its process was killed, so it also holds whatever changed until {@link CheckpointStore.recover} ended it. */
  readonly interrupted: boolean;
}

/** A turn in progress. Call `end` whatever becomes of the turn. */
export interface Recording {
  /**
   * Call it when the user has saved a file during the turn, so that their edit is not taken for the turn's. Give
   * the bytes that the save `replaced`, or else all that the turn has done to that file so far counts as theirs.
   */
  absorb(path: string, replaced?: Buffer): Promise<void>;
  /** Takes the second snapshot and saves the difference. Calling it again gives the same checkpoint. */
  end(): Promise<Checkpoint>;
}

/** Options of {@link CheckpointStore.undo} and {@link CheckpointStore.redo}. */
export interface UndoOptions {
  /** Go on with the other files when some conflict. By default a conflict means that nothing is written. */
  readonly skipConflicts?: boolean;
}

/** What an undo or redo did. */
export interface UndoResult {
  /** The files written or deleted. */
  readonly paths: readonly string[];
  /** Files in which the same lines have changed again since. They are as they were. */
  readonly conflicts: readonly string[];
}

/** What {@link CheckpointStore.write} did. */
export interface WriteResult {
  readonly checkpoint: Checkpoint | undefined;
  readonly conflicts: readonly string[];
}

/**
 * Records what turns do to a workspace's files, byte for byte, and takes it back. It writes only working files
 * and its own folder: never the user's index, stash, refs or objects. Turns may overlap, and so may editors.
 */
export class CheckpointStore {
  readonly #place: Place;
  /** The cache and user's index for which the cache's set of files was last checked against the ignore rules. */
  #aligned: string | undefined;
  #last: Promise<unknown> = Promise.resolve();

  private constructor(place: Place) {
    this.#place = place;
  }

  /** Writes nothing until it is used. */
  static async open({ root: cwd, directory, signal }: CheckpointStoreOptions): Promise<CheckpointStore> {
    const repository = await Repository.find({ root: cwd, signal });
    const root = repository?.root ?? (await realpath(cwd));
    const name = `${basename(root).slice(0, 40)}-${createHash("sha256").update(root).digest("hex").slice(0, 16)}`;
    directory ??= repository
      ? join(repository.gitDir, "shijimi", "checkpoints")
      : join(userFolder("state"), "checkpoints", name);
    return new CheckpointStore({ root, repository, directory: resolve(directory) });
  }

  /** The folder that paths are relative to. */
  get root(): string {
    return this.#place.root;
  }

  /**
   * Takes the snapshot before a turn.
   * @throws ShijimiError `git-missing`, or `workspace-too-large` with no repository past 20,000 files or 256 MiB.
   */
  async begin({ label = "", signal }: Abortable & { readonly label?: string } = {}): Promise<Recording> {
    await this.#makeDirectory();
    // An earlier turn that cannot be saved is no reason to leave this one unsaved too.
    await this.recover().catch(() => undefined);
    const [cache, before] = await this.#start(false, signal).catch((error: unknown) => {
      // The cache borrows the user's objects, which `git gc` may have removed.
      if (errorCode(error) === "git-failed") return this.#start(true, signal);
      throw error;
    });
    const journal = new Journal(this.#place.directory);
    const release = (): Promise<void> => journal.remove().finally(() => cache.release());
    const start = { label, index: relative(this.#place.directory, cache.index), before };
    await journal.append(start).catch(async (error: unknown) => {
      await release();
      throw error;
    });
    const saves: Promise<FileEdit[]>[] = [];
    let ended: Promise<Checkpoint> | undefined;
    const noteSave = async (path: string, replaced: Buffer | undefined): Promise<FileEdit[]> => {
      const edits = await readSave(this.root, path, replaced);
      // The journal matters only after a crash, so the turn goes on without it.
      for (const edit of edits) await journal.append(edit).catch(() => undefined);
      return edits;
    };
    return {
      absorb: async (path, replaced) => {
        if (ended) return;
        saves.push(noteSave(path, replaced));
        await saves.at(-1);
      },
      end: () =>
        (ended ??= Promise.all(saves)
          .then((own) => this.#finish(cache, start, own.flat(), false))
          .finally(release)),
    };
  }

  /**
   * Ends the turns whose process was killed, and gives those that changed files. Call it at start-up, since
   * whatever changes until then counts as theirs; {@link CheckpointStore.begin} also does.
   */
  recover(): Promise<Checkpoint[]> {
    return this.#inOrder(async () => {
      const { directory } = this.#place;
      const recovered: Checkpoint[] = [];
      for await (const journal of Journal.abandoned(directory)) {
        let cache: Cache | undefined;
        try {
          const [start, ...own] = await journal.read();
          cache = start && (await Cache.resume(this.#place, start.index));
          if (start && cache) recovered.push(await this.#finish(cache, start, own, true));
        } finally {
          await journal.remove();
          await cache?.release();
        }
      }
      return recovered.filter(({ files }) => files.length > 0);
    });
  }

  /**
   * Makes edits on top of whatever is on disk, all or none, as a checkpoint that can be undone. It takes no
   * snapshot. With conflicts, or nothing to change, there is no checkpoint.
   */
  write(wanted: readonly FileEdit[], { label = "" }: { readonly label?: string } = {}): Promise<WriteResult> {
    return this.#inOrder(async () => {
      const { edits, conflicts } = await planEdits(this.root, wanted);
      if (conflicts.length > 0 || edits.length === 0) return { checkpoint: undefined, conflicts };
      return { checkpoint: summary(await this.#saveAndWrite(edits, { label }), false), conflicts };
    });
  }

  /** The checkpoints that are kept, newest first. */
  async list(): Promise<Checkpoint[]> {
    const all = await disk.loadAll(this.#place.directory);
    return all.filter(({ undoes }) => !undoes).map((saved) => summary(saved, !!undoOf(saved.id, all)));
  }

  /**
   * The files that a turn changed and that still differ from how they were before it.
   * @throws ShijimiError `checkpoint-gone` or `checkpoint-version`.
   */
  async changes(id: string): Promise<ChangeSet> {
    const { root, directory } = this.#place;
    const { changes } = await disk.load(directory, id);
    const remaining = new Map<string, disk.Change<disk.Extent>>();
    for (const change of changes) {
      const file = await whatRemains(root, change.file, (side) => disk.read(directory, id, change[side]));
      if (file) remaining.set(file.path, { ...change, file });
    }
    return {
      root,
      files: [...remaining.values()].map(({ file }) => file),
      async load({ path }) {
        const change = remaining.get(path);
        if (!change) throw new RangeError(`"${path}" is not one of the changed files`);
        return loadDiff(root, change.file, () => disk.read(directory, id, change.before));
      },
    };
  }

  /** Takes a turn's changes out of the files, keeping every other edit. Does nothing if it is undone already. */
  undo(id: string, options: UndoOptions = {}): Promise<UndoResult> {
    return this.#inOrder(async () => {
      const saved = await disk.load(this.#place.directory, id);
      const undone = undoOf(id, await disk.loadAll(this.#place.directory, id));
      return this.#takeBack(undone ? undefined : saved, options);
    });
  }

  /** Puts back what {@link CheckpointStore.undo} took out. Does nothing if the turn is not undone. */
  redo(id: string, options: UndoOptions = {}): Promise<UndoResult> {
    return this.#inOrder(async () =>
      this.#takeBack(undoOf(id, await disk.loadAll(this.#place.directory, id)), options),
    );
  }

  #inOrder<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#last.then(work);
    this.#last = result.catch(() => undefined);
    return result;
  }

  async #start(fresh: boolean, signal: AbortSignal | undefined): Promise<[Cache, Snapshot]> {
    const { repository } = this.#place;
    const index = repository && (await statIfAny(join(repository.gitDir, "index")));
    const cache = await Cache.open(this.#place, { fresh, signal });
    try {
      const state = `${cache.gitDir} ${index?.ino} ${index?.mtimeMs}`;
      const forced = cache.mirrorsIndex || state === this.#aligned ? [] : await this.#align(cache, signal);
      const snapshot = await takeSnapshot(cache, { forced: new Set(forced), signal });
      this.#aligned = snapshot.ignoresChanged ? undefined : state;
      return [cache, snapshot];
    } catch (error) {
      await cache.release();
      throw error;
    }
  }

  /** Drops files that have become ignored, and gives those to add because the user tracks them regardless. */
  async #align(cache: Cache, signal: AbortSignal | undefined): Promise<string[]> {
    await cache.copyIgnores();
    const args = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
    const [ours, theirs] = await Promise.all([
      cache.run(args, { signal }),
      this.#place.repository?.run(args, { signal }),
    ]);
    const missing = new Set(theirs?.fields);
    await cache.removeEntries(
      ours.fields.filter((path) => !missing.delete(path)),
      { signal },
    );
    return [...missing];
  }

  async #finish(
    cache: Cache,
    { label, before }: Start,
    own: readonly FileEdit[],
    interrupted: boolean,
  ): Promise<Checkpoint> {
    const { directory } = this.#place;
    const snapshot = (): Promise<Snapshot> => takeSnapshot(cache, { earlier: before });
    // Git gives up on a file that shrinks while it is read.
    const after = await snapshot().catch(snapshot);
    if (after.ignoresChanged) this.#aligned = undefined;
    const { changes, uncovered } = await compareSnapshots(cache, before, after, own);
    const saved = await disk.save(directory, { kind: "turn", label, uncovered, interrupted }, changes);
    if (saved.changes.length > 0) await disk.prune(directory);
    return summary(saved, false);
  }

  async #takeBack(saved: disk.Saved | undefined, { skipConflicts }: UndoOptions): Promise<UndoResult> {
    if (!saved) return { paths: [], conflicts: [] };
    const { root, directory } = this.#place;
    const wanted: FileEdit[] = [];
    for (const { file, ...extents } of saved.changes) {
      const before = await disk.read(directory, saved.id, extents.before);
      wanted.push(...revertFile(file, before, await disk.read(directory, saved.id, extents.after)));
    }
    const { edits, conflicts } = await planEdits(root, wanted);
    if (conflicts.length > 0 && !skipConflicts) return { paths: [], conflicts };

    // A redo is the undo of this.
    await this.#saveAndWrite(edits, { label: saved.label, undoes: saved.id });
    return { paths: edits.map(({ path }) => path), conflicts };
  }

  /** What is about to be overwritten is saved first, so that not even a crash loses it. */
  async #saveAndWrite(
    edits: readonly FileEdit[],
    head: Pick<disk.Saved, "label" | "undoes">,
  ): Promise<disk.Saved> {
    const { root, directory } = this.#place;
    await this.#makeDirectory();
    const changes = edits.map(({ path, from, to }) => ({
      file: describeChange({ path }, from, to),
      before: from,
      after: to,
    }));
    const saved = await disk.save(directory, { ...head, kind: "write", uncovered: [] }, changes);
    try {
      await writeEdits(root, edits);
    } catch (error) {
      await disk.remove(directory, saved.id);
      throw error;
    }
    await disk.prune(directory);
    return saved;
  }

  async #makeDirectory(): Promise<void> {
    await mkdir(this.#place.directory, { recursive: true, mode: 0o700 });
  }
}

/** A turn's row for a file, brought up to date with the disk. */
async function whatRemains(
  root: string,
  file: ChangedFile,
  saved: (side: "before" | "after") => Promise<FileContent | undefined>,
): Promise<ChangedFile | undefined> {
  try {
    const [after, moved] = await Promise.all([saved("after"), readContent(root, file.path)]);
    if (sameContent(moved, after)) return file;
    // A rename that has been taken back is a plain file under its old name again.
    const where = moved || file.oldPath === undefined ? file : { path: file.oldPath };
    const [before, now] = [await saved("before"), moved ?? (await readContent(root, where.path))];
    return sameContent(before, now) && !("oldPath" in where) ? undefined : describeChange(where, before, now);
  } catch (error) {
    if (errorCode(error) === "file-too-large") return file;
    throw error;
  }
}

/** A save as an edit. A file that no checkpoint could hold, as one outside the root, gives none. */
async function readSave(root: string, given: string, replaced: Buffer | undefined): Promise<FileEdit[]> {
  try {
    const path = relative(root, await realpath(resolve(root, given))).replaceAll(sep, "/");
    const to = await readContent(root, path);
    return [{ path, from: to && replaced && { ...to, bytes: replaced }, to }];
  } catch {
    return [];
  }
}

/** The undo that is in force on a checkpoint: one that has not itself been taken back. */
function undoOf(id: string, all: readonly disk.Saved[]): disk.Saved | undefined {
  return all.find((saved) => saved.undoes === id && !undoOf(saved.id, all));
}

function summary(saved: disk.Saved, undone: boolean): Checkpoint {
  const { id, kind, label, time, changes, uncovered, interrupted = false } = saved;
  return { id, kind, label, time, files: changes.map(({ file }) => file), uncovered, undone, interrupted };
}
