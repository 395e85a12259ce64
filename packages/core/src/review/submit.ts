import { errorCode, errorMessage, ShijimiError } from "../conventions.ts";
import { allNodes, type Endpoint, type Page, page, request } from "./api.ts";
import type { CommentStore, Submission, UnsentComment } from "./comment-store.ts";
import { describePlace, essence, onFile } from "./comment-text.ts";
import type { PullRequest } from "./pull-request.ts";

/** Threads added in one request. GitHub ends a request that takes ten seconds. */
const BATCH = 10;

/** What a review says of the pull request. */
export type Verdict = "approve" | "request-changes" | "comment";

/** A review that is on GitHub. */
export interface SubmittedReview {
  readonly url: string;
  readonly comments: number;
  /** An earlier, interrupted submit turned out to have gone through, so this one sent nothing. */
  readonly earlier: boolean;
}

/** What {@link submitReview} works with. */
export interface SubmitJob {
  readonly endpoint: Endpoint;
  readonly store: CommentStore;
  readonly pullRequest: PullRequest;
  readonly verdict: Verdict;
  readonly summary: string;
  /** Checks the review, and gives each comment as stored and as it is to be sent. */
  readonly prepare: () => Promise<{ id: string; body: string; send: UnsentComment }[]>;
}

type Attempt = NonNullable<Submission["attempt"]>;

interface ReviewNode {
  id: string;
  url: string;
  state: string;
  body: string;
  comments: Page<{ body: string }>;
}

const EVENTS = { approve: "APPROVE", "request-changes": "REQUEST_CHANGES", comment: "COMMENT" };
const REVIEW = `id url state body comments(first: 100, after: $after) ${page("body")}`;

async function readReview(endpoint: Endpoint, id: string, after?: string | null): Promise<ReviewNode> {
  const query = `query Review($id: ID!, $after: String) { node(id: $id) { ... on PullRequestReview { ${REVIEW} } } }`;
  return (await request<{ node: ReviewNode }>(endpoint, query, { id, after })).node;
}

/** A user has at most one, and sees no one else's. */
async function pendingReview(endpoint: Endpoint, { id }: PullRequest): Promise<ReviewNode | undefined> {
  const query = `query PendingReview($id: ID!, $after: String) {
    node(id: $id) { ... on PullRequest { reviews(states: PENDING, first: 1) { nodes { ${REVIEW} } } } }
  }`;
  return (await request<{ node: { reviews: { nodes: ReviewNode[] } } }>(endpoint, query, { id })).node.reviews
    .nodes[0];
}

/** Deletes a pending review, unless it holds words that are not also kept here. */
async function discard(endpoint: Endpoint, review: ReviewNode, ours: Attempt["comments"]): Promise<void> {
  const comments = await allNodes(
    review.comments,
    async (after) => (await readReview(endpoint, review.id, after)).comments,
  );
  // What comes back may have gained line numbers.
  const squeeze = (text: string): string => essence(text.replace(/^(Lines? \d[^:]*:\s*)+/, ""));
  const kept = new Set(ours.map(({ body }) => squeeze(body)));
  if (review.body || comments.some(({ body }) => !kept.has(squeeze(body)))) {
    const message = `You have a review in progress on GitHub. Finish or discard it first: ${review.url}`;
    throw new ShijimiError("review-pending", message);
  }
  // GitHub refuses this for a submitted review, so a submit that is still on its way cannot be undone by it.
  await request(
    endpoint,
    "mutation DeleteReview($id: ID!) { deletePullRequestReview(input: { pullRequestReviewId: $id }) { clientMutationId } }",
    { id: review.id },
  );
}

/** Forgets what GitHub now has. A comment that was edited meanwhile is a new one, and stays. */
async function finish(store: CommentStore, { comments }: Attempt): Promise<void> {
  for (const { id, body } of comments) if ((await store.comment(id))?.body === body) await store.remove(id);
  await store.saveSubmission({ summary: "" });
}

/** Learns what became of an attempt: gives its address if it went through, and clears it away if not. */
async function settle(
  { endpoint, store, summary }: Pick<SubmitJob, "endpoint" | "store" | "summary">,
  attempt: Attempt,
): Promise<string | undefined> {
  if (attempt.review !== undefined) {
    const review = await readReview(endpoint, attempt.review).catch((error: unknown) => {
      if (errorCode(error) !== "github-not-found") throw error;
    });
    if (review && review.state !== "PENDING") {
      await finish(store, attempt);
      return review.url;
    }
    if (review) await discard(endpoint, review, attempt.comments);
  }
  await store.saveSubmission({ summary });
  return undefined;
}

/** Adds threads to a pending review, and gives back the comments that GitHub made none for. */
async function addThreads(
  endpoint: Endpoint,
  review: string,
  comments: UnsentComment[],
): Promise<UnsentComment[]> {
  const declined: UnsentComment[] = [];
  for (let from = 0; from < comments.length; from += BATCH) {
    const batch = comments.slice(from, from + BATCH);
    const inputs = batch.map(({ path, body, lines }, index): [string, object] => {
      const side = lines?.side === "before" ? "LEFT" : "RIGHT";
      const range = lines && lines.start < lines.end && { startLine: lines.start, startSide: side };
      const place = lines
        ? { subjectType: "LINE", side, line: lines.end, ...range }
        : { subjectType: "FILE" };
      return [`t${index}`, { pullRequestReviewId: review, path, body, ...place }];
    });
    const query = `mutation AddThreads(${inputs.map(([name]) => `$${name}: AddPullRequestReviewThreadInput!`).join()}) {
      ${inputs.map(([name]) => `${name}: addPullRequestReviewThread(input: $${name}) { thread { id } }`).join("\n")}
    }`;
    type Added = Record<string, { thread: object | null } | null>;
    const added = await request<Added>(endpoint, query, Object.fromEntries(inputs));
    declined.push(...batch.filter((_comment, index) => !added[`t${index}`]?.thread));
  }
  return declined;
}

/** Fills a pending review, which nobody else sees, then publishes it in one step. Gives its address. */
async function send(job: SubmitJob, attempt: Attempt, comments: UnsentComment[]): Promise<string> {
  const { endpoint, store, pullRequest, verdict, summary } = job;
  const { started } = await request<{ started: { pullRequestReview: { id: string; url: string } } }>(
    endpoint,
    `mutation StartReview($input: AddPullRequestReviewInput!) {
      started: addPullRequestReview(input: $input) { pullRequestReview { id url } }
    }`,
    { input: { pullRequestId: pullRequest.id, commitOID: pullRequest.head } },
  );
  const { id, url } = started.pullRequestReview;
  attempt.review = id;
  await store.saveSubmission({ summary, attempt });

  // GitHub's hunks can differ from ours, and it passes over a line outside them without a word.
  const declined = await addThreads(endpoint, id, comments);
  const [lost] = await addThreads(
    endpoint,
    id,
    declined.map((comment) => onFile(comment)),
  );
  if (lost)
    throw new ShijimiError("github-refused", `GitHub did not take the comment on ${describePlace(lost)}`);
  await request(
    endpoint,
    "mutation SubmitReview($input: SubmitPullRequestReviewInput!) { submitPullRequestReview(input: $input) { clientMutationId } }",
    { input: { pullRequestReviewId: id, event: EVENTS[verdict], body: summary } },
  );
  return url;
}

/** Settles the attempt that an earlier submit left open, if there is one. Call it with the store's lock held. */
export async function recoverReview(
  endpoint: Endpoint,
  store: CommentStore,
): Promise<SubmittedReview | undefined> {
  const { summary, attempt } = await store.submission();
  const url = attempt && (await settle({ endpoint, store, summary }, attempt));
  return url ? { url, comments: attempt.comments.length, earlier: true } : undefined;
}

/**
 * Submits the unsent comments as one review. Every step is noted on disk before it is taken, so that the next
 * call can tell what an interrupted one achieved.
 */
export function submitReview(job: SubmitJob): Promise<SubmittedReview> {
  const { endpoint, store, pullRequest, summary } = job;
  return store.exclusively(async () => {
    const last = await store.submission();
    await store.saveSubmission({ ...last, summary });
    await store.removeDraft();
    const earlier = await recoverReview(endpoint, store);
    // New words were not part of what went through.
    if (earlier && summary !== last.summary) await store.saveSubmission({ summary });
    if (earlier) return earlier;

    const comments = await job.prepare();
    // An empty one is what a start leaves behind when its answer is lost.
    const pending = await pendingReview(endpoint, pullRequest);
    if (pending) await discard(endpoint, pending, []);

    const attempt: Attempt = { comments: comments.map(({ id, body }) => ({ id, body })) };
    const url = await send(
      job,
      attempt,
      comments.map((comment) => comment.send),
    ).catch(async (cause: unknown) => {
      endpoint.signal?.throwIfAborted();
      const outcome = await settle(job, attempt).catch(() => null);
      if (outcome) return outcome;
      const advice =
        outcome === null ? "Submit again to finish; nothing is posted twice" : "Nothing was posted";
      const message = `${errorMessage(cause).replace(/\.$/, "")}. Your comments are kept. ${advice}`;
      throw new ShijimiError(errorCode(cause) ?? "submit-failed", message, { cause });
    });
    await finish(store, attempt);
    return { url, comments: comments.length, earlier: false };
  });
}
