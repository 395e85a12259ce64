import { type DiffOutcome, type DiffProposal, plural } from "@shijimi/core";
import type { App } from "../app/app.ts";
import { look, span } from "../screen/style.ts";
import { BUSY_MS, isAtWork } from "./attention.ts";
import type { Preferences } from "./pane.ts";
import { ProposalView } from "./proposal-view.ts";

/** The proposed changes that wait for an answer. The oldest is shown; the keyboard is never moved. */
export class Proposals {
  readonly #app: App;
  readonly #preferences: Preferences;
  readonly #queue: ProposalView[] = [];
  /** Set while the oldest waits for the user to pause. */
  #stopWaiting: (() => void) | undefined;

  constructor(app: App, preferences: Preferences) {
    this.#app = app;
    this.#preferences = preferences;
    app.onQuit(() => [...this.#queue].forEach((view) => view.reject()));
    app.statusLine.items.add(() => {
      if (!this.view || app.layout.main === this.view) return undefined;
      return [
        span(`${plural(this.#queue.length, "proposed change")} (Space G)`, { ...look.warning, bold: true }),
      ];
    });
  }

  get view(): ProposalView | undefined {
    return this.#queue[0];
  }

  add(proposal: DiffProposal, signal: AbortSignal): Promise<DiffOutcome> {
    if (signal.aborted) return Promise.resolve({ accepted: false });
    return new Promise((resolve) => {
      const abort = (): void => view.reject();
      const view: ProposalView = new ProposalView(this.#app, proposal, {
        preferences: this.#preferences,
        waiting: () => this.#queue.length - 1,
        answer: (outcome) => {
          signal.removeEventListener("abort", abort);
          this.#remove(view, signal.aborted);
          resolve(outcome);
        },
      });
      signal.addEventListener("abort", abort);
      if (this.#queue.push(view) === 1) this.#showWhenFree();
      this.#app.redraw();
    });
  }

  /** Brings the oldest to the front. Returns whether that changed anything. */
  raise(): boolean {
    const { view } = this;
    if (!view || this.#app.layout.main === view) return false;
    this.#stopWaiting?.();
    this.#app.layout.showMain(view);
    this.#app.background(Promise.resolve().then(() => view.compare()));
    return true;
  }

  #remove(view: ProposalView, withdrawn: boolean): void {
    const index = this.#queue.indexOf(view);
    if (index >= 0) this.#queue.splice(index, 1);
    this.#app.layout.hideMain(view);
    if (index !== 0) return;
    // Only someone who has just answered expects the next one under their fingers.
    if (withdrawn) this.#showWhenFree();
    else this.raise();
  }

  /** An Enter or Esc meant for the text must not answer a proposal that has just appeared. */
  #showWhenFree(): void {
    const app = this.#app;
    this.#stopWaiting?.();
    if (!this.view || !isAtWork(app)) return void this.raise();
    const timer = setTimeout(() => !isAtWork(app) && this.raise(), BUSY_MS + 50);
    const postpone = (): void => void timer.refresh();
    app.on("input", postpone);
    this.#stopWaiting = () => {
      clearTimeout(timer);
      app.off("input", postpone);
    };
  }
}
