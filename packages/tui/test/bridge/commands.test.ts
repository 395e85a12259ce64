import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { lacks, repository, scratch, writeFiles } from "../../../core/test/support/sandbox.ts";
import { edited, runHook } from "../../../ide-bridge/test/support/hook.ts";
import { newUser, shj, SHJ } from "../support/editor.ts";
import { editors, numbered, startProgram } from "./support.ts";

function project() {
  const cwd = repository({ "a.txt": numbered(), "sub/日本 b.txt": numbered() });
  const environment = newUser();
  return { cwd, environment, run: (...args) => shj(args, { cwd, environment }) };
}

for (const [name, start] of Object.entries(editors)) {
  describe.skipIf(name === "nvim" && lacks("nvim"))(`with ${name}`, () => {
    it("opens, reports and cleans up", async () => {
      const { run, ...place } = project();
      const editor = await start({ ...place, args: ["a.txt"] });
      expect(await shj(["open", "日本 b.txt:7:3"], { ...place, cwd: join(place.cwd, "sub") })).toMatchObject({
        exitCode: 0,
      });
      await editor.see("日本 b.txt");
      expect((await run("status")).stdout).toMatch(
        /\n {2}a\.txt\n\* sub\/日本 b\.txt\nCursor: sub\/日本 b\.txt:7:3\n$/,
      );
      expect(JSON.parse((await run("status", "--json")).stdout)).toMatchObject({
        root: place.cwd,
        following: true,
      });
      expect(JSON.parse((await run("diagnostics", "--json")).stdout)).toEqual([]);
      expect((await run("doctor")).stdout).toMatch(/✓ IDE bridge +port \d+, 0 clients/);

      const lockFile = await editor.lockFile();
      await editor.connect();
      await editor.see("IDE:Claude");
      editor.press(":q", "Enter");
      expect((await editor.exited).exitCode).toBe(0);
      expect(existsSync(lockFile)).toBe(false);
      expect(readdirSync(join(place.environment.XDG_RUNTIME_DIR, "shijimi-editors"))).toEqual([]);
    });

    it("brings a file out from under the diff, and tells a script of one that is not there", async () => {
      const { run, ...place } = project();
      writeFiles(place.cwd, { "a.txt": numbered({ 5: "five" }), "b.txt": "other\n" });
      const editor = await start({ ...place, args: ["a.txt"] });
      await run("diff", "a.txt");
      await editor.see("q leave");
      expect((await run("open", "typo.txt")).stderr).toBe(`shj: There is no file ${place.cwd}/typo.txt\n`);
      expect((await run("open", "b.txt")).exitCode).toBe(0);
      await editor.see("other");
      await editor.gone("q leave");
    });

    it("keeps what is selected in a file of secrets from shj status", async () => {
      const { run, ...place } = project();
      writeFiles(place.cwd, { ".env": "TOKEN=abc\n" });
      const editor = await start({ ...place, args: [".env"] });
      editor.press(name === "nvim" ? "V" : "x");
      await expect.poll(async () => (await run("status")).stdout).toContain("is left out");
      expect((await run("status", "--json")).stdout).not.toContain("TOKEN");
    });

    it("cleans up when its terminal closes", async () => {
      const editor = await start(project());
      const lockFile = await editor.lockFile();
      await editor.kill("SIGHUP");
      expect(existsSync(lockFile)).toBe(false);
    });

    it("follows the installed hook, until told not to", async () => {
      const { run, ...place } = project();
      const editor = await start({ ...place, args: ["a.txt"] });
      await run("hooks", "install");
      const settings = JSON.parse(
        readFileSync(join(place.environment.HOME, ".claude/settings.json"), "utf8"),
      );
      const hook = (file, line) =>
        runHook(settings.hooks.PostToolUse[0].hooks[0].command, edited(place.cwd, file, line - 1), {
          env: place.environment,
        });

      writeFiles(place.cwd, { "a.txt": numbered({ 25: "the agent's" }) });
      await hook("a.txt", 25);
      await editor.see("the agent's");
      await expect.poll(editor.where).toBe("a.txt:25");

      expect((await run("follow", "off")).stdout).toBe("Agent:OFF\n");
      await editor.see("Agent:OFF");
      expect(await hook("sub/日本 b.txt", 3)).toEqual({ code: 0, output: "" });
      editor.press(...(name === "nvim" ? ["\\ta"] : [":follow", "Enter"]));
      await editor.see("Agent:ON");
      expect((await editor.status()).documents).toHaveLength(1);
    });

    it("does not let a script take a typing user to another file", async () => {
      const { run, ...place } = project();
      const editor = await start({ ...place, args: ["a.txt"] });
      editor.press("ityped");
      await editor.see("typedline 1");
      expect(await run("open", "sub/日本 b.txt")).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining("typing"),
      });
      expect((await run("status")).stdout).toContain("* a.txt (unsaved)");
    });
  });
}

describe.skipIf(lacks("nvim"))("shj nvim", () => {
  it("passes on its arguments and exit code, and leaves the user's keys and status line", async () => {
    const { run, ...place } = project();
    writeFiles(place.environment.HOME, {
      ".config/nvim/init.vim":
        "let mapleader=','\nnnoremap ,ta <Cmd>cquit 3<CR>\nset statusline=mine:%f:%{get(g:,'shijimi_status')}",
    });
    const editor = await editors.nvim({ ...place, args: ["--", "-dashed"] });
    await editor.see("mine:-dashed:Agent:ON");
    expect((await run("diff")).stderr).toBe(`shj: There are no changes in ${place.cwd}\n`);
    editor.press(",ta");
    expect((await editor.exited).exitCode).toBe(3);
  });

  it("shows the uncommitted changes, file by file", async () => {
    const { run, ...place } = project();
    const changes = { "a.txt": numbered({ 5: "five" }), "sub/日本 b.txt": numbered({ 20: "二十" }) };
    writeFiles(place.cwd, { ...changes, "%|new": "fresh\n", "z.png": "\0png" });
    const editor = await editors.nvim({ ...place, args: ["a.txt"] });
    expect(await run("diff", "sub")).toMatchObject({ exitCode: 0 });
    await editor.see(/3\/4 sub\/日本 b\.txt \(modified\)[^]*line 20.*二十/);
    expect(editor.text).not.toContain("Changes:gt");
    editor.press("]f");
    await editor.see("4/4 z.png (added, binary)");
    editor.press("]f");
    await editor.see(/1\/4 %\|new \(added\)[^]*fresh/);
    editor.press("2[f");
    await editor.see("二十");
    editor.press("Enter");
    await expect.poll(editor.where).toBe("sub/日本 b.txt:20");
    await editor.gone("q leave");

    editor.press("ityping");
    await editor.see("typing");
    expect(await run("diff")).toMatchObject({ exitCode: 0 });
    editor.press(" on");
    await editor.see(/typing on[^]*Changes:gt/);
  });

  it("reports diagnostics, and sends them with lines to Claude Code", async () => {
    const { run, ...place } = project();
    const problem = "{{lnum=1,col=5,message='not a number',source='lint',code=7}}";
    const editor = await editors.nvim({
      ...place,
      args: ["a.txt", `+lua vim.diagnostic.set(vim.api.nvim_create_namespace('t'),0,${problem})`],
    });
    expect((await run("diagnostics", "a.txt")).stdout).toBe("a.txt:2:6: error: not a number (lint 7)\n");
    const client = await editor.connect();
    editor.press(":2,3ShijimiSend", "Enter");
    await expect.poll(() => client.heard("at_mentioned")).toMatchObject([{ lineStart: 1, lineEnd: 2 }]);
    expect(client.heard("selection_changed").at(-1).text).toMatch(/^a\.txt:2-3[^]*not a number/);
  });

  it("starts though the bridge cannot", async () => {
    const { cwd, environment } = project();
    writeFiles(environment.HOME, { ".claude": "a file" });
    await startProgram(process.execPath, [SHJ, "nvim"], { cwd, environment }).see(
      "Cannot start the IDE bridge",
    );
  });
});

it("does not let a script put a file under keys that are meant for diff mode", async () => {
  const { run, ...place } = project();
  writeFiles(place.cwd, { "a.txt": numbered({ 5: "five" }) });
  const editor = await editors.shijimi({ ...place, args: ["a.txt"] });
  editor.press("Space", "G");
  await editor.see(" DIFF ");
  editor.press(":half");
  await editor.see(":half");
  expect(await run("open", "a.txt")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("typing"),
  });
  editor.press("Esc");
  await editor.see(" DIFF ");
  await expect.poll(async () => (await run("open", "a.txt")).exitCode).toBe(0);
  await editor.gone(" DIFF ");
});

it("says so when there is no editor, or no Neovim", async () => {
  const { run, cwd } = project();
  for (const args of [["status"], ["open", "a"], ["diff"], ["diagnostics"], ["follow", "on"]])
    expect(await run(...args)).toEqual({
      stdout: "",
      exitCode: 1,
      stderr: expect.stringContaining(`No editor is running in ${cwd}`),
    });
  const environment = newUser({ environment: { PATH: scratch() } });
  expect(await shj(["nvim"], { environment })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("nvim is not on PATH"),
  });
});

it("installs and removes hooks, and stops at broken settings", async () => {
  const { run, environment } = project();
  expect((await run("hooks", "install", "codex")).stdout).toMatch(
    /^Codex: the follow hook is installed in .*trust it\n$/,
  );
  expect((await run("doctor")).stdout).toMatch(/– Claude Code hook[^]*✓ Codex hook/);
  expect((await run("hooks", "uninstall")).stdout).toMatch(
    /Claude Code: .* not in .*\nCodex: .* removed from/,
  );
  writeFiles(environment.HOME, { ".claude/settings.json": "{oops" });
  expect(await run("hooks", "install")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("settings.json: not valid JSON"),
  });
  expect(readFileSync(join(environment.HOME, ".claude/settings.json"), "utf8")).toBe("{oops");
  expect(readFileSync(join(environment.HOME, ".codex/hooks.json"), "utf8")).toBe("{}\n");
});

it("installs the skill, again, and never over another", async () => {
  const { run, cwd, environment } = project();
  for (let round = 0; round < 2; round++) expect((await run("skill", "install")).exitCode).toBe(0);
  expect(readFileSync(join(environment.HOME, ".claude/skills/shijimi/SKILL.md"), "utf8")).toMatch(
    /^---\nname: shijimi\n[^]*shj open/,
  );
  writeFiles(cwd, { "mine/SKILL.md": "mine" });
  expect((await run("skill", "install", "mine")).exitCode).toBe(1);
  expect(readFileSync(join(cwd, "mine/SKILL.md"), "utf8")).toBe("mine");
});
