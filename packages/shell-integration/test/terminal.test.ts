// One contract, for a terminal in this process and for one in the daemon.
import { linesOf, LocalTerminal, TerminalClient } from "@shijimi/shell-integration/terminal";
import { afterAll, describe, expect, it, onTestFinished } from "vitest";
import { stopDaemon } from "./support/daemon.ts";
import { exited, homeOptions, run, screenOf } from "./support/shell.ts";

const client = await TerminalClient.open({ heartbeatMs: 10_000 });
afterAll(async () => {
  client.close();
  await stopDaemon();
});

describe.each([
  ["in this process", LocalTerminal.open],
  ["in the daemon", (options) => client.create(options)],
])("a terminal %s", (_, create) => {
  async function open(options) {
    const terminal = await create(options);
    onTestFinished(() => terminal.close());
    return terminal;
  }
  const script = (text, more) => open({ command: "sh", args: ["-c", text], ...more });

  /** A program that prints `before`, then shows the bytes it is sent. */
  async function listener(before) {
    const terminal = await script(`stty raw -echo; printf '${before}ready '; exec cat -v`);
    await expect.poll(() => terminal.read()).toMatch(/^ready/);
    return terminal;
  }

  it("runs a shell, and knows its commands", async () => {
    const terminal = await open(homeOptions());
    await expect.poll(() => terminal.read()).toBe(">");
    expect(await run(terminal, "echo boom; false")).toMatchObject({
      command: "echo boom; false",
      output: "boom",
      failed: true,
    });
    expect(terminal.info).toMatchObject({ name: "bash", shell: "bash", failure: { exitCode: 1 } });
    await run(terminal, "true");
    expect(terminal.info.failure).toBeUndefined();
  });

  it("tells how a program ended, and refuses input after that", async () => {
    const terminal = await script("echo last; exit 3");
    expect(await exited(terminal)).toEqual({ exitCode: 3 });
    expect(await terminal.history()).toMatchObject([
      { command: "sh -c 'echo last; exit 3'", exitCode: 3, output: "last" },
    ]);
    expect(terminal.send("x")).toBe(false);
    expect(await exited(await script("kill -9 $$"))).toEqual({ exitCode: 137, signal: 9 });
  });

  it("kills a program that ignores the hang-up", async () => {
    const terminal = await script("trap '' HUP; echo ready; sleep 600");
    await expect.poll(() => terminal.read()).toBe("ready");
    await terminal.close();
    expect(terminal.info.exit.signal).toBe(9);
  });

  it("names what stops it from starting", async () => {
    await expect(create({ command: "no-such-program" })).rejects.toMatchObject({ code: "no-program" });
    await expect(create({ cwd: "/no/such/folder" })).rejects.toMatchObject({ code: "no-directory" });
    await expect(create({ columns: 0 })).rejects.toThrow(RangeError);
  });

  it("hides the outer terminal from programs", async () => {
    const terminal = await script('echo "[$TMUX] $TERM_PROGRAM $SHIJIMI_TERMINAL"', {
      env: { ...process.env, TMUX: "x", TERM_PROGRAM: "tmux" },
    });
    await exited(terminal);
    expect(await terminal.read()).toBe(`[] shijimi ${terminal.info.id}`);
  });

  it("answers queries once, with nobody watching", async () => {
    const terminal = await listener("\\033[c\\033]7501;?\\007\\033]11;?\\007\\033[6n");
    await expect
      .poll(() => terminal.read())
      .toBe("ready ^[[?1;2c^[]7501;?^[\\^[]11;rgb:0000/0000/0000^[\\^[[1;1R");
  });

  it("encodes input as the program's modes ask", async () => {
    const inputs = [
      { type: "key", sequence: "\x1b[A" },
      { type: "mouse", action: "press", button: "left", column: 2, row: 3 },
      { type: "focus", focused: true },
      { type: "paste", text: "a\r\nb\x1b[201~\n", inert: true },
    ];
    const [plain, asking] = [await listener(""), await listener("\\033[?1;1000;1004;1006;2004h")];
    for (const terminal of [plain, asking]) for (const input of inputs) terminal.send(input);
    await expect.poll(() => plain.read()).toBe("ready ^[[Aa b[201~");
    await expect.poll(() => asking.read()).toBe("ready ^[OA^[[<0;3;4M^[[I^[[200~a^Mb[201~^M^[[201~");
  });

  it("delivers a 1 MB paste whole", async () => {
    const text = "日本語 text".repeat(75_000);
    const terminal = await script(
      `stty raw -echo; printf 'ready '; head -c ${Buffer.byteLength(text)} | wc -m`,
    );
    await expect.poll(() => terminal.read()).toBe("ready");
    terminal.send({ type: "paste", text });
    await expect.poll(() => terminal.read()).toMatch(new RegExp(`^ready +${text.length}$`));
  });

  it("refuses the whole of input that does not fit, says so, and takes the next", async () => {
    const terminal = await listener("");
    const refused = new Promise((resolve) => terminal.once("error", resolve));
    terminal.send({ type: "paste", text: "x".repeat(16 * 1024 * 1024 + 1) });
    expect(await refused).toMatchObject({ code: "input-refused" });
    terminal.send("next");
    await expect.poll(() => terminal.read()).toBe("ready next");
  });

  it("resizes, and keeps unchanged rows the same objects", async () => {
    const terminal = await script("echo first; read x; stty size; read x");
    const seen = screenOf(terminal);
    terminal.resize(40, 9);
    await expect.poll(() => seen.screen?.columns === 40 && seen.screen.rows[0].runs[0]?.text).toBe("first");
    const [first] = seen.screen.rows;
    terminal.send("\r");
    await expect.poll(() => linesOf(seen.screen.rows)[2].text).toBe("9 40");
    expect(seen.screen.rows[0]).toBe(first);
  });

  it("has the whole scrollback after a flood, while a watcher that never returns holds up nothing", async () => {
    const terminal = await script("read x; seq 400000", { rows: 10, scrollback: 1000 });
    let calls = 0;
    onTestFinished(terminal.watch(() => new Promise(() => calls++)));
    const seen = screenOf(terminal, { scrollback: true });
    terminal.send("\r");
    await exited(terminal);
    const expected = Array.from({ length: 1009 }, (_, index) => 398_992 + index).join("\n");
    expect(await terminal.read({ scrollback: true })).toBe(expected);
    await expect
      .poll(() =>
        linesOf(seen.screen.rows)
          .map(({ text }) => text)
          .join("\n"),
      )
      .toBe(`${expected}\n`);
    expect(calls).toBe(1);
  });
});

it("never loses a short-lived program's last bytes, in 200 runs", async () => {
  const expected = Array.from({ length: 4000 }, (_, index) => index + 1).join("\n");
  async function once() {
    const terminal = await LocalTerminal.open({ command: "seq", args: ["4000"], columns: 10, scrollback: 0 });
    await exited(terminal);
    return (await terminal.history())[0].output === expected && (await terminal.read()).endsWith("4000");
  }
  let whole = 0;
  for (let round = 0; round < 20; round++)
    whole += (await Promise.all(Array.from({ length: 10 }, once))).filter(Boolean).length;
  expect(whole).toBe(200);
});
