import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { CheckpointStore, revertEdits } from "@shijimi/core/git";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { git, repository, scratch, writeFiles } from "../support/sandbox.ts";
import { gitState, numbered, tree } from "./tree.ts";

async function turn(root, work, store?) {
  store ??= await CheckpointStore.open({ root });
  const recording = await store.begin({ label: "Turn" });
  await (typeof work === "function" ? work(recording) : writeFiles(root, work));
  const checkpoint = await recording.end();
  return { store, ...checkpoint, paths: checkpoint.files.map(({ path }) => path) };
}

/** Runs a turn, then checks that undo and redo each give the exact tree. */
async function roundTrip(root, work) {
  const before = tree(root);
  const result = await turn(root, work);
  const after = tree(root);
  expect((await result.store.undo(result.id)).conflicts).toEqual([]);
  expect(tree(root)).toEqual(before);
  await result.store.redo(result.id);
  expect(tree(root)).toEqual(after);
  return result;
}

describe("a checkpoint", () => {
  it("lists the turn's changes apart from the user's earlier ones", async () => {
    const root = repository({ "a.txt": numbered(9), "old.txt": numbered(20), "gone.txt": "x\n", mine: "1" });
    writeFiles(root, { "a.txt": numbered(9, { 0: "mine" }), mine: "2", untracked: "3" });
    const { store, id, files } = await roundTrip(root, () => {
      writeFiles(root, { "a.txt": numbered(9, { 0: "mine", 5: "agent" }), "new/b.bin": "\0\x01" });
      fs.renameSync(join(root, "old.txt"), join(root, "名 前.txt"));
      fs.rmSync(join(root, "gone.txt"));
    });
    expect(files).toEqual([
      { path: "a.txt", status: "modified", added: 1, removed: 1, binary: false },
      { path: "gone.txt", status: "deleted", added: 0, removed: 1, binary: false },
      { path: "new/b.bin", status: "added", added: 0, removed: 0, binary: true },
      { path: "名 前.txt", oldPath: "old.txt", status: "renamed", added: 0, removed: 0, binary: false },
    ]);
    const { text } = await (await store.changes(id)).load(files[0]);
    expect(text.hunks).toEqual([{ beforeStart: 5, beforeCount: 1, afterStart: 5, afterCount: 1 }]);
    await store.undo(id);
    expect((await store.changes(id)).files).toEqual([]);
  });

  it("outlives the store, the cache and the objects it borrowed", async () => {
    const root = repository({ a: "committed" });
    writeFiles(root, { a: "only staged" });
    git(root, "add", "a");
    const { id } = await turn(root, { a: "agent" });
    git(root, "reset", "-q");
    git(root, "commit", "-qa", "--amend", "-m", "Rewritten");
    git(root, "reflog", "expire", "--expire=now", "--all");
    git(root, "gc", "-q", "--prune=now");
    const store = await CheckpointStore.open({ root });
    await store.undo(id);
    expect(tree(root)).toEqual({ a: "only staged" });
    expect(await store.list()).toMatchObject([{ id, label: "Turn", undone: true }]);
    await roundTrip(root, { a: "again" });
  });

  it("is not kept when nothing changed", async () => {
    const { store, files } = await turn(repository({ a: "1" }), {});
    expect([files, await store.list()]).toEqual([[], []]);
  });

  it("leaves out what the user saved during the turn", async () => {
    const root = repository({ a: numbered(9), b: "old" });
    const { store, id, paths } = await turn(root, async (recording) => {
      writeFiles(root, { a: numbered(9, { 1: "agent" }) });
      for (const [path, text] of Object.entries({ a: numbered(9, { 1: "agent", 7: "mine" }), b: "mine" })) {
        const replaced = path === "a" ? fs.readFileSync(join(root, path)) : undefined;
        writeFiles(root, { [path]: text });
        await recording.absorb(join(root, path), replaced);
      }
    });
    expect(paths).toEqual(["a"]);
    await store.undo(id);
    expect(tree(root)).toEqual({ a: numbered(9, { 7: "mine" }), b: "mine" });
  });

  it("lets turns of two editors overlap", async () => {
    const root = repository({ a: "1", b: "1" });
    const stores = await Promise.all([0, 1].map(() => CheckpointStore.open({ root })));
    const [first, second] = await Promise.all(stores.map((store) => store.begin()));
    writeFiles(root, { a: "2" });
    expect((await first.end()).files).toHaveLength(1);
    await turn(root, { b: "2" });
    expect((await second.end()).files).toHaveLength(2);
  });

  it("leaves a checkpoint of an unknown format alone", async () => {
    const root = repository({ a: "1" });
    const { store, id } = await turn(root, { a: "2" });
    const file = join(root, ".git/shijimi/checkpoints", id, "checkpoint.json");
    fs.writeFileSync(file, '{"version":2}');
    await expect(store.undo(id)).rejects.toMatchObject({ code: "checkpoint-version" });
    await turn(root, { a: "3" });
    expect([(await store.list()).length, fs.readFileSync(file, "utf8")]).toEqual([1, '{"version":2}']);
  });

  it("drops the oldest past 200", async () => {
    const root = repository({ a: "1" });
    const { store, id } = await turn(root, { a: "2" });
    const directory = join(root, ".git/shijimi/checkpoints");
    const old = (count) => join(directory, `${String(count).padStart(15, "0")}-00000000`);
    for (let count = 0; count < 200; count++) fs.cpSync(join(directory, id), old(count), { recursive: true });
    await turn(root, { a: "3" }, store);
    expect([0, 1, 2].map((count) => fs.existsSync(old(count)))).toEqual([false, false, true]);
  });
});

describe("undo", () => {
  it("keeps later edits, and so does redo", async () => {
    const root = repository({ a: numbered(9) });
    const { store, id } = await turn(root, { a: numbered(9, { 4: "agent" }) });
    writeFiles(root, { a: numbered(9, { 4: "agent", 5: "later" }) });
    expect(await store.undo(id)).toEqual({ paths: ["a"], conflicts: [] });
    expect(await store.undo(id)).toEqual({ paths: [], conflicts: [] });
    expect(tree(root).a).toBe(numbered(9, { 5: "later" }));
    writeFiles(root, { a: numbered(9, { 0: "latest", 5: "later" }) });
    await store.redo(id);
    expect(tree(root).a).toBe(numbered(9, { 0: "latest", 4: "agent", 5: "later" }));
    expect(await store.list()).toMatchObject([{ undone: false }]);
  });

  it("writes nothing when the user has changed the same lines, unless told to skip those files", async () => {
    const root = repository({ a: "old\n", b: "old\n" });
    const { store, id } = await turn(root, { a: "agent\n", b: "agent\n", c: "agent\n" });
    writeFiles(root, { a: "mine\n", c: "agent\nmine\n" });
    const edited = tree(root);
    expect(await store.undo(id)).toEqual({ paths: [], conflicts: ["a", "c"] });
    expect(tree(root)).toEqual(edited);
    await store.undo(id, { skipConflicts: true });
    expect(tree(root)).toEqual({ ...edited, b: "old\n" });
  });

  it("does not part a rename whose new file the user has edited", async () => {
    const root = repository({ a: numbered(9) });
    const { store, id } = await turn(root, () => fs.renameSync(join(root, "a"), join(root, "b")));
    writeFiles(root, { b: numbered(9, { 1: "mine" }) });
    expect(await store.undo(id)).toEqual({ paths: [], conflicts: ["b"] });
  });

  it("follows the revert of one hunk, and redo does not bring that hunk back", async () => {
    const root = repository({ a: numbered(9) });
    const { store, id, files } = await turn(root, { a: numbered(9, { 1: "one", 7: "two" }) });
    const diff = await (await store.changes(id)).load(files[0]);
    const { checkpoint } = await store.write(revertEdits(diff, [diff.text.hunks[0]]));
    await store.undo(id);
    expect(tree(root).a).toBe(numbered(9));
    await store.redo(id);
    expect(tree(root).a).toBe(numbered(9, { 7: "two" }));
    await store.undo(checkpoint.id);
    expect(tree(root).a).toBe(numbered(9, { 1: "one", 7: "two" }));
  });

  it("never writes through a link that now stands for a folder", async () => {
    const [root, outside] = [repository({ "src/a": "1" }), scratch()];
    const { store, id } = await turn(root, () => fs.rmSync(join(root, "src"), { recursive: true }));
    fs.symlinkSync(outside, join(root, "src"));
    expect(await store.undo(id)).toEqual({ paths: [], conflicts: ["src/a"] });
    expect(tree(outside)).toEqual({});
  });
});

describe("what was private comes back private", () => {
  const bits = (root, ...paths) => paths.map((path) => fs.statSync(join(root, path)).mode & 0o777);
  const undone = async (root, work) => {
    const { store, id } = await turn(root, work);
    await store.undo(id);
  };
  /** Too many files to look at each. */
  function large(files) {
    const root = repository(files);
    const empty = git(root, "hash-object", "-w", "/dev/null");
    const names = Array.from({ length: 600 }, (_, n) => `${"long/".repeat(180)}${n}`);
    writeFiles(root, Object.fromEntries(names.map((name) => [name, ""])));
    const input = names.map((name) => `100644 ${empty}\t${name}\n`).join("");
    spawnSync("git", ["update-index", "--index-info"], { cwd: root, input });
    git(root, "commit", "-qam", "Many");
    return root;
  }

  it.each([
    ["a committed file", () => repository({ key: "secret" })],
    ["a file in a plain folder", () => scratch({ key: "secret" })],
    [
      "an untracked file in a large repository",
      () => {
        const root = large({});
        writeFiles(root, { key: "secret" });
        return root;
      },
    ],
    [
      "a file of a large repository whose git directory is private",
      () => {
        const root = large({ key: "secret" });
        fs.chmodSync(join(root, ".git"), 0o700);
        return root;
      },
    ],
  ])("%s, closed since the last turn", async (_name, make) => {
    const root = make();
    await turn(root, {});
    fs.chmodSync(join(root, "key"), 0o600);
    await undone(root, () => fs.rmSync(join(root, "key")));
    expect(bits(root, "key")).toEqual([0o600]);
  });

  it("a file that the turn replaced by an open one", async () => {
    const root = repository();
    fs.writeFileSync(join(root, "key"), "secret", { mode: 0o600 });
    await undone(root, () => {
      writeFiles(root, { next: "harmless" });
      fs.renameSync(join(root, "next"), join(root, "key"));
    });
    expect([tree(root).key, ...bits(root, "key")]).toEqual(["secret", 0o600]);
  });

  it("a folder, after an undo and after a redo", async () => {
    const root = repository({ "open/closed/key": "secret" });
    fs.chmodSync(join(root, "open/closed"), 0o700);
    const usual = bits(root, "open");
    const { store, id } = await turn(root, () => {
      fs.rmSync(join(root, "open"), { recursive: true });
      fs.mkdirSync(join(root, "made"), { mode: 0o700 });
      writeFiles(root, { "made/token": "another" });
    });
    await store.undo(id);
    expect(bits(root, "open", "open/closed")).toEqual([...usual, 0o700]);
    await store.redo(id);
    expect(bits(root, "made")).toEqual([0o700]);
  });
});

describe("a turn whose process is killed", () => {
  function killedTurn(root) {
    const script = `
      import * as fs from "node:fs";
      import { CheckpointStore } from "@shijimi/core/git";
      const store = await CheckpointStore.open({ root: process.argv[1] });
      process.chdir(store.root);
      const recording = await store.begin({ label: "Killed" });
      fs.rmSync("notes");
      fs.writeFileSync("a", "agent");
      fs.writeFileSync("saved", "mine");
      await recording.absorb("saved");
      process.kill(process.pid, "SIGKILL");`;
    const options = { cwd: import.meta.dirname };
    expect(spawnSync(process.execPath, ["--input-type=module", "-e", script, root], options).signal).toBe(
      "SIGKILL",
    );
  }

  it.each([repository, scratch])(
    "is recovered once, less the user's saves, and can be undone",
    async (make) => {
      const root = make({ a: "old", saved: "old" });
      writeFiles(root, { notes: "never committed" });
      killedTurn(root);
      const stores = await Promise.all([0, 1].map(() => CheckpointStore.open({ root })));
      const recovered = (await Promise.all(stores.map((store) => store.recover()))).flat();
      expect(recovered).toMatchObject([
        { label: "Killed", interrupted: true, files: [{ path: "a" }, { path: "notes" }] },
      ]);
      expect([await stores[0].recover(), await stores[0].list()]).toEqual([[], recovered]);
      await stores[0].undo(recovered[0].id);
      expect(tree(root)).toEqual({ a: "old", notes: "never committed", saved: "mine" });
    },
  );

  it("runs no filter that its cache names, since that may have come with the repository", async () => {
    const [root, mark] = [repository({ a: "old", notes: "old" }), join(scratch(), "ran")];
    killedTurn(root);
    const directory = join(root, ".git/shijimi/checkpoints");
    const cache = join(
      directory,
      fs.readdirSync(directory).find((name) => name.startsWith("cache")),
    );
    fs.appendFileSync(join(cache, "config"), `[filter "x"]\nclean = touch ${mark}\n`);
    writeFiles(cache, { "info/attributes": "* filter=x\n" });
    expect(await (await CheckpointStore.open({ root })).recover()).toHaveLength(1);
    expect(fs.existsSync(mark)).toBe(false);
  });

  it("is kept apart from the next turn, which is left to end by itself", async () => {
    const root = repository({ a: "old", notes: "old" });
    killedTurn(root);
    const { store } = await turn(root, async () => {
      writeFiles(root, { b: "next" });
      expect(await (await CheckpointStore.open({ root })).recover()).toEqual([]);
    });
    expect(await store.list()).toMatchObject([
      { interrupted: false, files: [{ path: "b" }] },
      { interrupted: true, files: [{ path: "a" }, { path: "notes" }] },
    ]);
  });
});

describe("ignored and oversized files", () => {
  it("never deletes a file that the turn only stopped ignoring", async () => {
    const root = repository({ ".gitignore": ".env\nbuild/\n" });
    writeFiles(root, { ".env": "KEY=1", "build/out": "1" });
    expect((await roundTrip(root, { ".gitignore": "" })).paths).toEqual([".gitignore"]);
  });

  it("covers a file that the turn starts ignoring, and later turns do not", async () => {
    const root = repository();
    writeFiles(root, { "out/a": "1" });
    const { store, paths } = await turn(root, { ".gitignore": "out/\n", "out/a": "2" });
    expect(paths).toEqual([".gitignore", "out/a"]);
    expect((await turn(root, { "out/a": "3" }, store)).paths).toEqual([]);
  });

  it("covers ignored files that are tracked, even since the last turn", async () => {
    const root = repository({ ".gitignore": "dist/\n" });
    const { store } = await turn(root, {});
    writeFiles(root, { "dist/kept": "1", "dist/other": "1" });
    git(root, "add", "-f", "dist/kept");
    expect((await turn(root, { "dist/kept": "2", "dist/other": "2" }, store)).paths).toEqual(["dist/kept"]);
  });

  it("names what it cannot undo", async () => {
    const root = repository({ grows: "small" });
    writeFiles(root, { ".git/info/exclude": ".env\n", ".env": "1", idle: "" });
    fs.truncateSync(join(root, "idle"), 65 * 2 ** 20);
    const { paths, uncovered } = await turn(root, () => {
      writeFiles(root, { ".env": "22", a: "1" });
      fs.truncateSync(join(root, "grows"), 65 * 2 ** 20);
    });
    expect([paths, uncovered]).toEqual([["a"], [".env", "grows"]]);
  });

  it("leaves out a huge untracked folder in a repository, and refuses it in a plain folder", async () => {
    const root = scratch({ "src/a": "1" });
    for (const name of [1, 2, 3, 4, 5]) {
      writeFiles(root, { [`src/data/${name}`]: "" });
      fs.truncateSync(join(root, `src/data/${name}`), 60 * 2 ** 20);
    }
    await expect(turn(root, {})).rejects.toMatchObject({ code: "workspace-too-large" });
    git(root, "init", "-q");
    expect(await turn(root, { "src/a": "2" })).toMatchObject({ paths: ["src/a"], uncovered: ["src/data/"] });
  });
});

describe("bytes are exact", () => {
  const files = { lf: "a\nb\n", crlf: "a\r\nb\r\n", mixed: "a\r\nb\n", empty: "" };
  const overwrite = Object.fromEntries(Object.keys(files).map((name) => [name, "agent\r\n"]));
  const rot13 = "tr a-z n-za-m";

  it.each([
    ["autocrlf", [["config", "core.autocrlf", "true"]], ""],
    ["text=auto", [], "* text=auto eol=crlf\n"],
    [
      "a filter that keeps the size",
      ["clean", "smudge"].map((step) => ["config", `filter.x.${step}`, rot13]),
      "* filter=x\n",
    ],
    ["a split index", [["config", "core.splitIndex", "true"]], ""],
  ])("with %s", async (_name, commands, attributes) => {
    const root = repository();
    for (const command of commands) git(root, ...command);
    writeFiles(root, { ...files, ".git/info/attributes": attributes });
    // Old enough for git to trust its index instead of reading them again.
    for (const name of Object.keys(files)) fs.utimesSync(join(root, name), 1e9, 1e9);
    git(root, "add", "-A");
    git(root, "commit", "-qm", "Files");
    await roundTrip(root, overwrite);
  });

  it.each(["--assume-unchanged", "--skip-worktree"])("with %s", async (flag) => {
    const root = repository({ a: "1" });
    git(root, "update-index", flag, "a");
    writeFiles(root, { a: "2" });
    await roundTrip(root, { a: "3" });
  });

  it("with a file that is only marked to be added", async () => {
    const root = repository({ empty: "" });
    writeFiles(root, { a: "1", blank: "" });
    git(root, "add", "--intent-to-add", "a", "blank");
    await roundTrip(root, { a: "2", blank: "2", empty: "2" });
  });

  it("when the user has turned conversion off since the checkout", async () => {
    const root = repository();
    writeFiles(root, { a: "1\r\n" });
    fs.utimesSync(join(root, "a"), 1e9, 1e9);
    git(root, "-c", "core.autocrlf=true", "add", "a");
    await roundTrip(root, { a: "2\r\n" });
  });

  it("in a sparse checkout", async () => {
    const root = repository({ "in/a": "1", "out/b": "1" });
    git(root, "sparse-checkout", "set", "--sparse-index", "in");
    expect((await roundTrip(root, { "in/a": "2" })).paths).toEqual(["in/a"]);
  });

  it("in the middle of a merge", async () => {
    const root = repository({ a: "base\n" });
    for (const branch of ["one", "two"]) {
      git(root, "checkout", "-qb", branch, "main");
      writeFiles(root, { a: `${branch}\n` });
      git(root, "commit", "-qam", branch);
    }
    expect(() => git(root, "merge", "one")).toThrow();
    await roundTrip(root, { a: "resolved\n" });
  });

  it("in submodules and nested repositories", async () => {
    const root = repository();
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", "-q", repository({ a: "1" }), "sub");
    git(root, "init", "-q", "nested");
    writeFiles(root, { "nested/b": "1" });
    expect((await roundTrip(root, { "sub/a": "2", "nested/b": "2" })).paths).toEqual(["nested/b", "sub/a"]);
  });

  it("in a linked worktree, a SHA-256 repository, one with no commits and a plain folder", async () => {
    const [linked, sha256, unborn, plain] = [
      join(scratch(), "w"),
      scratch({ a: "1" }),
      scratch({ a: "1" }),
      scratch(),
    ];
    git(repository({ a: "1" }), "worktree", "add", "-q", linked);
    git(sha256, "init", "-q", "--object-format=sha256");
    git(sha256, "add", "a");
    git(unborn, "init", "-q");
    for (const root of [linked, sha256, unborn, plain]) await roundTrip(root, { a: "2", b: "1" });
    expect(fs.readdirSync(plain)).toEqual(["a", "b"]);
  });

  it("in the home folder, which holds the store itself", async () => {
    expect((await turn(process.env.HOME, { note: "1" })).paths).toEqual(["note"]);
  });
});

describe("undoing any turn", () => {
  const content = fc
    .array(fc.constantFrom("a\n", "b\n", "b\r\n", "\xff\x82", "\0", "end"), { maxLength: 6 })
    .map((parts) => Buffer.from(parts.join(""), "latin1"));
  const step = fc.record({
    kind: fc.constantFrom("write", "write", "delete", "link", "executable"),
    path: fc.constantFrom("a", "a/b", "a/b/c", "d/e", "d", "-f", "*", "日本 語\n"),
    content,
  });
  const steps = fc.array(step, { maxLength: 6 });

  function apply(root, { kind, path, content }) {
    for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) {
      if (folder in tree(root)) fs.rmSync(join(root, folder));
    }
    const target = join(root, path);
    fs.mkdirSync(dirname(target), { recursive: true });
    fs.rmSync(target, { recursive: true, force: true });
    if (kind === "link") fs.symlinkSync("nowhere", target);
    else if (kind !== "delete") fs.writeFileSync(target, content, { mode: kind === "write" ? 0o644 : 0o755 });
  }

  it("restores the tree, and leaves the index, refs, objects and the user's own edits alone", async () => {
    const property = fc.property(steps, steps, steps, steps, fc.boolean(), async (...runs) => {
      const [committed, staged, unstaged, agent, autocrlf] = runs;
      const root = repository({ shared: numbered(9) });
      git(root, "config", "core.autocrlf", String(autocrlf));
      for (const change of committed) apply(root, change);
      git(root, "add", "-A");
      git(root, "commit", "-q", "--allow-empty", "-m", "Work");
      for (const change of staged) apply(root, change);
      git(root, "add", "-A");
      for (const change of unstaged) apply(root, change);
      writeFiles(root, { shared: numbered(9, { 0: "earlier" }) });

      const [before, state] = [tree(root), gitState(root)];
      const { store, id } = await turn(root, () => {
        for (const change of agent) apply(root, change);
        writeFiles(root, { shared: numbered(9, { 0: "earlier", 4: "agent" }) });
      });
      writeFiles(root, { later: "mine", shared: numbered(9, { 0: "earlier", 4: "agent", 8: "later" }) });
      const after = tree(root);

      expect((await store.undo(id)).conflicts).toEqual([]);
      expect(tree(root)).toEqual({
        ...before,
        later: "mine",
        shared: numbered(9, { 0: "earlier", 8: "later" }),
      });
      await store.redo(id);
      expect(tree(root)).toEqual(after);
      expect(gitState(root)).toEqual(state);
    });
    await fc.assert(property, { numRuns: 30 });
  });
});
