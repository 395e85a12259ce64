import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Repository } from "@shijimi/core/git";
import { describePlace, GitHub, Review } from "@shijimi/core/review";
import * as fc from "fast-check";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { MockGitHub } from "../support/github.ts";
import { commit, numbered, topicBranch } from "../support/pull-request.ts";
import { git, lacks, scratch } from "../support/sandbox.ts";

const ODD = '日本語 "name".txt';
const span = (start, end = start, side = "after") => ({ side, start, end });
let hub, root, remote, review;

async function open(cwd = root) {
  const repository = await Repository.open({ root: cwd });
  return Review.open({ repository, pullRequest: await new GitHub({ repository }).pullRequest(1) });
}
const unsent = async (from = review) => (await from.comments()).map((c) => `${describePlace(c)} ${c.body}`);
const posted = () => remote.threads.map(({ body }) => body);

describe.skipIf(lacks("gh"))("a review, through gh", () => {
  beforeEach(async () => {
    hub = await MockGitHub.open();
    root = topicBranch(
      hub,
      { "a.txt": numbered(40), "gone.txt": "x\n", "old.txt": numbered(9, { 1: "moved" }), "same.txt": "s\n" },
      {
        "a.txt": numbered(40, { 10: "ten", 30: "thirty" }),
        "gone.txt": null,
        "old.txt": null,
        "new name.txt": numbered(9, { 1: "moved" }),
        "logo.png": "\0png",
        [ODD]: "あ\n",
      },
    );
    remote = hub.openPullRequest({ head: "topic" });
    review = await open();
  });
  afterEach(() => hub.close());

  describe("unsent comments", () => {
    it("outlast the editor, and can be edited and deleted", async () => {
      const first = await review.add({ path: "a.txt", lines: span(9, 10), body: "One" });
      const second = await review.add({ path: ODD, body: "Two" });
      await review.add({ path: ODD, lines: span(1), body: "Three" });
      await review.edit(first, "Uno");
      await review.remove(second);
      expect(await unsent(await open())).toEqual(["a.txt:9-10 Uno", `${ODD}:1 Three`]);
      expect(git(root, "status", "--porcelain")).toBe("");
    });

    it("are shared by two editors, in two working trees, writing at once", async () => {
      const tree = join(scratch(), "tree");
      git(root, "worktree", "add", "-q", "--detach", tree);
      const editors = [review, await open(tree)];
      const bodies = Array.from({ length: 20 }, (_, index) => `${index}`);
      await Promise.all(bodies.map((body) => editors[body % 2].add({ path: "a.txt", body })));
      expect((await review.comments()).map(({ body }) => body).sort()).toEqual(bodies.sort());
    });

    it("move to the file when GitHub would not take their lines", async () => {
      for (const lines of [span(7, 13), span(6), span(14), span(10, 30), span(20, 20, "before")])
        await review.add({ path: "a.txt", lines, body: "x" });
      expect(await unsent()).toEqual([
        "a.txt:7-13 x",
        "a.txt Line 6: x",
        "a.txt Line 14: x",
        "a.txt Lines 10-30: x",
        "a.txt Line 20 of the old file: x",
      ]);
    });

    it.each([
      ["not-in-pull-request", { path: "same.txt", body: "x" }],
      ["empty-comment", { path: "a.txt", body: " \n" }],
      ["comment-too-long", { path: "a.txt", body: "x".repeat(70_000) }],
    ])("refuse with %s", (code, comment) => expect(review.add(comment)).rejects.toMatchObject({ code }));

    it("follow their lines when the head moves", async () => {
      const head = git(root, "rev-parse", "--short=7", "HEAD");
      await review.add({ path: "a.txt", lines: span(10), body: "Kept" });
      await review.add({ path: "a.txt", lines: span(30), body: "Changed" });
      commit(root, { "a.txt": `top\ntop\n${numbered(40, { 10: "ten", 30: "XXX" })}` });
      git(root, "push", "-q");
      review = await open();
      expect(await unsent()).toEqual(["a.txt:12 Kept", `a.txt Line 30 at ${head}: Changed`]);
      await review.submit({ verdict: "comment" });
      expect(remote.threads).toMatchObject([{ line: 12 }, { subjectType: "FILE" }]);
    });

    it.each(['{"version":2,"body":"From the future"}', '{"version":1,"pa'])(
      "never replace %s",
      async (text) => {
        const comment = await review.add({ path: "a.txt", body: "x" });
        const reviews = join(root, ".git/shijimi/reviews");
        const file = join(reviews, readdirSync(reviews)[0], `comment-${comment.id}.json`);
        writeFileSync(file, text);
        for (const use of [
          () => review.comments(),
          () => review.edit(comment, "y"),
          () => review.submit({ verdict: "approve" }),
        ])
          await expect(use()).rejects.toThrow(file);
        expect(readFileSync(file, "utf8")).toBe(text);
        expect(remote.reviews).toEqual([]);
      },
    );

    it("map to the same text in an edited buffer, or to nothing", async () => {
      const head = readFileSync(join(root, "a.txt"), "utf8").split("\n").slice(0, -1);
      const edits = fc.array(fc.tuple(fc.nat(40), fc.nat(3), fc.nat(3)), { maxLength: 4 });
      const property = fc.property(edits, fc.constantFrom("\n", "\r\n"), async (splices, ending) => {
        const lines = [...head];
        for (const [at, removed, added] of splices) lines.splice(at, removed, ...Array(added).fill("new"));
        const { toHead, fromHead } = await review.lineMaps("a.txt", `\ufeff${lines.join(ending)}`);
        lines.forEach((text, index) => {
          const there = toHead.exact(span(index + 1));
          expect(there && head[there.start - 1]).toBe(text === "new" ? undefined : text);
          if (there) expect(fromHead.nearest(there)).toEqual(span(index + 1));
        });
        head.forEach((_, index) => expect(lines[fromHead.nearest(span(index + 1)).start - 1]).toBeDefined());
      });
      await fc.assert(property, { numRuns: 40 });
    });
  });

  describe("submitting", () => {
    const BODIES = Array.from({ length: 12 }, (_, index) => `Note \x1b${index}`);
    const write = async () => {
      for (const body of BODIES) await review.add({ path: "a.txt", lines: span(10), body });
    };
    const expectPostedOnce = async () => {
      expect(remote.reviews).toMatchObject([{ state: "COMMENTED", body: "Summary" }]);
      expect(posted()).toEqual(BODIES);
      expect(await unsent()).toEqual([]);
      expect(await review.summary()).toBe("");
    };
    const submit = (options) => review.submit({ verdict: "comment", summary: "Summary", ...options });

    it.each([
      ["approve", "APPROVED"],
      ["request-changes", "CHANGES_REQUESTED"],
      ["comment", "COMMENTED"],
    ])("sends every kind of comment in one review: %s", async (verdict, state) => {
      await review.add({ path: "a.txt", lines: span(9, 11), body: "@range $x" });
      await review.add({ path: "gone.txt", lines: span(1, 1, "before"), body: "Removed" });
      await review.add({ path: "new name.txt", body: "Renamed" });
      await review.add({ path: "logo.png", body: "Binary" });
      expect(await submit({ verdict })).toMatchObject({ comments: 4, earlier: false });
      expect(remote.reviews).toMatchObject([
        { state, body: "Summary", commit: git(root, "rev-parse", "HEAD") },
      ]);
      expect(remote.threads).toMatchObject([
        { path: "a.txt", side: "RIGHT", startLine: 9, line: 11, body: "@range $x" },
        { path: "gone.txt", side: "LEFT", line: 1 },
        { path: "new name.txt", subjectType: "FILE" },
        { path: "logo.png", subjectType: "FILE" },
      ]);
      expect(await unsent()).toEqual([]);
    });

    it("moves a comment that GitHub passes over to its file, and fails if that is passed over too", async () => {
      await review.add({ path: "a.txt", lines: span(10), body: "Edge" });
      hub.declines = () => true;
      await expect(submit()).rejects.toThrow("did not take the comment on a.txt.");
      expect(remote.reviews).toEqual([]);
      hub.declines = ({ line }) => line === 10;
      await submit();
      expect(posted()).toEqual(["Line 10: Edge"]);
    });

    it("keeps comments and summary when GitHub rejects it", async () => {
      await write();
      remote.author = hub.viewer;
      await expect(submit({ verdict: "approve" })).rejects.toThrow(
        /own pull request.*kept. Nothing was posted/,
      );
      expect([remote.reviews, await review.summary()]).toEqual([[], "Summary"]);
      review = await open();
      await expect(submit({ verdict: "approve" })).rejects.toMatchObject({ code: "own-pull-request" });
      await submit();
      await expectPostedOnce();
    });

    it("refuses an empty review, but not a bare approval", async () => {
      await expect(submit({ summary: " " })).rejects.toMatchObject({ code: "empty-review" });
      expect(await review.submit({ verdict: "approve" })).toMatchObject({ comments: 0 });
    });

    const steps = [1, 2, 3, 4, 5];
    it.each(steps.flatMap((step) => ["refuse", "drop"].map((fault) => [fault, step])))(
      "posts each comment once when the link fails (%s) from request %i on",
      async (fault, step) => {
        await write();
        let count = 0;
        hub.intercept = () => (++count === step ? fault : count > step ? "refuse" : undefined);
        await expect(submit()).rejects.toThrow();
        expect(await unsent()).toHaveLength(BODIES.length);
        hub.intercept = () => undefined;
        review = await open();
        expect(await submit()).toMatchObject({
          comments: BODIES.length,
          earlier: fault === "drop" && step === 5,
        });
        await expectPostedOnce();
      },
    );

    it("succeeds when only the last answer is lost", async () => {
      await write();
      hub.intercept = (name) => (name === "SubmitReview" ? "drop" : undefined);
      await submit();
      await expectPostedOnce();
    });

    it.each(["StartReview", "AddThreads", "SubmitReview"])(
      "survives the editor being killed at %s",
      async (step) => {
        await write();
        const script = `
        import { Repository } from "@shijimi/core/git";
        import { GitHub, Review } from "@shijimi/core/review";
        const repository = await Repository.open({ root: process.argv[1] });
        const review = await Review.open({ repository, pullRequest: await new GitHub({ repository }).pullRequest(1) });
        await review.submit({ verdict: "comment", summary: "Summary" });`;
        const editor = spawn(process.execPath, ["--input-type=module", "-e", script, root], {
          cwd: import.meta.dirname,
        });
        const exited = once(editor, "exit");
        hub.intercept = async (name) => {
          if (name !== step) return;
          editor.kill("SIGKILL");
          await exited;
        };
        expect(await exited).toEqual([null, "SIGKILL"]);
        hub.intercept = () => undefined;
        if (step === "SubmitReview") expect(await review.recover()).toMatchObject({ earlier: true });
        else await submit();
        await expectPostedOnce();
      },
    );

    it("lets one of two editors submit, and keeps what is written meanwhile", async () => {
      await write();
      const other = await open();
      let refusal;
      hub.intercept = async (name) => {
        if (name !== "SubmitReview") return;
        refusal = await other.submit({ verdict: "comment" }).catch((error) => error);
        await other.add({ path: "a.txt", body: "Late" });
        await other.edit((await other.comments())[0], "Reworded");
      };
      await submit();
      expect(refusal.code).toBe("review-busy");
      expect(posted()).toEqual(BODIES);
      expect(await unsent()).toEqual(["a.txt:10 Reworded", "a.txt Late"]);
    });

    it("neither publishes nor deletes what the user wrote on GitHub's own page", async () => {
      await write();
      const controller = new AbortController();
      hub.intercept = (name) => name === "SubmitReview" && (controller.abort(), "refuse");
      await expect(submit({ signal: controller.signal })).rejects.toThrow(/abort/);
      hub.intercept = () => undefined;
      remote.reviews[0].threads.push({ path: "a.txt", body: "Typed in the browser" });
      await expect(submit()).rejects.toMatchObject({ code: "review-pending" });
      expect(remote.reviews).toMatchObject([{ state: "PENDING", threads: { length: BODIES.length + 1 } }]);
      remote.reviews.pop();
      await submit();
      await expectPostedOnce();
    });
  });
});
