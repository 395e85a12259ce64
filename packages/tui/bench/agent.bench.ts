// `shj ask` beside acpx, and the agent panel under a flood of streamed text.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stringify } from "smol-toml";
import lab from "../../acp/test/lab/package.json" with { type: "json" };
import { repository } from "../../core/test/support/sandbox.ts";
import { newUser, SHJ, spawnEditor } from "../test/support/programs.ts";
import { installed, median, percentile, type Row, sideBySide, time } from "./measure.ts";

const AGENT = join(import.meta.dirname, "instant-agent.mjs");
const settings = stringify({ agent: { command: process.execPath, args: [AGENT] } });

async function* ask(cwd: string): AsyncIterable<Row> {
  const env = newUser({ settings });
  const acpx = installed("agents/node_modules/acpx/dist/cli.js");
  const run = (args: string[]) => () =>
    time(() => {
      const reply = execFileSync(process.execPath, args, { cwd, env, encoding: "utf8", maxBuffer: 2 ** 28 });
      if (!reply.includes("THE-END")) throw new Error(`No reply from ${args[0]}`);
    });
  for (const [work, chunks, rounds] of [
    ["`shj ask` to an instant agent", 0, 9],
    ["`shj ask`, a reply of 100,000 chunks", 100_000, 3],
  ] as const) {
    const peer = acpx
      ? [run([acpx, "--agent", `${process.execPath} ${AGENT}`, "--format", "quiet", "exec", `${chunks}`])]
      : [];
    const [ours, value] = await sideBySide(rounds, run([SHJ, "ask", `${chunks}`]), ...peer);
    yield {
      work,
      ours,
      unit: "ms",
      peer: { name: `acpx ${lab.dependencies.acpx}`, value },
      target: { atMost: 0.5 },
    };
  }
}

async function openPanel(cwd: string) {
  const editor = spawnEditor({
    cwd,
    args: ["a.txt"],
    columns: 200,
    rows: 50,
    environment: newUser({ settings }),
  });
  await editor.see(" NOR ");
  editor.press(":agent ask 2000", "Enter");
  await editor.see("THE-END 2000");
  return editor;
}

/** From the prompt to the last chunk on screen. */
async function stream(cwd: string, chunks: number): Promise<number> {
  const editor = await openPanel(cwd);
  const taken = await time(() => (editor.press("i", `${chunks}`, "Enter"), editor.see(`THE-END ${chunks}`)));
  await editor.kill();
  return taken;
}

async function* panel(cwd: string): AsyncIterable<Row> {
  const [small, large] = await sideBySide(
    3,
    () => stream(cwd, 10_000),
    () => stream(cwd, 100_000),
  );
  const peer = { name: "10,000 chunks", value: small };
  yield {
    work: "100,000 chunks into the agent panel",
    ours: large,
    unit: "ms",
    peer,
    target: { atMost: 10 },
  };

  const editor = await openPanel(cwd);
  const keys: number[] = [];
  for (let round = 1; keys.length < 200; round++) {
    const end = `THE-END ${100_000 + round}`;
    // The editor stays in insert mode from one round to the next.
    editor.press("i", `${100_000 + round}`, "Enter", "Tab", ...(round === 1 ? ["i"] : []));
    await editor.see(/ INS /);
    await editor.gone("THE-END");
    while (!editor.text.includes(end)) {
      // The text, since the cursor is somewhere else while a frame is half written.
      const [key, line] = keys.length % 2 ? ["Backspace", " 1 text"] : ["x", " 1 xtext"];
      keys.push(await time(() => (editor.press(key), editor.see(line))));
      await sleep(5);
    }
    editor.press("Alt+I");
    await editor.see(" AGENT ");
  }
  for (const [name, share] of [
    ["median", 0.5],
    ["95th percentile", 0.95],
  ] as const) {
    yield {
      work: `Key to paint while 100,000 chunks stream, ${name}`,
      ours: percentile(keys, share),
      unit: "ms",
      target: { atMost: 16 },
    };
  }

  const resizes: number[] = [];
  for (let columns = 198; columns > 150; columns -= 3) {
    // Frames are paced, so each resize comes to an editor at rest.
    await sleep(50);
    const before = editor.locate("THE-END").x;
    const moved = () => editor.text.includes("THE-END") && editor.locate("THE-END").x !== before;
    resizes.push(await time(() => (editor.resize(columns, 50), editor.until(moved))));
  }
  yield {
    work: "Resize with a transcript of several MB",
    ours: median(resizes),
    unit: "ms",
    target: { atMost: 16 },
  };
  await editor.kill();
}

export default async function* (): AsyncIterable<Row> {
  const cwd = repository({ "a.txt": "text\n" });
  yield* ask(cwd);
  yield* panel(cwd);
}
