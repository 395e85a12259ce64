import { execFileSync } from "node:child_process";
import { OscParser } from "@shijimi/shell-integration";
import * as fc from "fast-check";
import { expect, it } from "vitest";

const parse = (text) => new OscParser().write(text).map(({ start, end, ...message }) => message);
const osc = (body) => `\x1b]${body}\x07`;

it.each([
  ["133;A", { type: "prompt-start" }],
  ["133;P;k=i", { type: "prompt-start" }],
  ["633;B", { type: "input-start" }],
  ["133;C;\r", { type: "command-start" }],
  ["133;C;cmdline_url=a%20%E6%97%A5%;nonce=n", { type: "command-start", command: "a 日%", nonce: "n" }],
  ["133;C;cmdline=ls\\ a\\;\\ b", { type: "command-start", command: "ls a; b" }],
  ["133;C;cmdline=$'a\\nb'", { type: "command-start", command: "a\nb" }],
  ["133;D;12;aid=9", { type: "command-end", exitCode: 12 }],
  ["133;D;err=CANCEL", { type: "command-end" }],
  ["633;E;a\\x3b\\\\x3b;n", { type: "command-line", command: "a;\\x3b", nonce: "n" }],
  ["633;P;Cwd=/a\\x3bb", { type: "cwd", path: "/a;b" }],
  ["7;file://box/a%20b/100%", { type: "cwd", path: "/a b/100%", host: "box" }],
  ["7;file:///C:/demo", { type: "cwd", path: "C:/demo" }],
  ["7;kitty-shell-cwd://box/a%20b", { type: "cwd", path: "/a%20b", host: "box" }],
  ["1337;CurrentDir=/a=b", { type: "cwd", path: "/a=b" }],
  ["1337;RemoteHost=me@box", { type: "remote-host", host: "me@box" }],
  ["1337;SetUserVar=k=5pel", { type: "user-variable", name: "k", value: "日" }],
  ['9;9;"C:\\demo"', { type: "cwd", path: "C:\\demo" }],
  ["9;4;1;40", { type: "progress", state: "value", percent: 40 }],
  ["9;4;0;", { type: "progress", state: "clear" }],
  ["9;4 tests done", { type: "notification", title: "4 tests done", body: "" }],
  ["99;;Hello", { type: "notification", title: "Hello", body: "" }],
  ["777;notify;Build;a;b", { type: "notification", title: "Build", body: "a;b" }],
  ["7501;?", { type: "status-query" }],
  [
    "7501;state=blocked:app=codex:kind=permission:msg=aGk=",
    { type: "status", state: "blocked", app: "codex", kind: "permission", message: "hi" },
  ],
  ["2;a;題", { type: "title", title: "a;題" }],
])("%j, with either terminator", (body, message) => {
  expect(parse(`${osc(body)}text\x1b]${body}\x1b\\`)).toEqual([message, message]);
});

it.each([
  "133;A;k=s",
  "133;k;x",
  "633;F",
  "9;1;100",
  "1;icon",
  "99;no second semicolon",
  "7501;state=odd",
  "52;c;eA==",
  "",
])("%j gives no event", (body) => expect(parse(osc(body))).toEqual([]));

it("joins a kitty notification sent in parts", () => {
  const parts = ["99;i=1:d=0;Bu", "99;i=1:d=0;ild", "99;i=1:d=0:p=body:e=1;ZG9uZQ==", "99;i=1:p=icon;x"];
  expect(parse(parts.map(osc).join(""))).toEqual([{ type: "notification", title: "Build", body: "done" }]);
});

it("reads a sequence wrapped for tmux once, and drops one that is cancelled or cut short", () => {
  expect(parse("\x1bPtmux;\x1b\x1b]777;notify;Build;done\x07\x1b\\")).toHaveLength(1);
  expect(parse(`\x1b]2;a\x18\x07\x1b]2;b\x1b[m\x07\x1b]2;c${osc("2;d")}`)).toEqual([
    { type: "title", title: "d" },
  ]);
});

const pieces = [
  "\x1b",
  "]",
  "\x1b]",
  "\x07",
  "\x1b\\",
  "\x18",
  ";",
  "133;",
  "633;E;",
  "2;",
  "99;d=0;",
  "99;;",
  "7;file://",
  "7770;;edit;",
  "D;1",
  "%",
  "日",
  "😀",
];
const stream = fc.array(
  fc.oneof({ arbitrary: fc.constantFrom(...pieces, osc("2;題😀")), weight: 6 }, fc.string()),
  { size: "medium" },
);

it("gives the same events for any split of any stream, as bytes or as strings", async () => {
  await fc.assert(
    fc.property(stream, fc.uint8Array(), fc.array(fc.nat(9), { minLength: 1 }), (parts, noise, sizes) => {
      const text = parts.join("");
      for (const whole of [text, Buffer.concat([Buffer.from(text), noise, Buffer.from(text)])]) {
        const parser = new OscParser();
        const events = [];
        for (let at = 0, turn = 0; at < whole.length; turn++)
          events.push(...parser.write(whole.slice(at, (at += sizes[turn] ?? 1))));
        expect(events).toEqual(new OscParser().write(whole));
        for (const { start, end } of events)
          expect(Buffer.from(whole).toString("latin1", start, end)).toMatch(/^\x1b\].*[\x07\\]$/s);
      }
    }),
    { numRuns: 500 },
  );
});

it("drops an oversized sequence and goes on", () => {
  expect(parse(osc(`2;${"x".repeat(256 * 1024)}`) + osc("2;next"))).toEqual([
    { type: "title", title: "next" },
  ]);
});

it("holds bounded memory on endless sequences, and loads no native code or emulator", () => {
  const script = `
    import { createRequire } from "node:module";
    import { CommandTracker } from "@shijimi/shell-integration";
    import "@shijimi/shell-integration/terminal";
    const used = () => (gc(), gc(), process.memoryUsage().heapUsed + process.memoryUsage().external);
    const [tracker, before, block] = [new CommandTracker(), used(), "x".repeat(65536)];
    tracker.write("\\x1b]133;A\\x07\\x1b]2;");
    for (let count = 0; count < 600; count++) tracker.write(block);
    const held = used() - before;
    for (let count = 0; count < 600; count++) tracker.write("\\x1b]99;d=0:i=" + count + ";" + block + "\\x07");
    const loaded = Object.keys(createRequire(import.meta.url).cache).filter((path) => /node-pty|xterm/.test(path));
    console.log(JSON.stringify({ grown: Math.max(held, used() - before), loaded, records: tracker.history.length }));`;
  const { grown, loaded } = JSON.parse(
    execFileSync(process.execPath, ["--expose-gc", "--input-type=module", "-e", script]),
  );
  expect(grown).toBeLessThan(6e6);
  expect(loaded).toEqual([]);
});
