import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { Awaitable, Diagnostic, EditorHost, HostEvent, Range } from "@shijimi/core";

/** A host, and the means to play its user. Checks that need a missing member are skipped. */
export interface HostUnderTest {
  readonly host: EditorHost;
  /** Opens a file, goes to it, and types `text` at its very start without saving. */
  type(path: string, text: string): Awaitable<void>;
  /** Has a language server report exactly these problems for an open file. */
  setDiagnostics?(path: string, diagnostics: readonly Omit<Diagnostic, "path">[]): Awaitable<void>;
  /** Whether a proposal is waiting for the user. */
  showsDiff?(): Awaitable<boolean>;
  /** Answers the proposal that is waiting. */
  answerDiff?(answer: "accept" | "reject" | "accept-without-first-hunk"): Awaitable<void>;
  /** Leaves the user in the middle of typing. */
  startTyping?(): Awaitable<void>;
  /** Ends the host, whether the check passed or not. */
  close?(): Awaitable<void>;
}

/** Starts a fresh host, with no file open, on a folder that the check has filled. */
export type StartHost = (root: string) => Awaitable<HostUnderTest>;

/** One promise of the contract. */
export interface HostCheck {
  readonly name: string;
  /** Rejects with an `AssertionError` if the host breaks it. */
  run(start: StartHost): Promise<"passed" | "skipped">;
}

type Subject = Required<HostUnderTest> & { readonly host: Required<EditorHost> };
type Member = keyof EditorHost | keyof HostUnderTest;

/** Editors answer keys in their own time, and a test machine may be busy. */
const PATIENCE_MS = 20_000;
const LINES = Array.from({ length: 20 }, (_, index) => `line ${index}\n`).join("");
const PROPOSED = LINES.replace("line 1\n", "first\n").replace("line 18\n", "second\n");
const ODD_NAME = `a b 日本 'q' "d" | %#$HOME [*]\n!x.txt`;
const FILES = {
  "a.txt": "one\ntwo\nthree\n",
  "b.txt": LINES,
  "wide.txt": "😀日本 e\u0301 end\nnext\n",
  "crlf.txt": "one\r\ntwo\r\n",
  "bare.txt": "no newline",
  "empty.txt": "",
  [ODD_NAME]: "odd\n",
};

function span(line: number, character: number, endLine = line, endCharacter = character): Range {
  return { start: { line, character }, end: { line: endLine, character: endCharacter } };
}

async function becomes(read: () => unknown, expected: unknown): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await delay(10)) {
    try {
      return assert.deepEqual(await read(), expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

async function stateOf(host: EditorHost, path: string): Promise<object | undefined> {
  const document = (await host.documents()).find((open) => open.path === path);
  return document && { dirty: document.dirty, active: document.active };
}

function check(
  name: string,
  needs: readonly Member[],
  body: (subject: Subject, file: (name: string) => string) => Promise<void>,
): HostCheck {
  return {
    name,
    async run(start) {
      const root = realpathSync(mkdtempSync(join(tmpdir(), "host-")));
      let subject: HostUnderTest | undefined;
      try {
        for (const [file, text] of Object.entries(FILES)) writeFileSync(join(root, file), text);
        const started = (subject = await start(root));
        const has = (member: Member): boolean =>
          !!(Reflect.get(started.host, member) ?? Reflect.get(started, member));
        if (!needs.every(has)) return "skipped";
        assert.equal(started.host.root, root);
        await body(started as Subject, (file) => join(root, file));
        return "passed";
      } finally {
        await subject?.close?.();
        rmSync(root, { recursive: true, force: true, maxRetries: 5 });
      }
    },
  };
}

const DIFF: readonly Member[] = ["proposeDiff", "showsDiff", "answerDiff"];

/** Proposes a change, has the user answer, and returns the outcome once the view has closed. */
async function propose(
  subject: Subject,
  path: string,
  text: string,
  answer: Parameters<Subject["answerDiff"]>[0] | "abort",
): Promise<unknown> {
  const controller = new AbortController();
  const outcome = subject.host.proposeDiff({ path, text, title: "Change" }, { signal: controller.signal });
  await becomes(() => subject.showsDiff(), true);
  if (answer === "abort") controller.abort();
  else await subject.answerDiff(answer);
  await becomes(() => subject.showsDiff(), false);
  return outcome;
}

/** Every check. Make a test of each: `it(check.name, () => check.run(start))`. */
export const hostContract: readonly HostCheck[] = [
  check("reads nothing of a file that is not open", [], async ({ host }, file) => {
    assert.deepEqual(await host.documents(), []);
    assert.equal(await host.read(file("a.txt")), undefined);
  }),

  check("reads unsaved text, and calls the file dirty", [], async (subject, file) => {
    await subject.type(file("a.txt"), "new ");
    await becomes(() => subject.host.read(file("a.txt")), "new one\ntwo\nthree\n");
    assert.deepEqual(await stateOf(subject.host, file("a.txt")), { dirty: true, active: true });
    assert.equal(readFileSync(file("a.txt"), "utf8"), FILES["a.txt"]);
  }),

  check("reads files exactly, with LF line endings, under any name", ["reveal"], async ({ host }, file) => {
    for (const [name, text] of Object.entries(FILES)) {
      await host.reveal({ path: file(name) });
      assert.equal(await host.read(file(name)), text.replaceAll("\r\n", "\n"));
      assert.deepEqual(await stateOf(host, file(name)), { dirty: false, active: true });
    }
    assert.equal((await host.documents()).filter(({ active }) => active).length, 1);
  }),

  check("opens a file in the background", ["reveal"], async ({ host }, file) => {
    await host.reveal({ path: file("a.txt") });
    await host.reveal({ path: file("b.txt"), background: true });
    assert.deepEqual(await stateOf(host, file("a.txt")), { dirty: false, active: true });
    assert.equal(await host.read(file("b.txt")), LINES);
  }),

  check("selects a range, counting UTF-16 units", ["reveal", "selection"], async ({ host }, file) => {
    const path = file("wide.txt");
    const cases: [Range, string][] = [
      [span(0, 2, 0, 4), "日本"],
      [span(0, 8, 1, 2), "end\nne"],
      [span(0, 0, 1, 0), "😀日本 e\u0301 end\n"],
      [span(0, 3), ""],
    ];
    for (const [range, text] of cases) {
      await host.reveal({ path, range });
      assert.deepEqual(await host.selection(), { path, range, text });
    }
  }),

  check("clamps a range to the text", ["reveal", "selection"], async ({ host }, file) => {
    await host.reveal({ path: file("bare.txt"), range: span(0, 3, 99, 99) });
    assert.deepEqual(await host.selection(), {
      path: file("bare.txt"),
      range: span(0, 3, 0, 10),
      text: "newline",
    });
  }),

  check("goes to a place passively", ["reveal", "selection"], async ({ host }, file) => {
    await host.reveal({ path: file("b.txt"), range: span(7, 0), passive: true });
    assert.deepEqual(await host.selection(), { path: file("b.txt"), range: span(7, 0), text: "" });
  }),

  check("goes nowhere passively while the user types", ["reveal", "startTyping"], async (subject, file) => {
    await subject.host.reveal({ path: file("a.txt") });
    await subject.startTyping();
    await subject.host.reveal({ path: file("b.txt"), range: span(7, 0), passive: true });
    assert.equal((await subject.host.documents()).find(({ active }) => active)?.path, file("a.txt"));
  }),

  check("keeps unsaved text when it shows another file", ["reveal"], async (subject, file) => {
    await subject.type(file("a.txt"), "new ");
    await becomes(() => stateOf(subject.host, file("a.txt")), { dirty: true, active: true });
    await subject.host.reveal({ path: file("b.txt") });
    assert.deepEqual(await stateOf(subject.host, file("a.txt")), { dirty: true, active: false });
    await becomes(() => subject.host.read(file("a.txt")), "new one\ntwo\nthree\n");
  }),

  check("saves, and refuses a file that is not open", ["save"], async (subject, file) => {
    await subject.type(file("a.txt"), "new ");
    await becomes(() => subject.host.read(file("a.txt")), "new one\ntwo\nthree\n");
    await subject.host.save(file("a.txt"));
    assert.equal(readFileSync(file("a.txt"), "utf8"), "new one\ntwo\nthree\n");
    assert.deepEqual(await stateOf(subject.host, file("a.txt")), { dirty: false, active: true });
    await assert.rejects(async () => subject.host.save(file("b.txt")));
  }),

  check("reloads a clean file and leaves a dirty one", ["reveal", "reload"], async (subject, file) => {
    const { host } = subject;
    await host.reveal({ path: file("b.txt") });
    await host.reveal({ path: file("new.txt") });
    await subject.type(file("a.txt"), "new ");
    await becomes(() => host.read(file("a.txt")), "new one\ntwo\nthree\n");
    for (const name of ["a.txt", "b.txt", "new.txt", "bare.txt"]) {
      writeFileSync(file(name), "from outside\n");
      await host.reload(file(name));
    }
    assert.equal(await host.read(file("a.txt")), "new one\ntwo\nthree\n");
    assert.equal(await host.read(file("b.txt")), "from outside\n");
    assert.equal(await host.read(file("new.txt")), "from outside\n");
    assert.equal(await host.read(file("bare.txt")), undefined);
    assert.deepEqual(await stateOf(host, file("b.txt")), { dirty: false, active: false });
  }),

  check(
    "lists problems by file, and all",
    ["reveal", "diagnostics", "setDiagnostics"],
    async (subject, file) => {
      const { host } = subject;
      const path = file("wide.txt");
      const problem = {
        range: span(0, 2, 0, 4),
        severity: "warning",
        message: "m",
        source: "s",
        code: "7",
      } as const;
      await host.reveal({ path });
      await subject.setDiagnostics(path, [problem]);
      await becomes(() => host.diagnostics(path), [{ ...problem, path }]);
      assert.deepEqual(await host.diagnostics(), [{ ...problem, path }]);
      assert.deepEqual(await host.diagnostics(file("a.txt")), []);
      await subject.setDiagnostics(path, []);
      await becomes(() => host.diagnostics(), []);
    },
  ),

  check("reports changes until told to stop", ["reveal", "subscribe"], async ({ host }, file) => {
    const kept = new Set<HostEvent["type"]>();
    let stray = 0;
    host.subscribe(({ type }) => kept.add(type));
    host.subscribe(() => stray++)();
    await host.reveal({ path: file("a.txt"), range: span(1, 1) });
    await becomes(() => kept.has("documents") && kept.has("selection"), true);
    assert.equal(stray, 0);
  }),

  check("reports new problems", ["reveal", "subscribe", "setDiagnostics"], async (subject, file) => {
    const paths = new Set<string>();
    subject.host.subscribe((event) => event.type === "diagnostics" && paths.add(event.path));
    await subject.host.reveal({ path: file("a.txt") });
    await subject.setDiagnostics(file("a.txt"), [
      { range: span(0, 0, 0, 1), severity: "error", message: "m" },
    ]);
    await becomes(() => [...paths], [file("a.txt")]);
  }),

  check("returns an accepted proposal, and writes nothing", DIFF, async (subject, file) => {
    for (const [name, text] of [
      ["b.txt", PROPOSED],
      ["crlf.txt", "one\nTWO\n"],
      ["a.txt", "one\ntwo\nthree"],
      [ODD_NAME, ""],
    ] as const) {
      assert.deepEqual(await propose(subject, file(name), text, "accept"), { accepted: true, text });
      assert.equal(readFileSync(file(name), "utf8"), FILES[name]);
    }
  }),

  check("proposes a new file without making it", DIFF, async (subject, file) => {
    assert.deepEqual(await propose(subject, file("new.txt"), "hi\n", "accept"), {
      accepted: true,
      text: "hi\n",
    });
    assert.equal(existsSync(file("new.txt")), false);
  }),

  check("leaves out a dropped hunk", DIFF, async (subject, file) => {
    const outcome = await propose(subject, file("b.txt"), PROPOSED, "accept-without-first-hunk");
    assert.deepEqual(outcome, { accepted: true, text: LINES.replace("line 18\n", "second\n") });
  }),

  check("rejects a proposal when the user does, or the signal aborts", DIFF, async (subject, file) => {
    assert.deepEqual(await propose(subject, file("b.txt"), PROPOSED, "reject"), { accepted: false });
    assert.deepEqual(await propose(subject, file("b.txt"), PROPOSED, "abort"), { accepted: false });
    const late = { path: file("b.txt"), text: PROPOSED, title: "Change" };
    assert.deepEqual(await subject.host.proposeDiff(late, { signal: AbortSignal.abort() }), {
      accepted: false,
    });
    assert.equal(await subject.showsDiff(), false);
    assert.equal(readFileSync(file("b.txt"), "utf8"), LINES);
  }),
];
