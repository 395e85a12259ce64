// Each suggestion appears on its real condition, does its job, and leaves.
import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, it } from "vitest";
import { commit, topicBranch } from "../../../core/test/support/pull-request.ts";
import { git, lacks, repository, writeFiles } from "../../../core/test/support/sandbox.ts";
import { TOOLS, trust, TYPESCRIPT_PROJECT } from "../lsp/support.ts";
import { shj } from "../support/editor.ts";
import { answerCard, FOCUS, openGitHub, runSuggestion, startWithAgent, thread } from "./support.ts";

const read = (cwd, name) => readFileSync(join(cwd, name), "utf8");

it("fix-errors, with typescript-language-server", async () => {
  const cwd = repository({ ...TYPESCRIPT_PROJECT, "main.ts": 'import { next } from "./lib";\nnext("1");\n' });
  const editor = await startWithAgent({
    cwd,
    args: ["main.ts"],
    environment: { PATH: TOOLS + delimiter + process.env.PATH },
    turns: [
      { when: "main.ts:2:6: Argument of type 'string'", steps: [{ edit: "main.ts", from: '"1"', to: "1" }] },
    ],
  });
  trust(editor);
  await runSuggestion(editor, "Fix 1 error?");
  await answerCard(editor, "y");
  await editor.see(/\+ ?next\(1\);[^]* DIFF /);
  expect(read(cwd, "main.ts")).toContain("next(1);");
  await editor.gone("Fix 1 error?");
});

describe.skipIf(lacks("gh"))("with gh", () => {
  async function start(fields, turns) {
    const hub = await openGitHub();
    const cwd = topicBranch(hub);
    const remote = hub.openPullRequest({ head: "topic", title: "Count in words", ...fields });
    const editor = await startWithAgent({ cwd, environment: hub.environment, turns });
    return { hub, cwd, remote, editor };
  }

  it("create-pr", async () => {
    const hub = await openGitHub();
    const cwd = repository({ "a.txt": "a\n" });
    hub.publish(cwd);
    const run = "git push -qu origin topic && gh pr create --title 'Add b' --body Why";
    const turns = [{ when: "Create a pull request[^]*Head: topic", steps: [{ run }] }];
    const editor = await startWithAgent({ cwd, environment: hub.environment, turns });
    await expect.poll(() => hub.requests).toContain("OpenPullRequests");
    expect(editor.text).not.toContain("Create a pull request?");

    git(cwd, "checkout", "-qb", "topic");
    commit(cwd, { "b.txt": "brand new\n" });
    await runSuggestion(editor, "Create a pull request?");
    await answerCard(editor, "y");
    await editor.see(/#1 Add b[^]*brand new[^]* DIFF /);
    expect(hub.pullRequests).toMatchObject([{ head: "topic", base: "main", title: "Add b" }]);
    await editor.gone("Create a pull request?");
  });

  it("review-pr", async () => {
    const { cwd, remote, editor } = await start();
    await runSuggestion(editor, "Switch to review mode?");
    await editor.see(/#1 Count in words[^]*- ?line 10[^]*\+ ?ten[^]* DIFF /);
    await editor.gone("Switch to review mode?");
    const { stdout } = await shj(["suggest", "--json"], { cwd, environment: editor.environment });
    expect(JSON.parse(stdout)).toMatchObject([{ id: "review-pr" }]);
    editor.press("q");
    await editor.see("Switch to review mode?");

    git(cwd, "checkout", "-q", "main");
    await editor.gone("Switch to review mode?");
    git(cwd, "checkout", "-q", "topic");
    await editor.see("Switch to review mode?");
    remote.state = "MERGED";
    editor.press(FOCUS);
    await editor.gone("Switch to review mode?");
    expect(editor.prompts()).toBe("[]");
  });

  it("ai-review", async () => {
    const findings = [
      { path: "a.txt", line: 10, body: "Use digits" },
      { path: "a.txt", line: 20, body: "Far from the change" },
      { path: "elsewhere.txt", line: 1, body: "Foreign" },
    ];
    const steps = [
      { edit: "a.txt", to: "ruined" },
      { say: `Here you are:\n${JSON.stringify({ findings })}\nBye` },
    ];
    const { cwd, remote, editor } = await start({}, [{ when: String.raw`10 \+ten`, readOnly: true, steps }]);
    await editor.see("Switch to review mode?");
    expect(editor.text).not.toContain("Have AI review this PR?");
    editor.press("Space", "g");
    await runSuggestion(editor, "Have AI review this PR?");
    await editor.see("AI review: 2 new comments; 1 dropped as outside the pull request");
    await editor.see(/┃ Line 20: Far from the change[^]*\+ ?ten.*\n.*┃ AI · unsent.*\n.*┃ Use digits/);
    await editor.gone("Have AI review this PR?");
    expect([remote.reviews, git(cwd, "status", "--porcelain")]).toEqual([[], ""]);
  });

  it("investigate-checks", async () => {
    const check = { name: "unit tests", conclusion: null, log: "expected 10, got ten\n##[error]Failed\n" };
    const say = "Line 10 is a word.\n\nProposed fix: write it in digits";
    const turns = [{ when: "expected 10, got ten", readOnly: true, steps: [{ say }] }];
    const { editor } = await start({ checks: [check] }, turns);
    await editor.see("Switch to review mode?");
    expect(editor.text).not.toContain("Investigate failing checks?");
    check.conclusion = "FAILURE";
    editor.press(FOCUS);
    await runSuggestion(editor, "Investigate failing checks?");
    await editor.see("Line 10 is a word.");
    await editor.see("Apply the proposed fix?");
    check.conclusion = "SUCCESS";
    editor.press(FOCUS);
    await editor.gone("Investigate failing checks?");
  });

  it("address-comments", async () => {
    const threads = [thread("Capitalise this"), thread("Settled long ago", { isResolved: true })];
    const turns = [
      { when: "a.txt:10[^]*ann: Capitalise this", steps: [{ edit: "a.txt", from: "ten", to: "Ten" }] },
    ];
    const { cwd, remote, editor } = await start({ threads }, turns);
    await runSuggestion(editor, "Address 1 review comment?");
    await answerCard(editor, "y");
    await editor.see(/- ?ten[^]*\+ ?Ten[^]* DIFF /);
    expect(read(cwd, "a.txt")).toContain("Ten");
    expect(editor.prompts()).not.toContain("Settled long ago");

    editor.press("Space", "g");
    await editor.see(/\+ ?Ten.*\n.*┃ ann/);
    editor.press("]n", "x");
    await editor.gone("Address 1 review comment?");
    expect(remote.threads[0].isResolved).toBe(true);
  });

  it("offers nothing about pull requests when gh is signed out, and :pr says why", async () => {
    const hub = await openGitHub();
    const cwd = topicBranch(hub);
    const { GH_TOKEN, ...environment } = hub.environment;
    const editor = await startWithAgent({ cwd, environment });
    editor.press(":pr", "Enter");
    await editor.see("gh auth login");
    await editor.see("topic");
    expect(editor.text).not.toMatch(/pull request\?|review mode\?/);
  });

  it("asks GitHub nothing for typing and saving", async () => {
    const { hub, cwd, editor } = await start();
    await editor.see("Switch to review mode?");
    const asked = hub.requests.length;
    editor.press(":o a.txt", "Enter", "d", "Ctrl+S");
    await expect.poll(() => read(cwd, "a.txt")).toMatch(/^ine 1/);
    // Long enough for a look-up to have been seen: git's facts are read again for this.
    writeFiles(cwd, { "a.txt": "<<<<<<< a\n=======\n>>>>>>> b\n" });
    git(cwd, "add", "a.txt");
    await editor.see("Resolve conflicts?");
    expect(hub.requests).toHaveLength(asked);
  });
});
