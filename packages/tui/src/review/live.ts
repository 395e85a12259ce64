import { errorCode, ShijimiError } from "@shijimi/core";
import type { RepositoryWatcher } from "@shijimi/core/git";
import { GitHub, type PullRequest, PullRequestWatcher } from "@shijimi/core/review";
import type { App } from "../app/app.ts";

/** Keeps one editor's `pullRequest` fact current. It asks GitHub only when something has happened. */
export class LivePullRequest {
  /** Told of each new state of the branch's pull request. */
  onChange: ((pullRequest: PullRequest, askedAt: number) => void) | undefined;
  readonly #app: App;
  readonly #git: RepositoryWatcher;
  #link: { github: GitHub; watcher: PullRequestWatcher } | undefined;

  constructor(app: App, git: RepositoryWatcher) {
    this.#app = app;
    this.#git = git;
    let branch = git.facts.branch?.name;
    git.on("facts", (facts) => {
      if (branch !== (branch = facts.branch?.name)) this.#connect()?.watcher.reset();
    });
    git.on("refs", () => this.refresh());

    // A save is announced just before its `workspace-changed`, and changes nothing on GitHub.
    let saved = false;
    app.editor.on("saved", () => (saved = true));
    app.on("workspace-changed", () => {
      if (!saved) this.refresh();
      saved = false;
    });
    app.on("window-focus", (focused) => focused && this.refresh());
    app.onQuit(() => this.#link?.watcher.close());
    this.refresh();
  }

  get github(): GitHub {
    const github = this.#connect()?.github;
    if (!github) throw new ShijimiError("not-a-repository", "Pull requests need a git repository");
    return github;
  }

  /** The branch's pull request as last heard of. */
  get known(): PullRequest | undefined {
    return this.#link?.watcher.pullRequest ?? undefined;
  }

  /** The branch's pull request as it stands now, for a task that needs one. */
  async current(): Promise<PullRequest> {
    const pullRequest = await this.github.currentPullRequest().finally(() => this.refresh());
    if (!pullRequest) throw new ShijimiError("no-pull-request", "This branch has no open pull request");
    return pullRequest;
  }

  refresh(): void {
    this.#connect()?.watcher.refresh();
  }

  /** The folder may become a repository at any time. */
  #connect(): { github: GitHub; watcher: PullRequestWatcher } | undefined {
    const { repository } = this.#git;
    if (this.#link || !repository) return this.#link;
    const github = new GitHub({ repository });
    const watcher = new PullRequestWatcher({ github }).on("change", (pullRequest, askedAt) => {
      this.#app.suggestions.update({ pullRequest });
      if (pullRequest) this.onChange?.(pullRequest, askedAt);
    });
    // Without gh, a login or a network there is no pull request to suggest, and nothing to say.
    watcher.on("error", (error) => errorCode(error) === "listener-failed" && this.#app.report(error));
    return (this.#link = { github, watcher });
  }
}
