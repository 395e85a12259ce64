// Facts, checkpoints and diffs on a repository of 50,000 files, beside git itself.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { CheckpointStore, diffText, Repository, repositoryFacts, workingChanges } from "@shijimi/core/git";
import { git, scratch, writeFiles } from "../../core/test/support/sandbox.ts";
import { newUser, SHJ, spawnEditor } from "../test/support/programs.ts";
import { median, type Row, sideBySide, time } from "./measure.ts";

const FILES = 50_000;
const pathOf = (index: number): string => `packages/p${index % 50}/src/d${index % 2500}/file-${index}.ts`;
const source = (index: number, version = 0): string =>
  Array.from(
    { length: 30 },
    (_, line) => `export const v${line} = ${index + (line % 10 ? 0 : version)};\n`,
  ).join("");

function change(root: string, count: number, version: number): void {
  writeFiles(
    root,
    Object.fromEntries(Array.from({ length: count }, (_, at) => [pathOf(at), source(at, version)])),
  );
}

/** Packed, as a clone is, and old enough that git trusts its index. */
async function largeRepository(): Promise<string> {
  const root = scratch({ ".gitignore": "node_modules/\ndist/\n*.log\n" });
  git(root, "init", "-q", "-b", "main");
  git(root, "config", "gc.auto", "0");
  change(root, FILES, 0);
  git(root, "-c", "core.bigFileThreshold=1", "add", "-A");
  git(root, "commit", "-qm", "Start");
  await new Promise((resolve) => setTimeout(resolve, 1100));
  git(root, "checkout", "-qb", "topic");
  return root;
}

async function* diffMode(root: string, peer: Row["peer"]): AsyncIterable<Row> {
  const editor = spawnEditor({ cwd: root, columns: 200, rows: 50, environment: newUser() });
  const answer = (keys: string[], expected: string) =>
    time(() => {
      editor.press(...keys);
      return editor.see(expected);
    });
  try {
    await editor.see(" topic ");
    const [open] = await sideBySide(5, async () => {
      const taken = await answer(["Space", "G"], "1 of 1000 files");
      await answer(["q"], " NOR ");
      return taken;
    });
    yield { work: "Open diff mode on 1,000 changed files of 50,000", ours: open!, unit: "ms", peer };
    await answer(["Space", "G"], "1 of 1000 files");
    const steps = [];
    for (let file = 2; file < 40; file++) steps.push(await answer(["]f"], ` ${file} of 1000 files`));
    yield { work: "Next file in diff mode", ours: median(steps), unit: "ms" };

    await answer(["q"], " NOR ");
    writeFiles(root, { "a.ts": Array.from({ length: 100_000 }, (_, line) => `call(${line});\n`).join("") });
    await answer(["Space", "G"], "1 of 1001 files");
    const moves = [];
    for (let line = 2; line < 100; line++) moves.push(await answer(["j"], `▸${String(line).padStart(13)} +`));
    yield { work: "Key to paint in a diff of 100,000 lines", ours: median(moves), unit: "ms" };
  } finally {
    await editor.kill();
  }
}

export default async function* (): AsyncIterable<Row> {
  const root = await largeRepository();
  const repository = await Repository.open({ root });
  const name = git(root, "--version").replace("version ", "");
  const status = () => time(() => git(root, "status"));
  async function beside(work: string, atMost: number | undefined, ours: () => Promise<number>, rounds = 15) {
    const [figure, value] = await sideBySide(rounds, ours, status);
    const target = atMost === undefined ? undefined : { atMost };
    return { work, ours: figure, unit: "ms", peer: { name: `${name} status`, value }, target } as Row;
  }
  const forget = () => rmSync(join(root, ".git/shijimi"), { recursive: true, force: true });
  let version = 0;
  change(root, 10, ++version);

  const facts = () => time(async () => repositoryFacts(await Repository.open({ root })));
  yield await beside("Repository facts, 50,000 files", 1.5, facts);
  yield await beside("The same, the first time in a clone", undefined, () => (forget(), facts()), 3);

  const node = (...args: string[]) => time(() => execFileSync(process.execPath, args, { cwd: root }));
  yield await beside("`shj suggest`, 50,000 files, Node's start included", 1.5, () => node(SHJ, "suggest"));

  const store = await CheckpointStore.open({ root });
  async function turn(): Promise<{ begin: number; end: number }> {
    const start = performance.now();
    const recording = await store.begin();
    const begin = performance.now() - start;
    change(root, 10, ++version);
    return { begin, end: await time(() => recording.end()) };
  }
  yield await beside("Checkpoint before a turn, 50,000 files", 3, async () => (await turn()).begin);
  yield await beside("Checkpoint after a turn that changed 10 of them", 3, async () => (await turn()).end);
  yield await beside("The first checkpoint in a clone", 3, async () => (forget(), (await turn()).begin), 9);

  change(root, 1000, ++version);
  const [list, numstat] = await sideBySide(
    5,
    () => time(() => workingChanges(repository)),
    () =>
      time(() => git(root, "diff", "--numstat", "HEAD") + git(root, "ls-files", "-o", "--exclude-standard")),
  );
  const peer = { name: `${name} diff --numstat and ls-files -o`, value: numstat };
  yield { work: "List 1,000 changed files of 50,000", ours: list!, unit: "ms", peer };

  yield* diffMode(root, peer);

  for (const lines of [10_000, 100_000]) {
    const text = (every: number) =>
      Array.from({ length: lines }, (_, line) =>
        line % 7 ? `call(${line % every ? line : -line});\n` : "}\n",
      ).join("");
    const [before, after] = [text(Infinity), text(50)];
    const [ours] = await sideBySide(3, () => time(() => diffText(before, after)));
    yield { work: `Diff ${lines.toLocaleString("en")} lines, 1 in 50 changed`, ours: ours!, unit: "ms" };
  }
}
