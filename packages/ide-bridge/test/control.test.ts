import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, readdirSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { connect } from "node:net";
import { basename, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { callEditor, ControlServer, findEditor, listEditors } from "@shijimi/ide-bridge";
import { Follower } from "@shijimi/ide-bridge/follow";
import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { lacks, repository, scratch, writeFiles } from "../../core/test/support/sandbox.ts";
import { diskHost, span } from "./support/client.ts";
import { edited, hookCommand, runHook } from "./support/hook.ts";

const SILENT = { code: 0, output: "" };
let command;
beforeAll(async () => void (command = await hookCommand()));

async function editor(root, options = {}) {
  const host = diskHost(root);
  const follower = new Follower({ host });
  const payloads = [];
  const followHook = follower.followHook.bind(follower);
  follower.followHook = (json) => (payloads.push(json), followHook(json));
  const control = await ControlServer.open({ host, follower, ...options });
  onTestFinished(() => control.close());
  const { socket } = control;
  return {
    host,
    follower,
    control,
    payloads,
    socket,
    call: (name, input = {}) => callEditor(name, input, { socket }),
  };
}

/** An editor in another process, killed so that it cleans up nothing. */
async function killedEditor(root) {
  const program = `
    import { ControlServer } from "@shijimi/ide-bridge";
    const host = { root: process.argv[1], documents: () => [], read() {} };
    console.log((await ControlServer.open({ host })).socket);`;
  const child = spawn("node", ["--input-type=module", "-e", program, root], { cwd: import.meta.dirname });
  const socket = String((await once(child.stdout, "data"))[0]).trim();
  child.kill("SIGKILL");
  await once(child, "exit");
  return socket;
}

describe("the control socket", () => {
  it("is private, named after the repository, and leaves nothing behind", async () => {
    const { control, socket } = await editor(join(scratch({ "my repo/a": "" }), "my repo"));
    expect(basename(socket)).toMatch(/^my_repo-[0-9a-f]{8}\.sock$/);
    expect([socket, dirname(socket)].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);
    await control.close();
    expect(readdirSync(dirname(socket))).toEqual([]);
  });

  it("replaces a stale socket, and never a live one", async () => {
    const root = scratch();
    const stale = await killedEditor(root);
    expect(listEditors()).toEqual([]);
    const [first, second] = [await editor(root), await editor(root)];
    expect([first.socket, second.socket]).toEqual([stale, stale.replace(".sock", ".2.sock")]);
    expect((await first.call("status")).root).toBe(root);
  });

  it("refuses a folder that others can enter", async () => {
    const XDG_RUNTIME_DIR = scratch({ "shijimi-editors/x": "" });
    chmodSync(join(XDG_RUNTIME_DIR, "shijimi-editors"), 0o777);
    await expect(editor(scratch(), { environment: { XDG_RUNTIME_DIR } })).rejects.toThrow("mode 700");
  });

  it("serves its commands", async () => {
    const root = scratch({ "a.txt": "one\ntwo\n" });
    const path = join(root, "a.txt");
    const shown = [];
    const { host, call } = await editor(root, { showDiff: (request) => shown.push(request) });
    host.setDiagnostics(path, [{ range: span(0, 0), severity: "hint", message: "m" }]);
    expect(await call("open", { path, position: { line: 1, character: 2 } })).toBe(true);
    expect(await call("follow", { state: "toggle" })).toBe(false);
    expect(await call("status")).toMatchObject({
      root,
      following: false,
      documents: [{ path, active: true }],
      selection: { range: span(1, 2) },
    });
    expect(await call("diagnostics", { path })).toMatchObject([{ message: "m" }]);
    await call("diff", { path });
    expect(shown).toEqual([{ path }]);
  });

  it("names what is wrong with a request, and goes on", async () => {
    const { call, socket } = await editor(scratch());
    const raw = async (request) => JSON.parse(await text(connect(socket).end(request))).error.code;
    expect(await raw("{oops")).toBe("bad-request");
    expect(await raw(" ".repeat(100_000))).toBe("bad-request");
    expect(await raw('{"version":2,"command":"status"}')).toBe("other-version");
    await expect(call("constructor")).rejects.toThrow("No such command");
    await expect(call("open", { path: "a" })).rejects.toThrow("Not an absolute path");
    await expect(call("open", { path: "/a", position: { line: -1 } })).rejects.toThrow("Not a position");
    await expect(call("diff")).rejects.toMatchObject({ code: "unsupported" });
    await expect(callEditor("status", {}, { socket: `${socket}x` })).rejects.toMatchObject({
      code: "no-answer",
    });
    await expect(callEditor("status", {}, { socket, signal: AbortSignal.abort("mine") })).rejects.toBe(
      "mine",
    );
  });
});

describe("routing, by the hook and by findEditor alike", () => {
  /** Asserts which of `editors` each route chooses. */
  async function expectRoute(editors, cwd, env, expected, found = expected) {
    for (const { payloads } of editors) payloads.length = 0;
    const payload = JSON.stringify(edited(cwd, "absent", 0));
    expect(await runHook(command, payload, { env, cwd: /["\\\n]/.test(cwd) ? cwd : "/" })).toEqual(SILENT);
    // Once the inboxes are empty, everything that was delivered has been handed over.
    const inboxes = editors.map(({ socket }) => socket.replace(/\.sock$/, ".d/inbox"));
    await expect.poll(() => inboxes.flatMap((inbox) => readdirSync(inbox))).toEqual([]);
    expect(editors.map(({ payloads }) => payloads)).toEqual(
      editors.map((one) => (one === expected ? [payload] : [])),
    );
    expect((await findEditor({ cwd, environment: { ...process.env, ...env } }))?.socket).toBe(found?.socket);
  }

  it("goes by the agent's folder, whatever its environment says", async () => {
    const top = scratch({ "app/src/a": "", "app2/a": "", "other/a": "" });
    const all = [await editor(join(top, "app")), await editor(join(top, "app2"))];
    const [app, app2] = all;
    symlinkSync(join(top, "app"), join(top, "link"));
    await expectRoute(all, join(top, "app/src"), {}, app);
    await expectRoute(all, join(top, "link/src"), {}, app);
    await expectRoute(all, join(top, "app2"), { SHIJIMI_SOCKET: app.socket }, app2);
    await expectRoute(all, join(top, "other"), {}, undefined);
    // A command typed in an editor's terminal goes there from anywhere; a hook does not.
    await expectRoute(all, join(top, "other"), { SHIJIMI_SOCKET: app.socket }, null, app);
    await expectRoute(all, top, { SHIJIMI_SOCKET: app.socket.replace(".sock", "-w9.sock") }, null, app);
  });

  it("keeps a repository inside another to itself", async () => {
    const root = repository();
    writeFiles(root, { "inner/.git": "gitdir: elsewhere" });
    const outer = await editor(root);
    await expectRoute([outer], join(root, "inner"), {}, undefined);
    await expectRoute([outer], join(root, "inner"), { SHIJIMI_SOCKET: outer.socket }, outer);
    const inner = await editor(join(root, "inner"));
    await expectRoute([outer, inner], join(root, "inner"), { SHIJIMI_SOCKET: outer.socket }, inner);
  });

  it.each(["日本 語", `$(touch x) 'a' * [b]`, 'say "hi"', "new\nline\\"])(
    "finds a folder named %j",
    async (name) => {
      const root = join(scratch(), name);
      mkdirSync(root);
      const one = await editor(root);
      await expectRoute([one], root, {}, one);
    },
  );

  it("knows the newest editor even when the clock has not moved on since the last one", async () => {
    const root = scratch();
    const first = await editor(root);
    const soon = new Date(Date.now() + 60_000);
    utimesSync(first.socket.replace(/\.sock$/, ".d/owner"), soon, soon);
    const second = await editor(root);
    await expectRoute([first, second], root, {}, second);
  });

  it.skipIf(lacks("tmux"))(
    "prefers the environment's editor, then the tmux window's, then the newest",
    async () => {
      const server = join(scratch(), "s");
      const tmux = (...args) =>
        String(execFileSync("tmux", ["-S", server, "-f", "/dev/null", ...args])).trim();
      const panes = ["new-session", "new-window", "new-window"].map((verb) => ({
        TMUX: `${server},0,0`,
        TMUX_PANE: tmux(verb, "-d", "-P", "-F", "#{pane_id}", "cat"),
      }));
      onTestFinished(() => tmux("kill-server"));
      const root = scratch();
      const all = [];
      for (const pane of panes.slice(0, 2))
        all.push(await editor(root, { environment: { ...process.env, ...pane } }));
      expect(all.map(({ socket }) => socket.slice(-8))).toEqual(["-w0.sock", "-w1.sock"]);
      await expectRoute(all, root, panes[0], all[0]);
      await expectRoute(all, root, panes[1], all[1]);
      await expectRoute(all, root, { ...panes[1], SHIJIMI_SOCKET: all[0].socket }, all[0]);
      await expectRoute(all, root, panes[2], all[1]);
    },
  );
});

describe("the hook", () => {
  for (const shell of ["sh", "bash", "zsh", "fish"]) {
    it.skipIf(lacks(shell))(`moves the cursor when run by ${shell}`, async () => {
      const root = scratch({ "a.txt": "0\n1\n2\n" });
      const { host, payloads } = await editor(root);
      const payload = JSON.stringify(
        { ...edited(root, "a.txt", 2), padding: "日本".repeat(2 ** 18) },
        null,
        2,
      );
      expect(await runHook(command, payload, { shell })).toEqual(SILENT);
      await expect.poll(() => host.selection()?.range).toEqual(span(2, 0));
      expect(payloads[0] === payload).toBe(true);
    });
  }

  it("works without XDG_RUNTIME_DIR", async () => {
    const root = scratch({ "a.txt": "0\n1\n" });
    const { host } = await editor(root, { environment: { TMPDIR: process.env.TMPDIR } });
    await runHook(command, edited(root, "a.txt", 1), { env: { XDG_RUNTIME_DIR: undefined } });
    await expect.poll(() => host.selection()?.range).toEqual(span(1, 0));
  });

  it("is silent, succeeds and stores nothing with no editor, a killed one, or nonsense", async () => {
    const root = scratch();
    const large = { ...edited(root, "a", 0), padding: "x".repeat(2 ** 20) };
    expect(await runHook(command, large)).toEqual(SILENT);
    const socket = await killedEditor(root);
    expect(await runHook(command, large)).toEqual(SILENT);
    expect(readdirSync(socket.replace(".sock", ".d/inbox"))).toEqual([]);
    const { host } = await editor(root);
    for (const nonsense of ["", "{oops", '{"cwd":"/absent"}', '{"cwd":7}'])
      expect(await runHook(command, nonsense, { cwd: root })).toEqual(SILENT);
    expect(await runHook(command, large, { env: { HOME: root } })).toEqual(SILENT);
    expect(host.documents()).toEqual([]);
  });
});
