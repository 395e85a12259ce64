import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { NeovimHost } from "@shijimi/ide-bridge/neovim";
import { hostContract } from "@shijimi/ide-bridge/testing";
import { attach } from "neovim";
import { describe, expect, it, onTestFinished } from "vitest";
import { lacks, scratch } from "../../core/test/support/sandbox.ts";
import { span } from "./support/client.ts";

const quiet = { level: "error", info() {}, warn() {}, error() {}, debug() {} };
const SET_DIAGNOSTICS = `
  local path, items = ...
  local buffer = vim.fn.bufadd(path)
  local function byte(at) return vim.fn.byteidxcomp(vim.fn.getbufoneline(buffer, at.line + 1), at.character, true) end
  vim.diagnostic.set(vim.api.nvim_create_namespace("test"), buffer, vim.tbl_map(function(item)
    local from, to = item.range.start, item.range["end"]
    return { lnum = from.line, col = byte(from), end_lnum = to.line, end_col = byte(to), message = item.message,
      severity = item.severity == "error" and 1 or 2, source = item.source, code = tonumber(item.code) }
  end, items))`;

/** A real Neovim, with a second connection that plays its user. */
async function start(root) {
  const socket = join(scratch(), "nvim");
  const child = spawn("nvim", ["--clean", "-n", "--embed", "--headless", "--listen", socket], { cwd: root });
  const exited = once(child, "exit");
  const user = attach({ proc: child, options: { logger: quiet } });
  await user.apiInfo;
  const host = new NeovimHost({ root, socket });
  await host.documents();
  const keys = async (text) => (await user.input(text), user.mode);
  const close = async () => (host.close(), child.kill("SIGKILL"), await exited);
  onTestFinished(close);
  const tabs = () => user.call("tabpagenr", ["$"]);
  const answers = { accept: "<CR>", reject: "<Esc>", "accept-without-first-hunk": "do<CR>" };
  return {
    host,
    user,
    keys,
    child,
    close,
    async type(path, text) {
      await host.reveal({ path });
      await keys(`gg0i${text}<Esc>`);
    },
    setDiagnostics: (path, items) => user.lua(SET_DIAGNOSTICS, [path, items]),
    showsDiff: async () => (await tabs()) > 1,
    answerDiff: (answer) => keys(`:tablast<CR>${answers[answer]}`),
    startTyping: () => keys("i"),
  };
}

describe.skipIf(lacks("nvim"))("nvim", () => {
  for (const check of hostContract) it(check.name, async () => expect(await check.run(start)).toBe("passed"));

  async function withFiles(files = { a: "one\n日本語\nthree\n", b: "0\n1\n" }) {
    const root = scratch(files);
    return { root, a: join(root, "a"), b: join(root, "b"), ...(await start(root)) };
  }
  const propose = (host, path, text) => host.proposeDiff({ path, text, title: path }, new AbortController());

  it("runs nothing that a file name holds", async () => {
    const write = "call writefile([], 'ran')";
    const names = [
      `a|${write}`,
      `b\n${write}\n`,
      `c'|${write}|"`,
      "%",
      "#",
      "`touch ran`",
      "$(touch ran)",
      "+q",
      `%{execute("${write}")}`,
    ];
    const { root, host, user, keys, answerDiff, showsDiff } = await withFiles(
      Object.fromEntries(names.map((name) => [name, "x\n"])),
    );
    await user.uiAttach(200, 40, {});
    for (const path of names.map((name) => join(root, name))) {
      await host.reveal({ path, range: span(0, 0) });
      writeFileSync(path, "changed\n");
      await host.reload(path);
      await keys("iy<Esc>");
      await host.save(path);
      expect(readFileSync(path, "utf8")).toBe("ychanged\n");
      const outcome = propose(host, path, "z\n");
      await expect.poll(showsDiff).toBe(true);
      await user.command("tablast | redraw!");
      await answerDiff("accept");
      expect(await outcome).toEqual({ accepted: true, text: "z\n" });
      await expect.poll(showsDiff).toBe(false);
    }
    expect(readdirSync(root).toSorted()).toEqual(names.toSorted());
  });

  it.each([
    ["jvl", "日本", span(1, 0, 1, 2)],
    ["jlvk", "e\n日本", span(0, 2, 1, 2)],
    ["Vj", "one\n日本語", span(0, 0, 1, 3)],
    ["v$", "one\n", span(0, 0, 1, 0)],
    ["j$", "", span(1, 2)],
  ])("reads the selection that %s makes", async (typed, text, range) => {
    const { host, keys, a } = await withFiles();
    await host.reveal({ path: a });
    await keys(typed);
    await expect.poll(() => host.selection()).toEqual({ path: a, text, range });
  });

  it("keeps the selection, and the keyboard, while the user is in a terminal", async () => {
    const { host, user, keys, a, b, showsDiff } = await withFiles();
    await host.reveal({ path: a });
    await keys(":botright vsplit term://cat<CR><C-w>hve");
    await expect.poll(async () => (await host.selection()).text).toBe("one");
    await keys("<C-w>li");
    await expect.poll(async () => (await user.mode).mode).toBe("t");
    expect((await host.selection()).text).toBe("one");

    await expect
      .poll(async () => (await host.reveal({ path: b, range: span(1, 0), passive: true }), host.selection()))
      .toMatchObject({ path: b, range: span(1, 0) });
    const height = await user.call("winheight", [0]);
    void propose(host, a, "new\n");
    await expect.poll(showsDiff).toBe(true);
    expect(await user.getVar("shijimi_status")).toBe("Proposal:gt");
    await keys("typed");
    await expect.poll(() => user.call("getline", [1])).toBe("typed");
    expect(await user.call("winheight", [0])).toBe(height);
    await keys("<C-\\><C-n>gtq");
    await expect.poll(() => user.getOption("showtabline")).toBe(1);
  });

  it("does not follow into a half-typed command, and serves diagnostics meanwhile", async () => {
    const { host, keys, a, b, setDiagnostics } = await withFiles();
    await host.reveal({ path: a });
    await setDiagnostics(a, [{ range: span(0, 0), severity: "error", message: "m" }]);
    await keys("g");
    await host.reveal({ path: b, passive: true });
    await expect.poll(() => host.diagnostics(a)).toHaveLength(1);
    await keys("g");
    expect(await host.documents()).toMatchObject([{ path: a }]);
  });

  it.each([":q<CR>", ":tabclose<CR>", ":bwipeout<CR>", "q", "do<CR>"])(
    "rejects a proposal that is left by %s",
    async (typed) => {
      const { host, keys, a, showsDiff } = await withFiles();
      const outcome = propose(host, a, "new\n日本語\nthree\n");
      await expect.poll(showsDiff).toBe(true);
      await keys(typed);
      expect(await outcome).toEqual({ accepted: false });
      await expect.poll(showsDiff).toBe(false);
    },
  );

  it("lets the user edit a proposal, and follows behind it meanwhile", async () => {
    const { host, user, keys, a, b, showsDiff } = await withFiles();
    await host.reveal({ path: a });
    const outcome = propose(host, a, "new\n");
    await expect.poll(showsDiff).toBe(true);
    await host.reveal({ path: b, passive: true });
    expect([(await host.selection()).path, await user.call("winnr", ["$"])]).toEqual([b, 2]);
    await keys("Aer<Esc><Esc><CR>");
    expect(await outcome).toEqual({ accepted: true, text: "newer\n" });
  });

  it("settles everything when Neovim dies", async () => {
    const { host, child, a, showsDiff } = await withFiles();
    const outcome = propose(host, a, "new\n");
    await expect.poll(showsDiff).toBe(true);
    child.kill("SIGKILL");
    expect(await outcome).toEqual({ accepted: false });
    await expect(host.documents()).rejects.toMatchObject({ code: "neovim-gone" });
  });
});

it("names a socket that nobody listens on", async () => {
  const socket = join(scratch(), "absent");
  await expect(new NeovimHost({ root: "/", socket }).documents()).rejects.toThrow(socket);
});
