import * as fs from "node:fs";
import { join } from "node:path";
import {
  applyHunks,
  changedWords,
  CheckpointStore,
  countLines,
  diffText,
  Repository,
  revertEdits,
  workingChanges,
} from "@shijimi/core/git";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { git, repository, scratch, writeFiles } from "../support/sandbox.ts";
import { gitState, numbered, tree } from "./tree.ts";

const text = fc
  .array(fc.constantFrom("a\n", "b\n", "c\n", "a\r\n", "\n", "\r", "語 x"), { maxLength: 14 })
  .map((parts) => parts.join(""));
const changesOf = async (cwd, options?) => workingChanges(await Repository.open({ root: cwd }), options);

const write = async (root, edits) => (await CheckpointStore.open({ root })).write(edits);

async function revert(root, diff, hunks?) {
  const { checkpoint, conflicts } = await write(root, revertEdits(diff, hunks));
  expect(conflicts).toEqual([]);
  return checkpoint;
}

describe("a text diff", () => {
  it("gives the old text with no hunks, the new with all, and each hunk's lines with some", async () => {
    await fc.assert(
      fc.property(text, text, fc.nat(), (before, after, mask) => {
        const diff = diffText(before, after);
        expect([applyHunks(diff, []), applyHunks(diff, diff.hunks)]).toEqual([before, after]);
        const lines = [...diff.after];
        const dropped = diff.hunks.filter((_, index) => (mask >> index) & 1);
        for (const { afterStart, afterCount, beforeStart, beforeCount } of dropped.toReversed())
          lines.splice(afterStart, afterCount, ...diff.before.slice(beforeStart, beforeStart + beforeCount));
        const kept = diff.hunks.filter((hunk) => !dropped.includes(hunk));
        expect(applyHunks(diff, kept)).toBe(lines.join(""));
      }),
      { numRuns: 1000 },
    );
  });

  it("refuses another diff's hunk", () => {
    expect(() => applyHunks(diffText("a", "b"), diffText("a", "c").hunks)).toThrow(RangeError);
  });

  it("keeps fine hunks in a long file with thousands of changes", () => {
    const lines = numbered(30_000).split(/(?<=\n)/);
    const swapped = lines.map((_, index) => lines[index % 10 < 2 ? index ^ 1 : index]).join("");
    const diff = diffText(lines.join(""), swapped);
    expect(countLines(diff)).toEqual({ added: 3000, removed: 3000 });
    expect(applyHunks(diff, diff.hunks)).toBe(swapped);
  });

  it("stays right where the search gives up", async () => {
    const text = async (seed) => (await fc.sample(fc.nat(3), { seed, numRuns: 20_000 })).join("\n");
    const [before, after] = [await text(1), await text(2)];
    const diff = diffText(before, after);
    expect(applyHunks(diff, diff.hunks)).toBe(after);
  });

  it.each([
    ["return a - b;\n", "return a + b;\n", ["return a [-] b;\n", "return a [+] b;\n"]],
    ["今日は晴れです", "今日は雨です", ["今日は[晴れ]です", "今日は[雨]です"]],
    [
      "say hello there now\n",
      "say good day there now\n",
      ["say [hello] there now\n", "say [good day] there now\n"],
    ],
    ["one thing\n", "quite another\n", ["one thing\n", "quite another\n"]],
  ])("marks the changed words of %j", (before, after, expected) => {
    const diff = diffText(before, after);
    const words = changedWords(diff, diff.hunks[0]);
    const mark = (line, ranges) =>
      ranges.reduceRight(
        (s, { start, end }) => `${s.slice(0, start)}[${s.slice(start, end)}]${s.slice(end)}`,
        line,
      );
    expect([mark(before, words.before[0]), mark(after, words.after[0])]).toEqual(expected);
  });
});

describe("the working tree's changes", () => {
  it("list every kind, staged or not, and revert to the commit exactly", async () => {
    const root = repository({
      edited: "1\n",
      gone: "x\n",
      moved: numbered(20),
      run: "",
      bin: "\0a",
      same: "",
      link: "t",
    });
    const committed = tree(root);
    writeFiles(root, { edited: "2\n3\n", bin: "\0b", "new/-名 前": "n\n", staged: "s\n", same: "" });
    git(root, "add", "staged");
    fs.rmSync(join(root, "gone"));
    fs.rmSync(join(root, "moved"));
    writeFiles(root, { renamed: numbered(20, { 3: "changed" }) });
    fs.chmodSync(join(root, "run"), 0o755);
    fs.rmSync(join(root, "link"));
    fs.symlinkSync("edited", join(root, "link"));
    const [changed, state] = [tree(root), gitState(root)];

    const changes = await changesOf(root);
    expect(
      changes.files.map(
        (f) => `${f.status} ${f.oldPath ?? ""}>${f.path} ${f.added} ${f.removed} ${f.binary}`,
      ),
    ).toEqual([
      "modified >bin 0 0 true",
      "modified >edited 2 1 false",
      "deleted >gone 0 1 false",
      "modified >link 1 1 false",
      "added >new/-名 前 1 0 false",
      "renamed moved>renamed 1 1 false",
      "modified >run 0 0 false",
      "added >staged 1 0 false",
    ]);
    const written = [];
    for (const file of changes.files) written.unshift(await revert(root, await changes.load(file)));
    expect([tree(root), gitState(root)]).toEqual([committed, state]);
    const store = await CheckpointStore.open({ root });
    for (const { id } of written) await store.undo(id);
    expect(tree(root)).toEqual(changed);
  });

  it("are against any commit, or nothing before the first", async () => {
    const root = repository({ a: "1\n" });
    writeFiles(root, { a: "2\n" });
    git(root, "commit", "-qam", "Two");
    expect((await changesOf(root)).files).toEqual([]);
    expect((await changesOf(root, { base: "HEAD~" })).files).toMatchObject([{ path: "a" }]);
    await expect(changesOf(root, { base: "nothing" })).rejects.toMatchObject({ code: "bad-revision" });
    const unborn = scratch({ a: "1\n" });
    git(unborn, "init", "-q");
    expect((await changesOf(unborn)).files).toMatchObject([{ status: "added", added: 1 }]);
  });

  it.each([
    ["CRLF under autocrlf", "true", "\r\n", ""],
    ["LF under autocrlf", "true", "\n", ""],
    ["CRLF under autocrlf=input", "input", "\r\n", ""],
    ["Shift-JIS", "false", "\r\n", "\x93\xfa\x96\x7b"],
    ["a BOM", "false", "\n", "\xef\xbb\xbf"],
  ])("revert one hunk and no other byte, with %s", async (_name, autocrlf, ending, start) => {
    const content = (replaced) => start + numbered(9, replaced, ending).trimEnd();
    const root = repository();
    git(root, "config", "core.autocrlf", autocrlf);
    writeFiles(root, { a: Buffer.from(content({}), "latin1") });
    git(root, "add", "a");
    git(root, "commit", "-qm", "Add");
    writeFiles(root, { a: Buffer.from(content({ 2: "kept", 6: "reverted" }), "latin1") });
    const changes = await changesOf(root);
    const diff = await changes.load(changes.files[0]);
    expect(diff.text.hunks).toHaveLength(2);
    await revert(root, diff, [diff.text.hunks[1]]);
    expect(tree(root).a).toBe(content({ 2: "kept" }));
  });

  it("show a file in conflict, and one taken out of the index only", async () => {
    const root = repository({ a: "base\n", kept: "1\n" });
    for (const branch of ["one", "two"]) {
      git(root, "checkout", "-qb", branch, "main");
      writeFiles(root, { a: `${branch}\n` });
      git(root, "commit", "-qam", branch);
    }
    expect(() => git(root, "merge", "one")).toThrow();
    git(root, "rm", "-q", "--cached", "kept");
    expect((await changesOf(root)).files).toEqual([
      { path: "a", status: "modified", added: 4, removed: 0, binary: false },
    ]);
  });

  it.skipIf(process.platform !== "linux")(
    "list a file whose name is not UTF-8, and say why it is not shown",
    async () => {
      const root = repository();
      fs.writeFileSync(Buffer.from(`${root}/caf\xe9`, "latin1"), "1");
      const changes = await changesOf(root);
      await expect(changes.load(changes.files[0])).rejects.toMatchObject({ code: "bad-name" });
    },
  );

  it("swap a file for a folder and back", async () => {
    const root = repository({ a: "file\n", "b/c": "inside\n" });
    const committed = tree(root);
    for (const name of ["a", "b"]) fs.rmSync(join(root, name), { recursive: true });
    writeFiles(root, { "a/x": "1\n", b: "2\n" });
    const changes = await changesOf(root);
    const diffs = await Promise.all(changes.files.map((file) => changes.load(file)));
    expect((await write(root, revertEdits(diffs[0]))).conflicts).toEqual(["a"]);
    await write(
      root,
      diffs.flatMap((diff) => revertEdits(diff)),
    );
    expect(tree(root)).toEqual(committed);
  });

  it("show a change of line endings that git would keep", async () => {
    const root = repository({ a: "1\n2\n" });
    writeFiles(root, { a: "1\r\n2\r\n" });
    const changes = await changesOf(root);
    expect(countLines((await changes.load(changes.files[0])).text)).toEqual({ added: 2, removed: 2 });
  });

  it("never take a filter's stored form for the file", async () => {
    const root = repository({ ".gitattributes": "a filter=x" });
    for (const step of ["clean", "smudge"]) git(root, "config", `filter.x.${step}`, "tr a-z n-za-m");
    writeFiles(root, { a: "plain\n" });
    git(root, "add", "a");
    git(root, "commit", "-qm", "Add");
    writeFiles(root, { a: "changed\n" });
    const [untrusted, trusted] = [await changesOf(root), await changesOf(root, { trusted: true })];
    await expect(untrusted.load(untrusted.files[0])).rejects.toThrow(/filter/);
    expect((await trusted.load(trusted.files[0])).text.before).toEqual(["plain\n"]);
  });

  it("do not read a huge file, and show a submodule's commits", async () => {
    const root = repository({ huge: "" });
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", "-q", repository(), "sub");
    git(root, "commit", "-qm", "Add");
    git(join(root, "sub"), "commit", "-q", "--allow-empty", "-m", "Next");
    fs.truncateSync(join(root, "huge"), 65 * 2 ** 20);
    const changes = await changesOf(root);
    const diffs = await Promise.all(changes.files.map((file) => changes.load(file)));
    expect(diffs.map((diff) => [diff.kind, revertEdits(diff)])).toEqual([
      ["large", []],
      ["submodule", []],
    ]);
    expect(diffs[1].text.after[0]).toContain(git(join(root, "sub"), "rev-parse", "HEAD"));
  });

  it("show the commit of a submodule that is not cloned", async () => {
    const root = repository();
    fs.mkdirSync(join(root, "sub"));
    git(root, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},sub`);
    const changes = await changesOf(root);
    expect((await changes.load(changes.files[0])).text.after).toEqual([`Submodule at ${"1".repeat(40)}\n`]);
  });
});

describe("edits", () => {
  const file = (content) => ({ mode: "file", bytes: Buffer.from(content) });

  it("are written all or none, and leave no folder behind when they fail", async () => {
    const root = scratch({ a: "1", b: "1" });
    const edits = [
      { path: "a", from: file("1"), to: undefined },
      { path: "b", from: file("1"), to: file("2") },
      { path: `new/deep/${"x".repeat(300)}`, from: undefined, to: file("") },
    ];
    await expect(write(root, edits)).rejects.toMatchObject({
      code: "write-failed",
      message: expect.stringContaining("Nothing was changed."),
    });
    expect([tree(root), fs.readdirSync(root)]).toEqual([{ a: "1", b: "1" }, ["a", "b"]]);
  });

  it.each(["../a", "/a", ".git/config", "a//b"])("refuse the path %s", async (path) => {
    await expect(write(scratch(), [{ path, from: undefined, to: file("") }])).rejects.toThrow(RangeError);
  });
});
