// What every benchmark shares: the row it reports and how a figure is taken.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** One line of the table. Ours and the peer's figure come from the same run. */
export interface Row {
  work: string;
  ours: number;
  unit: "ms" | "MB/s" | "MB" | "%" | "count";
  /** With its version. `value` is left out when the peer is not installed: it is named, never guessed. */
  peer?: { name: string; value?: number };
  /** A bound on ours ÷ peer or, with no peer, on ours. */
  target?: { atMost: number } | { atLeast: number };
}

/** The default export of a `*.bench.ts` file. */
export type Benchmark = () => AsyncIterable<Row>;

const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "shijimi-dev");

/** A path in the folder that `.ci/tools` and `npm run test:agents` install into, if it exists. */
export function installed(path: string): string | undefined {
  return existsSync(join(cache, path)) ? join(cache, path) : undefined;
}

export function percentile(values: number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * share))]!;
}

export const median = (values: number[]): number => percentile(values, 0.5);

/** The milliseconds that `work` takes. */
export async function time(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median figure of each contender. They take turns, after one discarded round, to share any noise. */
export async function sideBySide(
  rounds: number,
  ...contenders: (() => number | Promise<number>)[]
): Promise<number[]> {
  const figures = contenders.map((): number[] => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, contender] of contenders.entries()) figures[index]!.push(await contender());
  }
  return figures.map((taken) => median(taken.slice(1)));
}

/** A process's resident memory, and the CPU time that its threads have used. Linux only. */
export function usage(pid: number): { megabytes: number; cpuMs: number } {
  const read = (name: string): string => readFileSync(`/proc/${pid}/${name}`, "utf8");
  const nanoseconds = readdirSync(`/proc/${pid}/task`).map((thread) =>
    parseInt(read(`task/${thread}/schedstat`)),
  );
  return {
    megabytes: Number(/VmRSS:\s*(\d+)/.exec(read("status"))![1]) / 1024,
    cpuMs: nanoseconds.reduce((sum, used) => sum + used) / 1e6,
  };
}
