import { Repository } from "@shijimi/core/git";
import { GitHub, Review } from "@shijimi/core/review";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { MockGitHub } from "../support/github.ts";
import { topicBranch } from "../support/pull-request.ts";
import { lacks } from "../support/sandbox.ts";

let hub, remote, review, thread;
const said = () => remote.threads[0].comments.slice(1).map(({ body }) => body);
const reopen = () => Review.open({ repository: review.repository, pullRequest: review.pullRequest });

/** GitHub acts on the request, and from then on cannot be reached. */
function cutOffAt(last) {
  hub.intercept = (name) => {
    if (name !== last) return undefined;
    hub.intercept = () => "refuse";
    return "drop";
  };
}

describe.skipIf(lacks("gh"))("a reply, through gh", () => {
  beforeEach(async () => {
    hub = await MockGitHub.open();
    const repository = await Repository.open({ root: topicBranch(hub) });
    const threads = [{ path: "a.txt", line: 10, comments: [{ author: "ann", body: "Done" }] }];
    remote = hub.openPullRequest({ head: "topic", threads });
    review = await Review.open({ repository, pullRequest: await new GitHub({ repository }).pullRequest(1) });
    thread = review.pullRequest.threads[0].id;
  });
  afterEach(() => hub.close());

  it("is posted as written, and may repeat an earlier one", async () => {
    const bodies = ["@a.txt {owner} だから", "Done", "Done"];
    for (const body of bodies) expect(await review.reply(thread, body)).toBe("posted");
    expect(said()).toEqual(bodies);
    expect(await review.unsentReply(thread)).toBe("");
  });

  it.each(["ThreadComments", "Reply"])("is kept when %s is refused", async (refused) => {
    await review.reply(thread, "Done");
    hub.intercept = (name) => (name === refused ? "refuse" : undefined);
    await expect(review.reply(thread, "Done")).rejects.toThrow("Your reply is kept");
    hub.intercept = () => undefined;
    const later = await reopen();
    expect(await later.unsentReply(thread)).toBe("Done");
    expect(await later.reply(thread, "Done")).toBe("posted");
    expect(said()).toEqual(["Done", "Done"]);
  });

  it("succeeds when only the answer is lost", async () => {
    hub.intercept = (name) => (name === "Reply" ? "drop" : undefined);
    expect(await review.reply(thread, "Done")).toBe("posted");
    expect(said()).toEqual(["Done"]);
  });

  it.each([
    ["sent", (later) => later.reply(thread, "Done"), "earlier"],
    ["offered", (later) => later.unsentReply(thread), ""],
  ])("is not %s again once it has gone through unseen", async (_how, use, result) => {
    cutOffAt("Reply");
    await expect(review.reply(thread, "Done")).rejects.toThrow("Your reply is kept");
    expect(await review.unsentReply(thread)).toBe("Done");
    hub.intercept = () => undefined;
    expect(await use(await reopen())).toBe(result);
    expect(said()).toEqual(["Done"]);
  });

  it("can be discarded", async () => {
    hub.intercept = () => "refuse";
    await expect(review.reply(thread, "Oops")).rejects.toThrow("kept");
    await review.keepReply(thread, "");
    expect(await review.unsentReply(thread)).toBe("");
  });

  it("says when nobody else can see it yet", async () => {
    remote.reviews.push({ state: "PENDING" });
    expect(await review.reply(thread, "Done")).toBe("pending");
  });

  it("like a new summary, outlasts finding that an interrupted review had gone through", async () => {
    cutOffAt("SubmitReview");
    await expect(review.submit({ verdict: "comment", summary: "First" })).rejects.toThrow("kept");
    hub.intercept = () => undefined;
    expect(await review.submit({ verdict: "comment", summary: "Second" })).toMatchObject({ earlier: true });
    expect(await review.summary()).toBe("Second");
  });
});
