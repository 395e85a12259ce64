import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { builtInRules, suggest } from "@shijimi/core";
import { Repository } from "@shijimi/core/git";
import { GitHub, PullRequestWatcher, Review } from "@shijimi/core/review";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { MockGitHub } from "../support/github.ts";
import { commit, topicBranch } from "../support/pull-request.ts";
import { git, lacks, scratch, writeFiles } from "../support/sandbox.ts";

let hub, root, github;
const at = async (cwd) => new GitHub({ repository: await Repository.open({ root: cwd }) });
const current = async () => (await github.currentPullRequest())?.url ?? null;
const url = (number) => `https://github.com/acme/app/pull/${number}`;
const thread = (fields) => ({
  path: "a.txt",
  line: 10,
  comments: [{ author: "ann", body: "Why?" }],
  ...fields,
});

/** A fork of `acme/app`, which has a branch `topic` too. */
const fork = (name) => hub.create(name, { forkOf: "acme/app" });

beforeEach(async () => {
  hub = await MockGitHub.open();
  root = topicBranch(hub);
  github = await at(root);
});
afterEach(async () => {
  vi.unstubAllEnvs();
  await hub.close();
});

describe.skipIf(lacks("gh"))("the branch's pull request, through gh", () => {
  it("is null when there is none, or it is closed", async () => {
    expect(await current()).toBeNull();
    hub.openPullRequest({ head: "topic", state: "MERGED" });
    expect(await current()).toBeNull();
  });

  it("is the fact that the rules need", async () => {
    hub.openPullRequest({
      head: "topic",
      title: "Count in words",
      checks: [
        { name: "test", conclusion: "FAILURE" },
        { name: "lint", conclusion: "SUCCESS" },
        { name: "slow", conclusion: null },
        { name: "superseded", conclusion: "CANCELLED" },
        { name: "flaky", conclusion: "FAILURE" },
        { name: "flaky", conclusion: "SUCCESS" },
        { context: "deploy", state: "ERROR" },
      ],
      threads: [
        thread({ startLine: 8 }),
        thread({ isResolved: true, side: "LEFT" }),
        thread({ line: null, isOutdated: true, comments: [{ author: null, body: "Old" }] }),
        thread({ comments: [{ author: "me", body: "Not yet sent", state: "PENDING" }] }),
      ],
    });
    const pullRequest = await github.currentPullRequest();
    expect(pullRequest).toMatchObject({
      head: git(root, "rev-parse", "HEAD"),
      baseBranch: "main",
      own: false,
    });
    expect(pullRequest.threads).toMatchObject([
      { lines: { side: "after", start: 8, end: 10 }, comments: [{ author: "ann", body: "Why?" }] },
      { lines: { side: "before", start: 10, end: 10 }, resolved: true },
      { lines: undefined, outdated: true, comments: [{ author: "ghost" }] },
    ]);
    expect(suggest(builtInRules, { pullRequest }).map(({ reason }) => reason)).toEqual([
      "#1 is open: Count in words",
      "Failing on #1: deploy, test",
      "#1 has 2 unresolved threads",
    ]);
  });

  it("is not a stranger's, however many use the branch name", async () => {
    fork("stranger/app");
    const ours = hub.openPullRequest({ head: "topic" });
    for (let count = 0; count < 120; count++) hub.openPullRequest({ from: "stranger/app", head: "topic" });
    expect(await current()).toBe(url(1));
    ours.state = "CLOSED";
    expect(await current()).toBeNull();
  });

  it.each([
    ["alone", () => {}],
    ["beside upstream", () => git(root, "remote", "add", "upstream", "git@github.com:acme/app.git")],
  ])("is found in the parent when origin is a fork, %s", async (_name, arrange) => {
    git(root, "remote", "set-url", "origin", fork("team/renamed"));
    arrange();
    hub.openPullRequest({ head: "topic" });
    expect(await current()).toBeNull();
    hub.openPullRequest({ from: "team/renamed", head: "topic" });
    expect(await current()).toBe(url(2));
    expect((await github.pullRequest(1)).url).toBe(url(1));
    expect(await github.openPullRequests()).toMatchObject([
      { number: 2 },
      { number: 1, author: "colleague" },
    ]);
  });

  it("is found in the user's own fork although the branch tracks nothing", async () => {
    fork("me/app");
    git(root, "branch", "--unset-upstream");
    hub.openPullRequest({ from: "me/app", head: "topic" });
    expect(await current()).toBe(url(1));
  });

  it("is not that of the branch it is stacked on", async () => {
    hub.openPullRequest({ head: "topic" });
    git(root, "checkout", "-qb", "Next.Part", "origin/topic");
    expect(await current()).toBeNull();
    git(root, "config", "push.default", "upstream");
    expect(await current()).toBe(url(1));
  });

  it.each(["main", "topic", "gift"])(
    "follows a checkout of a stranger's %s, and spares our branches",
    async (head) => {
      const remote = fork("stranger/app");
      const ours = git(root, "rev-parse", "main", "topic");
      const push = (name) => {
        const other = scratch();
        git(other, "clone", "-q", "-b", name === "first" ? "topic" : head, remote, ".");
        commit(other, { [name]: "" });
        git(other, "push", "-q", "origin", `HEAD:refs/heads/${head}`);
      };
      hub.openPullRequest({ from: "stranger/app", head });
      for (const name of ["first", "second"]) {
        push(name);
        await github.checkout(await github.pullRequest(1));
        expect(git(root, "ls-files")).toContain(name);
        expect(await current()).toBe(url(1));
      }
      expect(git(root, "rev-parse", "main", "topic")).toBe(ours);
    },
  );

  it.each([
    ["stranger/app", false],
    ["acme/app", true],
  ])("lets a hook in the tree of %s run at checkout: %s", async (from, runs) => {
    const remote = from === "acme/app" ? "origin" : fork(from);
    git(root, "checkout", "-q", "--detach");
    writeFiles(root, { "hooks/post-checkout": "#!/bin/sh\ntouch ran\n" });
    chmodSync(join(root, "hooks/post-checkout"), 0o755);
    commit(root, {});
    git(root, "push", "-q", remote, "HEAD:refs/heads/gift");
    git(root, "checkout", "-q", "main");
    git(root, "config", "core.hooksPath", "hooks");
    hub.openPullRequest({ from, head: "gift" });
    await github.checkout(await github.pullRequest(1));
    expect(existsSync(join(root, "ran"))).toBe(runs);
  });

  it.each([
    "https://github.com/Acme/App",
    "ssh://git@github.com:22/acme/app.git",
    "https://x@github.com/acme/app/",
  ])("reads the remote %s", async (remote) => {
    git(root, "remote", "set-url", "origin", remote);
    hub.openPullRequest({ head: "topic" });
    expect(await current()).toBe(url(1));
  });

  it("belongs to each working tree's own branch", async () => {
    hub.openPullRequest({ head: "topic" });
    git(root, "checkout", "-q", "main");
    const other = join(scratch(), "tree");
    git(root, "worktree", "add", "-q", other, "topic");
    expect(await current()).toBeNull();
    expect((await (await at(other)).currentPullRequest()).number).toBe(1);
  });

  it("reads every page of threads, comments and checks", async () => {
    const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
    hub.openPullRequest({
      head: "topic",
      threads: [
        ...many(230, () => thread()),
        thread({ comments: many(150, (n) => ({ author: "ann", body: `${n}` })) }),
      ],
      checks: many(205, (n) => ({ name: `job ${n}`, conclusion: n % 100 ? "SUCCESS" : "TIMED_OUT" })),
    });
    const { unresolvedThreads, threads, failingChecks } = await github.currentPullRequest();
    expect(new Set(unresolvedThreads).size).toBe(231);
    expect(threads.at(-1).comments.map(({ body }) => body)).toEqual(many(150, String));
    expect(failingChecks.map(({ name }) => name)).toEqual(["job 0", "job 100", "job 200"]);
  });
});

describe.skipIf(lacks("gh"))("a pull request by number, through gh", () => {
  it("names a number that is no pull request", async () => {
    await expect(github.pullRequest(7)).rejects.toThrow("acme/app has no pull request #7");
    await expect(github.pullRequest(-1)).rejects.toThrow(RangeError);
  });

  it("fetches what the merge base needs, and changes no ref", async () => {
    const clone = scratch();
    git(clone, "clone", "-q", fork("me/app"), ".");
    const start = git(root, "rev-parse", "main");
    commit(root, { "b.txt": "b\n" });
    git(root, "checkout", "-q", "main");
    commit(root, { "c.txt": "c\n" });
    git(root, "push", "-q", "origin", "main", "topic");
    hub.openPullRequest({ head: "topic" });

    const refs = git(clone, "for-each-ref");
    const there = await at(clone);
    const review = await Review.open({
      repository: there.repository,
      pullRequest: await there.pullRequest(1),
    });
    expect(review.mergeBase).toBe(start);
    expect(git(clone, "for-each-ref")).toBe(refs);
  });

  it("resolves a thread", async () => {
    hub.openPullRequest({ head: "topic", threads: [thread()] });
    const pullRequest = await github.pullRequest(1);
    await github.setResolved(pullRequest, pullRequest.threads[0].id, true);
    expect((await github.refresh(pullRequest)).unresolvedThreads).toEqual([]);
  });

  it("gives the failing end of each log, plain and without secrets", async () => {
    const stamped = (lines) => lines.map((line) => `2027-01-02T03:04:05.6789012Z ${line}\r\n`).join("");
    const token = `ghp_${"aB3".repeat(12)}`;
    const log = stamped([
      ...Array(30_000).fill("installing"),
      `using ${token}`,
      "\x1b[31mFAIL\x1b[0m sum.test.js",
      "##[error]Process completed with exit code 1.",
      "Cleaning up",
    ]);
    const annotations = [{ path: "a.txt", message: "Too long", location: { start: { line: 3 } } }];
    const checks = [
      { name: "test", conclusion: "FAILURE", log },
      { name: "expired", conclusion: "FAILURE", summary: "It broke" },
      { name: "style", conclusion: "FAILURE", app: "linter", title: "1 problem", annotations },
      { context: "deploy", state: "FAILURE", description: "Out of quota" },
    ];
    hub.openPullRequest({ head: "topic", checks });
    const logs = await github.checkLogs(await github.pullRequest(1));
    const { test, expired, style, deploy } = Object.fromEntries(logs.map(({ name, text }) => [name, text]));
    expect(test).toMatch(/^\[The start of the log is left out\]\n/);
    expect(test).toMatch(
      /\nusing \[secret\]\nFAIL sum.test.js\n##\[error\]Process completed with exit code 1.\s*$/,
    );
    expect(test.length).toBeLessThan(15_100);
    expect(expired).toMatch(/^\[No log: .*404.*\]\nIt broke$/);
    expect([style, deploy]).toEqual(["1 problem\na.txt:3: Too long", "Out of quota"]);
  });
});

describe.skipIf(lacks("gh"))("the watcher, through gh", () => {
  const next = (watcher, event) => new Promise((resolve) => watcher.once(event, resolve));

  it.each([
    ["gh-signed-out", () => vi.stubEnv("GH_TOKEN", undefined)],
    ["gh-offline", () => hub.close()],
    ["gh-not-github", () => git(root, "remote", "remove", "origin")],
    ["github-not-found", () => hub.repositories.clear()],
    ["detached-head", () => git(root, "checkout", "-q", "--detach")],
  ])("does not claim that there is no pull request after %s", async (code, arrange) => {
    const watcher = new PullRequestWatcher({ github });
    watcher.refresh();
    expect(await next(watcher, "change")).toBeNull();
    await arrange();
    watcher.refresh();
    expect(await Promise.all([next(watcher, "error"), next(watcher, "change")])).toMatchObject([
      { code },
      undefined,
    ]);
    watcher.close();
  });

  it("drops an answer about the branch that was left", async () => {
    hub.openPullRequest({ head: "topic" });
    const watcher = new PullRequestWatcher({ github });
    hub.intercept = (name) => {
      if (name !== "PullRequest") return;
      git(root, "checkout", "-q", "main");
      watcher.reset();
    };
    watcher.refresh();
    expect(await next(watcher, "change")).toBeNull();
    watcher.close();
  });
});

it("the watcher keeps to its rate, answers the last request, and never polls", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  let asked = 0;
  const watcher = new PullRequestWatcher({
    github: { currentPullRequest: async () => ({ number: ++asked }) },
  });
  for (let tick = 0; tick < 950; tick++) {
    watcher.refresh();
    await vi.advanceTimersByTimeAsync(100);
  }
  const during = asked;
  expect(during).toBeLessThanOrEqual(16);
  await vi.advanceTimersByTimeAsync(3_600_000);
  expect(watcher.pullRequest).toEqual({ number: during + 1 });
  vi.useRealTimers();
});

it("the watcher lets no stale answer win, and dates each by when it was asked for", async () => {
  const lookUps = [];
  const github = { currentPullRequest: () => new Promise((answer) => lookUps.push(answer)) };
  const heard = [];
  const watcher = new PullRequestWatcher({ github }).on("change", (...told) => heard.push(told));
  watcher.refresh();
  const between = performance.now();
  watcher.refresh();
  expect(lookUps).toHaveLength(1);
  lookUps[0]({ number: 1 });
  await expect.poll(() => lookUps.length).toBe(2);
  expect(heard[0][1]).toBeLessThanOrEqual(between);

  watcher.reset();
  lookUps[2]({ number: 3 });
  lookUps[1]({ number: 2 });
  await expect.poll(() => watcher.pullRequest).toEqual({ number: 3 });
  expect(heard.map(([pullRequest]) => pullRequest?.number)).toEqual([1, undefined, 3]);
  watcher.close();
});
