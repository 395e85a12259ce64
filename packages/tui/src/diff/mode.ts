import { errorCode } from "@shijimi/core";
import type { Checkpoint } from "@shijimi/core/git";
import type { App } from "../app/app.ts";
import { checkpointStore, repositoryWatcher } from "../repository/feature.ts";
import { copyText } from "../widgets/clipboard.ts";
import { pick } from "../widgets/picker.ts";
import { isAtWork } from "./attention.ts";
import { changesSince, type ShowOptions } from "./open.ts";
import type { DiffPane, Preferences } from "./pane.ts";
import { Proposals } from "./proposals.ts";
import { Reverts } from "./reverts.ts";
import { type DiffSource, DiffView } from "./view.ts";

/** A wait longer than this, in milliseconds, is explained. */
const SLOW_MS = 400;
const READING = "Reading the changes…";

/** What diff mode keeps for one editor: the open view, the proposals that wait, and the reverts to undo. */
export class DiffMode {
  view: DiffView | undefined;
  readonly proposals: Proposals;
  readonly reverts: Reverts;
  readonly #app: App;
  readonly #preferences: Preferences = {};
  #fromSide = false;

  constructor(app: App) {
    this.#app = app;
    this.proposals = new Proposals(app, this.#preferences);
    this.reverts = new Reverts(app);
    const changed = (): void => this.view?.invalidate();
    app
      .on("workspace-changed", changed)
      .on("trust", changed)
      .on("window-focus", (focused) => focused && changed());
    // The repository feature reports a watcher that cannot open.
    repositoryWatcher(app).then(
      (watcher) => watcher.on("refs", changed),
      () => undefined,
    );
  }

  /** Without a `path`, it starts where the user is, if that file has changed. */
  async show(source: DiffSource, options: ShowOptions): Promise<DiffView> {
    const view = await this.#prepare(source, options);
    this.#present(view, options);
    return view;
  }

  async showCommit(base: string | undefined, options: ShowOptions = {}): Promise<void> {
    // A proposal that a file has been opened over is still waiting for its answer.
    if (!base && !options.passive && !options.path && this.proposals.raise())
      return this.#app.layout.focus("main");
    const source = {
      title: `Changes since ${base ?? "HEAD"}`,
      changes: () => changesSince(this.#app, base),
    };
    try {
      await this.#offer(source, options, "Space G");
    } catch (error) {
      const turn = !base && errorCode(error) === "not-a-repository" && (await this.#lastTurn());
      if (!turn) throw error;
      await this.showCheckpoint(turn, options);
    }
  }

  async showCheckpoint(checkpoint: Checkpoint, options: ShowOptions = {}): Promise<void> {
    const { id, label, kind, files, interrupted } = checkpoint;
    if (files.length === 0) return this.#app.say("The turn changed no files");
    const store = await checkpointStore(this.#app);
    const name = label.split("\n")[0];
    const what = interrupted ? "Changes since the interrupted turn began" : "Changes of the turn";
    const title = kind === "turn" ? what + (name ? `: ${name}` : "") : `Changes of "${name}"`;
    await this.#offer({ title, changes: () => store.changes(id), context: "checkpoint" }, options, "Space D");
  }

  async showLastTurn(): Promise<void> {
    const turn = await this.#lastTurn();
    return turn ? this.showCheckpoint(turn) : this.#app.say("No turn has changed a file yet");
  }

  async chooseCheckpoint(): Promise<void> {
    const all = await (await checkpointStore(this.#app)).list();
    if (all.length === 0) return this.#app.say("There are no checkpoints yet");
    const choices = all.map((value) => {
      const time = new Date(value.time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
      return {
        value,
        label: value.label.split("\n")[0] || "A turn",
        detail: [value.interrupted && "interrupted", value.undone && "undone", time]
          .filter(Boolean)
          .join(", "),
      };
    });
    const chosen = await pick(this.#app, { title: "Checkpoints", choices });
    if (chosen) await this.showCheckpoint(chosen);
  }

  /** Closes the view, and gives the keyboard back to the side column if it was asked for there. */
  leave(): void {
    this.view?.close();
    if (this.#fromSide) this.#app.layout.focus("side");
  }

  copy(pane: DiffPane): void {
    const { side, lines } = pane.selectedLines;
    copyText(this.#app, lines.map((line) => pane.diff[side][line]).join(""), "the diff");
    pane.select(false);
  }

  async #lastTurn(): Promise<Checkpoint | undefined> {
    return (await (await checkpointStore(this.#app)).list()).find(({ kind }) => kind === "turn");
  }

  async #offer(source: DiffSource, options: ShowOptions, keys: string): Promise<void> {
    const view = await this.#prepare(source, options);
    if (options.passive && isAtWork(this.#app))
      this.#app.say(`There are changes to review: ${keys} shows them`);
    else this.#present(view, options);
  }

  async #prepare(source: DiffSource, { path, passive }: ShowOptions): Promise<DiffView> {
    const { editor, layout, statusLine } = this.#app;
    const slow = setTimeout(() => this.#app.say(READING), SLOW_MS);
    const changes = await source.changes().finally(() => clearTimeout(slow));
    if (statusLine.message?.text === READING) statusLine.message = undefined;
    const view: DiffView = new DiffView(this.#app, source, changes, this.#preferences, () => {
      if (this.view !== view) return;
      this.view = undefined;
      layout.hideMain(view);
      source.onClose?.();
    });
    const start = path ?? (passive ? undefined : editor.active.path);
    if (start === undefined || !(await view.showFile(start))) {
      await view.showIndex(0);
      if (path !== undefined) this.#app.say(`${path} has no changes`);
    }
    return view;
  }

  #present(view: DiffView, { passive }: ShowOptions): void {
    const { layout, typing } = this.#app;
    this.view?.close();
    this.view = view;
    this.#fromSide = !passive && layout.pane === "side";
    layout.showMain(view);
    if (passive) this.proposals.raise();
    if (!passive || (layout.pane === "side" && !typing)) layout.focus("main");
  }
}
