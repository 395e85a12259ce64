import { appendFileSync, chmodSync, existsSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { CheckpointStore, Repository, repositoryFacts, runGit, workingChanges } from "@shijimi/core/git";
import { afterEach, describe, expect, it, vi } from "vitest";
import { git, repository, scratch, writeFiles } from "../support/sandbox.ts";

afterEach(() => vi.unstubAllEnvs());

describe("the runner", () => {
  it("keeps paths and revisions as data", async () => {
    const repo = await Repository.open({ root: repository({ "-n": "", "*": "", ":(top)a": "", a: "" }) });
    const paths = ["*", "-n", ":(top)a"];
    expect((await repo.run(["ls-files", "-z"], { paths })).fields).toEqual(paths);
    await expect(repo.run(["log"], { revisions: ["--output=a"] })).rejects.toMatchObject({
      code: "bad-revision",
    });
    expect(await repo.commit("missing")).toBeUndefined();
  });

  it("names the cause of a failure", async () => {
    const cwd = repository({ a: "x".repeat(1000) });
    await expect(runGit(["show", "nothing"], { cwd })).rejects.toThrow(/git show failed: .*nothing/);
    await expect(runGit(["show"], { cwd, maxBytes: 100 })).rejects.toMatchObject({
      code: "output-too-large",
    });
    await expect(runGit(["log"], { cwd: join(cwd, "gone") })).rejects.toMatchObject({ code: "no-directory" });
    vi.stubEnv("PATH", "/nowhere");
    await expect(runGit(["log"], { cwd })).rejects.toMatchObject({ code: "git-missing" });
    expect(await Repository.find({ root: cwd })).toBeUndefined();
  });

  it("stops when aborted, and so does its hook", async () => {
    const cwd = repository();
    writeFiles(cwd, {
      ".git/hooks/pre-commit":
        "#!/bin/sh\nexec 2>/dev/null\ntrap 'touch stopped; exit' TERM\ntouch started\nsleep 30 & wait\n",
    });
    chmodSync(join(cwd, ".git/hooks/pre-commit"), 0o755);
    const controller = new AbortController();
    const running = runGit(["commit", "--allow-empty", "-mWork"], {
      cwd,
      trusted: true,
      signal: controller.signal,
    });
    await expect.poll(() => existsSync(join(cwd, "started"))).toBe(true);
    controller.abort();
    await expect(running).rejects.toMatchObject({ name: "AbortError" });
    await expect.poll(() => existsSync(join(cwd, "stopped"))).toBe(true);
  });

  it("finds the root, whatever a parent git left in the environment", async () => {
    const [root, other, plain] = [repository({ "a\nb/c": "" }), repository(), scratch()];
    vi.stubEnv("GIT_DIR", join(other, ".git"));
    expect((await Repository.open({ root: join(root, "a\nb") })).root).toBe(root);
    expect(await (await Repository.open({ root })).trackedFiles()).toEqual(["a\nb/c"]);
    await expect(Repository.open({ root: plain })).rejects.toMatchObject({ code: "not-a-repository" });
  });
});

describe("background reads", () => {
  async function readEverything(root) {
    const repo = await Repository.open({ root });
    await repositoryFacts(repo);
    await (await (await CheckpointStore.open({ root })).begin()).end();
    const changes = await workingChanges(repo);
    await Promise.allSettled(changes.files.map((file) => changes.load(file)));
    for (const args of [["log", "-p"], ["show"], ["blame", "a"], ["diff", "--cached"]]) await repo.run(args);
  }

  it.each([
    "core.fsmonitor",
    "diff.external",
    "diff.x.command",
    "diff.x.textconv",
    "filter.x=y.clean",
    "filter.x=y.process",
  ])("do not run the repository's %s", async (key) => {
    const root = repository({ a: "1\n", ".gitattributes": "a diff=x filter=x=y\n" });
    const mark = join(scratch(), "ran");
    git(root, "config", key, `touch ${mark}; true`);
    writeFiles(root, { a: "2\n" });
    await readEverything(root);
    expect(existsSync(mark)).toBe(false);
    await runGit(["diff", "HEAD"], { cwd: root, trusted: true, accept: "any" });
    expect(existsSync(mark)).toBe(true);
  });

  it.each([
    ["an included file", "[Include]\npath = more\n", ".git/more"],
    ["the working tree's own", "[extensions]\nworktreeConfig\n", ".git/config.worktree"],
  ])("do not run a filter from %s", async (_name, settings, file) => {
    const root = repository({ a: "1\n", ".gitattributes": "a filter=x\n" });
    const mark = join(scratch(), "ran");
    appendFileSync(join(root, ".git/config"), settings);
    writeFiles(root, { [file]: `[FILTER "x"]\nclean = touch ${mark}\n`, a: "2\n" });
    await readEverything(root);
    expect(existsSync(mark)).toBe(false);
    git(root, "diff", "HEAD");
    expect(existsSync(mark)).toBe(true);
  });

  it("do not run a hook or write the index", async () => {
    const root = repository({ a: "1" });
    writeFiles(root, { ".git/hooks/post-index-change": "#!/bin/sh\ntouch .git/ran\n", new: "1" });
    chmodSync(join(root, ".git/hooks/post-index-change"), 0o755);
    utimesSync(join(root, "a"), 1e9, 1e9);
    const index = readFileSync(join(root, ".git/index"));
    await readEverything(root);
    expect([readFileSync(join(root, ".git/index")), existsSync(join(root, ".git/ran"))]).toEqual([
      index,
      false,
    ]);
    git(root, "status");
    expect(existsSync(join(root, ".git/ran"))).toBe(true);
  });
});
