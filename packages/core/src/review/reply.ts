import { errorCode, errorMessage, ShijimiError } from "../conventions.ts";
import { allNodes, type Endpoint, type Page, page, request } from "./api.ts";
import type { CommentStore, StoredReply } from "./comment-store.ts";
import { essence } from "./comment-text.ts";

/**
 * What became of a reply. `earlier`: an interrupted try had posted it, so nothing was sent. `pending`: GitHub put
 * it in a review that the user began there, and nobody sees it until that is submitted.
 */
export type ReplyOutcome = "posted" | "earlier" | "pending";

/** The thread that a reply is for. */
export interface ReplyJob {
  readonly endpoint: Endpoint;
  readonly store: CommentStore;
  readonly thread: string;
}

interface ThreadAnswer {
  viewer: { login: string };
  node: { comments: Page<{ author: { login: string } | null; body: string }> };
}

const THREAD = `query ThreadComments($id: ID!, $after: String) {
  viewer { login }
  node(id: $id) {
    ... on PullRequestReviewThread { comments(first: 100, after: $after) ${page("author { login } body")} }
  }
}`;
const REPLY = `mutation Reply($input: AddPullRequestReviewThreadReplyInput!) {
  added: addPullRequestReviewThreadReply(input: $input) { comment { state } }
}`;

/** How often the user has said this in the thread. "Done" may well be there from before. */
async function countCopies({ endpoint, thread }: ReplyJob, text: string): Promise<number> {
  const read = (after?: string | null): Promise<ThreadAnswer> =>
    request(endpoint, THREAD, { id: thread, after });
  const { viewer, node } = await read();
  const comments = await allNodes(node.comments, async (after) => (await read(after)).node.comments);
  return comments.filter(
    ({ author, body }) => author?.login === viewer.login && essence(body) === essence(text),
  ).length;
}

async function wentThrough(job: ReplyJob, { body, copies }: StoredReply): Promise<boolean> {
  return copies !== undefined && (await countCopies(job, body)) > copies;
}

/** The text of a reply that is not known to be on GitHub. Empty if there is none. */
export async function unsentReply(job: ReplyJob): Promise<string> {
  const draft = await job.store.draft(job.thread);
  if (draft !== undefined) return draft;
  const reply = await job.store.reply(job.thread);
  if (!reply) return "";
  // If GitHub cannot be asked now, sending asks again.
  if (!(await wentThrough(job, reply).catch(() => false))) return reply.body;
  await job.store.removeReply(job.thread);
  return "";
}

async function post(job: ReplyJob, reply: StoredReply): Promise<ReplyOutcome> {
  const { endpoint, store, thread } = job;
  const { body } = reply;
  const copies = await countCopies(job, body);
  if (copies > (reply.copies ?? copies)) return "earlier";
  await store.saveReply(thread, { body, copies });
  try {
    const input = { pullRequestReviewThreadId: thread, body };
    const { added } = await request<{ added: { comment: { state: string } } }>(endpoint, REPLY, { input });
    return added.comment.state === "PENDING" ? "pending" : "posted";
  } catch (error) {
    if (await wentThrough(job, { body, copies }).catch(() => false)) return "posted";
    throw error;
  }
}

/** Posts a reply. Its text is on disk first, with what the next call needs to tell whether this one got through. */
export function sendReply(job: ReplyJob, body: string): Promise<ReplyOutcome> {
  const { endpoint, store, thread } = job;
  return store.exclusively(async () => {
    const last = await store.reply(thread);
    const reply = last?.body === body ? last : { body };
    await store.saveReply(thread, reply);
    await store.removeDraft(thread);
    const outcome = await post(job, reply).catch((cause: unknown) => {
      endpoint.signal?.throwIfAborted();
      const message = `${errorMessage(cause).replace(/\.$/, "")}. Your reply is kept, and is not posted twice`;
      throw new ShijimiError(errorCode(cause) ?? "reply-failed", message, { cause });
    });
    await store.removeReply(thread);
    return outcome;
  });
}
