import { once } from "node:events";
import { chmodSync, existsSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { MockGitHub } from "../support/github.ts";
import { commit, everything, project, propose, read } from "../support/plans.ts";
import { git, lacks, repository, scratch, writeFiles } from "../support/sandbox.ts";

const edit = { type: "edit", path: "a.txt", oldText: "two", newText: "$& $$" };
const status = (root) => git(root, "status", "--short");
const subjects = (root, ref = "HEAD") => git(root, "log", "--topo-order", "--format=%s", ref).split("\n");
async function run(root, steps, options = {}) {
  const proposed = await propose(root, steps, options);
  expect(proposed.refusal).toBe("");
  await proposed.plan.run({ confirmed: true });
  return proposed;
}

describe("each action runs, and is undone and redone", () => {
  const dirty = (root) => {
    writeFiles(root, { "a.txt": "staged\n", "-n.txt": "changed\n", "new.log": "new\n" });
    git(root, "add", "a.txt");
  };
  it.each([
    [edit, ({ root }) => read(root, "a.txt"), "one\n$& $$\n"],
    [
      { type: "create", path: "-d/日本 語.txt", content: "x" },
      ({ root }) => read(root, "-d/日本 語.txt"),
      "x",
    ],
    [{ type: "replace", path: "b.txt", content: "new\n" }, ({ root }) => read(root, "b.txt"), "new\n"],
    [{ type: "delete", path: "-n.txt" }, ({ root }) => status(root), " D -n.txt"],
    [
      { type: "ignore", patterns: ["*.log"] },
      ({ root }) => status(root),
      " M -n.txt\nM  a.txt\n?? .gitignore",
      dirty,
    ],
    [
      { type: "stage", paths: ["-n.txt"] },
      ({ root }) => status(root),
      "M  -n.txt\nM  a.txt\n?? new.log",
      dirty,
    ],
    [
      { type: "unstage", paths: ["a.txt"] },
      ({ root }) => status(root),
      " M -n.txt\n M a.txt\n?? new.log",
      dirty,
    ],
    [
      { type: "commit", message: "--amend" },
      ({ root }) => subjects(root),
      ["--amend", "Work on work", "Start"],
      dirty,
    ],
    [
      { type: "commit", message: "Only", paths: ["-n.txt", "new.log"] },
      ({ root }) => status(root),
      "M  a.txt",
      dirty,
    ],
    [
      { type: "stash", message: "--all" },
      ({ root }) => status(root) + git(root, "stash", "list"),
      "?? new.logstash@{0}: On work: --all",
      dirty,
    ],
    [{ type: "discard", paths: ["."] }, ({ root }) => status(root), "", dirty],
    [
      { type: "branch", name: "next", at: "side" },
      ({ root }) => subjects(root, "next")[0] + git(root, "branch", "--show-current"),
      "Work on sidework",
    ],
    [{ type: "checkout", branch: "side" }, ({ root }) => read(root, "side.txt"), "side\n"],
    [
      { type: "tag", name: "v1", message: "-d" },
      ({ root }) => git(root, "tag", "--format=%(refname) %(subject)"),
      "refs/tags/v1 -d",
    ],
    [{ type: "merge", ref: "side" }, ({ root }) => subjects(root)[0], "Merge branch 'side' into work"],
    [
      { type: "rebase", onto: "side" },
      ({ root }) => subjects(root),
      ["Work on work", "Work on side", "Start"],
    ],
    [{ type: "revert", commits: ["HEAD"] }, ({ root }) => subjects(root)[0], 'Revert "Work on work"'],
    [
      { type: "cherry-pick", commits: ["side"] },
      ({ root }) => subjects(root),
      ["Work on side", "Work on work", "Start"],
    ],
    [{ type: "fetch" }, ({ root }) => subjects(root, "origin/work")[0], "Someone else's work"],
    [{ type: "pull" }, ({ root }) => read(root, "theirs.txt"), "new\n"],
    [{ type: "push", branch: "side" }, ({ remote }) => subjects(remote, "side")[0], "Work on side"],
  ])("%j", async (step, look, expected, arrange = () => {}) => {
    const { root, remote } = project();
    arrange(root);
    const before = everything(root);
    const { plan, exchange, refusal } = await propose(root, [step]);
    expect(refusal).toBe("");
    expect(everything(root)).toEqual(before);
    await plan.run({ confirmed: true });
    expect(plan.steps).toMatchObject([{ status: "done" }]);
    expect([look({ root, remote }), exchange.summary]).toEqual([expected, "Summed up."]);
    const after = everything(root);
    expect(plan.undoNotes[0]).toMatch(/work at \w+ “Work on work”/);
    await plan.undo();
    expect(everything(root)).toEqual(before);
    await plan.redo();
    expect(everything(root)).toEqual(after);
  });
});

describe("a plan is refused", () => {
  const { root } = project();
  commit(
    root,
    {
      "unread.c": "x",
      "sjis.txt": Buffer.from([0x61, 0x82, 0xa0]),
      "keys.js": "API_KEY=abcdefgh\nrest\n",
      "dist/x.js": "",
      ".gitignore": "*.tmp\n",
      "long.txt": "line of text\n".repeat(9000),
    },
    "More",
  );
  symlinkSync(scratch(), join(root, "out"));
  writeFiles(root, { ".env": "x" });
  git(root, "update-ref", "refs/heads/--force", "HEAD");
  const create = (path) => ({ type: "create", path, content: "x" });

  it.each([
    [create("../x"), "not a plain path"],
    [create(join(scratch(), "x")), "not a plain path"],
    [create(".GIT/hooks/pre-commit"), "not a plain path"],
    [create("out/x"), "symbolic link"],
    [create(".env.local"), "secret"],
    [create("x.tmp"), "ignored"],
    [create("dist/y.js"), "generated"],
    [create("x.png"), "binary"],
    [create("a.txt"), "exists already"],
    [{ ...create("x"), content: "é".repeat(300_000) }, "larger than 512"],
    [{ ...edit, path: "unread.c" }, "has not been read"],
    [{ ...edit, path: "sjis.txt", oldText: "a" }, "not UTF-8"],
    [{ ...edit, oldText: "three" }, "does not hold"],
    [{ ...edit, oldText: "o" }, "2 times"],
    [{ ...edit, newText: "two" }, "would not change"],
    [{ type: "replace", path: "keys.js", content: "" }, "not shown whole and unmasked"],
    [{ type: "replace", path: "long.txt", content: "" }, "not shown whole"],
    [{ type: "commit", message: "x" }, "nothing is staged"],
    [{ type: "stage", paths: ["."] }, ".env looks like a secret"],
    [{ type: "stage", paths: ["*"] }, "has no change"],
    [{ type: "merge", ref: "ghost" }, "no branch, tag or commit"],
    [{ type: "merge", ref: "--abort" }, "no branch, tag or commit"],
    [{ type: "rebase", onto: "--root" }, "no branch, tag or commit"],
    [{ type: "revert", commits: ["deadbeef"] }, "no branch, tag or commit"],
    [{ type: "branch", name: "-D" }, "not a valid name"],
    [{ type: "tag", name: "a..b" }, "not a valid name"],
    [{ type: "branch", name: "side/x" }, "exists already"],
    [{ type: "checkout", branch: "--force" }, "no branch"],
    [{ type: "checkout", branch: "a.txt" }, "no branch"],
    [{ type: "push", remote: "--mirror" }, "no remote"],
    [{ type: "fetch", remote: scratch() }, "no remote"],
    [{ type: "push", branch: ":main" }, "no branch"],
    [{ type: "push", force: true }, "force"],
    [{ type: "reset" }, "no such action"],
    [{ type: "open-pr", title: "x", base: "main", branch: "side" }, "pushed first"],
    [[{ type: "tag", name: "v" }, edit], "must come first"],
    [[edit, { type: "rebase", onto: "side" }], "committed or stashed first"],
  ])("case %#", async (steps, reason) => {
    const { plan, refusal } = await propose(root, [steps].flat(), {
      question: "Change a.txt sjis.txt keys.js long.txt",
    });
    expect(plan).toBeUndefined();
    expect(refusal).toContain(reason);
  });

  it("for a file with unsaved edits", async () => {
    const host = {
      root,
      read: () => undefined,
      documents: () => [{ path: join(root, "a.txt"), dirty: true }],
    };
    for (const step of [edit, { type: "checkout", branch: "side" }])
      expect((await propose(root, [step], { host })).refusal).toContain("a.txt has unsaved edits");
  });
});

describe("running", () => {
  it("keeps CRLF, a BOM and the mode, and has the editor reload", async () => {
    const root = repository({ "a.txt": "\ufeffone\r\ntwo\r\nend" });
    chmodSync(join(root, "a.txt"), 0o755);
    const reloaded = [];
    const host = {
      root,
      read() {},
      documents: () => [{ path: join(root, "a.txt") }],
      reload: (path) => reloaded.push(path),
    };
    await run(root, [{ ...edit, oldText: "one\ntwo", newText: "1\n2\n3" }], { host });
    expect(everything(root).files["a.txt"]).toBe(`${0o100755} \xef\xbb\xbf1\r\n2\r\n3\r\nend`);
    expect(reloaded).toEqual([join(root, "a.txt")]);
  });

  it.each([
    [
      [{ type: "create", path: "x", content: "" }, edit],
      (root) => writeFiles(root, { "a.txt": "one\ntwo\nmine\n" }),
    ],
    [[{ type: "discard", paths: ["b.txt"] }], (root) => writeFiles(root, { "b.txt": "newer work\n" })],
    [[{ type: "tag", name: "v1" }], (root) => git(root, "checkout", "-q", "side")],
  ])("writes nothing once stale: %j", async (steps, change) => {
    const { root } = project();
    writeFiles(root, { "b.txt": "changed\n" });
    const { plan } = await propose(root, steps);
    change(root);
    const before = everything(root);
    await plan.run({ confirmed: true });
    expect(plan).toMatchObject({ state: "stale", problem: expect.stringContaining("changed since") });
    expect(everything(root)).toEqual(before);
  });

  it("puts every file back when a write fails midway", async () => {
    const { root } = project();
    const before = everything(root);
    // The last name is longer than a file system allows, which shows only once its folder is made.
    const steps = [
      edit,
      { type: "delete", path: "b.txt" },
      { type: "create", path: `new/${"x".repeat(300)}`, content: "" },
    ];
    const { plan } = await run(root, [...steps, { type: "tag", name: "v1" }]);
    expect(plan.steps.map(({ status }) => status)).toEqual(["failed", "failed", "failed", "skipped"]);
    expect(plan.steps[2].output).toContain("Nothing was changed");
    expect(everything(root)).toEqual(before);
  });

  it("stops at a conflicting rebase, leaves it to be resolved, and tells the model the truth", async () => {
    const { root } = project();
    const before = everything(root);
    const { plan, exchange, chat } = await run(root, [
      { type: "tag", name: "v1" },
      { type: "rebase", onto: "clash" },
      { type: "push" },
    ]);
    expect(plan.steps.map(({ status }) => status)).toEqual(["done", "failed", "skipped"]);
    expect(plan.steps[1].pictures).toMatchObject([
      { from: "work", to: "clash", commits: [{ subject: "Work on work" }] },
    ]);
    expect([plan.conflicts, status(root)]).toEqual([["c.txt"], "AA c.txt"]);
    const summary = exchange.sent.at(-1);
    expect(summary.system).not.toContain("shijimi");
    expect(summary.messages[0].content).toMatch(/failed: Rebase[^]*could not apply[^]*skipped: Push/);
    expect((await chat.preview("And now?")).request.messages[1].content).toContain("Left in conflict");
    await plan.undo();
    expect(everything(root)).toEqual(before);
    await plan.redo();
    git(root, "rebase", "--abort");
    expect(status(root)).toBe("");
  });

  it("runs the repository's hooks, and gives their words when they refuse", async () => {
    const { root } = project();
    writeFiles(root, {
      ".git/hooks/pre-commit":
        "#!/bin/sh\ngit diff --cached --quiet -- '*.txt' || { echo Lint says no >&2; exit 1; }\n",
    });
    chmodSync(join(root, ".git/hooks/pre-commit"), 0o755);
    const { plan } = await run(root, [edit, { type: "commit", message: "x", paths: ["a.txt"] }]);
    expect(plan.steps[1]).toMatchObject({
      status: "failed",
      output: expect.stringContaining("Lint says no"),
    });
  });

  it.each([
    ["pre-commit", { type: "commit", message: "x", paths: ["b.txt"] }],
    ["pre-rebase", { type: "rebase", onto: "side" }],
  ])("cancels a %s hook that never ends", async (hook, step) => {
    const { root } = project();
    if (step.paths) writeFiles(root, { "b.txt": "changed\n" });
    const before = everything(root);
    writeFiles(root, {
      [`.git/hooks/${hook}`]: "#!/bin/sh\n: >.git/started\nwhile kill -0 $PPID; do sleep 0.1; done\n",
    });
    chmodSync(join(root, ".git/hooks", hook), 0o755);
    const { chat, plan } = await propose(root, [step]);
    const running = plan.run();
    await expect.poll(() => existsSync(join(root, ".git/started"))).toBe(true);
    chat.cancel();
    await running;
    expect(plan.steps).toMatchObject([{ status: "failed", output: "Cancelled." }]);
    await plan.undo();
    expect(everything(root)).toEqual(before);
  });

  it("runs no hook unasked while it writes files unasked", async () => {
    const root = repository({ "a.txt": "two\n", "b.txt": "", "own/pre-commit": "" });
    const state = async (steps, actions = ["files", "git"]) =>
      (await propose(root, steps, { settings: { approval: "auto-all", actions } })).plan.state;
    const save = (path) => ({ type: "commit", message: "x", paths: [path] });
    expect(await state([edit, save("a.txt")])).toBe("done");
    git(root, "config", "core.hooksPath", "own");
    expect(await state([{ type: "create", path: "lint.js", content: "" }])).toBe("done");
    expect(await state([save("lint.js")])).toBe("proposed");
    expect(await state([save("lint.js")], ["git"])).toBe("done");
  });

  it("commits a secret's removal from git, and no staged secret, whatever is on disk", async () => {
    const root = repository({ ".env": "x", "old.pem": "x" });
    git(root, "rm", "-q", "--cached", ".env");
    rmSync(join(root, "old.pem"));
    await run(root, [
      { type: "stage", paths: ["old.pem"] },
      { type: "commit", message: "Untrack" },
    ]);
    expect(git(root, "ls-tree", "HEAD")).toBe("");
    git(root, "add", ".env");
    rmSync(join(root, ".env"));
    expect((await propose(root, [{ type: "commit", message: "x" }])).refusal).toContain("like a secret");
  });

  it.for(["fetch", "pull", "push"])(
    "cancels a %s whose remote never answers",
    async (type, { onTestFinished }) => {
      const server = createServer();
      await once(server.listen(0, "127.0.0.1"), "listening");
      onTestFinished(() => void server.close());
      const { root } = project();
      git(root, "remote", "set-url", "origin", `git://127.0.0.1:${server.address().port}/x`);
      const { chat, plan } = await propose(root, [{ type }, { type: "tag", name: "v" }]);
      const running = plan.run();
      const [socket] = await once(server, "connection");
      onTestFinished(() => void socket.destroy());
      await chat.close();
      await running;
      expect(plan.steps).toMatchObject([{ status: "failed", output: "Cancelled." }, { status: "skipped" }]);
    },
  );

  it.each([
    ["ask", { type: "tag", name: "v" }, "proposed"],
    ["auto-safe", { type: "branch", name: "v" }, "done"],
    ["auto-safe", { type: "checkout", branch: "side" }, "proposed"],
    ["auto-all", edit, "done"],
    ["auto-all", { type: "discard", paths: ["b.txt"] }, "proposed"],
    ["auto-all", { type: "delete", path: "a.txt" }, "proposed"],
    ["auto-all", { type: "push", branch: "side" }, "proposed"],
  ])("under %s, %j is %s", async (approval, step, state) => {
    const { root } = project();
    writeFiles(root, { "b.txt": "changed\n" });
    const { plan } = await propose(root, [step], { settings: { approval } });
    expect(plan.state).toBe(state);
    if (step.type === "discard")
      await expect(plan.run()).rejects.toThrow(/throws away your changes to: b.txt/);
  });

  it("gives the model the settings schema, checks what it writes there, and always asks", async () => {
    const settingsFile = {
      path: "s.toml",
      schema: { title: "SCHEMA" },
      check: (text) => (text === "bad" ? "no good" : undefined),
    };
    const attempt = (content) =>
      propose(repository(), [{ type: "create", path: "s.toml", content }], {
        settings: { settingsFile, approval: "auto-all" },
      });
    expect((await attempt("bad")).refusal).toContain("no good");
    const { plan, exchange } = await attempt("fine");
    expect([plan.state, exchange.sent[0].system]).toEqual(["proposed", expect.stringContaining("SCHEMA")]);
  });
});

describe("pushing", () => {
  it("asks about a protected branch and the checklist", async () => {
    const { root } = project();
    const conventions = { protectedBranches: ["s*e"], checklist: ["Tests pass"] };
    const ask = async (branch) =>
      (await propose(root, [{ type: "push", branch }], { settings: { conventions } })).plan;
    expect((await ask("clash")).confirmations).toEqual(["Before pushing: Tests pass"]);
    expect((await ask("side")).confirmations[0]).toContain("side, a protected branch");
    await expect((await ask("main")).run()).rejects.toThrow("main, a protected branch");
  });

  it("never sends a secret-looking file, even one deleted since or merged in by the plan", async () => {
    const { root, remote } = project();
    commit(root, { id_rsa: "x" }, "Oops");
    git(root, "rm", "-q", "id_rsa");
    git(root, "commit", "-qm", "Remove it");
    expect((await propose(root, [{ type: "push" }])).refusal).toContain("id_rsa");
    const { plan } = await run(root, [
      { type: "checkout", branch: "side" },
      { type: "merge", ref: "work" },
      { type: "push" },
    ]);
    expect(plan.steps[2]).toMatchObject({ status: "failed", output: expect.stringContaining("id_rsa") });
    expect(git(remote, "branch", "--list", "side")).toBe("");
  });

  it("never forces, whatever git's settings say", async () => {
    const { root, remote } = project();
    git(root, "config", "remote.origin.push", "+refs/heads/*:refs/heads/*");
    const { plan } = await run(root, [
      edit,
      { type: "commit", message: "Mine", paths: ["a.txt"] },
      { type: "push" },
    ]);
    expect(plan.steps[2]).toMatchObject({
      status: "failed",
      pictures: [{ to: "origin/work", total: 1, commits: [{ subject: "Mine" }] }],
    });
    expect(subjects(remote, "work")[0]).toBe("Someone else's work");
  });

  it.skipIf(lacks("gh"))(
    "opens a pull request, and submits a stack twice over, with gh",
    async ({ onTestFinished }) => {
      const github = await MockGitHub.open();
      onTestFinished(() => github.close());
      const root = repository({ "a.txt": "" });
      github.publish(root);
      for (const branch of ["one", "two"]) {
        git(root, "checkout", "-qb", branch);
        commit(root, { [branch]: "" }, branch);
      }
      const { plan } = await run(root, [
        { type: "push" },
        { type: "open-pr", title: "--web", body: "Why", base: "main" },
      ]);
      expect(plan.steps[1]).toMatchObject({
        output: "https://github.com/acme/app/pull/1",
        pictures: [{ total: 2 }],
      });
      expect(plan.undoNotes[1]).toContain("pull requests stay");
      const stack = (...names) => ({
        type: "submit-stack",
        base: "main",
        levels: names.map((branch) => ({ branch, title: branch })),
      });
      expect((await propose(root, [stack("two", "one")])).plan).toBeUndefined();
      for (let round = 0; round < 2; round++)
        expect((await run(root, [stack("one", "two")])).plan.steps).toMatchObject([{ status: "done" }]);
      expect(github.pullRequests).toMatchObject([
        { title: "--web", body: "Why", head: "two", base: "one" },
        { head: "one", base: "main" },
      ]);
    },
  );
});
