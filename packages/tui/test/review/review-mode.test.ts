import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { commit, numbered, topicBranch } from "../../../core/test/support/pull-request.ts";
import { git, lacks, scratch, writeFiles } from "../../../core/test/support/sandbox.ts";
import { trust } from "../lsp/support.ts";
import { newUser, shj, startEditor } from "../support/editor.ts";
import { answerCard, FOCUS, openGitHub, startWithAgent, thread } from "./support.ts";

async function setUp(fields) {
  const hub = await openGitHub();
  const cwd = topicBranch(hub);
  const remote = hub.openPullRequest({ head: "topic", title: "Count in words", ...fields });
  const environment = newUser({ environment: hub.environment });
  const start = () => startEditor({ cwd, environment, columns: 80, rows: 30 });
  return { hub, cwd, remote, environment, start };
}

async function review(editor) {
  editor.press("Space", "g");
  await editor.see(/#1 .*Count in words[^]* DIFF /);
  return editor;
}

async function comment(editor, at, text) {
  editor.click(editor.locate(at));
  editor.press("Space", "v", "c", text, "Enter");
  await editor.see(`┃ ${text}`);
}

describe.skipIf(lacks("gh"))("review mode, with gh", () => {
  it("keeps comments over a restart, and submits them as one review", async () => {
    const { remote, start } = await setUp();
    const first = await review(await start());
    first.click(first.locate("ten"));
    first.press("v", "j", "Space", "v", "c");
    await first.see("Comment on a.txt:10-11");
    first.press("数字で", "Alt+Enter", "please", "Enter");
    await first.see(/┃ You · unsent · lines 10-11\n.*┃ 数字で\n.*┃ please/);
    await comment(first, "line 30", "Why remove it?");
    await comment(first, "thirty", "Never mind");
    first.press("Space", "v", "C", "Rename the file", "Enter");
    await first.see("[4 unsent]");
    await first.kill("SIGKILL");

    const editor = await review(await start());
    editor.press("Space", "v", "l", "Never", "Enter", "x", "y");
    await editor.see("[3 unsent]");
    editor.press("Space", "v", "l", "Rename", "Enter", "Enter", " too", "Enter");
    await editor.see("┃ Rename the file too");
    expect(remote.reviews).toEqual([]);

    editor.press("Space", "v", "R");
    await editor.see("Request changes on #1 with 3 comments");
    editor.press("Nearly", "Enter");
    await editor.see("Submitted the review with 3 comments");
    expect(remote.reviews).toMatchObject([{ state: "CHANGES_REQUESTED", body: "Nearly" }]);
    expect(remote.threads).toMatchObject([
      { side: "RIGHT", startLine: 10, line: 11, body: "数字で\nplease" },
      { side: "LEFT", line: 30, body: "Why remove it?" },
      { subjectType: "FILE", body: "Rename the file too" },
    ]);
    await editor.see("┃ me · whole file");
    expect(editor.text).not.toContain("unsent");
  });

  it("leaves the lines in sight while they are commented on, and names no hidden buffer", async () => {
    const editor = await review(await (await setUp()).start());
    expect(editor.lines.at(-2)).not.toMatch(/scratch|1:1/);
    for (const [at, lines] of [
      ["ten", /\+ ?ten\n.*line 11\n.*Comment on a.txt:10-11/],
      ["line 12", /line 12\n.*line 13\n.*Comment on a.txt:12-13/],
    ]) {
      editor.click(editor.locate(at));
      editor.press("v", "j", "Space", "v", "c");
      await editor.see(lines);
      editor.press("Esc");
      await editor.gone("Comment on");
    }
  });

  it("loses neither comment nor summary when a submit fails, nor text that was cancelled", async () => {
    const { hub, remote, start } = await setUp();
    const editor = await review(await start());
    editor.click(editor.locate("ten"));
    editor.press("Space", "v", "c", "Half a", "Esc");
    await editor.gone("Comment on");
    editor.press("Space", "v", "c", " thought", "Enter");
    await editor.see("┃ Half a thought");

    hub.intercept = (name) => (name === "SubmitReview" ? "refuse" : undefined);
    editor.press("Space", "v", "A", "Fine", "Enter");
    await editor.see(/Your comments are kept/);
    expect(remote.reviews).toEqual([]);
    hub.intercept = () => undefined;
    editor.press("Space", "v", "A", "Enter");
    await editor.see("Submitted the review with 1 comment");
    expect(remote.reviews).toMatchObject([{ state: "APPROVED", body: "Fine", threads: { length: 1 } }]);
  });

  it("places threads and comments rightly among local edits, and replies", async () => {
    const threads = [thread("**Why** a \x1b[2Jword?"), thread("Old news", { line: null, isOutdated: true })];
    const { cwd, remote, start } = await setUp({ threads });
    writeFiles(cwd, { "a.txt": `mine\n${numbered(40, { 10: "ten", 30: "thirty" })}` });
    const editor = await review(await start());
    editor.resize(80, 50);
    await editor.see(/ann · outdated[^]*11 +\+ ?ten\n.*┃ ann\n.*┃ Why a .+\[2Jword\?[^]*thirty/);
    editor.click(editor.locate("mine"));
    editor.press("Space", "v", "c");
    await editor.see("they were changed here");
    await comment(editor, "thirty", "On thirty");
    editor.click(editor.locate("Why a"));
    editor.press("Enter", "It reads well", "Enter");
    await editor.see(/┃ me\n.*┃ It reads well/);
    editor.press("Space", "v", "S", "Enter");
    await editor.see("Submitted");
    expect(remote.threads.at(-1)).toMatchObject({ line: 30, body: "On thirty" });
  });

  it("keeps a reply that failed over a crash", async () => {
    const { hub, remote, start } = await setUp({ threads: [thread("Why a word?")] });
    hub.intercept = (name) => (name === "Reply" ? "refuse" : undefined);
    const first = await review(await start());
    first.press("Space", "v", "l", "Enter", "Enter", "It reads", "Enter");
    await first.see(/reply\s+is\s+kept/);
    await first.kill("SIGKILL");
    hub.intercept = () => undefined;
    const editor = await review(await start());
    editor.press("Space", "v", "l", "Enter", "Enter", " well", "Enter");
    await editor.see("Replied");
    expect(remote.threads[0].comments.map(({ body }) => body)).toEqual(["Why a word?", "It reads well"]);
  });

  it.each([
    ["comment", ["Space", "v", "C"], []],
    ["reply", ["Space", "v", "l", "Enter", "Enter"], ["Space", "v", "l", "Enter", "Enter"]],
    ["summary", ["Space", "v", "S"], ["Space", "v", "S"]],
  ])("keeps a %s that was still being typed over a crash", async (_kind, open, reopen) => {
    const { cwd, start } = await setUp({ threads: [thread("Why a word?")] });
    const first = await review(await start());
    first.press(...open, "Half a thought");
    const folder = join(cwd, ".git/shijimi/reviews", encodeURIComponent("github.com/acme/app/1"));
    const stored = () =>
      readdirSync(folder)
        .filter((name) => name.endsWith(".json"))
        .map((name) => readFileSync(join(folder, name), "utf8"));
    await expect.poll(stored).toEqual([expect.stringContaining("Half a thought")]);
    await first.kill("SIGKILL");
    const editor = await review(await start());
    editor.press(...reopen);
    await editor.see("Half a thought");
  });

  it("submits neither a comment nor an edit that was cancelled", async () => {
    const { remote, start } = await setUp();
    const editor = await review(await start());
    await comment(editor, "ten", "Fine");
    for (const open of [
      ["Space", "v", "l", "Enter", "Enter"],
      ["Space", "v", "C"],
    ]) {
      editor.press(...open, " or not");
      await editor.see(" or not");
      editor.press("Esc");
      await editor.gone("Comment on");
    }
    editor.press("Space", "v", "S", "Enter");
    await editor.see("Submitted");
    expect(remote.threads).toMatchObject([{ body: "Fine" }]);
  });

  it("does not offer a reply again that turns out to have been posted", async () => {
    const { hub, remote, start } = await setUp({ threads: [thread("Why a word?")] });
    const editor = await review(await start());
    hub.intercept = (name) =>
      name === "Reply" ? "drop" : hub.requests.includes("Reply") ? "refuse" : undefined;
    editor.press("Space", "v", "l", "Enter", "Enter", "It reads", "Enter");
    await editor.see(/reply\s+is\s+kept/);
    hub.intercept = () => undefined;
    editor.press("Enter", "And more", "Enter");
    await editor.see("Replied");
    expect(remote.threads[0].comments.map(({ body }) => body)).toEqual([
      "Why a word?",
      "It reads",
      "And more",
    ]);
  });

  it.each(["merged", "stacked on"])(
    "shows a pull request that was %s without the later commits",
    async (kind) => {
      const { cwd, remote, start } = await setUp();
      if (kind === "merged")
        Object.assign(remote, { state: "MERGED", baseCommit: git(cwd, "rev-parse", "main") });
      git(cwd, "checkout", "-qB", kind === "merged" ? "main" : "next");
      commit(cwd, { "a.txt": `later\n${numbered(40, { 10: "ten", 30: "thirty" })}`, "later.txt": "later\n" });
      const editor = await start();
      editor.press(":pr 1", "Enter", ...(kind === "merged" ? [] : ["s"]));
      await editor.see(/#1 \((merged|not checked out)\).* 1 file \+2 -2/);
      expect(editor.text).not.toContain("later");
      editor.press("x");
      await editor.see("can only be read");
      expect(git(cwd, "status", "--porcelain")).toBe("");
      await comment(editor, "thirty", "On thirty");
      editor.press("Space", "v", "S", "Enter");
      await editor.see("Submitted");
      expect(remote.threads).toMatchObject([{ line: 30, body: "On thirty" }]);
    },
  );

  it("keeps the selection while threads arrive", async () => {
    const { remote, start } = await setUp();
    const editor = await review(await start());
    editor.click(editor.locate("ten"));
    remote.threads.push(thread("News", { line: 8 }));
    editor.press("v", "j", ":pr-refresh", "Enter");
    await editor.see("News");
    editor.press("Space", "v", "c");
    await editor.see("Comment on a.txt:10-11");
  });

  it("lets no slow answer replace one that was asked for later", async () => {
    const { hub, remote, start } = await setUp();
    const editor = await review(await start());
    const held = [];
    let holding = true;
    hub.intercept = (name) => name === "PullRequest" && holding && new Promise((go) => held.push(go));
    editor.press(":pr-refresh", "Enter");
    // One is the review's, and one the watcher's.
    await expect.poll(() => held.length).toBe(2);
    holding = false;
    remote.threads.push(thread("News", { line: 8 }));
    editor.press(":pr-refresh", "Enter");
    await editor.see(/News[^]*Up to date/);
    editor.press("j");
    await editor.gone("Up to date");
    holding = true;
    remote.threads.pop();
    for (const go of held.splice(0)) go();
    await editor.see("Up to date");
    expect(editor.text).toContain("News");
  });

  it("keeps the comments on files that the agent left alone", async () => {
    const hub = await openGitHub();
    const cwd = topicBranch(hub, undefined, { "a.txt": numbered(40, { 10: "ten" }), "b.txt": "bee\n" });
    hub.openPullRequest({ head: "topic", title: "Count in words" });
    const turns = [{ when: "Capitalise", steps: [{ edit: "a.txt", from: "ten", to: "Ten" }] }];
    const editor = await review(await startWithAgent({ cwd, environment: hub.environment, turns }));
    await comment(editor, "ten", "Capitalise");
    editor.press("]", "f");
    await editor.see("bee");
    await comment(editor, "bee", "Explain");
    editor.press("Space", "v", "a");
    await answerCard(editor, "y");
    await editor.see("1 on files that it left alone is kept");
    await review(editor);
    await editor.see("[1 unsent]");
  });

  it("approves only the commit on screen when a newer one is pushed", async () => {
    const { cwd, remote, start } = await setUp();
    const seen = git(cwd, "rev-parse", "HEAD");
    const editor = await review(await start());
    const other = scratch();
    git(other, "clone", "-q", "-b", "topic", "git@github.com:acme/app.git", ".");
    commit(other, { "late.txt": "unseen\n" });
    git(other, "push", "-q");
    editor.press(FOCUS);
    await editor.see("#1 has new commits");
    editor.press("Space", "v", "A", "Enter");
    await editor.see("Submitted");
    expect(remote.reviews).toMatchObject([{ commit: seen }]);
    editor.press(":pr 1", "Enter", "y");
    await editor.see("late.txt");
  });

  it("checks out a stranger's pull request from the list, and does not lend it the workspace's trust", async () => {
    const { hub, cwd, environment, start } = await setUp({ state: "CLOSED" });
    const fork = hub.create("stranger/app", { forkOf: "acme/app" });
    git(cwd, "checkout", "-q", "--detach", "main");
    commit(cwd, { "theirs.txt": "hello\n" });
    git(cwd, "push", "-q", fork, "HEAD:refs/heads/gift");
    git(cwd, "checkout", "-q", "main");
    hub.openPullRequest({ from: "stranger/app", head: "gift", title: "A gift" });
    const editor = await start();
    trust(editor);
    editor.press("Space", "g");
    await editor.see("#2 A gift");
    editor.press("Enter");
    await editor.see(/Check out #2\?[^]*stop being/);
    expect(existsSync(join(cwd, "theirs.txt"))).toBe(false);
    editor.press("y");
    await editor.see(/theirs.txt[^]*hello[^]* DIFF /);
    editor.press(":trust", "Enter");
    await editor.see("Trust this workspace?");
    expect((await shj(["doctor"], { cwd, environment })).stdout).toMatch(
      /gh .*signed in; .*acme\/app\/pull\/2/,
    );
  });

  it("names a number that is no pull request", async () => {
    const editor = await (await setUp()).start();
    editor.press(":pr 9", "Enter");
    await editor.see("acme/app has no pull request #9");
    editor.press(":pr --web", "Enter");
    await editor.see('"--web" is not a number');
  });

  it("gives unsent comments to the agent instead, and keeps them until it has changed something", async () => {
    const { hub, cwd, remote } = await setUp();
    const turns = [{ when: "a.txt:10[^]*Capitalise", steps: [{ edit: "a.txt", from: "ten", to: "Ten" }] }];
    const editor = await review(await startWithAgent({ cwd, environment: hub.environment, turns }));
    await comment(editor, "ten", "Capitalise");
    for (const answer of ["n", "y"]) {
      await editor.see("[1 unsent]");
      editor.press("Space", "v", "a");
      await answerCard(editor, answer);
      if (answer === "n") editor.click(editor.locate("thirty"));
    }
    await editor.see("The agent worked on 1 comment");
    await review(editor);
    expect(editor.text).not.toContain("unsent");
    expect(remote.reviews).toEqual([]);
  });
});
