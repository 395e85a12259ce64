// Writing, changing and submitting the comments of the review on screen.
import { plural, ShijimiError } from "@shijimi/core";
import { describePlace, type LineSpan, type ReplyOutcome, type Verdict } from "@shijimi/core/review";
import type { App } from "../app/app.js";
import { ask } from "../widgets/ask.js";
import { confirm } from "../widgets/confirm.js";
import { pick } from "../widgets/picker.js";
import { firstLine } from "./cards.js";
import { livePullRequest } from "./feature.js";
import { isThread, type Remark, type ReviewSession } from "./session.js";

const VERDICTS = { approve: "Approve", "request-changes": "Request changes on", comment: "Comment on" };
const REPLIED: Record<ReplyOutcome, string> = {
  posted: "Replied",
  earlier: "Your interrupted reply had gone through, so nothing more was sent",
  pending: "The reply joined your review in progress on GitHub; submit that there to publish it",
};

/** Text that was typed and then cancelled or refused. It is offered again for the same place. */
const drafts = new Map<string, string>();

/** Asks for text and hands it to `use`. Until that succeeds, the text stays as a draft. */
async function compose(
  app: App,
  { key, label, initial = "" }: { key: string; label: string; initial?: string },
  use: (text: string) => Promise<void>,
): Promise<void> {
  const onChange = (text: string): unknown => drafts.set(key, text);
  const text = await ask(app, { label, multiline: true, initial: drafts.get(key) ?? initial, onChange });
  if (text === undefined) return;
  await use(text.trimEnd());
  drafts.delete(key);
}

async function refresh(app: App, session: ReviewSession): Promise<void> {
  (await livePullRequest(app)).refresh();
  await session.refresh();
}

export async function addComment(app: App, session: ReviewSession, on: "lines" | "file"): Promise<void> {
  const place = session.view?.place;
  if (!place) return app.say("There is no file to comment on");
  const { path, side, start, end } = place;
  let lines: LineSpan | undefined;
  if (on === "lines") {
    if (start === undefined || end === undefined)
      return app.say("Move to a line first; Space v C comments on the file");
    lines = await session.inPullRequest({ side, start, end });
    if (!lines)
      return app.say("The pull request does not have these lines: they were changed here", "warning");
  }
  // The lines are those of this head, even if a newer one arrives while the user types.
  const { review } = session;
  const label = `Comment on ${describePlace({ path, lines })}`;
  await compose(app, { key: `${review.pullRequest.id} ${label}`, label }, async (body) => {
    if (!body) return;
    const comment = await review.add({ path, lines, body });
    session.view?.pane?.select(false);
    await session.readComments();
    if (lines && !comment.lines)
      app.say("GitHub takes no comment so far from a change, so it is on the file");
  });
}

/** Edits an unsent comment, or replies to a thread. */
export async function answer(app: App, session: ReviewSession, remark: Remark): Promise<void> {
  const { review } = session;
  const place = describePlace(remark);
  if (!isThread(remark)) {
    return compose(
      app,
      { key: remark.id, label: `Comment on ${place}`, initial: remark.body },
      async (body) => {
        await review.edit(remark, body);
        await session.readComments();
      },
    );
  }
  const initial = await review.unsentReply(remark.id);
  return compose(app, { key: remark.id, label: `Reply now on ${place}`, initial }, async (body) => {
    if (!body) return review.discardReply(remark.id);
    app.say("Replying…");
    const outcome = await review.reply(remark.id, body);
    app.say(REPLIED[outcome], outcome === "posted" ? "info" : "warning");
    app.background(refresh(app, session));
  });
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
  const { number, own, id } = review.pullRequest;
  if (own && verdict !== "comment")
    throw new ShijimiError(
      "own-pull-request",
      "GitHub lets you only comment on your own pull request: Space v S",
    );
  await session.readComments();
  const label = `${VERDICTS[verdict]} #${number} with ${plural(session.comments.length, "comment")}. Summary:`;
  await compose(app, { key: id, label, initial: await review.summary() }, async (summary) => {
    app.say("Submitting the review…");
    const { url, comments, earlier } = await review
      .submit({ verdict, summary })
      .finally(() => session.readComments());
    if (earlier)
      app.say(`Your interrupted review had gone through, so nothing more was sent: ${url}`, "warning");
    else app.say(`Submitted the review with ${plural(comments, "comment")}: ${url}`);
    app.background(refresh(app, session));
  });
}
