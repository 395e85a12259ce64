import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { activitySequence, notificationSequence } from "@shijimi/shell-integration";
import { daemonSocket, linesOf, TerminalClient } from "@shijimi/shell-integration/terminal";
import * as fc from "fast-check";
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { scratch } from "../../core/test/support/sandbox.ts";
import { stopDaemon } from "./support/daemon.ts";
import { exited, homeOptions, screenOf } from "./support/shell.ts";

// A socket each: a slow daemon that lost an earlier test's race to start could take over a shared one.
beforeEach(() => void vi.stubEnv("XDG_RUNTIME_DIR", scratch()));

afterEach(async () => {
  const client = await TerminalClient.open({ heartbeatMs: 10_000 });
  client.close();
  await stopDaemon();
  if (client.status) await vi.waitUntil(() => !alive(client.status.pid), { timeout: 30_000 });
});

const CAT = { command: "cat" };

async function open(options) {
  const client = await TerminalClient.open({ heartbeatMs: 10_000, ...options });
  onTestFinished(() => client.close());
  return client;
}

/** A process that nobody has reaped yet counts as gone. */
function alive(pid) {
  try {
    process.kill(pid, 0);
    return !existsSync(`/proc/${pid}`) || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

it("starts on demand behind an owner-only socket, and exits with its last terminal", async () => {
  const client = await open();
  expect([client.state, existsSync(daemonSocket())]).toEqual(["idle", false]);
  const terminal = await client.create(homeOptions());
  const { pid, socket } = client.status;
  expect([statSync(dirname(socket)).mode & 0o777, statSync(socket).mode & 0o777]).toEqual([0o700, 0o600]);
  terminal.send("exit 4\r");
  expect(await exited(terminal)).toEqual({ exitCode: 4 });
  await expect.poll(() => [alive(pid), client.state, client.terminals]).toEqual([false, "idle", []]);
  expect((await client.create(CAT)).send("x")).toBe(true);
});

it.runIf(process.platform === "linux")("holds no file that its starter had open", async () => {
  const held = join(scratch(), "held");
  const program = `
    import { TerminalClient } from "@shijimi/shell-integration/terminal";
    const client = await TerminalClient.open();
    await client.create({ command: "cat" });
    client.close();`;
  const line = 'node --input-type=module -e "$0" 63>"$1" 200>"$1"';
  execFileSync("bash", ["-c", line, program, held], { cwd: import.meta.dirname });
  const { status, terminals } = await open();
  for (const pid of [status.pid, terminals[0].info.pid]) {
    const files = readdirSync(`/proc/${pid}/fd`).map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`));
    expect(files).not.toContain(held);
  }
});

it("keeps terminals for the next client", async () => {
  const first = await open();
  const { info } = await first.create({
    command: "sh",
    args: ["-c", "read x; seq 99; cat"],
    name: "work",
    workspace: "/w",
  });
  first.terminals[0].send("\r");
  first.close();
  const [again] = (await open()).terminals;
  expect(again.info).toMatchObject({ id: info.id, pid: info.pid, name: "work", workspace: "/w" });
  await expect.poll(() => again.read({ scrollback: true })).toMatch(/^\n1\n2\n.*\n99$/s);
});

it("clients that start at once get one daemon, also over a dead one's socket", async () => {
  for (let round = 0; round < 2; round++) {
    const clients = await Promise.all([open(), open(), open()]);
    await Promise.all(clients.map((client) => client.create(CAT)));
    const { pid } = clients[0].status;
    await expect
      .poll(() => clients.map(({ status, terminals }) => [status.pid, terminals.length]))
      .toEqual(Array(3).fill([pid, 3]));
    for (const client of clients) client.close();
    process.kill(pid, "SIGKILL");
    await expect.poll(() => alive(pid)).toBe(false);
  }
});

it("reports a dead daemon after three tries, refuses input, and starts afresh", async () => {
  const client = await open();
  await client.create(CAT);
  const quick = await open({ heartbeatMs: 300 });
  const [old] = quick.terminals;
  const states = [];
  quick.on("state", (state) => states.push(state));
  process.kill(client.status.pid, "SIGKILL");
  await expect.poll(() => states).toEqual(["reconnecting", "disconnected"]);
  expect(old.send("x")).toBe(false);
  await expect(old.read()).rejects.toMatchObject({ code: "link-lost" });
  await expect(quick.reconnect()).rejects.toMatchObject({ code: "link-lost" });
  const lost = once(quick, "lost");
  const fresh = await quick.create(CAT);
  expect(await lost).toMatchObject([[{ id: old.info.id }]]);
  expect(quick.terminals).toEqual([fresh]);
});

it("judges a link by its heartbeat, and after reconnecting redraws without the refused input", async () => {
  await (await open()).create(CAT);
  const client = await open({ heartbeatMs: 250 });
  const [terminal] = client.terminals;
  const seen = screenOf(terminal);
  const { pid } = client.status;
  process.kill(pid, "SIGSTOP");
  try {
    await expect.poll(() => client.state).toBe("reconnecting");
    expect(terminal.send("refused")).toBe(false);
    await expect.poll(() => client.state).toBe("disconnected");
  } finally {
    process.kill(pid, "SIGCONT");
  }
  await client.reconnect();
  terminal.send("typed");
  await expect.poll(() => seen.screen && linesOf(seen.screen.rows)[0].text).toBe("typed");
});

it("is slowed by no stuck client, and survives bad requests", async () => {
  const client = await open();
  const noisy =
    "read x; i=0; while [ $i -lt 3000 ]; do printf '\\033]2;%400d\\007\\033]9;%d\\007' $i $i; i=$((i+1)); done; seq 300000";
  const terminal = await client.create({ command: "sh", args: ["-c", noisy] });
  const [stuck, rude] = [connect(daemonSocket()).pause(), connect(daemonSocket())];
  for (const socket of [stuck, rude]) socket.on("error", () => undefined);
  onTestFinished(() => void stuck.destroy());
  const line = (method, ...args) => `${JSON.stringify({ call: 1, method, args })}\n`;
  stuck.write(line("hello", 1) + line("watch", terminal.info.id, 1, { scrollback: true }));
  let answers = "";
  rude.on("data", (data) => (answers += data));
  rude.write(
    `${line("hello", 99)}${line("constructor")}${line("create", {})}${line("resize", terminal.info.id, -1)}{}\n`,
  );
  await expect
    .poll(() => answers.match(/(?<="code":")[\w-]+/g)?.sort())
    .toEqual(["bad-request", "bad-request", "protocol-mismatch", "unknown-method"]);
  rude.write("not json\n");
  await once(rude, "close");
  terminal.send("\r");
  await exited(terminal);
  expect(await terminal.read()).toMatch(/300000$/);
  expect(client.notifications.map(({ title }) => Number(title))).toEqual(
    Array.from({ length: 200 }, (_, index) => 2800 + index),
  );
});

it("keeps notifications for each terminal until they are read", async () => {
  const client = await open();
  const [one, two] = [await client.create({ ...CAT, name: "job" }), await client.create(CAT)];
  await one.report(activitySequence("waiting"));
  await two.report(notificationSequence("a;b\x07\x1b[31m", "two\nlines"));
  client.markRead(two.info.id);
  await two.read();
  expect((await open()).notifications).toMatchObject([
    { terminalId: one.info.id, kind: "waiting", title: "job is waiting for you", read: false },
    { terminalId: two.info.id, kind: "message", title: "a,b", body: "two lines", read: true },
  ]);
});

it("refuses a socket folder that others can enter, and says why a daemon did not start", async () => {
  const folder = join(scratch(), "open");
  mkdirSync(folder);
  chmodSync(folder, 0o755);
  await expect(open({ socket: join(folder, "s") })).rejects.toMatchObject({ code: "unsafe-socket-folder" });
  const client = await open({
    daemonCommand: [process.execPath, "-e", "throw new Error(['no', 'pty'].join(' '))"],
  });
  await expect(client.create(CAT)).rejects.toThrow(/did not start: Error: no pty/);
});

it("finds a place for its socket when the runtime folder is missing or too deep, and on Windows", () => {
  const deep = join(scratch({ [`${"d".repeat(100)}/x`]: "" }), "d".repeat(100));
  expect(daemonSocket({ XDG_RUNTIME_DIR: "/no/such", TMPDIR: "/t" })).toBe(
    `/t/shijimi-${process.getuid()}/terminals-1.sock`,
  );
  expect(daemonSocket({ XDG_RUNTIME_DIR: deep }).length).toBeLessThan(100);
  expect(daemonSocket({}, "win32")).toMatch(/^\\\\\.\\pipe\\shijimi-\w+-terminals-1$/);
});

it("outlives any frames, and so does its terminal", async () => {
  const client = await open();
  const terminal = await client.create(CAT);
  const { id } = terminal.info;
  const methods =
    "hello ping create send resize watch next unwatch read history nonce report markRead x".split(" ");
  const input = fc.record({
    type: fc.constantFrom("text", "key", "paste", "mouse"),
    button: fc.jsonValue(),
    row: fc.jsonValue(),
  });
  const args = fc.array(fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.integer({ min: -1, max: 99 }), input), {
    maxLength: 3,
  });
  const request = fc.record(
    {
      call: fc.jsonValue({ maxDepth: 1 }),
      method: fc.constantFrom(...methods),
      args: fc.oneof(
        args.map((rest) => [id, ...rest]),
        args,
        fc.jsonValue({ maxDepth: 1 }),
      ),
    },
    { requiredKeys: ["method"] },
  );
  await fc.assert(
    fc.property(fc.array(request, { minLength: 5 }), fc.uint8Array(), async (requests, noise) => {
      const socket = connect(daemonSocket())
        .on("error", () => undefined)
        .resume();
      const lines = [{ call: 0, method: "hello", args: [1] }, ...requests].map(
        (sent) => `${JSON.stringify(sent)}\n`,
      );
      socket.end(Buffer.concat([Buffer.from(lines.join("")), noise, Buffer.from("\n")]));
      await new Promise((resolve) => socket.on("close", resolve));
      terminal.resize(80, 24);
      await terminal.read();
      expect([client.state, terminal.info.exit]).toEqual(["connected", undefined]);
    }),
    { numRuns: 150, endOnFailure: true },
  );
  terminal.send("still here\r");
  await expect.poll(() => terminal.read()).toContain("still here");
});
