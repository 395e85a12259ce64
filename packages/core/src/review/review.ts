import { ShijimiError } from "../conventions.ts";
import type { ChangeSet } from "../git/changes.ts";
import { commitChanges } from "../git/commit-changes.ts";
import type { Abortable, Repository } from "../git/repository.ts";
import type { Endpoint } from "./api.ts";
import type { CommentStore, NewComment, StoredComment, UnsentComment } from "./comment-store.ts";
import { describePlace, onFile } from "./comment-text.ts";
import { type LineMap, lineMap } from "./line-map.ts";
import { type FilePatch, inDiff, readPatches } from "./patch.ts";
import type { LineSpan, PullRequest } from "./pull-request.ts";
import { readBranchOrigin, readRemotes } from "./remotes.ts";
import { type ReplyOutcome, sendReply, unsentReply } from "./reply.ts";
import { recoverReview, submitReview, type SubmittedReview, type Verdict } from "./submit.ts";

/** GitHub takes 65,536 characters; the rest is room for the line numbers that a file comment starts with. */
const MAX_BODY_LENGTH = 65_000;

/** Options of {@link Review.open}. */
export interface ReviewOptions extends Abortable {
  readonly repository: Repository;
  readonly pullRequest: PullRequest;
}

/** Options of {@link Review.submit}. */
export interface SubmitOptions extends Abortable {
  readonly verdict: Verdict;
  /** What the review says as a whole. */
  readonly summary?: string;
}

/** Fetches the two ends of a pull request. No ref changes. */
async function fetchEnds({ repository, pullRequest, signal }: ReviewOptions): Promise<void> {
  const remotes = (await readRemotes(repository)).filter((remote) => remote.repository);
  const home = remotes.find(
    (remote) => remote.repository?.toLowerCase() === pullRequest.repository.toLowerCase(),
  );
  // The parent of a fork may be no remote. It is reached in the same way as the fork.
  const sibling = remotes[0]?.url.replace(/[\w.-]+\/[\w.-]+\/?$/, `${pullRequest.repository}.git`);
  await repository.run(
    ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"],
    {
      revisions: [home?.name ?? sibling ?? "origin", pullRequest.base, pullRequest.head],
      trusted: true,
      signal,
    },
  );
}

function checkBody(body: string): void {
  if (body.trim() === "") throw new ShijimiError("empty-comment", "A comment needs some text");
  if (body.length > MAX_BODY_LENGTH)
    throw new ShijimiError("comment-too-long", `A comment holds at most ${MAX_BODY_LENGTH} characters`);
}

/**
 * The user's review of a pull request at one head. Unsent comments are on disk, shared with every other editor
 * and working tree of the repository. It holds no resource; when the head moves, open another.
 */
export class Review {
  readonly repository: Repository;
  readonly pullRequest: PullRequest;
  /** The commit that the pull request's diff starts from. */
  readonly mergeBase: string;
  readonly #store: CommentStore;
  #patches: Promise<ReadonlyMap<string, FilePatch>> | undefined;

  private constructor(
    repository: Repository,
    pullRequest: PullRequest,
    mergeBase: string,
    store: CommentStore,
  ) {
    this.repository = repository;
    this.pullRequest = pullRequest;
    this.mergeBase = mergeBase;
    this.#store = store;
  }

  /**
   * Fetches the commits that are missing.
   * @throws ShijimiError `no-merge-base`, or `git-failed` if they cannot be fetched.
   */
  static async open(options: ReviewOptions): Promise<Review> {
    const { repository, pullRequest, signal } = options;
    const find = (): Promise<string | undefined> =>
      repository.mergeBase(pullRequest.base, pullRequest.head, { signal });
    // Git fails if it lacks either commit.
    const mergeBase = await find().catch(() => fetchEnds(options).then(find));
    const { CommentStore } = await import("./comment-store.ts");
    if (mergeBase)
      return new Review(repository, pullRequest, mergeBase, new CommentStore(repository, pullRequest));
    const cause = `#${pullRequest.number} shares no history with ${pullRequest.baseBranch} here`;
    throw new ShijimiError("no-merge-base", `${cause}. In a shallow clone, run \`git fetch --unshallow\``);
  }

  /**
   * Whether the working tree shows this pull request: HEAD is its head, or is its branch with commits still to
   * push. A branch stacked on it, or one that it was merged into, holds other work too and does not count.
   */
  async isCheckedOut(): Promise<boolean> {
    const { repository } = this;
    const { head, headBranch, number, state } = this.pullRequest;
    if ((await repository.commit("HEAD")) === head) return true;
    if (state !== "open") return false;
    const origin = await readBranchOrigin(repository, await readRemotes(repository));
    if (origin?.number ? origin.number !== number : origin?.branch !== headBranch) return false;
    const options = { revisions: [head, "HEAD"], accept: "any" } as const;
    return (await repository.run(["merge-base", "--is-ancestor"], options)).exitCode === 0;
  }

  /** The pull request's own changes, as pushed, whatever is checked out. */
  changes({ signal }: Abortable = {}): Promise<ChangeSet> {
    // Trusted, so that a partial clone may fetch.
    return commitChanges(this.repository, this.mergeBase, this.pullRequest.head, { trusted: true, signal });
  }

  /** Whether the pull request changes a file, and so takes comments on it. */
  async covers(path: string): Promise<boolean> {
    return (await this.patches()).has(path);
  }

  /** @internal */
  patches(): Promise<ReadonlyMap<string, FilePatch>> {
    this.#patches ??= readPatches(this.repository, this.mergeBase, this.pullRequest.head).catch(
      (error: unknown) => {
        this.#patches = undefined;
        throw error;
      },
    );
    return this.#patches;
  }

  /**
   * Relates a file's lines at the head, which threads and comments count, to its lines in `text`, such as an
   * editor's buffer.
   */
  async lineMaps(path: string, text: string): Promise<{ fromHead: LineMap; toHead: LineMap }> {
    const head = (await this.#read(this.pullRequest.head, path)) ?? "";
    return { fromHead: lineMap(head, text), toHead: lineMap(text, head) };
  }

  /**
   * The unsent comments, oldest first. One written before the head moved has followed its lines or, where
   * they changed, become a file comment that names them.
   * @throws ShijimiError `unreadable-comment`.
   */
  async comments(): Promise<UnsentComment[]> {
    return (await this.#carried()).map(({ send }) => send);
  }

  /**
   * Keeps a comment until the review is submitted. One on lines outside the diff, which GitHub would not take,
   * becomes a file comment that starts with their numbers. To keep a comment as it is typed, `replace` its last state.
   * @throws ShijimiError `not-in-pull-request`, `empty-comment` or `comment-too-long`.
   */
  async add(
    { path, lines, body, author }: NewComment,
    { replace }: { readonly replace?: UnsentComment | undefined } = {},
  ): Promise<UnsentComment> {
    if (
      lines &&
      !(
        Number.isSafeInteger(lines.start) &&
        Number.isSafeInteger(lines.end) &&
        lines.start >= 1 &&
        lines.start <= lines.end
      )
    )
      throw new RangeError(`Not a span of lines: ${JSON.stringify(lines)}`);
    checkBody(body);
    const patch = (await this.patches()).get(path);
    if (!patch)
      throw new ShijimiError("not-in-pull-request", `#${this.pullRequest.number} does not change ${path}`);
    const written = { id: replace?.id ?? this.#store.newId(), path, lines, body, author };
    const comment = lines && !inDiff(patch, lines) ? onFile(written) : written;
    await this.#store.save({ ...comment, commit: this.#commitOf(comment.lines) });
    return comment;
  }

  /** Replaces the text of a comment from {@link comments}. If another editor removed it meanwhile, it is back. */
  async edit(comment: UnsentComment, body: string): Promise<void> {
    checkBody(body);
    // Reading it refuses a file of another version.
    await this.#store.comment(comment.id);
    await this.#store.save({ ...comment, body, commit: this.#commitOf(comment.lines) });
  }

  /** Deletes an unsent comment. */
  remove({ id }: UnsentComment): Promise<void> {
    return this.#store.remove(id);
  }

  /** The summary that was being typed, or that of a submit that failed, to offer again. Empty otherwise. */
  async summary(): Promise<string> {
    return (await this.#store.draft()) ?? (await this.#store.submission()).summary;
  }

  /** Keeps the {@link summary} as it is typed. */
  keepSummary(text: string): Promise<void> {
    return this.#store.saveDraft(text);
  }

  /**
   * Sends every unsent comment as one review, and then forgets them. If it fails or is interrupted they all
   * stay, and calling it again posts none twice.
   * @throws ShijimiError `own-pull-request`, `empty-review`, `not-in-pull-request`, `review-pending` (one was
   * begun on GitHub), `review-busy` (another editor is submitting), `github-refused`, or a code of `GhError`.
   */
  submit({ verdict, summary = "", signal }: SubmitOptions): Promise<SubmittedReview> {
    const { pullRequest } = this;
    return submitReview({
      endpoint: this.#endpoint(signal),
      store: this.#store,
      pullRequest,
      verdict,
      summary,
      prepare: async () => {
        if (pullRequest.own && verdict !== "comment")
          throw new ShijimiError("own-pull-request", "GitHub lets you only comment on your own pull request");
        const [comments, patches] = await Promise.all([this.#carried(), this.patches()]);
        if (verdict !== "approve" && comments.length === 0 && summary.trim() === "")
          throw new ShijimiError("empty-review", "There is nothing to submit. Write a comment or a summary");
        const stray = comments.find(({ send }) => !patches.has(send.path))?.send;
        if (!stray) return comments;
        const cause = `#${pullRequest.number} no longer changes ${stray.path}`;
        throw new ShijimiError(
          "not-in-pull-request",
          `${cause}. Delete the comment on ${describePlace(stray)} first`,
        );
      },
    });
  }

  /**
   * If a submit was interrupted, learns whether it went through, and if so forgets its comments. Call it on
   * opening, so that they are not shown as unsent; {@link submit} does it by itself.
   */
  async recover({ signal }: Abortable = {}): Promise<SubmittedReview | undefined> {
    if (!(await this.#store.submission()).attempt) return undefined;
    return this.#store.exclusively(() => recoverReview(this.#endpoint(signal), this.#store));
  }

  /**
   * Posts a reply to a thread at once. If that fails or is interrupted the text stays, as {@link unsentReply},
   * and sending it again does not post it twice.
   * @throws ShijimiError `empty-comment`, `comment-too-long`, `review-busy`, `github-refused`, or a code of `GhError`.
   */
  async reply(thread: string, body: string, { signal }: Abortable = {}): Promise<ReplyOutcome> {
    checkBody(body);
    return sendReply({ endpoint: this.#endpoint(signal), store: this.#store, thread }, body);
  }

  /** The text of a reply to this thread that was being typed or that failed, to offer again. Empty otherwise. */
  unsentReply(thread: string, { signal }: Abortable = {}): Promise<string> {
    return unsentReply({ endpoint: this.#endpoint(signal), store: this.#store, thread });
  }

  /** Keeps the {@link unsentReply} as it is typed. Empty text forgets it. */
  async keepReply(thread: string, text: string): Promise<void> {
    if (text !== "") return this.#store.saveDraft(text, thread);
    await this.#store.removeReply(thread);
    await this.#store.removeDraft(thread);
  }

  #endpoint(signal: AbortSignal | undefined): Endpoint {
    return { cwd: this.repository.root, host: this.pullRequest.host, signal };
  }

  #commitOf(lines: LineSpan | undefined): string {
    return lines?.side === "before" ? this.mergeBase : this.pullRequest.head;
  }

  async #read(commit: string, path: string): Promise<string | undefined> {
    const options = { revisions: [`${commit}:${path}`], accept: "any" } as const;
    const { exitCode, stdout } = await this.repository.run(["cat-file", "blob"], options);
    return exitCode === 0 ? stdout.toString() : undefined;
  }

  async #carried(): Promise<{ id: string; body: string; send: UnsentComment }[]> {
    const maps = new Map<string, LineMap | undefined>();
    const carry = async ({ commit, ...comment }: StoredComment): Promise<UnsentComment> => {
      const { path, lines } = comment;
      const now = this.#commitOf(lines);
      if (!lines || commit === now) return comment;
      const key = `${commit}:${now}:${path}`;
      if (!maps.has(key)) {
        const [from, to] = await Promise.all([this.#read(commit, path), this.#read(now, path)]);
        maps.set(key, from === undefined || to === undefined ? undefined : lineMap(from, to));
      }
      const moved = maps.get(key)?.exact({ ...lines, side: "after" });
      return moved ? { ...comment, lines: { ...moved, side: lines.side } } : onFile(comment, commit);
    };
    const carried = [];
    for (const stored of await this.#store.comments())
      carried.push({ id: stored.id, body: stored.body, send: await carry(stored) });
    return carried;
  }
}
