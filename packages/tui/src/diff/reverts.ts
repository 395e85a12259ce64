import { plural, ShijimiError } from "@shijimi/core";
import { type Checkpoint, type FileEdit, revertEdits } from "@shijimi/core/git";
import type { App } from "../app/app.ts";
import { checkpointStore } from "../repository/feature.ts";
import type { DiffView } from "./view.ts";

/** Reverts in diff mode. Each is a checkpoint, so what it overwrites outlasts the editor. */
export class Reverts {
  readonly #app: App;
  readonly #stacks = { undo: [] as Checkpoint[], redo: [] as Checkpoint[] };

  constructor(app: App) {
    this.#app = app;
  }

  async revert(view: DiffView, scope: "hunk" | "file"): Promise<void> {
    const { diff, pane } = view;
    if (!diff || !pane) return;
    view.requireFiles();
    const { path } = diff.file;
    const hunks = scope === "hunk" && diff.text.hunks.length > 0 ? pane.hunks : undefined;
    if (hunks?.length === 0) return this.#app.say("There is no hunk here; ]c goes to the next");
    const edits = revertEdits(diff, hunks);
    if (edits.length === 0) return this.#app.say(`${path} cannot be reverted from here; use git`, "warning");
    const what = hunks && diff.before && diff.after ? `${plural(hunks.length, "hunk")} of ${path}` : path;
    await this.#write(view, edits, what, diff.before ? "Reverted" : "Deleted");
  }

  async revertAll(view: DiffView): Promise<void> {
    const { changes } = view;
    if (changes.files.length === 0) return this.#app.say("There is nothing to revert");
    const edits: FileEdit[] = [];
    for (const file of changes.files) {
      const more = revertEdits(await changes.load(file));
      if (more.length === 0)
        return this.#app.say(`Nothing was reverted: ${file.path} is too large`, "warning");
      edits.push(...more);
    }
    await this.#write(view, edits, plural(changes.files.length, "file"), "Reverted");
  }

  async travel(view: DiffView, way: "undo" | "redo"): Promise<void> {
    const checkpoint = this.#stacks[way].at(-1);
    if (!checkpoint) return this.#app.say(`There is no revert to ${way}`);
    this.#refuseUnsaved(view, checkpoint.files);
    const { conflicts, paths } = await (await checkpointStore(this.#app))[way](checkpoint.id);
    this.#stacks[way].pop();
    if (conflicts.length > 0) {
      const message = `Cannot ${way}: the same lines of ${conflicts.join(", ")} have changed since. :checkpoints still has the text.`;
      return this.#app.say(message, "warning");
    }
    this.#stacks[way === "undo" ? "redo" : "undo"].push(checkpoint);
    await this.#showResult(view);
    for (const path of paths) if (await view.showFile(path)) break;
    this.#app.say(`${way === "undo" ? "Undid" : "Redid"}: ${checkpoint.label}`);
  }

  async #write(view: DiffView, edits: readonly FileEdit[], what: string, verb: string): Promise<void> {
    this.#refuseUnsaved(view, edits);
    const store = await checkpointStore(this.#app);
    const { checkpoint, conflicts } = await store.write(edits, { label: `Revert ${what}` });
    if (checkpoint) {
      this.#stacks.undo.push(checkpoint);
      this.#stacks.redo.length = 0;
    }
    await this.#showResult(view);
    if (conflicts.length > 0)
      this.#app.say(`Not reverted: ${conflicts.join(", ")} has changed since it was shown`, "warning");
    // With no checkpoint, u would undo an earlier revert.
    else this.#app.say(checkpoint ? `${verb} ${what}; u undoes that` : "That was reverted already");
  }

  #refuseUnsaved(view: DiffView, files: readonly { readonly path: string }[]): void {
    const unsaved = files.find(({ path }) => this.#app.editor.find(view.absolute(path))?.dirty);
    if (unsaved)
      throw new ShijimiError(
        "unsaved",
        `${unsaved.path} has unsaved edits. Save it first: Enter, then Ctrl+S.`,
      );
  }

  async #showResult(view: DiffView): Promise<void> {
    const refreshed = view.refresh();
    this.#app.emit("workspace-changed");
    await refreshed;
  }
}
