// The editor itself in a 200×50 pty, beside bare Node and Helix: first frame, key to paint, memory, pickers.
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { program, repository, scratch } from "../../core/test/support/sandbox.ts";
import { newUser, SHIJIMI } from "../test/support/programs.ts";
import { Screen } from "../test/support/screen.ts";
import { median, percentile, type Row, sideBySide, time, usage } from "./measure.ts";

const code = (lines: number): string =>
  Array.from(
    { length: lines / 4 },
    (_, n) => `export function item${n}(value) {\n  return value * ${n} + "text"; // note\n}\n\n`,
  ).join("");

const FILES = {
  "small.js": code(200),
  "large.js": code(100_000),
  "line.js": `${'item0("text", 12345); '.repeat(48_000)}\n`,
};

type Launch = (file: string) => Screen;

/** Resolves when `text` passes through the pty, before any emulation. */
function output(screen: Screen, text: string): Promise<void> {
  return new Promise((resolve) => {
    const listening = screen.process.onData((data: string) => {
      if (!data.includes(text)) return;
      listening.dispose();
      resolve();
    });
  });
}

async function firstFrame(launch: Launch, file: string): Promise<number> {
  let screen!: Screen;
  const taken = await time(() => output((screen = launch(file)), "item0"));
  await screen.kill("SIGKILL");
  return taken;
}

/** From the start of the program until a key pressed at its first frame has been answered. */
async function firstKey(launch: Launch): Promise<number> {
  let screen!: Screen;
  const taken = await time(async () => {
    await output((screen = launch("small.js")), "item0");
    await Promise.all([output(screen, "INS"), screen.press("i")]);
  });
  await screen.kill("SIGKILL");
  return taken;
}

/** Types at the end of a line in the middle of the file, at a fast typist's pace, each letter new to the screen. */
async function keyToPaint(launch: Launch, file: string): Promise<number[]> {
  const screen = launch(file);
  await screen.see("item0");
  await sleep(1000);
  screen.press(`${Math.ceil(FILES[file].split("\n").length / 2)}gg`, "A");
  await screen.see("INS");
  await sleep(500);
  const taken: number[] = [];
  for (let index = 0, until = Date.now() + 6000; index < 60 && Date.now() < until; index++) {
    const letter = String.fromCharCode(0x410 + index);
    taken.push(await time(() => Promise.all([output(screen, letter), screen.press(letter)])));
    await sleep(60);
  }
  await screen.kill("SIGKILL");
  return taken;
}

async function* idle(launch: Launch): AsyncIterable<Row> {
  const screen = launch("small.js");
  await screen.see("item0");
  await sleep(3000);
  const { megabytes } = usage(screen.process.pid);
  await screen.kill();
  yield { work: "Idle editor: memory", ours: megabytes, unit: "MB", target: { atMost: 120 } };
}

async function* pickers(): AsyncIterable<Row> {
  const paths = Array.from({ length: 50_000 }, (_, n) => `packages/p${n % 50}/src/d${n % 500}/file-${n}.ts`);
  const cwd = repository(
    Object.fromEntries(paths.map((path, n) => [path, n === 31_337 ? "needle\n" : "hay\n"])),
  );
  const screen = new Screen(process.execPath, [SHIJIMI], {
    cwd,
    environment: newUser(),
    columns: 200,
    rows: 50,
  });
  const answer = (keys: string, text: string): Promise<number> =>
    time(() => Promise.all([screen.see(text), screen.press(keys)]));
  await screen.see(" main ");
  const [opening, narrowing, searching] = [[], [], []] as number[][];
  for (let round = 0; round < 3; round++) {
    opening.push(await answer(" f", "file-0.ts"));
    narrowing.push(await answer("file-49731", "file-49731.ts"));
    screen.press("Ctrl+C");
    await screen.gone("Open a file");
    searching.push(await answer(" /needle", "file-31337.ts:1"));
    screen.press("Ctrl+C");
    await screen.gone("Search the workspace");
  }
  await screen.kill();
  const git = async (...args: string[]): Promise<Row["peer"]> => {
    const [value] = await sideBySide(3, () =>
      time(() => execFileSync("git", args, { cwd, maxBuffer: 2 ** 28 })),
    );
    return { name: `git ${args[0]}`, value };
  };
  yield {
    work: "File picker opens, 50,000 files",
    ours: median(opening),
    unit: "ms",
    peer: await git("ls-files", "-co", "--exclude-standard"),
  };
  yield { work: "File picker's first query, 50,000 files", ours: median(narrowing), unit: "ms" };
  yield {
    work: "Workspace search, 50,000 files",
    ours: median(searching),
    unit: "ms",
    peer: await git("grep", "--untracked", "-iF", "needle"),
  };
}

export default async function* (): AsyncIterable<Row> {
  const cwd = repository(FILES);
  const launcher = (command: string, ...args: string[]): Launch => {
    const environment = newUser();
    // Each start gets a state folder of its own, so that none recovers the last one's typing.
    return (file) =>
      new Screen(command, [...args, file], {
        cwd,
        environment: { ...environment, XDG_STATE_HOME: scratch() },
        columns: 200,
        rows: 50,
      });
  };
  const ours = launcher(process.execPath, SHIJIMI);
  const node = launcher(process.execPath, `${scratch({ "line.cjs": 'console.log("item0")' })}/line.cjs`);
  const helix = program("hx") ? launcher("hx") : undefined;
  const helixName = helix ? /helix \S+/.exec(execFileSync("hx", ["--version"]).toString())![0] : "helix";

  const [small, bare] = await sideBySide(
    21,
    () => firstFrame(ours, "small.js"),
    () => firstFrame(node, "small.js"),
  );
  yield {
    work: "First frame, 200 lines",
    ours: small!,
    unit: "ms",
    peer: { name: "Node printing a line", value: bare },
    target: { atMost: 2 },
  };
  const [large, theirs] = await sideBySide(
    5,
    ...[ours, helix ?? []].flat().map((launch) => () => firstFrame(launch, "large.js")),
  );
  yield {
    work: "First frame, 100,000 lines",
    ours: large!,
    unit: "ms",
    peer: { name: helixName, value: theirs },
    target: { atMost: 0.5 },
  };

  const [ready, theirsReady] = await sideBySide(
    11,
    ...[ours, helix ?? []].flat().map((launch) => () => firstKey(launch)),
  );
  yield {
    work: "Start to the first key answered, 200 lines",
    ours: ready!,
    unit: "ms",
    peer: { name: helixName, value: theirsReady },
  };

  for (const [file, size] of Object.entries({
    "small.js": "200 lines",
    "large.js": "100,000 lines",
    "line.js": "a 1 MB line",
  })) {
    const taken = await keyToPaint(ours, file);
    const peer = { name: helixName, value: helix && median(await keyToPaint(helix, file)) };
    yield { work: `Key to paint, ${size}`, ours: median(taken), unit: "ms", peer, target: { atMost: 0.5 } };
    yield {
      work: `Key to paint, ${size}, 95th percentile`,
      ours: percentile(taken, 0.95),
      unit: "ms",
      target: { atMost: 16 },
    };
  }
  yield* idle(ours);
  yield* pickers();
}
