// Output through the editor's terminal beside tmux, both drawing to a 200×50 pty, and what the daemon costs.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { daemonSocket, TerminalClient } from "@shijimi/shell-integration/terminal";
import pty from "node-pty";
import { program, scratch } from "../../core/test/support/sandbox.ts";
import { stopDaemon } from "../../shell-integration/test/support/daemon.ts";
import { newUser, SHIJIMI, SHJ } from "../test/support/programs.ts";
import { type Benchmark, median, percentile, type Row, sideBySide, time, usage } from "./measure.ts";
import { type LogKind, makeLog } from "./terminal-logs.ts";

const PATIENCE_MS = 20_000;

/** A program on a pty whose output is only searched, so that reading it costs both sides next to nothing. */
class Window {
  readonly #process: pty.IPty;
  #seen = "";
  #check = () => {};
  #marks = 0;

  constructor(command: string, args: string[], options: pty.IPtyForkOptions) {
    this.#process = pty.spawn(command, args, options);
    this.#process.onData((data) => {
      this.#seen = this.#seen.slice(-100) + data;
      this.#check();
    });
  }

  /** Sends keys, and gives the milliseconds until `text` is drawn. */
  until(text: string, keys = ""): Promise<number> {
    this.#seen = "";
    return time(
      () =>
        new Promise<void>((resolve, reject) => {
          const timer = setTimeout(() => reject(new Error(`Never saw "${text}"`)), PATIENCE_MS);
          this.#check = () => void (this.#seen.includes(text) && (clearTimeout(timer), resolve()));
          this.#process.write(keys);
        }),
    );
  }

  /** Runs a line in the shell. Each has a mark of its own, which the echo does not hold. */
  run(line: string): Promise<number> {
    const mark = `${++this.#marks}`;
    return this.until(`FINISHED${mark}.`, `${line}; printf '\\nFINI%s${mark}.\\n' SHED\r`);
  }

  close(): Promise<unknown> {
    this.#process.kill();
    return new Promise((resolve) => this.#process.onExit(resolve));
  }
}

async function* inTheEditor(): AsyncIterable<Row> {
  const env = newUser();
  const cwd = scratch({ "a.txt": "text\n" });
  const tmuxArgs = ["-u", "-S", join(cwd, "s"), "-f", "/dev/null"];
  const name = program("tmux") ? execFileSync("tmux", ["-V"], { encoding: "utf8" }).trim() : "tmux";
  // With the side column closed and the panel maximised, these sizes leave each shell 200×50.
  const startEditor = (): Window =>
    new Window(process.execPath, [SHIJIMI, "a.txt"], { cwd, env, cols: 200, rows: 55 });
  const startTmux = (...args: string[]): Window =>
    new Window("tmux", [...tmuxArgs, ...args], { cwd, env, cols: 200, rows: 51 });
  let editor = startEditor();
  let tmux = program("tmux")
    ? startTmux("set", "-g", "history-limit", "5000", ";", "new", "bash")
    : undefined;
  try {
    await editor.until("NOR");
    await editor.until("$ ", "\x1bi\x1bi:term zoom\r");
    for (const window of [editor, tmux])
      await window?.run("until [ \"$(stty size)\" = '50 200' ]; do sleep .05; done");

    const loads: [LogKind, number][] = [
      ["coloured", 40],
      ["plain", 20],
      ["CJK", 20],
      ["long-line", 20],
      ["full-screen", 5],
    ];
    for (const [kind, megabytes] of loads) {
      const log = makeLog(kind, megabytes);
      writeFileSync(join(cwd, kind), log);
      const rate = (window: Window) => async () =>
        log.length / 1000 / (await window.run(`clear; cat ${kind}`));
      const [ours, value] = await sideBySide(
        kind === "coloured" ? 11 : 3,
        rate(editor),
        ...(tmux ? [rate(tmux)] : []),
      );
      const work = `${megabytes} MB of ${kind} output through the editor's terminal`;
      yield {
        work,
        ours: ours!,
        unit: "MB/s",
        peer: { name, value },
        ...(kind === "coloured" && { target: { atLeast: 2 } }),
      };
    }

    const bare = new Window("bash", ["--norc"], { cwd, env });
    const [limit] = await sideBySide(3, async () => 40_000 / (await bare.run("cat coloured")));
    await bare.close();
    yield {
      work: "The coloured output through a pty that is only read: the limit for both",
      ours: limit!,
      unit: "MB/s",
    };

    const echo = async (window: Window): Promise<number> => {
      const times = [];
      for (const key of "ĀāĂăĄąĆćĈĉĊċČčĎďĐđĒē") times.push(await window.until(await sleep(20, key), key));
      await window.run("\x15clear");
      return median(times);
    };
    yield {
      work: "Key to its echo in a shell",
      ours: await echo(editor),
      unit: "ms",
      peer: { name, value: tmux && (await echo(tmux)) },
    };

    await editor.until("request", "while cat coloured; do :; done\r");
    await editor.until("INS", "\x1bti");
    const times = [];
    for (let count = 0; count < 100; count++) {
      const key = String.fromCharCode(0x100 + count);
      times.push(await editor.until(await sleep(15, key), key));
    }
    yield {
      work: "Key to paint during a flood, 95th percentile",
      ours: percentile(times, 0.95),
      unit: "ms",
      target: { atMost: 16 },
    };
    await editor.until("$ ", "\x1bt\x03");

    for (const window of [editor, tmux]) await window?.run("head -n 6000 coloured");
    await Promise.all([editor.close(), tmux?.close()]);
    editor = startEditor();
    const ours = await editor.until("FINISHED");
    tmux &&= startTmux("attach");
    yield {
      work: "Reopening to a terminal with full scrollback",
      ours,
      unit: "ms",
      peer: { name: `${name} attach`, value: await tmux?.until("FINISHED") },
    };
    await editor.until("TERM", "\x1bt");
    yield {
      work: "Fetching 5,000 rows of scrollback",
      ours: await editor.until("↑", "\x1b[5;2~"),
      unit: "ms",
    };
  } finally {
    await editor.close();
    if (tmux) execFileSync("tmux", [...tmuxArgs, "kill-server"]);
    await stopDaemon(env);
  }
}

async function* inTheDaemon(): AsyncIterable<Row> {
  const env = newUser();
  const client = await TerminalClient.open({
    socket: daemonSocket(env),
    daemonCommand: [process.execPath, SHJ, "daemon", "run"],
  });
  try {
    for (let count = 0; count < 50; count++) await client.create({ env, columns: 200, rows: 50 });
    for (const terminal of client.terminals) while (!(await terminal.read())) await sleep(20);
    const { pid } = client.status!;
    yield {
      work: "The daemon with 50 idle terminals",
      ours: usage(pid).megabytes,
      unit: "MB",
      target: { atMost: 200 },
    };

    (await client.create({ env, command: "yes" })).watch(() => {});
    const peak = async (): Promise<number> => {
      const samples = [];
      for (let count = 0; count < 20; count++) samples.push(usage(await sleep(200, pid)).megabytes);
      return Math.max(...samples);
    };
    const [early, late] = [await peak(), await peak()];
    yield {
      work: "The daemon's memory under `yes`, seconds 4 to 8",
      ours: late,
      unit: "MB",
      peer: { name: "seconds 0 to 4", value: early },
      target: { atMost: 1.1 },
    };
  } finally {
    await client.stopDaemon();
    client.close();
  }
}

const benchmark: Benchmark = async function* () {
  yield* inTheEditor();
  yield* inTheDaemon();
};
export default benchmark;
