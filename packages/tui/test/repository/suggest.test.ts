import { describe, expect, it } from "vitest";
import { MockGitHub } from "../../../core/test/support/github.ts";
import { git, lacks, repository, scratch, writeFiles } from "../../../core/test/support/sandbox.ts";
import { FOCUS } from "../review/support.ts";
import { newUser, shj, startEditor } from "../support/editor.ts";

function diverged() {
  const root = repository({ "a.txt": "base\n" });
  for (const branch of ["one", "two"]) {
    git(root, "checkout", "-qb", branch, "main");
    writeFiles(root, { "a.txt": `${branch}\n` });
    git(root, "commit", "-qam", branch);
  }
  return root;
}

const ids = async (options) =>
  JSON.parse((await shj(["suggest", "--json"], options)).stdout).map(({ id }) => id);

describe("shj suggest", () => {
  it("reports a conflict, with its reason", async () => {
    const cwd = diverged();
    expect(await ids({ cwd })).toEqual([]);
    expect(() => git(cwd, "merge", "one")).toThrow();
    expect(JSON.parse((await shj(["suggest", "--json"], { cwd })).stdout)).toMatchObject([
      { id: "resolve-conflicts", title: "Resolve conflicts?", reason: "Conflicts in a.txt" },
    ]);
    expect((await shj(["suggest"], { cwd })).stdout).toBe(
      "Resolve conflicts? (resolve-conflicts)\n  Conflicts in a.txt\n",
    );
  });

  it("has nothing to say outside a repository", async () => {
    expect(await shj(["suggest"], { cwd: scratch() })).toEqual({
      stdout: "No suggestions.\n",
      stderr: "",
      exitCode: 0,
    });
  });

  it.skipIf(lacks("gh"))("offers a pull request only when gh says there is none", async () => {
    const [cwd, hub] = [repository(), await MockGitHub.open()];
    try {
      hub.publish(cwd);
      git(cwd, "checkout", "-qb", "topic");
      git(cwd, "commit", "-q", "--allow-empty", "-m", "Work");
      expect(await ids({ cwd, environment: newUser({ environment: hub.environment }) })).toEqual([
        "create-pr",
      ]);
      expect(await ids({ cwd })).toEqual([]);
    } finally {
      await hub.close();
    }
  });
});

describe("the editor", () => {
  it("notices a merge made elsewhere, and that it was given up", async () => {
    const cwd = diverged();
    const editor = await startEditor({ cwd, columns: 80 });
    await editor.see(/NOR .* two /);
    expect(() => git(cwd, "merge", "one")).toThrow();
    await editor.see("1 suggestion");
    git(cwd, "merge", "--abort");
    await editor.gone("1 suggestion");
  });

  it("notices markers that another program wrote, when the window gets the focus", async () => {
    const cwd = repository({ a: "" });
    const editor = await startEditor({ cwd, columns: 80 });
    await editor.see(/NOR .* main /);
    writeFiles(cwd, { a: "<<<<<<< a\n>>>>>>> b\n" });
    editor.press(FOCUS);
    await editor.see("1 suggestion");
  });

  it("notices markers that a command in its terminal wrote", async () => {
    const editor = await startEditor({ cwd: repository({ a: "" }), columns: 80 });
    await editor.see(/NOR .* main /);
    editor.press("Alt+T");
    await editor.see(/^\$$/m);
    editor.press("printf '<<<<<<<\\n>>>>>>>\\n' > a", "Enter");
    await editor.see("1 suggestion");
  });

  it("notices markers in a file that it saves", async () => {
    const editor = await startEditor({ cwd: repository({ a: "" }), args: ["a"], columns: 80 });
    await editor.see(/NOR .* main /);
    editor.press("i<<<<<<< a", "Enter", ">>>>>>> b", "Ctrl+S");
    await editor.see("1 suggestion");
  });
});
