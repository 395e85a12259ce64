import * as fs from "node:fs";
import { join } from "node:path";
import { CheckpointStore } from "@shijimi/core/git";
import { describe, expect, it } from "vitest";
import { numbered, tree } from "../../../core/test/git/tree.ts";
import { git, repository, scratch, writeFiles } from "../../../core/test/support/sandbox.ts";
import { startWithAgent } from "../review/support.ts";
import { newUser, startEditor } from "../support/editor.ts";

async function openDiff(cwd, options = {}) {
  const editor = await startEditor({ cwd, columns: 80, rows: 24, ...options });
  editor.press("Space", "G");
  await editor.see(" DIFF ");
  return editor;
}

function changed(before, after) {
  const root = repository(before);
  writeFiles(root, after);
  return root;
}

function cellAt(editor, text) {
  const { x, y } = editor.locate(text);
  return editor.cell(x, y);
}

describe("diff mode", () => {
  it("lists every kind of change, and walks hunks across files", async () => {
    const root = changed(
      { "a.txt": numbered(40), "gone.txt": "bye\n", "old.txt": numbered(9), "pic.png": "\0a" },
      {
        "a.txt": numbered(40, { 2: "first", 30: "second" }),
        "pic.png": "\0bb",
        "日本語.txt": "こんにちは\n",
      },
    );
    fs.rmSync(join(root, "gone.txt"));
    fs.renameSync(join(root, "old.txt"), join(root, "new.txt"));
    const editor = await openDiff(root);
    expect(editor.lines[0]).toMatch(/Changes since HEAD +1 of 5 files \+3 -3/);
    expect(editor.text).toMatch(/▸M a\.txt +\+2 -2\n D gone\.txt +-1\n R new\.txt\n M pic\.png +bin/);
    await editor.see(/▸ 3 +- line 2\n +3 \+ first/);
    await editor.see("21 unchanged lines");
    for (const expected of [
      /▸31 +- line 30/,
      /▸ 1 +- bye/,
      /old\.txt → new\.txt ─+\n.*same content/,
      "2 bytes → 3 bytes",
      "+ こんにちは",
      "No later change",
    ]) {
      editor.press("]c");
      await editor.see(expected);
    }
    editor.press("3[f", "[c");
    await editor.see(/▸31 +- line 30/);
    editor.press("Enter");
    await editor.see(/NOR +a\.txt.* 31:1/);
  });

  it("marks changed words over syntax colours, split or unified", async () => {
    const editor = await openDiff(
      changed({ "a.js": "const sum = left - right;\n" }, { "a.js": "const sum = left * right;\n" }),
    );
    await editor.until(() => cellAt(editor, "const").getFgColor() !== cellAt(editor, "sum").getFgColor());
    expect(cellAt(editor, "* right").getBgColor()).not.toBe(cellAt(editor, "left *").getBgColor());
    editor.press("s");
    await editor.see(/- const sum = left - right; +│▸ 1 \+ const sum = left \* right;/);
    editor.press("q");
    await editor.see(" NOR ");
  });

  it("is readable with no colour", async () => {
    const root = changed({ a: "keep this word\n" }, { a: "keep this other\n" });
    const editor = await openDiff(root, { environment: newUser({ environment: { NO_COLOR: "1" } }) });
    await editor.see(/- keep this word\n.*\+ keep this other/);
    const marks = ["other", "keep this other"].map((text) => cellAt(editor, text));
    expect(marks.map((cell) => [!!cell.isUnderline(), cell.isBgDefault()])).toEqual([
      [true, true],
      [false, true],
    ]);
  });

  it("shows what cannot be seen, and lets nothing in a file drive the terminal", async () => {
    const long = "x".repeat(500_000);
    const editor = await openDiff(
      changed(
        { a: "one\ntwo\n", b: `${long}old${long}\n` },
        { a: "one\r\n\x1b[2Jtwo", b: `${long}new${long}\n` },
      ),
    );
    await editor.see(/\+ one \(CRLF\)\n.*\+ ␛\[2Jtwo \(no final newline\)/);
    editor.press("]f");
    await editor.see(/- \[499900 characters\][^]*old[^]*\+ \[499900 characters\][^]*new/);
  });

  it("follows the mouse", async () => {
    const editor = await openDiff(
      changed({ a: "1\n", b: numbered(90) }, { a: "2\n", b: numbered(90, { 0: "top" }) }),
    );
    editor.click(editor.locate("M b"));
    await editor.see("86 unchanged lines");
    editor.click(editor.locate("86 unchanged"));
    await editor.see("line 12");
    editor.drag(editor.locate("top"), editor.locate("line 2"));
    editor.press("y");
    await editor.until(() => editor.copies.length > 0);
    expect(editor.copies).toEqual(["top\nline 1\nline 2\n"]);
    editor.mouse("wheel-down", { x: 20, y: 10 });
    await editor.gone("+ top");
  });

  it("finds a file by name among many, and copies selected lines", async () => {
    const files = Object.fromEntries(
      Array.from({ length: 300 }, (_, n) => [`src/file-${n}.txt`, `text ${n}\nmore\nrest\n`]),
    );
    const editor = await openDiff(changed({}, files), { columns: 200, rows: 50 });
    await editor.see("1 of 300 files +900");
    editor.press("f", "file-217", "Enter");
    await editor.see("+ text 217");
    editor.press("vjy");
    await editor.until(() => editor.copies.length > 0);
    expect(editor.copies).toEqual(["text 217\nmore\n"]);
    editor.resize(30, 8);
    await editor.see(/^─ A .*217\.txt.*\n.*text 217|^▸.*more/m);
  });

  it("is read again on coming back from a running program, and after a commit made elsewhere", async () => {
    const root = changed({ a: "old\n" }, { a: "new\n" });
    const editor = await openDiff(root, { rows: 40 });
    editor.press("Alt+T");
    await editor.see(/^\$$/m);
    editor.press("echo newer > a; cat", "Enter");
    await expect.poll(() => tree(root).a).toBe("newer\n");
    editor.press("Alt+T");
    await editor.see("+ newer");
    git(root, "commit", "-qam", "Newer");
    await editor.see("No changes.");
  });

  it("says why there is nothing to show", async () => {
    const clean = await openDiff(repository());
    await clean.see("No changes.");
    clean.press(":diff --output=x", "Enter");
    await clean.see("cannot name a commit");
    const plain = await startEditor({ cwd: scratch() });
    plain.press("Space", "G");
    await plain.see("is not in a git repository");
  });
});

describe("reverting", () => {
  const crlf = (replaced) => numbered(30, replaced, "\r\n");

  it("takes one hunk, reloads the buffer, and can be undone and redone", async () => {
    const root = changed({ a: crlf({}) }, { a: crlf({ 1: "one", 20: "two" }) });
    const editor = await openDiff(root, { args: ["a"] });
    editor.press("x");
    await editor.see("Reverted 1 hunk of a");
    expect([tree(root).a, editor.text.includes("+ one")]).toEqual([crlf({ 20: "two" }), false]);
    editor.press("u");
    await editor.see("Undid");
    expect(tree(root).a).toBe(crlf({ 1: "one", 20: "two" }));
    editor.press("U", "q");
    await editor.see(/line 1\n[^]* NOR /);
    expect(tree(root).a).toBe(crlf({ 20: "two" }));
  });

  it("refuses a file with unsaved text", async () => {
    const root = changed({ a: "old\n" }, { a: "new\n" });
    const editor = await startEditor({ cwd: root, args: ["a"] });
    editor.press("iunsaved ", "Esc");
    await editor.see(/NOR .*\[\+\]/);
    editor.press("Space", "G", "x");
    await editor.see("Save it first");
    editor.press("q");
    await editor.see("unsaved new");
    expect(tree(root).a).toBe("new\n");
  });

  it("does not overwrite what has changed since it was shown", async () => {
    const root = changed({ a: "old\n" }, { a: "new\n" });
    const editor = await openDiff(root);
    writeFiles(root, { a: "newer\n" });
    editor.press("x");
    await editor.see(/\+ newer[^]*Not reverted/);
    expect(tree(root).a).toBe("newer\n");
  });

  it("deletes a new file, which a later editor can still bring back", async () => {
    const root = changed({}, { notes: "precious\n" });
    const first = await openDiff(root);
    first.press("x");
    await first.see("Deleted notes");
    await first.kill("SIGKILL");
    expect(tree(root)).toEqual({});
    const second = await startEditor({ cwd: root });
    second.press(":checkpoints", "Enter");
    await second.see("Revert notes");
    second.press("Enter");
    await second.see("- precious");
    second.press("x");
    await second.see("Reverted notes");
    expect(tree(root)).toEqual({ notes: "precious\n" });
  });
});

describe("other bases", () => {
  it("a turn's checkpoint shows the turn apart from the user's earlier edits", async () => {
    const root = changed({ a: numbered(30) }, { a: numbered(30, { 1: "mine" }), untouched: "mine\n" });
    const recording = await (await CheckpointStore.open({ root })).begin({ label: "Fix it" });
    writeFiles(root, { a: numbered(30, { 1: "mine", 20: "agent" }) });
    await recording.end();
    const editor = await startEditor({ cwd: root });
    editor.press("Space", "D");
    await editor.see(/Fix it +1 file \+1 -1[^]*\+ agent/);
    expect(editor.text).not.toContain("mine");
    editor.press("x");
    await editor.see("No changes.");
    expect(tree(root).a).toBe(numbered(30, { 1: "mine" }));
  });

  it("a turn that the editor was killed in is there after a restart, and can be reverted whole", async () => {
    const root = changed({ a: "old\n" }, { b: "mine\n" });
    const turns = [{ steps: [{ run: "rm b; echo agent > a", unasked: true }, { wait: "forever" }] }];
    const first = await startWithAgent({ cwd: root, turns });
    first.press("Alt+I");
    await first.see("Agent");
    first.press("i", "Go", "Enter");
    await expect.poll(() => tree(root)).toEqual({ a: "agent\n" });
    await first.kill("SIGKILL");

    const editor = await startEditor({ cwd: root });
    await editor.see("A turn was interrupted, and 2 files changed");
    editor.press("Space", "D");
    await editor.see("Changes since the interrupted turn began: Go");
    editor.press(":revert-all", "Enter");
    await editor.see("Reverted 2 files");
    expect(tree(root)).toEqual({ a: "old\n", b: "mine\n" });
    editor.press("u");
    await editor.see("Undid");
    expect(tree(root)).toEqual({ a: "agent\n" });
  });

  it("a turn shown from the agent panel gives the keyboard back to it", async () => {
    const root = repository({ a: "old\n" });
    const editor = await startWithAgent({
      cwd: root,
      turns: [{ steps: [{ run: "echo agent > a", unasked: true }] }],
    });
    editor.press("Alt+I");
    await editor.see(" AGENT ");
    editor.press("i", "Go", "Enter");
    await editor.see("+1 -1");
    editor.press("d");
    await editor.see(" DIFF ");
    editor.press("q", "u");
    await expect.poll(() => tree(root).a).toBe("old\n");
  });

  it("a commit shows what has been committed since", async () => {
    const root = changed({ a: "old\n" }, { a: "new\n" });
    git(root, "commit", "-qam", "New");
    const editor = await startEditor({ cwd: root });
    editor.press(":diff HEAD~1", "Enter");
    await editor.see(/Changes since HEAD~1[^]*\+ new/);
  });
});
