import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { scratch } from "../../core/test/support/sandbox.ts";
import { startEditor } from "./support/editor.ts";

/** Each case is the text, the keys, and the text that is then saved. `⎋` is Esc; sent with `i` or `t`, it would be Alt. */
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
    ["a.b(c) d-e f\n", "Wd", "d-e f\n"],
    ["a.b(c) d-e f\n", "EEd", "a.b(c) f\n"],
    ["a.b(c) d-e\n", "glBd", "a.b(c) \n"],
    ["one two\n", "eyglbR", "one one\n"],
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
    ["a\n\nb\n", "jcz⎋", "a\nz\nb\n"],
    ["{\n  a\n}\n", "jxcz⎋", "{\n  z\n}\n"],
    ["  a\n", "2oz⎋", "  a\n  z\n  z\n"],
    ["  a\n", "2Oz⎋", "  z\n  z\n  a\n"],
    ["  a\n", "A\r\rb⎋", "  a\n\n  b\n"],
    ["  a\n    b\n", "jA\r\x7f}⎋", "  a\n    b\n  }\n"],
    ["abc\n\nd\nefg\n", "llCd", "ab\n\nd\nef\n"],
    ["  ab\n", "gli\r⎋", "  a\n  b\n"],
    ["one two\n", "A\x17日本\x7f⎋", "one 日\n"],
    ["a\nb\nc\n", "CCi-⎋,d", "-a\n-b\n-\n"],
    ["a\n", "ibc⎋;id⎋u", "bca\n"],
    ["a\n", "ibc⎋;id⎋uuU", "bca\n"],
  ],
  searching: [
    ["a b1 b2 b3\n", "/b\\d\rd", "a  b2 b3\n"],
    ["a b1 b2 b3\n", "/b\\d\r2nNd", "a b1  b3\n"],
    ["a b1 b2 b3\n", "/b\\d\rNd", "a b1 b2 \n"],
    ["x ab Ab\n", "/Ab\rd", "x ab \n"],
    ["x f(y)\n", "/f(\rd", "x y)\n"],
    ["a.b axb a.b\n", "vllv*nd", "a.b axb \n"],
    ["one two one\n", "*nd", "one two \n"],
    ["one stone one\n", "*nd", "one stone \n"],
    ["One one One\n", "*nd", "One one \n"],
    ["x a-b\n", "/a\\-.\rd", "x \n"],
    ["a1 b2\nc3\n", "xs\\d\rc-⎋", "a- b-\nc3\n"],
    ["x a b a b\n", "/a\r/b\r/\x1b[A\x1b[A\rd", "x a b  b\n"],
    ["one two\n", "/two⎋d", "ne two\n"],
  ],
  "line endings": [
    ["a\r\nb\r\n", "Ax\ry⎋", "ax\r\ny\r\nb\r\n"],
    ["a\r\nb\nc", "ox⎋jAy\r⎋", "a\r\nx\r\nby\n\nc"],
    ["a\r\nb\r\n", "ld", "ab\r\n"],
    ["a\r\nb\r\n", "ji\x7f⎋", "ab\r\n"],
    ["a\r\nb\r\n", "J", "a b\r\n"],
    ["abc\r\nd\r\n", "t\rd", "\r\nd\r\n"],
    ["abc\r\nd\r\n", "f\r;iz⎋", "abcz\r\nd\r\n"],
    ["ab\r\nc\r\n", "/\\n\rd", "abc\r\n"],
    ["x\r\nab\r\ncd\r\n", "/b\\nc\rd", "x\r\nad\r\n"],
    ["x\r\n(a\r\nb)c\r\n", "jvmmd", "x\r\nc\r\n"],
    ["a\r\nb\r\n", "%cz⎋", "z\r\n"],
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

describe("typing", () => {
  it("indents a new Makefile with tabs", async () => {
    const cwd = scratch();
    const editor = await startEditor({ cwd, args: ["Makefile"] });
    editor.press("iall:\r\tcc", "Ctrl+S");
    await editor.see("Saved Makefile");
    expect(readFileSync(join(cwd, "Makefile"), "utf8")).toBe("all:\n\tcc");
  });

  it("takes Esc and a control key that arrive together, as they do through tmux", async () => {
    const cwd = scratch({ "a.txt": "\n" });
    const editor = await startEditor({ cwd, args: ["a.txt"] });
    editor.press("ikept", "Esc", "Ctrl+S");
    await editor.see(/ NOR .*\n Saved a.txt/);
    expect(readFileSync(join(cwd, "a.txt"), "utf8")).toBe("kept\n");
    editor.press("i", "Esc", "Ctrl+Q");
    expect(await editor.exited).toMatchObject({ exitCode: 0 });
  });

  it("replaces nothing that was selected from outside meanwhile", async () => {
    const cwd = scratch({ "a.txt": "one two\n" });
    const editor = await startEditor({ cwd, args: ["a.txt"] });
    editor.press("i", "F1", "Search the workspace\r", "two\r", "!", "Ctrl+S");
    await editor.see("Saved a.txt");
    expect(readFileSync(join(cwd, "a.txt"), "utf8")).toBe("one two!\n");
  });
});

describe("the command line", () => {
  it("refuses an argument that the command would ignore", async () => {
    const editor = await startEditor({ cwd: scratch({ "a.txt": "kept\n" }), args: ["a.txt"] });
    editor.press("iX", "Esc", ":bc! other.txt\r");
    await editor.see("takes no argument");
    expect(editor.text).toContain("Xkept");
  });

  it("opens at +line, and tells files of one name apart", async () => {
    const cwd = scratch({ "a/i.txt": "1\n2\n3\n", "b/i.txt": "" });
    const editor = await startEditor({ cwd, args: ["+3", "a/i.txt", "b/i.txt"] });
    await editor.see(/^ a\/i.txt {2}b\/i.txt[^]* 3:1/);
  });
});
