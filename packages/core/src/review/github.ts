import { devNull } from "node:os";
import { errorCode, ShijimiError } from "../conventions.ts";
import { currentBranch } from "../git/facts.ts";
import type { Abortable, Repository } from "../git/repository.ts";
import { allNodes, type Endpoint, type Page, page, request } from "./api.ts";
import { type CheckLog, readCheckLogs } from "./check-logs.ts";
import { gh, GhError } from "./gh.ts";
import { type PullRequest, readPullRequest } from "./pull-request.ts";
import { readBranchOrigin, readRemotes, type Remote } from "./remotes.ts";

/** GraphQL's `Int`. */
const MAX_NUMBER = 2 ** 31 - 1;

const OPEN = `query OpenPullRequests($owner: String!, $name: String!, $branch: String, $after: String) {
  viewer { login }
  repository(owner: $owner, name: $name) {
    nameWithOwner
    parent { nameWithOwner }
    pullRequests(
      headRefName: $branch, states: OPEN, first: 100, after: $after, orderBy: { field: CREATED_AT, direction: DESC }
    ) ${page("number title headRefName author { login } headRepository { nameWithOwner }")}
  }
}`;

interface OpenNode {
  number: number;
  title: string;
  headRefName: string;
  author: { login: string } | null;
  headRepository: { nameWithOwner: string } | null;
}

interface OpenAnswer {
  viewer: { login: string };
  repository: {
    nameWithOwner: string;
    parent: { nameWithOwner: string } | null;
    pullRequests: Page<OpenNode>;
  };
}

function listOpen(endpoint: Endpoint, repository: string, variables: object): Promise<OpenAnswer> {
  const [owner, name] = repository.split("/");
  return request(endpoint, OPEN, { owner, name, ...variables });
}

/** Passes over a repository or pull request that is gone, or hidden from the viewer. */
function unlessGone(error: unknown): undefined {
  if (errorCode(error) !== "github-not-found") throw error;
}

/** Adds one setting to those that git already takes from the environment. */
function withoutHooks(): Record<string, string> {
  const index = Number(process.env.GIT_CONFIG_COUNT) || 0;
  return {
    GIT_CONFIG_COUNT: `${index + 1}`,
    [`GIT_CONFIG_KEY_${index}`]: "core.hooksPath",
    [`GIT_CONFIG_VALUE_${index}`]: devNull,
  };
}

/** The repository that `gh` takes a folder to belong to. */
interface Home {
  readonly host: string;
  readonly name: string;
  /** Asked for when first needed. */
  parent?: string | null;
}

/** Options of {@link GitHub}. */
export interface GitHubOptions {
  readonly repository: Repository;
}

/** One row of a list of pull requests. */
export interface PullRequestSummary {
  readonly number: number;
  readonly title: string;
  readonly author: string;
  readonly headBranch: string;
}

/**
 * The GitHub side of one working tree. It holds no resource. Every method throws {@link GhError} when GitHub
 * cannot be asked, and ShijimiError `github-refused` or `github-not-found` when it answers no.
 */
export class GitHub {
  readonly repository: Repository;
  #known: { readonly remotes: string; readonly home: Home } | undefined;

  constructor({ repository }: GitHubOptions) {
    if (!repository) throw new TypeError("repository must be a Repository");
    this.repository = repository;
  }

  /**
   * The open pull request of the checked-out branch, or `null` if GitHub says there is none. It must come from
   * the repository that the branch is pushed to, or from the user's own fork: a stranger's is not ours.
   * @throws ShijimiError `detached-head`.
   */
  async currentPullRequest({ signal }: Abortable = {}): Promise<PullRequest | null> {
    const remotes = await readRemotes(this.repository);
    const origin = await readBranchOrigin(this.repository, remotes);
    if (!origin)
      throw new ShijimiError("detached-head", "No branch is checked out, so it has no pull request");
    const home = await this.#home(remotes, signal);
    const endpoint = this.#endpoint(home, signal);
    const { branch, number } = origin;
    let source = origin.remote?.repository ?? home.name;
    if (number) {
      const pullRequest = await readPullRequest(endpoint, source, number);
      return pullRequest.state === "open" ? pullRequest : null;
    }

    // The set grows as it is walked: a fork's pull requests live in its parent.
    const places = new Set([source, home.name].map((name) => name.toLowerCase()));
    for (const place of places) {
      const first = await listOpen(endpoint, place, { branch }).catch(
        place === home.name ? null : unlessGone,
      );
      if (!first) continue;
      const { viewer, repository } = first;
      // GitHub answers under the current name of a repository that was renamed.
      if (place === source.toLowerCase()) source = repository.nameWithOwner;
      if (repository.parent) places.add(repository.parent.nameWithOwner.toLowerCase());
      const open = await allNodes(
        repository.pullRequests,
        async (after) => (await listOpen(endpoint, place, { branch, after })).repository.pullRequests,
      );
      const ours =
        open.find(({ headRepository }) => headRepository?.nameWithOwner === source) ??
        open.find(({ headRepository }) => headRepository?.nameWithOwner.startsWith(`${viewer.login}/`));
      if (ours) return readPullRequest(endpoint, place, ours.number);
    }
    return null;
  }

  /** The pull request with this number, in any state. Where only a fork is a remote, its parent is tried too. */
  async pullRequest(number: number, { signal }: Abortable = {}): Promise<PullRequest> {
    if (!Number.isInteger(number) || number < 1 || number > MAX_NUMBER)
      throw new RangeError(`${number} is not the number of a pull request`);
    const home = await this.#home(await readRemotes(this.repository), signal);
    const endpoint = this.#endpoint(home, signal);
    const found = await readPullRequest(endpoint, home.name, number).catch(unlessGone);
    if (found) return found;
    if (home.parent === undefined) await this.#listHome(home, signal);
    if (home.parent) return readPullRequest(endpoint, home.parent, number);
    throw new ShijimiError("github-not-found", `${home.name} has no pull request #${number}`);
  }

  /** The 100 newest open pull requests: those of the parent, if this is a fork with none of its own. */
  async openPullRequests({ signal }: Abortable = {}): Promise<PullRequestSummary[]> {
    const home = await this.#home(await readRemotes(this.repository), signal);
    let { nodes } = await this.#listHome(home, signal);
    if (nodes.length === 0 && home.parent)
      ({ nodes } = (await listOpen(this.#endpoint(home, signal), home.parent, {})).repository.pullRequests);
    return nodes
      .filter((node) => node !== null)
      .map(({ number, title, author, headRefName: headBranch }) => ({
        number,
        title,
        author: author?.login ?? "ghost",
        headBranch,
      }));
  }

  /** The same pull request, as it stands now. */
  refresh(pullRequest: PullRequest, { signal }: Abortable = {}): Promise<PullRequest> {
    return readPullRequest(this.#endpoint(pullRequest, signal), pullRequest.repository, pullRequest.number);
  }

  /** What each failing check has to say, cut to a size that a model can read. */
  checkLogs(pullRequest: PullRequest, { signal }: Abortable = {}): Promise<CheckLog[]> {
    return readCheckLogs(this.#endpoint(pullRequest, signal), pullRequest);
  }

  /**
   * Switches to the branch of a pull request, or brings it up to date. Git refuses if that would overwrite a
   * local change. Someone's fork runs no git hook, since hooks may be files of the tree, and gets the branch
   * `pr-N` if one here has its name already.
   */
  async checkout(pullRequest: PullRequest, { signal }: Abortable = {}): Promise<void> {
    const { id, number, host, repository, headBranch, fromFork, own } = pullRequest;
    const current = await this.currentPullRequest({ signal }).catch(() => null);
    let branch = current?.id === id ? await currentBranch(this.repository, { signal }) : undefined;
    const foreign = fromFork && !own;
    if (foreign && (await this.repository.commit(`refs/heads/${headBranch}`))) branch ??= `pr-${number}`;
    const args = ["pr", "checkout", `${number}`, `--repo=${host}/${repository}`];
    await gh(branch ? [...args, `--branch=${branch}`] : args, {
      cwd: this.repository.root,
      environment: foreign ? withoutHooks() : {},
      signal,
    });
  }

  /** Resolves a thread, or opens it again. */
  async setResolved(
    pullRequest: PullRequest,
    thread: string,
    resolved: boolean,
    { signal }: Abortable = {},
  ): Promise<void> {
    const field = resolved ? "resolveReviewThread" : "unresolveReviewThread";
    const query = `mutation Resolve($thread: ID!) { ${field}(input: { threadId: $thread }) { thread { id } } }`;
    await request(this.#endpoint(pullRequest, signal), query, { thread });
  }

  #endpoint({ host }: { readonly host: string }, signal: AbortSignal | undefined): Endpoint {
    return { cwd: this.repository.root, host, signal };
  }

  async #listHome(home: Home, signal: AbortSignal | undefined): Promise<Page<OpenNode>> {
    const { repository } = await listOpen(this.#endpoint(home, signal), home.name, {});
    home.parent = repository.parent?.nameWithOwner ?? null;
    return repository.pullRequests;
  }

  /** `gh` picks the host, so that ssh aliases work and no token goes to a host that it is not signed in to. */
  async #home(remotes: readonly Remote[], signal: AbortSignal | undefined): Promise<Home> {
    if (!remotes.some(({ repository }) => repository))
      throw new GhError("gh-not-github", "This repository has no remote on GitHub");
    const key = JSON.stringify(remotes);
    if (this.#known?.remotes === key) return this.#known.home;
    const url = await gh(["repo", "view", "--json=url", "--jq=.url"], { cwd: this.repository.root, signal });
    const { host, pathname } = new URL(url.trim());
    this.#known = { remotes: key, home: { host, name: pathname.slice(1).toLowerCase() } };
    return this.#known.home;
  }
}
