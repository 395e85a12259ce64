// Writing, changing and submitting the comments of the review on screen.
import { plural, ShijimiError } from "@shijimi/core";
import {
  describePlace,
  type LineSpan,
  type ReplyOutcome,
  type Thread,
  type UnsentComment,
  type Verdict,
} from "@shijimi/core/review";
import type { App } from "../app/app.ts";
import { confirm } from "../widgets/confirm.ts";
import { pick } from "../widgets/picker.ts";
import { firstLine } from "./cards.ts";
import { compose } from "./compose.ts";
import { livePullRequest } from "./feature.ts";
import { isThread, type Remark, type ReviewSession } from "./session.ts";

const VERDICTS = { approve: "Approve", "request-changes": "Request changes on", comment: "Comment on" };
const REPLIED: Record<ReplyOutcome, string> = {
  posted: "Replied",
  earlier: "Your interrupted reply had gone through, so nothing more was sent",
  pending: "The reply joined your review in progress on GitHub; submit that there to publish it",
};

/** A comment's text that was cancelled or refused. It is offered again for the same place. */
const drafts = new Map<string, string>();

async function refresh(app: App, session: ReviewSession): Promise<void> {
  (await livePullRequest(app)).refresh();
  await session.refresh();
}

export async function addComment(app: App, session: ReviewSession, on: "lines" | "file"): Promise<void> {
  const place = session.view?.place;
  if (!place) return app.say("There is no file to comment on");
  const { path, side, start, end } = place;
  // The lines are those of this head, even if a newer one arrives while the user types.
  const { review } = session;
  if (!(await review.covers(path)))
    return app.say(`The pull request does not change ${path}: it was changed here`, "warning");
  let lines: LineSpan | undefined;
  if (on === "lines") {
    if (start === undefined || end === undefined)
      return app.say("Move to a line first; Space v C comments on the file");
    lines = await session.inPullRequest({ side, start, end });
    if (!lines)
      return app.say("The pull request does not have these lines: they were changed here", "warning");
  }
  const label = `Comment on ${describePlace({ path, lines })}`;
  const key = `${review.pullRequest.id} ${label}`;
  // It is an unsent comment from its first letter on.
  let comment: UnsentComment | undefined;
  const keep = async (body: string): Promise<UnsentComment | undefined> => {
    if (body.trim()) return (comment = await review.add({ path, lines, body }, { replace: comment }));
    if (comment) await review.remove(comment);
    return undefined;
  };
  const { text, done } = await compose(app, { label, initial: drafts.get(key) ?? "", keep });
  drafts.set(key, text);
  const added = await keep(done ? text : "").finally(() => session.readComments());
  if (done) drafts.delete(key);
  if (!added) return;
  session.view?.pane?.select(false);
  if (lines && !added.lines) app.say("GitHub takes no comment so far from a change, so it is on the file");
}

async function edit(app: App, session: ReviewSession, comment: UnsentComment): Promise<void> {
  const { review } = session;
  const label = `Comment on ${describePlace(comment)}`;
  let changed = false;
  const keep = (body: string): Promise<void> => ((changed = true), review.edit(comment, body));
  const { text, done } = await compose(app, { label, initial: drafts.get(comment.id) ?? comment.body, keep });
  drafts.set(comment.id, text);
  // Unless the new text is taken, the comment is as it was.
  if (changed && !(done && text)) await review.edit(comment, comment.body);
  try {
    if (done) await review.edit(comment, text);
    if (done || text === comment.body) drafts.delete(comment.id);
  } finally {
    await session.readComments();
  }
}

async function reply(app: App, session: ReviewSession, thread: Thread): Promise<void> {
  const { review } = session;
  const { text, done } = await compose(app, {
    label: `Reply now on ${describePlace(thread)}`,
    initial: await review.unsentReply(thread.id),
    keep: (text) => review.keepReply(thread.id, text),
  });
  if (!done || !text) return;
  app.say("Replying…");
  const outcome = await review.reply(thread.id, text);
  app.say(REPLIED[outcome], outcome === "posted" ? "info" : "warning");
  app.background(refresh(app, session));
}

/** Edits an unsent comment, or replies to a thread. */
export function answer(app: App, session: ReviewSession, remark: Remark): Promise<void> {
  return isThread(remark) ? reply(app, session, remark) : edit(app, session, remark);
}

/** Deletes an unsent comment, or resolves or reopens a thread. */
export async function settle(app: App, session: ReviewSession, remark: Remark): Promise<void> {
  if (isThread(remark)) {
    await session.github.setResolved(session.pullRequest, remark.id, !remark.resolved);
    app.say(remark.resolved ? "Reopened the thread" : "Resolved the thread");
    return refresh(app, session);
  }
  if (!(await confirm(app, `Delete the comment on ${describePlace(remark)}?`, remark.body))) return;
  await session.review.remove(remark);
  await session.readComments();
}

export async function listRemarks(app: App, session: ReviewSession): Promise<void> {
  const threads = session.pullRequest.threads.filter(({ resolved }) => !resolved);
  const choices = [...session.comments, ...threads].map((value) => {
    const { author, body = "" } = isThread(value)
      ? (value.comments[0] ?? {})
      : { ...value, author: "unsent" };
    return { value, label: `${describePlace(value)} ${firstLine(body)}`, detail: author };
  });
  if (choices.length === 0) return app.say("There are no unsent comments or unresolved threads");
  const remark = await pick(app, { title: "Comments", choices });
  const { view } = session;
  if (!remark || !view) return;
  if (await view.showFile(remark.path)) {
    view.pane?.toEnd("first", "note");
    while (session.remark?.id !== remark.id && view.pane?.jump(1, "note"));
  }
  // Its file has left the diff, so there is nowhere else to deal with it.
  if (session.remark?.id !== remark.id) await (isThread(remark) ? answer : settle)(app, session, remark);
}

export async function submit(app: App, session: ReviewSession, verdict: Verdict): Promise<void> {
  const { review } = session;
  const { number, own } = review.pullRequest;
  if (own && verdict !== "comment")
    throw new ShijimiError(
      "own-pull-request",
      "GitHub lets you only comment on your own pull request: Space v S",
    );
  await session.readComments();
  const label = `${VERDICTS[verdict]} #${number} with ${plural(session.comments.length, "comment")}. Summary:`;
  const { text: summary, done } = await compose(app, {
    label,
    initial: await review.summary(),
    keep: (text) => review.keepSummary(text),
  });
  if (!done) return;
  app.say("Submitting the review…");
  const { url, comments, earlier } = await review
    .submit({ verdict, summary })
    .finally(() => session.readComments());
  if (earlier)
    app.say(`Your interrupted review had gone through, so nothing more was sent: ${url}`, "warning");
  else app.say(`Submitted the review with ${plural(comments, "comment")}: ${url}`);
  app.background(refresh(app, session));
}
