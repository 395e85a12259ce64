// The review work that the agent does.
import { relative, sep } from "node:path";
import { type Quote, tasks } from "@shijimi/acp";
import { type BranchFact, plural } from "@shijimi/core";
import { aiReview, type AiReviewResult, describePlace, type ReviewPart } from "@shijimi/core/review";
import { runInPanel } from "../agent/feature.ts";
import type { App } from "../app/app.ts";
import { livePullRequest } from "./feature.ts";
import { offerReview } from "./open.ts";
import type { ReviewSession } from "./session.ts";

/** How many files a message spells out. */
const NAMED = 3;
const reviewing = new WeakSet<App>();

export async function createPullRequest(app: App, branch: BranchFact): Promise<void> {
  const turn = await runInPanel(app, tasks.createPullRequest(branch));
  if (turn?.outcome === "done") await offerReview(app);
}

export async function investigateChecks(app: App): Promise<void> {
  const live = await livePullRequest(app);
  app.say("Reading the logs…");
  const logs = await live.github.checkLogs(await live.current());
  app.say(logs.length === 0 ? "No check is failing any more" : "");
  if (logs.length === 0) return;
  const log = logs.map(({ name, url = "", text }) => `=== ${name} ${url}\n${text}`).join("\n\n");
  await runInPanel(app, tasks.investigateChecks({ checks: logs.map(({ name }) => name), log }));
}

export async function addressThreads(app: App): Promise<void> {
  const { threads } = await (await livePullRequest(app)).current();
  const quotes = threads
    .filter(({ resolved }) => !resolved)
    .map((thread): Quote => ({
      label: describePlace(thread) + (thread.outdated ? " (on an earlier version)" : ""),
      text: thread.comments.map(({ author, body }) => `${author}: ${body}`).join("\n\n"),
    }));
  if (quotes.length === 0) app.say("Every thread is resolved");
  else await runInPanel(app, tasks.addressComments(quotes), { thenDiff: true });
}

/** A comment counts as delivered, and is deleted, only once the agent has changed its file. */
export async function sendToAgent(app: App, session: ReviewSession): Promise<void> {
  const { review } = session;
  if (session.view?.changes.head)
    return app.say(
      `#${review.pullRequest.number} is not checked out, so the agent cannot work on it`,
      "warning",
    );
  const comments = await review.comments();
  if (comments.length === 0) return app.say("There are no unsent comments");
  const quotes = comments.map((comment) => ({ label: describePlace(comment), text: comment.body }));
  const turn = await runInPanel(app, tasks.addressComments(quotes), { thenDiff: true });
  if (turn?.outcome !== "done" || !turn.checkpoint?.files.length) return;
  const changed = new Set(turn.checkpoint.files.flatMap(({ path, oldPath }) => [path, oldPath]));
  const delivered = new Map(
    comments.filter(({ path }) => changed.has(path)).map(({ id, body }) => [id, body]),
  );
  for (const comment of await review.comments())
    if (delivered.get(comment.id) === comment.body) await review.remove(comment);
  await session.readComments();
  const kept = comments.length - delivered.size;
  const rest = kept > 0 ? `; ${kept} on files that it left alone ${kept > 1 ? "are" : "is"} kept` : "";
  app.say(`The agent worked on ${plural(delivered.size, "comment")}, now deleted${rest}`);
}

function summarise({ added, foreign, changedLocally, unreadable, parts, withheld }: AiReviewResult): string {
  const names = withheld.slice(0, NAMED).join(", ") + (withheld.length > NAMED ? ", …" : "");
  return [
    `AI review: ${plural(added.length, "new comment")}`,
    foreign && `${foreign} dropped as outside the pull request`,
    changedLocally && `${changedLocally} dropped on files changed here`,
    unreadable.length &&
      `the reply to ${parts > 1 ? `part ${unreadable.join(", ")} of ${parts}` : "it"} could not be read in full`,
    withheld.length && `${plural(withheld.length, "binary or secret file")} not shown (${names})`,
  ]
    .filter(Boolean)
    .join("; ");
}

export async function reviewWithAi(app: App, session: ReviewSession): Promise<void> {
  if (reviewing.has(app)) return app.say("An AI review is running already");
  const { review } = session;
  const { number } = review.pullRequest;
  const stopped = new AbortController();
  const ask = async ({ number: part, count, instructions, data }: ReviewPart): Promise<string> => {
    await session.readComments();
    const title = `Review #${number}${count > 1 ? `, part ${part} of ${count}` : ""}`;
    const turn = await runInPanel(app, tasks.examine({ title, instructions, data }));
    if (turn?.outcome === "done") return turn.reply;
    // With no turn, the panel has said what is missing.
    if (turn)
      app.say(`AI review stopped at part ${part} of ${count}; its comments so far are kept`, "warning");
    stopped.abort();
    throw stopped.signal.reason;
  };
  const unsaved = (): string[] =>
    app.editor.buffers.flatMap(({ path, dirty }) =>
      path && dirty ? relative(app.root, path).replaceAll(sep, "/") : [],
    );
  reviewing.add(app);
  try {
    const result = await aiReview({ review, ask, unsaved });
    await session.readComments();
    app.suggestions.dismiss({ id: "ai-review", key: `${number}` });
    app.say(summarise(result), result.unreadable.length > 0 ? "warning" : "info");
  } catch (error) {
    if (!stopped.signal.aborted) throw error;
  } finally {
    reviewing.delete(app);
  }
}
