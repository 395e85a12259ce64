import { isDeepStrictEqual } from "node:util";
import { Emitter } from "../emitter.ts";
import type { GitHub } from "./github.ts";
import type { PullRequest } from "./pull-request.ts";

/** At most 360 look-ups an hour, of a few points each, against GitHub's allowance of 5,000 points. */
const INTERVAL_MS = 10_000;
/** After a quiet spell, this many look-ups go without a wait. */
const BURST = 6;

/** Options of {@link PullRequestWatcher}. */
export interface PullRequestWatcherOptions {
  readonly github: GitHub;
  /** Milliseconds between look-ups when they keep being asked for. Default: 10,000. */
  readonly interval?: number;
}

/** Events of {@link PullRequestWatcher}. */
export interface PullRequestWatcherEvents {
  /** `askedAt` is when the look-up began, by `performance.now`, to tell it from a newer answer got elsewhere. */
  change: [pullRequest: PullRequest | null | undefined, askedAt: number];
  /** GitHub could not be asked. That is everyday life without `gh` or a network, so show it only on request. */
  error: [error: Error];
}

/** Keeps the `pullRequest` fact. It never polls: call {@link refresh} when something may have changed. */
export class PullRequestWatcher extends Emitter<PullRequestWatcherEvents> {
  readonly #github: GitHub;
  readonly #interval: number;
  #pullRequest: PullRequest | null | undefined;
  #lookUp: AbortController | undefined;
  #timer: NodeJS.Timeout | undefined;
  #wanted = false;
  #closed = false;
  /** The time before which no look-up starts. */
  #notBefore = -Infinity;

  constructor({ github, interval = INTERVAL_MS }: PullRequestWatcherOptions) {
    super();
    if (!github) throw new TypeError("github must be a GitHub");
    this.#github = github;
    this.#interval = interval;
  }

  /** `null` if GitHub says that the branch has none; `undefined` if that is not known. */
  get pullRequest(): PullRequest | null | undefined {
    return this.#pullRequest;
  }

  /** Asks GitHub again, as soon as the rate allows. Calls made meanwhile share one look-up. */
  refresh(): void {
    this.#wanted = true;
    if (this.#closed || this.#lookUp || this.#timer) return;
    const wait = this.#notBefore - performance.now();
    if (wait > 0) this.#timer = setTimeout(() => void this.#ask(), wait).unref();
    else void this.#ask();
  }

  /** Another branch is checked out: forgets the answer, and any on its way, then asks again. */
  reset(): void {
    this.#lookUp?.abort();
    this.#lookUp = undefined;
    this.#publish(undefined, performance.now());
    this.refresh();
  }

  /** Ends any look-up. No event follows. */
  close(): void {
    this.#closed = true;
    this.#lookUp?.abort();
    clearTimeout(this.#timer);
    this.removeAllListeners();
  }

  /** `close`, for `using`. */
  [Symbol.dispose](): void {
    this.close();
  }

  async #ask(): Promise<void> {
    const { signal } = (this.#lookUp = new AbortController());
    this.#timer = undefined;
    this.#wanted = false;
    const askedAt = performance.now();
    this.#notBefore = Math.max(this.#notBefore, askedAt - (BURST - 1) * this.#interval) + this.#interval;
    const answer = await this.#github.currentPullRequest({ signal }).catch((error: Error) => {
      if (!signal.aborted) this.emit("error", error);
      return undefined;
    });
    if (signal.aborted) return;
    this.#lookUp = undefined;
    if (this.#wanted) this.refresh();
    this.#publish(answer, askedAt);
  }

  #publish(pullRequest: PullRequest | null | undefined, askedAt: number): void {
    if (isDeepStrictEqual(pullRequest, this.#pullRequest)) return;
    this.#pullRequest = pullRequest;
    this.emit("change", pullRequest, askedAt);
  }
}
