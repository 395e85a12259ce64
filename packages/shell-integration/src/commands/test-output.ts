import { stripControls } from "./render-text.ts";

/** Each runner's own summary of a run with failures. A line that only mentions failure matches none. */
const FAILED = [
  /^\s*(?:Tests|Test Files|Test Suites):?\s+(?:\d+ \w+(?:,| \|) )*[1-9]\d* failed\b/, // vitest, jest, Pest
  /^(?:ℹ|#) fail +[1-9]\d*$/, // node --test, tape
  /^\s+[1-9]\d* failing$/, // mocha, Cypress
  /^ {1,2}[1-9]\d* (?:fail|failed|tests? failed)$/, // bun, Playwright, AVA
  /^FAILED \| \d+ passed.* \| [1-9]\d* failed/, // deno
  /^test result: FAILED\. \d+ passed/, // cargo
  /^\s*Summary \[.*\] .*tests? run: .*\b[1-9]\d* failed/, // nextest
  /^FAILED \((?:failures|errors)=\d/, // unittest
  /^(?:=+ )?(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)(?:, \d+ \w+(?: \w+)?)* in \d[\d.]*(?:s| seconds)\b/, // pytest
  /^FAIL\s+\S+\s+(?:[\d.]+s|\[(?:build|setup) failed\])$/, // go
  /^The following tests FAILED:$/, // ctest
  /^\[ {2}FAILED {2}\] \d+ tests?, listed below/, // GoogleTest
  /^\[ERROR\] Tests run: \d+, Failures: /, // Maven
  /^\d+ tests? completed, [1-9]\d* failed/, // Gradle
  /^Result: FAIL$/, // prove
  /^(?:\d+ [a-z]+, )*\d+ (?:examples?|specs?|tests?|assertions), (?:[1-9]\d* failures?|0 failures, [1-9]\d* errors?)\b/, // RSpec, Jasmine, Minitest, ExUnit, Bats
  /^Tests: \d+, Assertions: \d+, (?:Errors|Failures): [1-9]/, // PHPUnit
  /^Failed! +- Failed: +[1-9]|^Test summary: total: \d+[,;] failed: [1-9]/, // dotnet
  /^\s*Executed \d+ tests?, with (?:\d+ tests? skipped and )?[1-9]\d* failures?/, // XCTest
  /^TOTAL: [1-9]\d* FAILED, \d+ SUCCESS$/, // Karma
  /^DONE \d+ tests?, (?:\d+ skipped, )?[1-9]\d* failures?\b/, // gotestsum
  /^(?:\[doctest\] )?test cases: +\d+ \|(?: +\d+ passed \|)? +[1-9]\d* failed(?! as)/, // Catch2, doctest
  /^\d+ scenarios? \([1-9]\d* failed\b/, // Cucumber
  /^# FAIL: +[1-9]\d*$/, // Automake
  /^\[error\] (?:Failed|Error): Total \d+, Failed \d/, // sbt
  /^Tests Passed: \d+, Failed: [1-9]/, // Pester
];

/** Summaries of a run without failures. */
const PASSED = [
  /^\s*Tests:?\s+(?:\d+ (?:skipped|todo), )*\d+ passed\b/,
  /^(?:ℹ|#) fail +0$/,
  /^\s+\d+ passing\b/,
  /^ 0 fail$|^ok \| \d+ passed|^ {2}\d+ (?:tests? )?passed\b/,
  /^test result: ok\./,
  /^OK(?: \(.*\))?$/,
  /^(?:=+ )?\d+ passed(?:, \d+ \w+(?: \w+)?)* in \d/,
  /^ok\s+\S+\s+(?:[\d.]+s|\(cached\))/,
  /^100% tests passed|^Result: PASS$|^\[INFO\] Tests run: \d+, Failures: 0, Errors: 0|^Passed! +- Failed: +0/,
  /^(?:\d+ [a-z]+, )+0 failures\b/,
  /^TOTAL: \d+ SUCCESS$|^DONE \d+ tests?(?:, \d+ skipped)? in /,
  /^\s*Summary \[.*\] .*tests? run: \d+ passed|^\[ {2}PASSED {2}\] \d+ test|^# FAIL: +0$/,
  /^All tests passed \(|^\[doctest\] Status: SUCCESS|^\d+ scenarios? \(\d+ passed\)/,
  /^BUILD SUCCESSFUL in |^\[info\] Passed: Total |^Tests Passed: \d+, Failed: 0/,
  /^Test summary: total: \d+[,;] failed: 0|^\s*Executed \d+ tests?, with (?:.* and )?0 failures/,
];

/** What watchers print between two runs. */
const NEXT_RUN =
  /\x1bc|\x1b\[[23]J|RERUN|[Rr]estarting|Watch Usage|(?:for|on) (?:file )?changes|\[Running|Executed 0 of|Build triggered/;
/** Cheap tests on raw output: only lines that hold one of these words are looked at closely. */
const FAILURE_HINT =
  /fail(?:(?<=(?:\d|\d tests?|#|\xb9)(?:\x1b\[[\d;]*m)* (?:\x1b\[[\d;]*m)*fail)|(?= +\d|ed: \d))|FAIL|Failure|Failed[:!]|Errors:? \d|error(?<=\d error)|\x1b\[\?(?:1049|1047|47)[hl]/g;
const ANY_HINT = new RegExp(
  `${FAILURE_HINT.source}|${NEXT_RUN.source}|[Pp]ass|PASS|ok|OK|SUCCESS|DONE|0 failures`,
  "g",
);
const ALTERNATE_SWITCH = /^\x1b\[\?\d+([hl])$/;
/** No summary is longer, colours included. */
const MAX_LINE = 2000;
/** Task runners put the task's name before each line: `web:test: `, `[web] `, `web-1  | `. */
const TASK_PREFIX = /^(?:[\w@/.-]+[: ]test[\w:-]*: |\[[\w@/:.-]+\] |[\w.-]+ +\| )/;

const anyOf = (patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));
const [ANY_FAILED, ANY_PASSED] = [anyOf(FAILED), anyOf(PASSED)];

/** Follows output line by line and says whether the latest test run in it failed. */
export class TestScanner {
  /** The summary line of the failure that stands. */
  failure: string | undefined;
  /** Whether any passing summary clears a failure, and not only that of a watcher's next run. */
  readonly #anyPassClears: boolean;
  #nextRun = false;
  #fullScreen = false;
  #unfinished = "";

  constructor(anyPassClears = false) {
    this.#anyPassClears = anyPassClears;
  }

  /** `raw` holds one character a byte. */
  add(raw: string): void {
    const end = raw.lastIndexOf("\n") + 1;
    if (end === 0) {
      this.#unfinished = (this.#unfinished + raw).slice(-MAX_LINE);
      return;
    }
    const first = raw.indexOf("\n") + 1;
    this.#scan(this.#unfinished + raw.slice(0, first));
    this.#scan(raw.slice(first, end));
    this.#unfinished = raw.slice(end).slice(-MAX_LINE);
  }

  #scan(lines: string): void {
    let lineEnd = 0;
    for (let at = 0; ;) {
      const hint = this.failure === undefined ? FAILURE_HINT : ANY_HINT;
      hint.lastIndex = at;
      const match = hint.exec(lines);
      if (!match) return;
      at = hint.lastIndex;
      const switched = ALTERNATE_SWITCH.exec(match[0]);
      if (switched) this.#fullScreen = switched[1] === "h";
      else if (this.#fullScreen) continue;
      else if (NEXT_RUN.test(match[0])) this.#nextRun = true;
      else if (match.index >= lineEnd) {
        lineEnd = lines.indexOf("\n", match.index);
        const start = Math.max(lines.lastIndexOf("\n", match.index) + 1, lineEnd - MAX_LINE);
        this.#judge(lines.slice(start, lineEnd));
      }
    }
  }

  #judge(raw: string): void {
    const drawn = raw.trimEnd();
    const last = drawn.slice(drawn.lastIndexOf("\r") + 1);
    const line = stripControls(
      /[\x80-\xff]/.test(last) ? Buffer.from(last, "latin1").toString() : last,
    ).trimEnd();
    const bare = line.replace(TASK_PREFIX, "");
    const matches = (summary: RegExp): boolean => summary.test(line) || (bare !== line && summary.test(bare));
    if (matches(ANY_FAILED)) {
      this.failure = line.trim();
      this.#nextRun = false;
    } else if ((this.#nextRun || this.#anyPassClears) && matches(ANY_PASSED)) this.failure = undefined;
  }
}

/** Programs that show text and run no test, so a summary in their output is a quotation. */
const SHOWS_TEXT =
  /^(?:cd|pushd|clear|ls|z?cat|bat|tac|nl|less|more|head|tail|[efz]?grep|rg|ag|sed|awk|jq|diff|man|vim?|nvim|journalctl|Get-Content|claude|codex|gemini|shj|gh|git(?: -\S+)* (?:log|show|diff|grep|blame)|(?:docker|podman|kubectl)(?: compose)? logs)(?: |$)/;

/** Whether every part of a command line only shows text that was already there. */
export function onlyShowsText(command: string): boolean {
  const pipelines = command.replace(/'[^']*'|"[^"]*"/g, "_").split(/&&|\|\||[;\n]/);
  return pipelines.every((pipeline) => {
    const words = pipeline.trim().replace(/^(?:(?:sudo|command|\w+=\S*)\s+)*(?:\S*\/|\\)?/, "");
    return words === "" || (SHOWS_TEXT.test(words) && !/\|\s*(?:xargs|entr|parallel|\w*sh)\b/.test(words));
  });
}

/**
 * The summary line by which a test runner reported failures in `output`, if it did. Give the command line
 * when it is known: `cat ci.log` prints the same bytes as the run did, and is no failure.
 */
export function findTestFailure(output: Uint8Array | string, command?: string): string | undefined {
  if (command && onlyShowsText(command)) return undefined;
  const scanner = new TestScanner();
  scanner.add(`${Buffer.from(output).toString("latin1")}\n`);
  return scanner.failure;
}
