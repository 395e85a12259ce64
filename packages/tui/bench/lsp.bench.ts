// Many diagnostics in the editor, from a server that has them at once.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { scratch } from "../../core/test/support/sandbox.ts";
import { scripted, serverSettings, trust } from "../test/lsp/support.ts";
import { newUser, spawnEditor } from "../test/support/programs.ts";
import { median, type Row, sideBySide, time } from "./measure.ts";

const LINES = 10_000;

/** Opens a file of 10,000 lines. The server also reports ten errors in each of `files` others. */
async function start(word: string, files = 0) {
  const { settings } = scripted();
  const environment = newUser({
    settings: serverSettings({ ...settings, environment: { FLOOD: `${files}` } }),
  });
  const cwd = scratch({ "a.x": `let ${word} = 1;\n`.repeat(LINES) });
  const editor = spawnEditor({ cwd, args: ["a.x"], environment, columns: 200, rows: 50 });
  await editor.see("Trust this workspace?");
  const cpu = (): number => parseInt(readFileSync(`/proc/${editor.process.pid}/schedstat`, "utf8")) / 1e6;
  const answer = (keys: string, text: string): Promise<number> =>
    time(() => Promise.all([editor.see(text), editor.press(keys)]));

  /** With pauses just long enough that each key meets the server's answer to the one before. */
  async function type(): Promise<number> {
    await answer("5000ggA", " INS ");
    const taken: number[] = [];
    for (let index = 0; index < 40; index++) {
      const letter = String.fromCharCode(0x410 + index);
      taken.push(await answer(letter, letter));
      await sleep(160 + index);
    }
    return median(taken);
  }
  async function load(count: number): Promise<number> {
    await sleep(500);
    const before = cpu();
    trust(editor);
    await (count > 0 ? editor.see(`Fix ${count} errors?`) : sleep(1000));
    return cpu() - before;
  }
  return { editor, answer, type, load };
}

export default async function* (): AsyncIterable<Row> {
  const clean = await start("good");
  await clean.load(0);
  const plain = await clean.type();
  await clean.editor.kill();

  const one = await start("BAD");
  yield {
    work: "10,000 diagnostics in one file: editor CPU to show them",
    ours: await one.load(LINES),
    unit: "ms",
  };
  let line = 0;
  const [next, value] = await sideBySide(
    20,
    ...["]d", "j"].map((keys) => () => one.answer(keys, ` ${++line}:5`)),
  );
  yield {
    work: "Next problem, of 10,000",
    ours: next!,
    unit: "ms",
    peer: { name: "moving down a line", value },
    target: { atMost: 2 },
  };
  const peer = { name: "the same with none", value: plain };
  yield {
    work: "Key to screen while 10,000 diagnostics are reported anew",
    ours: await one.type(),
    unit: "ms",
    peer,
    target: { atMost: 2 },
  };
  await one.editor.kill();

  for (const files of [1000, 10_000]) {
    const many = await start("good", files);
    const work = `${(files * 10).toLocaleString("en")} diagnostics in ${files.toLocaleString("en")} files: editor CPU to show them`;
    yield { work, ours: await many.load(files * 10), unit: "ms" };
    await many.editor.kill();
  }
}
