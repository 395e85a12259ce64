// Runs the `*.bench.ts` files named as arguments, or all but the soak, and prints one Markdown table.
import { readdirSync, rmSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { cleanEnvironment, scratch } from "../../core/test/support/sandbox.ts";
import { type Benchmark, installed, type Row } from "./measure.ts";

const figure = (value: number): string => Number(value.toPrecision(3)).toLocaleString("en");

function cells({ work, ours, unit, peer, target }: Row): string[] {
  const amount = (value: number): string => figure(value) + (unit === "count" ? "" : ` ${unit}`);
  const ratio = peer?.value === undefined ? undefined : ours / peer.value;
  const judged = peer ? ratio : ours;
  let verdict = "";
  if (target) {
    const [sign, bound] = "atMost" in target ? ["≤", target.atMost] : ["≥", target.atLeast];
    verdict = `${sign} ${peer ? `${figure(bound)}×` : amount(bound)}`;
    if (judged !== undefined)
      verdict += (sign === "≤" ? judged <= bound : judged >= bound) ? " met" : " **missed**";
  }
  const other = peer
    ? `${peer.name}: ${peer.value === undefined ? "not installed" : amount(peer.value)}`
    : "";
  return [work, amount(ours), other, ratio === undefined ? "" : `${figure(ratio)}×`, verdict];
}

const all = readdirSync(import.meta.dirname).flatMap((file) => /^(.+)\.bench\.ts$/.exec(file)?.[1] ?? []);
const names = process.argv.length > 2 ? process.argv.slice(2) : all.filter((name) => name !== "soak");
const unknown = names.find((name) => !all.includes(name));
if (unknown) throw new Error(`No benchmark "${unknown}". There are: ${all.join(", ")}`);

const root = scratch();
const environment = {
  ...cleanEnvironment(root),
  PATH: [process.env.PATH, installed("bin") ?? []].flat().join(":"),
};
for (const name of Object.keys(process.env)) if (!name.startsWith("BENCH_")) delete process.env[name];
Object.assign(process.env, environment);

const machine = `${cpus().length} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`${machine}, ${process.platform}, Node ${process.versions.node}\n`);
console.log("| Work | Ours | Peer | Ratio | Target | `npm run bench --` |\n|---|---|---|---|---|---|");
for (const name of names) {
  try {
    const { default: benchmark } = (await import(`./${name}.bench.ts`)) as { default: Benchmark };
    for await (const row of benchmark()) console.log(`| ${[...cells(row), `\`${name}\``].join(" | ")} |`);
  } catch (error) {
    console.error(`The benchmark "${name}" failed:`, error);
    process.exitCode = 1;
  }
}
rmSync(root, { recursive: true, force: true, maxRetries: 5 });
// A peer that ignored its hang-up must not keep the run alive.
process.exit();
