import * as fc from "fast-check";
import { expect, it, vi } from "vitest";
import { Emulator } from "../src/terminal/local/emulator.ts";
import { PlainDetector, shorten } from "../src/terminal/local/flood.ts";
import { loadXterm } from "../src/terminal/local/xterm.ts";
import { linesOf } from "../src/terminal/screen.ts";

// With the clock stopped, a flood is released only when the test moves it.
vi.useFakeTimers({ toFake: ["performance"] });
const makeXterm = await loadXterm();

function emulator(columns = 12, rows = 4, scrollback = 6) {
  const xterm = makeXterm(columns, rows, scrollback);
  const made = new Emulator(xterm, "dark", { toProgram: () => true, changed() {} });
  return { xterm, made, picture: made.camera(true) };
}

const START_FLOOD = Buffer.from("\r".repeat(66_000));
const plain = fc.constantFrom(
  ...[
    "\r\n",
    "\r\n",
    "\r\n",
    "\r\nline\r\n",
    "\n",
    "\r",
    "\t",
    "word ",
    "x".repeat(40),
    "日本語".repeat(9),
    "e\u0301",
    "£",
    "😀",
  ],
  ...["0", "", "1", "22", "31", "39", "44", "0;7", "38;5;0", "38;2;1;2;3", "4:3", "24"].map(
    (style) => `\x1b[${style}m`,
  ),
  ...["\x1b[K", "\x1b[2K"],
);
const other = fc.constantFrom(
  ...[
    "\x1b[H",
    "\x1b[2;3r",
    "\x1b[r",
    "\x1b[?1049h",
    "\x1b[?1049l",
    "\x1b[?7l",
    "\x1b[4h",
    "\x1b[20h",
    "\x1b(0",
    "\x1b7",
    "\x1b8",
  ],
  ...["\x1b]2;", "\x07", "\x1bP", "\x1b\\", "\x1b[", "\x1b", "\b", "\u009b", "\x1b[3A", "\x1bc"],
);
const burst = fc.tuple(
  fc.array(other, { maxLength: 2 }),
  fc.array(plain, { minLength: 60, maxLength: 300, size: "max" }),
);

it("leaving out a flood's middle gives the same screen, scrollback and state as emulating it", async () => {
  const emulated = [];
  let fed = 0;
  await fc.assert(
    fc.property(
      fc.array(burst, { minLength: 1, maxLength: 3 }),
      fc.integer({ min: 1, max: 200 }),
      fc.constantFrom(0, 20, 210),
      (bursts, size, pause) => {
        // With wrapping off, xterm's own result for a wide character at the edge depends on the split.
        const narrow = (text) =>
          bursts.flat(2).includes("\x1b[?7l") ? text.replace(/[^\0-\xff]/gu, "w") : text;
        const [fast, slow] = [emulator(), emulator()];
        const write = fast.xterm.feed;
        fast.xterm.feed = (part) => (pause || emulated.push(part.length), write(part));
        for (const [before, lines] of bursts) {
          const bytes = Buffer.from(narrow([...before, ...lines, "end"].join("")));
          fast.made.write(START_FLOOD);
          for (let at = 0; at < bytes.length; at += size) {
            fast.made.write(bytes.subarray(at, at + size));
            if (at % 7 === 6) vi.advanceTimersByTime(pause);
          }
          slow.xterm._core.writeSync(Buffer.concat([START_FLOOD, bytes]));
          if (!pause) fed += bytes.length;
        }
        fast.made.flush();
        const seen = ({ picture }) => ({ ...picture(), firstLine: 0 });
        expect(seen(fast)).toEqual(seen(slow));
        for (const { xterm } of [fast, slow]) xterm._core.writeSync("\x18\x1b[?1049l\x1b8!");
        expect(seen(fast)).toEqual(seen(slow));
      },
    ),
    { numRuns: 200 },
  );
  expect(emulated.filter((length) => length < START_FLOOD.length).reduce((a, b) => a + b)).toBeLessThan(
    fed * 0.9,
  );
});

it("counts the rows of long lines, so that few of them need be kept", () => {
  const lines = Buffer.from(`${"x".repeat(1000)}\r\n`.repeat(50));
  expect(new PlainDetector().isPlain(lines)).toBe(true);
  expect(Buffer.concat(shorten(lines, 100, 20)).length).toBeLessThan(3100);
});

it("a line keeps its number through scrolling and resizing", async () => {
  const step = fc.oneof(
    fc.nat(30),
    fc.record({ columns: fc.integer({ min: 5, max: 20 }), rows: fc.integer({ min: 2, max: 6 }) }),
  );
  await fc.assert(
    fc.property(fc.array(step, { size: "medium" }), (steps) => {
      const { made, picture } = emulator();
      let count = 0;
      for (const next of steps) {
        if (typeof next === "number") made.write(Buffer.from(`<${count++}>${"-".repeat(next)}\r\n`));
        else made.resize(next.columns, next.rows);
        const { rows, firstLine } = picture();
        expect(rows).toEqual(made.camera(true)().rows);
        for (const [index, { text }] of linesOf(rows).entries())
          if (text.startsWith("<")) expect(text).toMatch(`<${firstLine + index}>`);
      }
    }),
  );
});

it("gives styled runs, and no padding where a wide character wraps", () => {
  const { made, picture } = emulator(6);
  made.write(Buffer.from("a\x1b[1;31m日\x1b[0;48;2;1;2;3me\u0301\x1b[mx本"));
  expect(picture().rows.slice(0, 2)).toEqual([
    {
      runs: [
        { text: "a", width: 1 },
        { text: "日", width: 2, style: { fg: 1, bold: true } },
        { text: "e\u0301", width: 1, style: { bg: "#010203" } },
        { text: "x", width: 1 },
      ],
    },
    { runs: [{ text: "本", width: 2 }], wrapped: true },
  ]);
});

it("shows the newest lines while a flood goes on, and the right scrollback to whoever asks", () => {
  const { made, picture } = emulator(12, 4, 100);
  const numbers = (from, count) => Array.from({ length: count }, (_, index) => `${from + index}`);
  const texts = ({ rows }) => linesOf(rows).map(({ text }) => text);
  for (const from of [0, 20_000, 40_000]) {
    made.write(Buffer.from(`${numbers(from, 20_000).join("\r\n")}\r\n`));
    vi.advanceTimersByTime(210);
  }
  expect(texts(made.camera(false)())).toEqual([...numbers(59_997, 3), ""]);
  expect(texts(picture())).toEqual([...numbers(59_897, 103), ""]);
});

it.each(["日", "🫠", "👍🏽", "❤️", "👨‍👩‍👧", "🇯🇵", "1️⃣", "か\u3099"])(
  "%s is one character of two cells",
  (text) => {
    const { made, picture } = emulator();
    made.write(Buffer.from(text));
    expect([picture().rows[0].runs, picture().cursor.column]).toEqual([[{ text, width: 2 }], 2]);
  },
);

it("goes on after any run of control sequences, however large their numbers", async () => {
  const number = fc.constantFrom("", "0", "1", "2", "3", "99;99", "2147483647", "?1049", "?6", "?7");
  const sequence = fc
    .tuple(number, fc.constantFrom(..."@ABCDEFGHIJKLMPSTXZ`abdefghlrsu"))
    .map((parts) => `\x1b[${parts.join("")}`);
  const piece = fc.oneof({ arbitrary: sequence, weight: 4 }, plain, fc.constant("\x1b[99;99H\x1b[1J"));
  await fc.assert(
    fc.property(fc.array(piece, { size: "medium" }), (pieces) => {
      const { made, picture } = emulator();
      made.write(Buffer.from(`${pieces.join("")}\x1b[?6l\x1b[H\x1b[2Jalive`));
      expect(linesOf(picture().rows.slice(-4))[0].text).toBe("alive");
    }),
    { numRuns: 50 },
  );
});

it("takes copies for the clipboard without control characters, and answers no request to read it", () => {
  const hooks = { toProgram: vi.fn(), changed() {}, copied: vi.fn() };
  const made = new Emulator(makeXterm(12, 4, 6), "dark", hooks);
  const copy = (target, text) => `\x1b]52;${target};${Buffer.from(text).toString("base64")}\x07`;
  const large = "x".repeat(1e6);
  const ignored = `\x1b]52;c;?\x07${copy("p", "primary")}${copy("c", "")}`;
  made.write(Buffer.from(ignored + copy("", "a\x1b[201~\tb\n") + copy("pc", large)));
  expect(hooks.copied.mock.calls).toEqual([["a[201~\tb\n"], [large]]);
  expect(hooks.toProgram).not.toHaveBeenCalled();
});
