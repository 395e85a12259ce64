import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { formatContext } from "@shijimi/core";
import { IdeBridge } from "@shijimi/ide-bridge";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import WebSocket from "ws";
import { scratch } from "../../core/test/support/sandbox.ts";
import { Client, diskHost, span, tokenOf } from "./support/client.ts";

const TEXT = "one\ntwo words\nthree\n";
const problem = (message) => ({ range: span(1, 0, 1, 3), severity: "error", message, source: "ts" });

async function open(options) {
  const bridge = await IdeBridge.open(options);
  onTestFinished(() => bridge.close());
  return bridge;
}

async function start(files = {}) {
  const root = scratch({ "a.ts": TEXT, ...files });
  const host = diskHost(root);
  const bridge = await open({ host });
  return { root, host, bridge, client: await Client.open(bridge), path: join(root, "a.ts") };
}

it("knows an open file that Claude Code names through a link, and reloads it for diagnostics", async () => {
  const { client, host, root, path } = await start();
  const link = join(root, "link.ts");
  symlinkSync(path, link);
  host.reveal({ path });
  expect(await client.json("checkDocumentDirty", { filePath: link })).toMatchObject({ success: true });
  await client.json("getDiagnostics", { uri: `file://${link}` });
  writeFileSync(link, "new\n");
  await client.json("getDiagnostics");
  expect(host.read(path)).toBe("new\n");
});

it("counts a client only once it has the tools, from when Claude Code would reconnect", async () => {
  const bridge = await open({ host: diskHost(scratch()) });
  const headers = { "X-Claude-Code-Ide-Authorization": tokenOf(bridge.lockFile) };
  const client = new Client(new WebSocket(`ws://127.0.0.1:${bridge.port}`, "mcp", { headers }));
  await once(client.socket, "open");
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const clientInfo = { name: "claude-code", version: "2" };
  await client.request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
  client.socket.send(JSON.stringify({ jsonrpc: "2.0", method: "notifications/initialized" }));
  await client.request("ping");
  expect(bridge.clients).toEqual([]);
  await client.request("tools/list");
  expect(bridge.clients).toEqual([clientInfo]);
});

describe("the lock file", () => {
  it("is private, names the real workspace, and goes at close", async () => {
    const real = scratch();
    const root = join(scratch(), "link");
    symlinkSync(real, root);
    const config = scratch();
    const bridge = await open({
      host: diskHost(root),
      name: "Mine",
      environment: { CLAUDE_CONFIG_DIR: config },
    });
    expect(bridge.lockFile).toBe(join(config, "ide", `${bridge.port}.lock`));
    expect(statSync(bridge.lockFile).mode & 0o777).toBe(0o600);
    expect(JSON.parse(readFileSync(bridge.lockFile, "utf8"))).toEqual({
      pid: process.pid,
      workspaceFolders: [real],
      ideName: "Mine",
      transport: "ws",
      authToken: expect.stringMatching(/^.{32}$/),
    });
    await Promise.all([bridge.close(), bridge.close()]);
    expect(readdirSync(dirname(bridge.lockFile))).toEqual([]);
  });

  it("goes when the process exits, which by then has not loaded the MCP SDK", () => {
    const program = `
      import { createRequire } from "node:module";
      import { IdeBridge } from "@shijimi/ide-bridge";
      const bridge = await IdeBridge.open({ host: { root: "/p", documents: () => [], read() {} } });
      const loaded = Object.keys(createRequire(import.meta.url).cache).join();
      console.log(JSON.stringify([bridge.lockFile, /node_modules.(ws|ajv)/.test(loaded)]));
      process.exit();`;
    const output = execFileSync("node", ["--input-type=module", "-e", program], { cwd: import.meta.dirname });
    const [lockFile, heavy] = JSON.parse(output);
    expect([existsSync(dirname(lockFile)), existsSync(lockFile), heavy]).toEqual([true, false, false]);
  });

  it("names the cause when it cannot be written", async () => {
    const environment = { CLAUDE_CONFIG_DIR: join(scratch({ file: "" }), "file") };
    await expect(IdeBridge.open({ host: diskHost(scratch()), environment })).rejects.toMatchObject({
      code: "bridge-unavailable",
      message: expect.stringContaining("ENOTDIR"),
    });
  });
});

describe("the port", () => {
  it("is the same after a restart, with a new token, and another for a second editor", async () => {
    const { host, bridge } = await start();
    const token = tokenOf(bridge.lockFile);
    expect((await open({ host })).port).not.toBe(bridge.port);
    await bridge.close();
    const again = await open({ host });
    expect(again.variables).toEqual({ CLAUDE_CODE_SSE_PORT: String(bridge.port) });
    expect(tokenOf(again.lockFile)).not.toBe(token);
  });
});

describe("refusals, after which the server goes on", () => {
  it.each([
    ["no token", () => ({}), 401],
    ["a wrong token", (token) => ({ "x-claude-code-ide-authorization": "x".repeat(token.length) }), 401],
    ["an Origin header", (token) => ({ "x-claude-code-ide-authorization": token, origin: "null" }), 403],
  ])("%s", async (_, headers, status) => {
    const { bridge, client } = await start();
    const socket = new WebSocket(`ws://127.0.0.1:${bridge.port}`, {
      headers: headers(tokenOf(bridge.lockFile)),
    });
    expect((await once(socket, "error"))[0].message).toContain(status);
    expect((await client.json("getWorkspaceFolders")).success).toBe(true);
    expect(bridge.clients).toHaveLength(1);
  });

  it("plain HTTP", async () => {
    const { bridge } = await start();
    expect((await fetch(`http://127.0.0.1:${bridge.port}`)).status).toBe(426);
  });

  it("bad JSON, and JSON that is no message", async () => {
    const { client } = await start();
    const deep = `{"jsonrpc":"2.0","x":${"[".repeat(1e5)}${"]".repeat(1e5)}}`;
    for (const frame of ["{oops", "null", "[]", deep]) client.socket.send(frame);
    await expect(client.call("openFile", { filePath: 7 })).rejects.toThrow("filePath");
    expect(client.received.map(({ error }) => error.code)).toEqual([-32700, -32600, -32600, -32600]);
  });

  it("an oversized frame", async () => {
    const { bridge, client } = await start();
    client.socket.send(Buffer.alloc(33 * 2 ** 20, " "));
    expect((await once(client.socket, "close"))[0]).toBe(1009);
    expect((await Client.open(bridge)).tools).toHaveLength(11);
    expect(bridge.clients).toHaveLength(1);
  });
});

describe("tools", () => {
  it("are all eleven for a whole host, and only those a lesser host can serve", async () => {
    const { client, root } = await start();
    expect(client.socket.protocol).toBe("mcp");
    expect(client.tools.toSorted().join(" ")).toBe(
      "checkDocumentDirty closeAllDiffTabs close_tab getCurrentSelection getDiagnostics getLatestSelection " +
        "getOpenEditors getWorkspaceFolders openDiff openFile saveDocument",
    );
    const lesser = await Client.open(
      await open({ host: { root, documents: () => [], read: () => undefined } }),
    );
    expect(lesser.tools).toEqual(["getWorkspaceFolders", "getOpenEditors", "checkDocumentDirty"]);
    await expect(lesser.openDiff("/a", "")).rejects.toThrow("not found");
  });

  it("open a file at a text, and read the selection back", async () => {
    const { client, path } = await start();
    expect(await client.json("getCurrentSelection")).toMatchObject({ success: false });
    const selected = async (input) => {
      await client.call("openFile", { filePath: "a.ts", ...input });
      return (await client.json("getCurrentSelection")).text;
    };
    expect(await selected({ startText: "two", selectToEndOfLine: true })).toBe("two words");
    expect(await selected({ startText: "two", endText: "absent" })).toBe("two");
    expect(await selected({ startText: "two", endText: "e" })).toBe("two words\nthre");
    expect(await client.json("getCurrentSelection")).toMatchObject({
      filePath: path,
      selection: span(1, 0, 2, 4),
    });
    expect(await client.call("openFile", { filePath: path, startText: "?" })).toEqual([
      `Opened file: ${path} (startText was not found)`,
    ]);
    await expect(client.call("openFile", { filePath: "absent" })).rejects.toThrow("File not found");
  });

  it("remember the latest selection after the cursor has moved on", async () => {
    const { client, host, path } = await start();
    host.reveal({ path, range: span(0, 0, 0, 3) });
    await expect.poll(() => client.heard("selection_changed").at(-1)?.text).toBe("one");
    host.reveal({ path, range: span(2, 0) });
    expect((await client.json("getCurrentSelection")).selection.isEmpty).toBe(true);
    expect((await client.json("getLatestSelection")).text).toBe("one");
  });

  it("list, check and save documents", async () => {
    const { client, host, path, root } = await start({ "b.ts": "b\n" });
    expect((await client.json("getWorkspaceFolders")).rootPath).toBe(root);
    expect((await client.json("saveDocument", { filePath: path })).message).toContain("not open");
    host.edit(path, "unsaved\n");
    expect(await client.json("openFile", { filePath: "b.ts", makeFrontmost: false })).toMatchObject({
      lineCount: 2,
    });
    expect((await client.json("getOpenEditors")).tabs).toMatchObject([
      { uri: `file://${path}`, label: "a.ts", isActive: true, isDirty: true },
      { label: "b.ts", isActive: false, isDirty: false },
    ]);
    expect((await client.json("checkDocumentDirty", { filePath: path })).isDirty).toBe(true);
    await client.call("saveDocument", { filePath: path });
    expect(readFileSync(path, "utf8")).toBe("unsaved\n");
    writeFileSync(path, "the agent's\n");
    await client.call("saveDocument", { filePath: path });
    expect(readFileSync(path, "utf8")).toBe("the agent's\n");
  });

  it.each(["a b日本.ts", "100%25.ts", "50%.ts"])(
    "give the diagnostics of %s under its raw URI",
    async (name) => {
      const { client, host, root } = await start({ [name]: "" });
      const path = join(root, name);
      host.setDiagnostics(path, [problem("bad")]);
      const expected = [{ uri: `file://${path}`, diagnostics: [{ ...problem("bad"), severity: "Error" }] }];
      for (const uri of [undefined, `file://${path}`, path, pathToFileURL(path).href])
        expect(await client.json("getDiagnostics", { uri })).toEqual(expected);
    },
  );

  it("hold the diagnostics after an edit until the language server has seen it", async () => {
    const { client, host, path } = await start();
    host.reveal({ path });
    host.setDiagnostics(path, [problem("old")]);
    host.reload = () => setTimeout(() => host.setDiagnostics(path, [problem("new")]), 50);
    await client.json("getDiagnostics", { uri: `file://${path}` });
    writeFileSync(path, "changed\n");
    expect((await client.json("getDiagnostics"))[0].diagnostics[0].message).toBe("new");
  });
});

describe("openDiff", () => {
  it.each([
    ["accepted", "a\nb\n", (diff) => diff.accept(), ["FILE_SAVED", "a\nb\n"]],
    ["accepted in part", "a\nb\n", (diff) => diff.accept("a\n"), ["FILE_SAVED", "a\n"]],
    ["accepted, in mixed endings", "a\r\nb\n", (diff) => diff.accept(), ["FILE_SAVED", "a\r\nb\n"]],
    ["accepted in part, in CRLF", "a\r\nb\r\n", (diff) => diff.accept("a\n"), ["FILE_SAVED", "a\r\n"]],
    ["rejected", "a\nb\n", (diff) => diff.reject(), ["DIFF_REJECTED", "tab"]],
  ])("answers when %s, and writes nothing", async (_, contents, answer, expected) => {
    const { client, host, path } = await start();
    const reply = client.openDiff(path, contents);
    await expect.poll(() => host.pendingDiffs).toMatchObject([{ path, text: "a\nb\n" }]);
    answer(host.pendingDiffs[0]);
    expect(await reply).toEqual(expected);
    expect(readFileSync(path, "utf8")).toBe(TEXT);
  });

  it("is closed only by the client that opened it, or with its socket", async () => {
    const { bridge, client, host, path } = await start();
    const other = await Client.open(bridge);
    expect(bridge.label).toBe("IDE:2");
    const [first, second] = ["1", "2"].map((tab) => client.openDiff(path, "mine", tab));
    void other.openDiff(path, "theirs", "1");
    await expect.poll(() => host.pendingDiffs).toHaveLength(3);
    await client.call("close_tab", { tab_name: "1" });
    expect(await first).toEqual(["DIFF_REJECTED", "1"]);
    expect(await client.call("closeAllDiffTabs")).toEqual(["CLOSED_1_DIFF_TABS"]);
    expect(await second).toEqual(["DIFF_REJECTED", "2"]);
    expect(host.pendingDiffs).toMatchObject([{ text: "theirs" }]);
    other.close();
    await expect.poll(() => host.pendingDiffs).toEqual([]);
    expect(bridge.label).toBe("IDE:Claude");
  });

  it("is closed with the bridge", async () => {
    const { bridge, client, host, path } = await start();
    void client.openDiff(path, "x");
    await expect.poll(() => host.pendingDiffs).toHaveLength(1);
    await bridge.close();
    expect([host.pendingDiffs, bridge.clients]).toEqual([[], []]);
  });
});

describe("notifications", () => {
  it("give a new client the selection, and again after each prompt has used it", async () => {
    const { bridge, host, path } = await start();
    host.reveal({ path, range: span(1, 0, 1, 3) });
    const client = await Client.open(bridge);
    const expected = { text: "two", filePath: path, selection: span(1, 0, 1, 3) };
    await expect.poll(() => client.heard("selection_changed").at(-1)).toMatchObject(expected);
    client.received.length = 0;
    await client.call("closeAllDiffTabs");
    await expect.poll(() => client.heard("selection_changed").at(-1)).toMatchObject(expected);
  });

  it("name a file of secrets, and keep its text", async () => {
    const { client, host, root } = await start({ ".env": "TOKEN=abc\n" });
    host.reveal({ path: join(root, ".env"), range: span(0, 0, 1, 0) });
    await expect.poll(() => client.heard("selection_changed").at(-1)).toMatchObject({ text: "" });
    expect(JSON.stringify(client.received)).not.toContain("TOKEN");
  });

  it.each([".env", "link"])("keep the secrets of %s from the tools too", async (name) => {
    const { client, host, root } = await start({ ".env": "TOKEN=abc\n" });
    symlinkSync(".env", join(root, "link"));
    host.reveal({ path: join(root, name), range: span(0, 0, 1, 0) });
    expect(host.selection().text).toContain("TOKEN");
    for (const tool of ["getCurrentSelection", "getLatestSelection"])
      expect(await client.json(tool)).toMatchObject({ success: true, text: "" });
  });

  it("hold a mention until the client listens, and send its text as the selection", async () => {
    const { bridge, client, host, path } = await start();
    host.reveal({ path, range: span(1, 0, 2, 2) });
    host.setDiagnostics(path, [problem("bad")]);
    expect(await bridge.mention(await formatContext(host))).toBe(true);
    await bridge.mention({ path });
    await expect
      .poll(() => client.heard("at_mentioned"))
      .toEqual([{ filePath: path, lineStart: 1, lineEnd: 2 }, { filePath: path }]);
    expect(client.heard("selection_changed").at(-1).text).toMatch(/^a\.ts:2-3\n[^]*two words[^]*bad/);
    client.close();
    await expect.poll(() => bridge.mention({ path })).toBe(false);
  });
});
