// The time and memory that chat takes before it calls a model, and the secret filter's speed.
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Chat } from "@shijimi/core/chat";
import { maskSecrets } from "@shijimi/core/secrets";
import { git, scratch, writeFiles } from "../../core/test/support/sandbox.ts";
import { SHJ } from "../test/support/programs.ts";
import { type Row, sideBySide, time } from "./measure.ts";

const QUESTION = `Undoing a turn fails when a file was renamed

After the agent renames a file and I save another one, undo reports a conflict and the checkpoint is gone:
ShijimiError: Cannot write src/app.ts (it has just changed)
    at writeEdits (/usr/lib/app/git/edits.js:162:13)
    at async CheckpointStore.undo (/usr/lib/app/git/checkpoints/store.js:201:7)
I expected the working tree to be restored, and my own edits to be kept.`;
const PEAK = "data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))";

/** This project's own source, copied over and over: real code, of about 5 KB a file. */
function repositoryOf(count: number): string {
  const own = join(import.meta.dirname, "../../..");
  const sources = git(own, "ls-files", "packages/*/src/*.ts")
    .split("\n")
    .map((path) => [path, readFileSync(join(own, path))] as const);
  const root = scratch();
  for (let index = 0; index < count; index++) {
    const [path, bytes] = sources[index % sources.length]!;
    writeFiles(root, { [`copy${Math.floor(index / sources.length)}/${path}`]: bytes });
  }
  git(root, "init", "-q");
  git(root, "add", "-A");
  git(root, "-c", "gc.auto=0", "commit", "-qm", "Start");
  return root;
}

export default async function* (): AsyncIterable<Row> {
  for (const [count, atMost] of [
    [2000, 1000],
    [50_000, 5000],
  ] as const) {
    const cwd = repositoryOf(count);
    // Until git trusts its index, every status reads every file.
    await new Promise((resolve) => setTimeout(resolve, 1100));
    execFileSync("git", ["status"], { cwd });
    const chat = await Chat.open({ root: cwd });
    let peak = 0;
    const command = (): void => {
      const { stderr, status } = spawnSync(
        process.execPath,
        ["--import", PEAK, SHJ, "chat", "--evidence", QUESTION],
        { cwd, encoding: "utf8" },
      );
      if (status !== 0) throw new Error(stderr);
      peak = Math.max(peak, Number(stderr) / 1024);
    };
    const [library, whole] = await sideBySide(
      3,
      () => time(() => chat.preview(QUESTION)),
      () => time(command),
    );
    const files = `${count.toLocaleString("en")} files`;
    yield { work: `Chat's evidence, ${files}`, ours: library!, unit: "ms", target: { atMost } };
    yield { work: `\`shj chat --evidence\`, ${files}`, ours: whole!, unit: "ms", target: { atMost } };
    yield { work: `Its peak memory, ${files}`, ours: peak, unit: "MB", target: { atMost: 500 } };
  }

  const line = (n: number): string =>
    `12:00:${n % 60} GET https://example.com/items/${n} ${n % 500 ? "200 in 3 ms" : `API_KEY=k${n}abcdef`}\n`;
  for (const lines of [20_000, 200_000]) {
    const log = Array.from({ length: lines }, (_, n) => line(n)).join("");
    const [ms] = await sideBySide(3, () => time(() => maskSecrets(log)));
    yield {
      work: `Mask secrets in a log of ${lines.toLocaleString("en")} lines`,
      ours: log.length / 1000 / ms!,
      unit: "MB/s",
    };
  }
}
