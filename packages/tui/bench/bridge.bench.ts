// IDE calls beside claudecode.nvim (a checkout, named in BENCH_CLAUDECODE_NVIM), and the follow hook
// beside the usual hand-made one. Every server runs in a process of its own.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { program, scratch } from "../../core/test/support/sandbox.ts";
import { Client } from "../../ide-bridge/test/support/client.ts";
import { edited, hookCommand } from "../../ide-bridge/test/support/hook.ts";
import { newUser, SHJ, spawnEditor } from "../test/support/programs.ts";
import { type Benchmark, sideBySide, time } from "./measure.ts";

const source = (bytes: number): string => {
  const line = '  const 値 = lookUp("key", index + 1); // a line of source\n';
  return line.repeat(Math.ceil(bytes / Buffer.byteLength(line)));
};

const EMBEDDED = `
  import { readFileSync } from "node:fs";
  import { MemoryHost } from "@shijimi/core";
  import { ControlServer, IdeBridge } from "@shijimi/ide-bridge";
  import { Follower } from "@shijimi/ide-bridge/follow";
  const host = new MemoryHost({ root: process.argv[1], disk: { get: (path) => readFileSync(path, "utf8") } });
  host.reveal({ path: host.root + "/a.ts" });
  const at = (line) => ({ start: { line: line % 60, character: 0 }, end: { line: line % 60, character: 1 } });
  const problems = Array.from({ length: 1e4 }, (_, n) => ({ range: at(n), severity: "error", message: "Problem " + n }));
  host.setDiagnostics(host.root + "/a.ts", problems);
  await ControlServer.open({ host, follower: new Follower({ host }) });
  await IdeBridge.open({ host });`;

const DIAGNOSE = `lua local all = {}
  for n = 1, 1e4 do all[n] = { lnum = n % 60, col = 0, end_col = 1, message = "Problem " .. n } end
  vim.diagnostic.set(vim.api.nvim_create_namespace("bench"), 0, all, { signs = false, underline = false })`.replaceAll(
  "\n",
  " ",
);

const HAND_MADE_HOOK = `
  payload=$(cat)
  file=$(printf %s "$payload" | jq -r .tool_input.file_path)
  nvim --server "$SERVER" --remote-expr "execute('edit +3 ' .. fnameescape('$file'))"`;

/** Microseconds, taken in a shell: forking this large process would cost more than the hook. */
const STOPWATCH = `
  from=\${EPOCHREALTIME/./}
  cat "$PAYLOAD" | sh -c "$1" >/dev/null 2>&1 || exit
  echo $((\${EPOCHREALTIME/./} - from))`;

const version = (command: string): string =>
  /\d[\d.]*/.exec(execFileSync(command, ["--version"], { encoding: "utf8" }))![0];

export default (async function* () {
  const root = scratch({ "a.ts": source(4000) });
  const path = join(root, "a.ts");
  const stops: (() => Promise<unknown>)[] = [];

  async function start(command: string, args: string[], ready: () => unknown, env = {}): Promise<void> {
    const child = spawn(command, args, {
      cwd: import.meta.dirname,
      env: { ...process.env, ...env },
      stdio: "ignore",
    });
    const exited = once(child, "exit");
    stops.push(() => (child.kill(), exited));
    while (!ready()) {
      if (child.exitCode !== null) throw new Error(`${command} ended with ${child.exitCode}`);
      await delay(20);
    }
  }

  /** Connects to the server that `begin` starts. */
  async function connect(begin: (announced: () => unknown, env: object) => Promise<void>): Promise<Client> {
    const config = scratch({ "ide/.keep": "" });
    const lock = () => readdirSync(join(config, "ide")).find((name) => name.endsWith(".lock"));
    await begin(lock, { CLAUDE_CONFIG_DIR: config });
    return Client.open({ port: parseInt(lock()!), lockFile: join(config, "ide", lock()!) });
  }

  try {
    const ours = await connect((...rest) =>
      start("node", ["--input-type=module", "-e", EMBEDDED, root], ...rest),
    );
    const environment = newUser();
    const inEditor = await connect(async (_, env) => {
      const editor = spawnEditor({ cwd: root, args: [path], environment: { ...environment, ...env } });
      stops.push(() => editor.kill());
      await editor.see("Agent:ON");
    });
    const checkout = program("nvim") && process.env.BENCH_CLAUDECODE_NVIM;
    const setUp = "lua vim.opt.rtp:prepend(vim.env.BENCH_CLAUDECODE_NVIM); require('claudecode').setup()";
    const theirs =
      checkout &&
      (await connect((...rest) =>
        start("nvim", ["--clean", "-n", "--headless", "-c", setUp, "-c", DIAGNOSE, path], ...rest),
      ));
    const commit = checkout && spawnSync("git", ["-C", checkout, "rev-parse", "--short", "HEAD"]).stdout;
    const name = `claudecode.nvim ${commit ?? ""}`.trim();

    // A proposal waits for the user, so its weight rides on a call that both servers answer at once.
    for (const [work, rounds, bytes, atMost] of [
      ["IDE call, small", 3000, 0, 2],
      ["IDE call, 1 MB", 101, 1e6, 0.2],
      ["IDE call, 10 MB", 9, 1e7, 0.2],
    ] as const) {
      const params = { name: "checkDocumentDirty", arguments: { filePath: path, contents: source(bytes) } };
      const frame = Buffer.from(
        JSON.stringify({ jsonrpc: "2.0", id: "timed", method: "tools/call", params }),
      );
      const calls = [ours, inEditor, theirs].filter(Boolean).map((client) => async () => {
        let reply = "";
        const taken = await time(async () => {
          client.socket.send(frame, { binary: false });
          while (!reply.includes("timed")) reply = String((await once(client.socket, "message"))[0]);
        });
        if (!reply.includes("isDirty")) throw new Error(`The call failed: ${reply}`);
        return taken;
      });
      const [library, editor, value] = await sideBySide(rounds, ...calls);
      const row = { unit: "ms", peer: { name, value }, target: { atMost } } as const;
      yield { ...row, work: `${work}, library`, ours: library! };
      yield { ...row, work: `${work}, editor`, ours: editor! };
    }

    const ask = (client: Client) => () => time(() => client.call("getDiagnostics"));
    const [listing, value] = await sideBySide(9, ...[ours, theirs].filter(Boolean).map(ask));
    yield { work: "IDE call, 10,000 diagnostics", ours: listing!, unit: "ms", peer: { name, value } };

    const node =
      (...args: string[]) =>
      () =>
        time(() => execFileSync("node", args, { cwd: root, env: environment }));
    const [status, bare] = await sideBySide(9, node(SHJ, "status"), node("-e", "0"));
    yield { work: "`shj status`", ours: status!, unit: "ms", peer: { name: "bare Node", value: bare } };

    const command = await hookCommand();
    const SERVER = join(scratch(), "nvim");
    const handMade = program("nvim") && program("jq");
    if (handMade)
      await start("nvim", ["--clean", "-n", "--headless", "--listen", SERVER], () => existsSync(SERVER));
    const peer = handMade
      ? `sh + jq ${version("jq")} + nvim ${version("nvim")} --server`
      : "sh + jq + nvim --server";
    for (const [size, bytes] of [
      ["4 KB", 4000],
      ["1 MB", 1e6],
    ] as const) {
      const payload = edited(root, path, 2);
      const input = JSON.stringify({
        ...payload,
        tool_response: { ...payload.tool_response, originalFile: source(bytes) },
      });
      const env = { ...process.env, SERVER, PAYLOAD: join(scratch({ payload: input }), "payload") };
      const run = (line: string) => () =>
        Number(execFileSync("bash", ["-c", STOPWATCH, "bash", line], { cwd: root, env })) / 1000;
      const [mine, value] = await sideBySide(21, run(command), ...(handMade ? [run(HAND_MADE_HOOK)] : []));
      const work = `Follow hook holds the agent, ${size} file`;
      yield { work, ours: mine!, unit: "ms", peer: { name: peer, value }, target: { atMost: 0.25 } };
    }
    if ((await ours.json("getCurrentSelection")).selection.start.line !== 2)
      throw new Error("The hook did not arrive");
  } finally {
    await Promise.all(stops.map((stop) => stop()));
  }
} satisfies Benchmark);
