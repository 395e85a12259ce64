// Ten minutes of terminal output, agent turns and reconnects in one editor. Nothing may grow, and
// afterwards nothing may run. BENCH_SOAK_SECONDS changes the length.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { scriptedProgram } from "@shijimi/acp/testing";
import { stringify } from "smol-toml";
import { repository, scratch } from "../../core/test/support/sandbox.ts";
import { Client } from "../../ide-bridge/test/support/client.ts";
import { stopDaemon } from "../../shell-integration/test/support/daemon.ts";
import { newUser, shj, spawnEditor } from "../test/support/programs.ts";
import { median, type Row, usage } from "./measure.ts";

const SECONDS = Number(process.env.BENCH_SOAK_SECONDS ?? 600);
const IDLE = { windows: 7, seconds: 10 };

function descendants(pid: number): number {
  const pairs = execFileSync("ps", ["-eo", "pid=,ppid="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/).map(Number));
  const count = (parent: number): number =>
    pairs.reduce((sum, [child, above]) => sum + (above === parent ? 1 + count(child!) : 0), 0);
  return count(pid);
}

const sample = (pid: number) => ({
  memory: usage(pid).megabytes,
  descriptors: readdirSync(`/proc/${pid}/fd`).length,
  children: descendants(pid),
});

export default async function* (): AsyncIterable<Row> {
  const steps = [
    { say: "Some **streamed** words. ", times: 200 },
    { run: "date +%N > a.js", unasked: true },
  ];
  const agent = scriptedProgram({ turns: [{ steps }] }, join(scratch(), "script.json"));
  const [cwd, environment] = [repository({ "a.js": "start\n" }), newUser({ settings: stringify({ agent }) })];
  const editor = spawnEditor({ cwd, environment, args: ["a.js"], columns: 200, rows: 50 });
  const step = (shown: string | RegExp, ...keys: string[]) =>
    Promise.all([editor.press(...keys), editor.see(shown)]);
  try {
    await editor.see(" NOR ");
    await step(/^\$ /m, "Alt+T");
    const daemon = JSON.parse((await shj(["daemon", "status", "--json"], { environment })).stdout).pid;
    const pids = { editor: editor.process.pid as number, daemon: daemon as number };
    const locks = join(environment.HOME, ".claude/ide");
    const samples: Record<keyof typeof pids, ReturnType<typeof sample>>[] = [];

    for (let round = 0, until = Date.now() + SECONDS * 1000; Date.now() < until; round++) {
      await step(`round-${round}-done`, `seq 100000; echo round-${round}-'done'; false`, "Enter");
      const before = readFileSync(join(cwd, "a.js"), "utf8").trim();
      editor.press(
        "Alt+T",
        round % 5 === 0 ? ":agent stop\r" : "",
        ":term reconnect\r",
        `:agent ask turn ${round}\r`,
      );
      await editor.gone(`1 ${before}`);
      await editor.gone("◐");
      const [lock] = readdirSync(locks);
      const client = await Client.open({ port: parseInt(lock!), lockFile: join(locks, lock!) });
      await client.call("getOpenEditors");
      client.socket.close();
      await step(" TERM ", "Alt+T");
      await sleep(300);
      samples.push({ editor: sample(pids.editor), daemon: sample(pids.daemon) });
    }

    // The first fifth is warm-up. The second is compared with the last.
    const fifth = Math.ceil(samples.length / 5);
    for (const name of ["editor", "daemon"] as const) {
      for (const [what, unit, atMost] of [
        ["memory", "MB", 1.15],
        ["descriptors", "count", 1],
        ["children", "count", 1],
      ] as const) {
        const typical = (from: number, to?: number): number =>
          median(samples.slice(from, to).map((taken) => taken[name][what]));
        const peer = { name: "early in the run", value: typical(fifth, 2 * fifth) };
        yield {
          work: `The ${name}'s ${what} after ${samples.length} rounds in ${SECONDS} s`,
          ours: typical(-fifth),
          unit,
          peer,
          target: { atMost },
        };
      }
    }
    // V8 collects once or twice after work stops. The median leaves those windows out, and would show any polling.
    const shares = { editor: [] as number[], daemon: [] as number[] };
    for (let window = 0; window < IDLE.windows; window++) {
      const before = { editor: usage(pids.editor).cpuMs, daemon: usage(pids.daemon).cpuMs };
      await sleep(IDLE.seconds * 1000);
      for (const name of ["editor", "daemon"] as const)
        shares[name].push((usage(pids[name]).cpuMs - before[name]) / IDLE.seconds / 10);
    }
    for (const name of ["editor", "daemon"] as const) {
      yield {
        work: `The ${name}'s CPU when idle afterwards`,
        ours: median(shares[name]),
        unit: "%",
        target: { atMost: 0.1 },
      };
      yield {
        work: `The ${name}'s memory when idle afterwards`,
        ours: usage(pids[name]).megabytes,
        unit: "MB",
      };
    }
  } finally {
    await editor.kill();
    await stopDaemon(environment);
  }
}
