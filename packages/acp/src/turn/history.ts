import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { errorMessage, ShijimiError } from "@shijimi/core";
import type { Checkpoint, CheckpointStore, Recording } from "@shijimi/core/git";
import { realPath } from "@shijimi/core/system";
import type { Transcript } from "../transcript.ts";
import type { Workspace } from "./workspace.ts";

/** A buffer that turns clean was saved, not reloaded, if its file was written this recently. */
const JUST_SAVED_MS = 2000;
/** A label is stored, so it holds no more of a prompt than a list can show. */
const LABEL_CHARACTERS = 100;

const pathsIn = ({ files }: Checkpoint): string[] =>
  files.flatMap(({ path, oldPath }) => (oldPath ? [path, oldPath] : path));

/** Keeps what the user saves during a turn out of its checkpoint. Returns the way to stop. */
function absorbSaves({ host }: Workspace, recording: Recording): () => Promise<void> {
  /** The bytes on disk of each file since it was seen to have unsaved edits. */
  const onDisk = new Map<string, Buffer | undefined>();
  async function look(): Promise<void> {
    const dirty = (await host.documents()).flatMap(({ path, dirty }) => (dirty ? path : []));
    for (const [path, replaced] of onDisk) {
      if (dirty.includes(path)) continue;
      onDisk.delete(path);
      if (Date.now() - (await stat(path)).mtimeMs < JUST_SAVED_MS)
        await recording.absorb(realPath(path), replaced);
    }
    for (const path of dirty)
      if (!onDisk.has(path)) onDisk.set(path, await readFile(path).catch(() => undefined));
  }
  // A file that cannot be read is not in the checkpoint either.
  let looking = look().catch(() => {});
  const unsubscribe = host.subscribe?.(({ type }) => {
    if (type === "documents") looking = looking.then(look).catch(() => {});
  });
  return () => (unsubscribe?.(), looking.then(look).catch(() => {}));
}

/** The checkpoints of one session's turns. */
export class History {
  readonly workspace: Workspace;
  readonly transcript: Transcript;
  readonly store: () => Promise<CheckpointStore>;
  readonly #turns: { checkpoint: Checkpoint; entry: number }[] = [];

  constructor(workspace: Workspace, transcript: Transcript, store: () => Promise<CheckpointStore>) {
    this.workspace = workspace;
    this.transcript = transcript;
    this.store = store;
  }

  /** The latest turn that changed files and is not undone. */
  get latest(): Checkpoint | undefined {
    return this.#turns.findLast(({ checkpoint }) => !checkpoint.undone)?.checkpoint;
  }

  /** Takes the snapshot before a turn, and returns the way to end it. Neither throws: the user is told instead. */
  async begin(title: string, signal: AbortSignal): Promise<() => Promise<Checkpoint | undefined>> {
    const warn = (error: unknown): undefined => {
      if (!signal.aborted)
        this.transcript.notice("warning", `This turn cannot be undone: ${errorMessage(error)}`);
    };
    let recording: Recording | undefined;
    try {
      const store = await this.store();
      const label = title.trim().slice(0, LABEL_CHARACTERS).split("\n", 1)[0];
      const begun = (recording = await store.begin({ label, signal }));
      const stop = absorbSaves(this.workspace, begun);
      return () =>
        stop()
          .then(() => begun.end())
          .catch(warn);
    } catch (error) {
      warn(error);
      // Left open, it would one day be recovered as an interrupted turn.
      await recording?.end().catch(() => {});
      return () => Promise.resolve(undefined);
    }
  }

  /** Lists a turn's changes, brings buffers up to date, and says which could not be. */
  async add(checkpoint: Checkpoint): Promise<void> {
    if (checkpoint.files.length + checkpoint.uncovered.length === 0) return;
    const entry = this.transcript.add({ type: "changes", checkpoint });
    if (checkpoint.files.length > 0) this.#turns.push({ checkpoint, entry });
    const paths = await this.#absolute([...pathsIn(checkpoint), ...checkpoint.uncovered]);
    await this.workspace.reload(paths);
    const unsaved = await this.workspace.unsaved(paths);
    if (unsaved.length > 0)
      this.transcript.notice(
        "warning",
        `Conflict: ${unsaved.join(", ")} changed on disk. Your unsaved edits are kept in the editor.`,
      );
  }

  async takeBack(way: "undo" | "redo"): Promise<Checkpoint> {
    const standing = this.#turns.findLastIndex(({ checkpoint }) => !checkpoint.undone);
    const turn = this.#turns[way === "undo" ? standing : standing + 1];
    if (!turn) throw new ShijimiError(`nothing-to-${way}`, `There is no turn to ${way}.`);
    const paths = await this.#absolute(pathsIn(turn.checkpoint));
    const unsaved = await this.workspace.unsaved(paths);
    if (unsaved.length > 0)
      throw new ShijimiError(
        "unsaved",
        `Cannot ${way}: there are unsaved edits in ${unsaved.join(", ")}. Save first.`,
      );
    const { conflicts } = await (await this.store())[way](turn.checkpoint.id);
    if (conflicts.length > 0)
      throw new ShijimiError(
        "conflict",
        `Cannot ${way}: the same lines of ${conflicts.join(", ")} have changed since. Nothing was written.`,
      );
    turn.checkpoint = { ...turn.checkpoint, undone: way === "undo" };
    turn.entry = this.transcript.put(turn.entry, { type: "changes", checkpoint: turn.checkpoint });
    await this.workspace.reload(paths);
    return turn.checkpoint;
  }

  async #absolute(names: readonly string[]): Promise<string[]> {
    const root = realPath((await this.store()).root);
    return names.map((name) => join(root, name));
  }
}
