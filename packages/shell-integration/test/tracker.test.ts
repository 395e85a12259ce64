import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  activitySequence,
  ActivityTracker,
  CommandTracker,
  findTestFailure,
  OscParser,
} from "@shijimi/shell-integration";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";

const fixture = (name) => readFileSync(join(import.meta.dirname, "fixtures/runner-output", name));
const mark = (body) => `\x1b]133;${body}\x07`;
const start = (line) => `${mark("A")}$ ${mark("B")}${line}\r\n${mark("C")}`;
const block = (line, output, code) => start(line) + output + mark(`D;${code}`);

function track(...chunks) {
  const tracker = new CommandTracker({ size: { columns: 20, rows: 10 } });
  for (const chunk of chunks) tracker.write(chunk);
  return tracker;
}

describe("test runners", () => {
  it.each(JSON.parse(fixture("index.json")))("$file", ({ file, command, testFailure }) => {
    const output = fixture(file);
    expect(findTestFailure(output, command) !== undefined).toBe(testFailure);
    const tracker = track(start(command), ...[...output].map((byte) => Uint8Array.of(byte)), mark("D;0"));
    expect(tracker.history[0].failed).toBe(testFailure);
  });

  it.each([
    [
      "4 runs, 9 assertions, 0 failures, 1 errors, 0 skips",
      "4 runs, 9 assertions, 0 failures, 0 errors, 0 skips",
    ],
    ["Test summary: total: 3, failed: 1, succeeded: 2", "Test summary: total: 3, failed: 0, succeeded: 3"],
    [
      "Executed 3 tests, with 1 test skipped and 1 failure",
      "Executed 3 tests, with 1 test skipped and 0 failures",
    ],
    ["[error] Error: Total 3, Failed 0, Errors 1", "[info] Passed: Total 3, Failed 0, Errors 0"],
    ["Failed!  - Failed:     1, Passed:     2", "Passed!  - Failed:     0, Passed:     2"],
    ["5 tests completed, 2 failed", "5 tests completed, 0 failed"],
    ["web:test:       Tests  2 failed | 1 passed (3)", "web:test:       Tests  3 passed (3)"],
    ["== 1 failed, 2 subtests passed in 0.1s ==", "== 1 passed, 2 subtests passed in 0.1s =="],
    ["test cases: 2 | 1 passed | 1 failed", "test cases: 2 | 1 passed | 1 failed as expected"],
    ["[error] Failed: Total 3, Failed 1, Errors 0", "[info] Passed: Total 3, Failed 0, Errors 0"],
    ["Tests Passed: 1, Failed: 1, Skipped: 0", "Tests Passed: 2, Failed: 0, Skipped: 0"],
    ["1 error in 0.11s", "1 xfailed in 0.11s"],
    ["FAIL\tdemo [build failed]", "FAIL to plan, plan to fail"],
  ])("%j is a failure, and %j is not", (failing, passing) => {
    expect(findTestFailure(failing)).toBe(failing.trim());
    expect(findTestFailure(passing)).toBeUndefined();
  });

  it("takes a summary for a quotation only when nothing in the line could have run tests", () => {
    const counts = (command) => findTestFailure("Result: FAIL", command) !== undefined;
    expect(
      ["cd x && tail -f 'a;b.log' | grep F", "git --no-pager show", "/bin/cat a"].filter(counts),
    ).toEqual([]);
    expect(["cat a; prove", "ls | entr prove", "git bisect run prove", "catch-tests"].every(counts)).toBe(
      true,
    );
  });

  it("follows a watcher from failing to passing while it runs", () => {
    const tracker = track(start("vitest"), fixture("fail/vitest-watch.txt"));
    expect(tracker.failure).toMatchObject({ command: "vitest", output: expect.stringContaining("1 failed") });
    tracker.write(fixture("pass/vitest-watch.txt"));
    expect(tracker.failure).toBeUndefined();
  });

  const runners = JSON.parse(fixture("index.json")).flatMap(
    ({ file }) => /^fail\/(.*)/.exec(file)?.[1] ?? [],
  );
  it.each(runners)("under a watcher, only a passing run clears %s", (name) => {
    const [failing, passing] = [fixture(`fail/${name}`), fixture(`pass/${name}`)];
    const tracker = track(start("watch"), failing, "\x1b[2J", failing);
    expect(tracker.failing).toBe(true);
    for (const chunk of ["\x1b[2J", passing]) tracker.write(chunk);
    expect(tracker.failure).toBeUndefined();
  });

  it.each([
    ["5 tests completed, 2 failed", "Waiting for changes to input files", "BUILD SUCCESSFUL in 1s"],
    [
      "[error] Failed: Total 3, Failed 1",
      "[info] Build triggered by A.scala",
      "[info] Passed: Total 3, Failed 0",
    ],
    ["Test summary: total: 3; failed: 1", "\x1bc", "Test summary: total: 3; failed: 0"],
    ["Executed 3 tests, with 1 failure", "\x1bc", "Executed 3 tests, with 0 failures"],
    ["Tests Passed: 1, Failed: 1", "\x1bc", "Tests Passed: 2, Failed: 0"],
    ["TOTAL: 1 FAILED, 2 SUCCESS", "Chrome: Executed 0 of 3 SUCCESS", "TOTAL: 3 SUCCESS"],
  ])("clears a watcher's %j at its next passing run", (failing, between, passing) => {
    const tracker = track(start("watch"), `${failing}\r\n`);
    expect(tracker.failing).toBe(true);
    tracker.write(`${between}\r\n${passing}\r\n`);
    expect(tracker.failure).toBeUndefined();
  });

  it("does not let one package's pass hide another's failure", () => {
    expect(
      track(block("npm test | cat", `${fixture("fail/jest.txt")}${fixture("pass/jest.txt")}`, 0)).failure,
    ).toBeDefined();
  });

  it("ignores what a full-screen program shows", () => {
    expect(track(block("viewer", "\x1b[?1049h\r\nResult: FAIL\r\n\x1b[?1049l", 0)).history).toMatchObject([
      { failed: false, output: "" },
    ]);
  });
});

describe("records", () => {
  it("keeps a failure through an interrupt, until a success", () => {
    const tracker = track(block("make", "boom\r\n", 2), block("sleep 9", "^C", 130));
    expect(tracker.failure).toEqual({ command: "make", exitCode: 2, output: "boom" });
    tracker.write(block("true", "", 0));
    expect(tracker.failure).toBeUndefined();
  });

  it("takes a pager that is left early for no failure", () => {
    const { history } = track(block("git log", "", 141), block("./server", "", 141));
    expect(history.map(({ failed }) => failed)).toEqual([false, true]);
  });

  it("works with D alone, which is repeated at empty prompts", () => {
    const prompt = (code) => `${mark(`D;${code}`)}$ `;
    const tracker = track(
      prompt(0),
      "make\r\nboom\r\n",
      prompt(2),
      "\r\n",
      prompt(2),
      "x^C\r\n",
      prompt(130),
    );
    expect(tracker.history).toMatchObject([{ exitCode: 2, output: "$ make\nboom", verified: false }]);
    tracker.write(`true\r\n${prompt(0)}`);
    expect(tracker.failure).toBeUndefined();
  });

  it("takes no directory from another host", () => {
    expect(track("\x1b]7;file://localhost/here\x07\x1b]7;file://elsewhere.invalid/there\x07").cwd).toBe(
      "/here",
    );
  });

  it.each([
    ["10%\r50%\r\x1b[Kdone\r\n", "done"],
    ["a\r\nb\r\n\x1b[2A\x1b[2Kc\r\n\x1b[J", "c"],
    [`${"x".repeat(30)}\r\n\x1b[2A\x1b[Jshort`, "short"],
    [`\x1b[31m${"word ".repeat(9)}\x1b(B\x1b[m日本\tend`, `${"word ".repeat(9)}日本\tend`],
    ["old\r\n\x1b[H\x1b[2Jnew", "new"],
  ])("renders %j as %j", (raw, text) => expect(track(block("x", raw, 0)).history[0].output).toBe(text));

  it.each([20_000, 400_000])("keeps the start and the end of %d lines", (count) => {
    const lines = Array.from({ length: count }, (_, index) => `行 ${index}\r\n`).join("");
    const { output } = track(start("x"), ...lines.match(/[^]{1,4000}/g), mark("D;1")).history[0];
    const [head, tail] = output.split("\n[… output left out …]\n");
    expect(lines.replaceAll("\r", "").startsWith(head)).toBe(true);
    expect(Buffer.byteLength(head)).toBeGreaterThan(128 * 1024 - 4);
    expect(lines.replaceAll("\r", "").endsWith(`${tail}\n`)).toBe(true);
    expect(tail.length).toBeGreaterThan(20_000);
  });

  it("keeps the last 40", () => {
    const { history } = track(...Array.from({ length: 45 }, (_, index) => block(`c${index}`, "", 0)));
    expect([history.length, history[0].command]).toEqual([40, "c5"]);
  });

  it("gives the same records for any split, and never a control character", async () => {
    const marks = ["A", "B", "C", "D;0", "D;1"].map(mark);
    const piece = fc.constantFrom(
      ...marks,
      "\r\n",
      "\r",
      "\b",
      "\x1b",
      "[",
      "\x1b[9A",
      "\x1b[999999C",
      "\x1b[K",
      "日本",
      "ls",
      "Result: FAIL\r\n",
    );
    const result = ({ history, failure }) => [
      history.map(({ startedAt, endedAt, ...record }) => record),
      failure,
    ];
    await fc.assert(
      fc.property(fc.array(piece, { size: "medium" }), (parts) => {
        const whole = track(parts.join(""));
        expect(result(track(...[...Buffer.from(parts.join(""))].map((byte) => Uint8Array.of(byte))))).toEqual(
          result(whole),
        );
        for (const { output } of whole.history) expect(output).not.toMatch(/[\0-\x08\x0b-\x1f]/);
      }),
    );
  });
});

describe("activity", () => {
  const title = (text) => `\x1b]0;${text}\x07`;
  const status = (body) => `\x1b]7501;${body}\x07`;
  const after = (stream) => {
    const tracker = new ActivityTracker();
    for (const event of new OscParser().write(stream)) tracker.handle(event);
    return tracker.activity;
  };

  it.each([
    [block("ls", "", 0), "unknown", undefined],
    [title("◐ Fixing"), "running", "Claude Code"],
    [title("◐ Fixing") + title("✳ Fixing"), "unknown", "Claude Code"],
    [title("⠹ Fix | app"), "running", "Codex"],
    [mark("C;cmdline_url=claude") + title("⠹ Fix"), "running", "Claude Code"],
    [`\x1b]633;E;claude\x07${mark("D;0")}${title("⠹ Fix")}`, "running", "Codex"],
    [title("[ ! ] Action Required | app"), "waiting", "Codex"],
    [title("◐ Fixing") + mark("D;137"), "unknown", undefined],
    [activitySequence("waiting") + title("◐ Fixing") + mark("D;0"), "waiting", undefined],
    [activitySequence("failed") + activitySequence("unknown") + title("◑ x"), "running", "Claude Code"],
    [status("state=working:app=codex") + mark("D;137"), "unknown", undefined],
    [status("state=done:app=claude-code"), "done", "Claude Code"],
    [status("state=error:app=codex") + mark("D;1"), "failed", "Codex"],
    [status("state=error:app=codex") + mark("D;1") + start("vim"), "unknown", undefined],
    [activitySequence("running") + mark("D;130"), "unknown", undefined],
    [status("state=blocked:app=codex:id=startup/hooks") + status("state=idle:app=codex"), "waiting", "Codex"],
  ])("%j is %s", (stream, state, agent) =>
    expect(after(stream)).toEqual({ state, agent, reason: expect.any(String) }),
  );

  it("gives the program's own reason", () => {
    expect(after(status("state=blocked:app=codex:kind=permission")).reason).toBe(
      "Codex reported waiting: permission",
    );
  });
});
