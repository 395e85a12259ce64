import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Repository, repositoryFacts, RepositoryWatcher } from "@shijimi/core/git";
import * as fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { git, repository, scratch, writeFiles } from "../support/sandbox.ts";

const MARKED = "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n";
const facts = async (cwd) => repositoryFacts(await Repository.open({ root: cwd }));
const commit = (root) => git(root, "commit", "-qa", "--allow-empty", "-m", `Work ${Math.random()}`);

function clone(origin) {
  const root = scratch();
  git(root, "clone", "-q", origin, ".");
  return root;
}

describe("conflicts", () => {
  it("are files with both markers, committed, changed or untracked", async () => {
    const root = repository({ committed: MARKED, changed: "", ".gitignore": "ignored" });
    writeFiles(root, {
      changed: MARKED.replaceAll("\n", "\r\n"),
      "new/名 前": `\ufeff${MARKED}`,
      ignored: MARKED,
      half: "<<<<<<< only\n",
      indented: MARKED.replace(/^/gm, " "),
      binary: `\0\n${MARKED}`,
    });
    expect((await facts(root)).conflicts).toEqual(["changed", "committed", "new/名 前"]);
  });

  it("are unmerged files, with no marker in them", async () => {
    const root = repository({ "a b": "base" });
    git(root, "checkout", "-qb", "other");
    git(root, "rm", "-q", "a b");
    commit(root);
    git(root, "checkout", "-q", "main");
    writeFiles(root, { "a b": "changed" });
    commit(root);
    expect(() => git(root, "merge", "other")).toThrow();
    expect((await facts(root)).conflicts).toEqual(["a b"]);
  });

  it("in a large repository are the same as a search of every file finds", async () => {
    const root = repository(
      Object.fromEntries(Array.from({ length: 700 }, (_, name) => [`many/${name}`, ""])),
    );
    const step = fc.oneof(
      fc.record({ path: fc.constantFrom("many/1", "many/2", "new"), text: fc.constantFrom(MARKED, "clean") }),
      fc.constantFrom(
        ["add", "-A"],
        ["commit", "-qa", "--allow-empty", "-m", "Work"],
        ["reset", "-q", "--hard"],
      ),
    );
    await fc.assert(
      fc.property(fc.tuple(step, step), async (steps) => {
        for (const next of steps) {
          if (Array.isArray(next)) git(root, ...next);
          else writeFiles(root, { [next.path]: next.text });
        }
        const repo = await Repository.open({ root });
        const plain = await repo.run(["grep", "-lz", "--untracked", "^<<<<<<<"], { accept: [0, 1] });
        expect((await repositoryFacts(repo)).conflicts).toEqual(plain.fields);
      }),
      { numRuns: 40 },
    );
    expect(existsSync(join(root, ".git/shijimi/markers.json"))).toBe(true);
  });
});

describe("the branch", () => {
  it("counts commits ahead of what origin/HEAD names", async () => {
    const origin = repository();
    git(origin, "checkout", "-qb", "release/trunk");
    commit(origin);
    const root = clone(origin);
    git(root, "checkout", "-qb", "fix/it");
    commit(root);
    expect((await facts(root)).branch).toEqual({ name: "fix/it", defaultBranch: "release/trunk", ahead: 1 });
  });

  it.each(["main", "master"])("falls back to %s with no remote, in a linked worktree too", async (name) => {
    const [root, linked] = [repository({ HEAD: "a file with a ref's name" }), join(scratch(), "topic")];
    git(root, "branch", "-M", name);
    git(root, "worktree", "add", "-q", linked);
    commit(linked);
    expect((await facts(root)).branch).toEqual({ name, defaultBranch: name, ahead: 0 });
    expect((await facts(linked)).branch).toEqual({ name: "topic", defaultBranch: name, ahead: 1 });
  });

  it("does not count what a fork lacks of its parent", async () => {
    const parent = repository();
    const root = clone(clone(parent));
    commit(parent);
    git(root, "remote", "add", "-f", "upstream", parent);
    git(root, "checkout", "-qb", "topic", "upstream/main");
    expect((await facts(root)).branch.ahead).toBe(0);
  });

  it("is unknown on a detached HEAD and before the first commit", async () => {
    const [detached, unborn] = [repository(), scratch({ a: MARKED })];
    git(detached, "checkout", "-q", "--detach");
    git(unborn, "init", "-q");
    expect(await facts(detached)).toEqual({ conflicts: [], branch: undefined });
    expect(await facts(unborn)).toEqual({ conflicts: ["a"], branch: undefined });
  });
});

describe("the watcher", () => {
  async function watch(root) {
    const watcher = await RepositoryWatcher.open({ root });
    const seen = { facts: watcher.facts, refs: 0, errors: [] };
    watcher.on("facts", (next) => (seen.facts = next));
    watcher.on("refs", () => seen.refs++);
    watcher.on("error", (error) => seen.errors.push(error));
    onTestFinished(() => watcher.close());
    return { watcher, seen };
  }

  it("follows checkouts, commits and pushes in a linked worktree", async () => {
    const root = join(scratch(), "w");
    git(clone(repository()), "worktree", "add", "-q", root);
    const { watcher, seen } = await watch(root);
    git(root, "checkout", "-qb", "deep/topic");
    await expect.poll(() => seen.facts.branch).toMatchObject({ name: "deep/topic", ahead: 0 });
    git(
      root,
      "update-ref",
      "refs/heads/deep/topic",
      git(root, "commit-tree", "-pHEAD", "-mWork", "HEAD^{tree}"),
    );
    await expect.poll(() => seen.facts.branch.ahead).toBe(1);
    await watcher.refresh();
    const before = seen.refs;
    await watcher.refresh();
    expect(seen.refs).toBe(before);
    git(root, "push", "-q", "origin", "HEAD");
    await expect.poll(() => seen.refs).toBe(before + 1);
    expect(seen.errors).toEqual([]);
  });

  it("finds markers when asked, and sees them go by itself", async () => {
    const root = repository({ "src/a": "" });
    const { watcher, seen } = await watch(root);
    writeFiles(root, { "src/a": MARKED });
    await watcher.refresh();
    expect(seen.facts.conflicts).toEqual(["src/a"]);
    writeFiles(root, { "src/a": "resolved" });
    await expect.poll(() => seen.facts.conflicts).toEqual([]);
  });

  it("sees a repository come and go", async () => {
    const root = scratch({ a: MARKED });
    const { watcher, seen } = await watch(root);
    expect(watcher.repository).toBeUndefined();
    git(root, "init", "-q");
    await expect.poll(() => seen.facts.conflicts).toEqual(["a"]);
    rmSync(join(root, ".git"), { recursive: true });
    await expect.poll(() => seen.facts.conflicts).toBeUndefined();
  });

  it("settles a pending refresh when closed, and is silent afterwards", async () => {
    const root = repository();
    const { watcher, seen } = await watch(root);
    writeFiles(root, { a: MARKED });
    await Promise.all([watcher.refresh(), watcher.close(), watcher.close(), watcher.refresh()]);
    expect(seen).toMatchObject({ facts: { conflicts: [] }, errors: [] });
  });
});
