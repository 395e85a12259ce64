// The OSC parser beside xterm's, and what the shell scripts add to each command beside kitty's.
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { CommandTracker, type Launch, OscParser, shellLaunch } from "@shijimi/shell-integration";
import xterm from "@xterm/headless";
import pty from "node-pty";
import { program, scratch } from "../../core/test/support/sandbox.ts";
import { type Benchmark, type Row, sideBySide, time } from "./measure.ts";
import { makeLog } from "./terminal-logs.ts";

const KITTY = process.env.BENCH_KITTY ?? "/usr/lib/kitty/shell-integration";
const COMMANDS = 300;

async function* scanning(): AsyncIterable<Row> {
  const log = Buffer.from(makeLog("coloured", 40).toString().replaceAll("\n", "\r\n"));
  const chunks = Array.from({ length: Math.ceil(log.length / 65536) }, (_, index) =>
    log.subarray(index * 65536, (index + 1) * 65536),
  );
  const rate = async (work: () => unknown): Promise<number> => log.length / 1000 / (await time(work));
  const feed = (reader: { write(chunk: Buffer): unknown }) => () =>
    chunks.forEach((chunk) => reader.write(chunk));
  const [parser, tracker, peer] = await sideBySide(
    3,
    () => rate(feed(new OscParser())),
    () => rate(feed(new CommandTracker())),
    () => {
      const terminal = new xterm.Terminal({ cols: 200, rows: 50 });
      return rate(() => new Promise<void>((done) => (feed(terminal)(), terminal.write("", done))));
    },
  );
  const name = "@xterm/headless 6.0.0";
  yield {
    work: "OSC scan of a 40 MB coloured log",
    ours: parser!,
    unit: "MB/s",
    peer: { name, value: peer },
    target: { atLeast: 10 },
  };
  yield {
    work: "The same, with command capture and failure detection",
    ours: tracker!,
    unit: "MB/s",
    peer: { name, value: peer },
  };
}

/** Milliseconds on a processor so far, by the process and the children it has waited for. Linux only. */
function processorTime(pid: number): number {
  const [own] = readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ");
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(15, 17);
  return Number(own) / 1e6 + (Number(user) + Number(system)) * 10;
}

/** The processor time of one `true`, each sent after the prompt before it. */
async function commandCost({
  command,
  args,
  env,
}: Pick<Launch, "command" | "args" | "env">): Promise<number> {
  const shell = pty.spawn(command, args, { env, cwd: env.HOME });
  let [seen, wake] = ["", () => {}];
  shell.onData((data) => {
    if (!(seen += data).includes("ready> ")) return;
    seen = "";
    wake();
  });
  const prompt = (): Promise<void> => new Promise((resolve) => (wake = resolve));
  await prompt();
  await sleep(50);
  const before = processorTime(shell.pid);
  for (let count = 0; count < COMMANDS; count++) {
    shell.write("true\r");
    await prompt();
  }
  const cost = (processorTime(shell.pid) - before) / COMMANDS;
  shell.kill();
  return cost;
}

async function* shells(): AsyncIterable<Row> {
  const rc = "PS1='ready> '\n";
  const env = {
    ...process.env,
    HOME: scratch({ ".bashrc": rc, ".zshrc": rc }),
    SHIJIMI_COMPLETION_PREVIEW: "0",
  };
  const enabled = { ...env, KITTY_SHELL_INTEGRATION: "enabled" };
  const kitty = {
    bash: { args: ["--posix"], env: { ...enabled, ENV: `${KITTY}/bash/kitty.bash`, KITTY_BASH_INJECT: "1" } },
    zsh: { args: [], env: { ...enabled, ZDOTDIR: `${KITTY}/zsh` } },
  };
  for (const [command, atMost] of [
    ["bash", 0.25],
    ["zsh", 0.5],
  ] as const) {
    if (!program(command)) continue;
    const [bare, ours, peer] = await sideBySide(
      7,
      () => commandCost({ command, args: [], env }),
      () => commandCost(shellLaunch({ command, env })),
      ...(existsSync(KITTY) ? [() => commandCost({ command, ...kitty[command] })] : []),
    );
    const value = peer && peer - bare!;
    yield {
      work: `Processor time added to a ${command} command`,
      ours: ours! - bare!,
      unit: "ms",
      peer: { name: "kitty's script", value },
      target: { atMost },
    };
  }
}

const benchmark: Benchmark = async function* () {
  yield* scanning();
  if (process.platform === "linux") yield* shells();
};
export default benchmark;
