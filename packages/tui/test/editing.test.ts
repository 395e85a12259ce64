import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { scratch } from "../../core/test/support/sandbox.js";
import { startEditor } from "./support/editor.js";

/** Each case is the text, the keys (`⎋` is Esc), and the text that is then saved. */
const CASES = {
  "words and characters": [
    ["one two three\n", "wd", "two three\n"],
    ["one two three\n", "wwd", "one three\n"],
    ["one two three\n", "2wd", "one three\n"],
    ["one two three\n", "eed", "one three\n"],
    ["one two three\n", "glbd", "one two \n"],
    ["one two three\n", "glbbd", "one three\n"],
    ["a.b(c)\n", "wd", "ab(c)\n"],
    ["one\n  two\n", "eed", "one\n\n"],
    ["one two three\n", "ftd", "wo three\n"],
    ["one two three\n", "2ttd", "three\n"],
    ["one two three\n", "glFod", "one tw\n"],
    ["abc\n", "llhd", "ac\n"],
    ["abcdef\n", "v2ld", "def\n"],
    ["abcdef\n", "3lvhhd", "aef\n"],
    ["one two\n", "e;d", "on two\n"],
    ["f(a, (b), c) d\n", "lvmmd", "f d\n"],
    ["e\u0301👨‍👩‍👧日本\n", "ld", "e\u0301日本\n"],
    ["日本語\nabcdef\n", "lljd", "日本語\nabcdf\n"],
  ],
  lines: [
    ["a\nb\nc\n", "xd", "b\nc\n"],
    ["a\nb\nc\n", "xxd", "c\n"],
    ["a\nb\nc\n", "2xd", "c\n"],
    ["a\n\nc\n", "jxd", "a\nc\n"],
    ["a\nb\nc\n", "ged", "a\nb\n\n"],
    ["a\nb\nc\n", "ge2ggd", "a\n\nc\n"],
    ["a\nb\nc\n", ":3\rd", "a\nb\n\n"],
    ["a\nb\n", "%d", ""],
    ["a\nb\n", "xyp", "a\na\nb\n"],
    ["a\nb", "xyjp", "a\nb\na"],
    ["a\nb\n", "jxdkP", "b\na\n"],
    ["ab\n", "y2p", "aaab\n"],
    ["a\n  b\nc\n", "J", "a b\nc\n"],
    ["a\n  b\nc\n", "%J", "a b c\n"],
    ["a\n  b\n", "%>", "  a\n    b\n"],
    ["\ta\n\t\tb\n", "%<", "a\n\tb\n"],
    ["ab\ncd\n", "%rx", "xx\nxx\n"],
  ],
  typing: [
    ["b\n", "ia⎋", "ab\n"],
    ["a\n", "ab⎋d", "a\n"],
    ["  b\n", "Ia⎋Ac⎋", "  abc\n"],
    ["  b\n", "oc⎋ggOa⎋", "  a\n  b\n  c\n"],
    ["one two\n", "ec1⎋", "1 two\n"],
    ["a\nb\n", "xcz⎋", "z\nb\n"],
    ["  ab\n", "gli\r⎋", "  a\n  b\n"],
    ["one two\n", "A\x17日本\x7f⎋", "one 日\n"],
    ["a\nb\nc\n", "CCi-⎋,d", "-a\n-b\n-\n"],
    ["a\n", "ibc⎋id⎋u", "bca\n"],
    ["a\n", "ibc⎋id⎋uuU", "bca\n"],
  ],
  searching: [
    ["a b1 b2 b3\n", "/b\\d\rd", "a  b2 b3\n"],
    ["a b1 b2 b3\n", "/b\\d\r2nNd", "a b1  b3\n"],
    ["a b1 b2 b3\n", "/b\\d\rNd", "a b1 b2 \n"],
    ["x ab Ab\n", "/Ab\rd", "x ab \n"],
    ["x f(y)\n", "/f(\rd", "x y)\n"],
    ["a.b axb a.b\n", "vllv*nd", "a.b axb \n"],
    ["one two one\n", "*nd", "one two \n"],
    ["one two\n", "/two⎋d", "ne two\n"],
  ],
  "line endings": [
    ["a\r\nb\r\n", "Ax\ry⎋", "ax\r\ny\r\nb\r\n"],
    ["a\r\nb\nc", "ox⎋jAy\r⎋", "a\r\nx\r\nby\n\nc"],
    ["a\r\nb\r\n", "ld", "ab\r\n"],
    ["a\r\nb\r\n", "ji\x7f⎋", "ab\r\n"],
    ["a\r\nb\r\n", "J", "a b\r\n"],
    ["\ufeffa\n", "ix⎋", "\ufeffxa\n"],
  ],
};

describe("Helix keys", () => {
  it.each(Object.entries(CASES))("%s", async (_name, cases) => {
    const cwd = scratch(Object.fromEntries(cases.map(([text], index) => [`${index}.txt`, text])));
    const editor = await startEditor({ cwd });
    const results = [];
    for (const [index, [text, keys]] of cases.entries()) {
      editor.press(`:o ${index}.txt\r`, keys.replaceAll("⎋", "\x1b"), ":w\r");
      await editor.see(`Saved ${index}.txt`);
      results.push([text, keys, readFileSync(join(cwd, `${index}.txt`), "utf8")]);
    }
    expect(results).toEqual(cases);
  });
});
