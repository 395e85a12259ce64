import {
  DragSelection,
  extentAt,
  graphemes,
  MarkdownText,
  plainParagraphs,
  restyle,
  textWidth,
  wrap,
} from "@shijimi/core";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";

const shown = (row) => row.pieces.map((piece) => piece.text).join("");
const layOut = (paragraphs, width) => paragraphs.flatMap((paragraph) => wrap(paragraph, width));
const hit = (rows, [row, column]) => ({ block: 0, ...extentAt(rows[row], column) });

function copy(source, rows, from, to, clicks = 1) {
  const selection = new DragSelection({ text: () => source });
  selection.press(hit(rows, from), clicks);
  if (to) selection.drag(hit(rows, to));
  return selection.release();
}

const UNITS = ["a", "word", " ", "  ", "\n", "\r\n", "\t", "日本語", "。", "e\u0301", "👨‍👩‍👧", "🇯🇵", "❤️", "-"];
const SYNTAX = [
  "**",
  "*",
  "`",
  "\n```js\n",
  "\n```\n",
  "\n- ",
  "\n1. ",
  "\n> ",
  "\n# ",
  "[x](y)",
  "\\*",
  "|",
  "\n\n",
];
const textOf = (units) =>
  fc.array(fc.constantFrom(...units), { maxLength: 60, size: "max" }).map((parts) => parts.join(""));

describe("wrapping", () => {
  it.each([
    ["npm run build", 8, ["npm run ", "build"]],
    ["npm run build", 7, ["npm run", "build"]],
    ["abcdefgh", 3, ["abc", "def", "gh"]],
    ["日本語のtext", 7, ["日本語", "のtext"]],
    ["    indented", 8, ["    inde", "nted"]],
    ["", 5, [""]],
  ])("breaks %j at %i", (text, width, rows) => {
    expect(layOut(plainParagraphs(text), width).map(shown)).toEqual(rows);
  });

  it("fits the width and shows every grapheme whole, in order", async () => {
    await fc.assert(
      fc.property(textOf(UNITS), fc.integer({ min: 2, max: 30 }), (text, width) => {
        const rows = layOut(plainParagraphs(text), width).map(shown);
        const visible = (line) => [...graphemes(line)].filter((grapheme) => grapheme.trim());
        expect(Math.max(...rows.map(textWidth))).toBeLessThanOrEqual(width);
        expect(rows.flatMap(visible)).toEqual(visible(text));
      }),
    );
  });
});

describe("a drag", () => {
  const source = "npm run build\nsnake_case 日本語";
  const rows = layOut(plainParagraphs(source), 10);

  it("joins a soft-wrapped line", () => expect(copy(source, rows, [0, 4], [1, 4])).toBe("run build"));
  it("copies nothing on a plain click", () => expect(copy(source, rows, [0, 4])).toBe(""));
  it("takes a wide character from either cell", () =>
    expect(copy(source, rows, [3, 1], [3, 2])).toBe("日本"));
  it("takes a word on two clicks", () => expect(copy(source, rows, [2, 3], undefined, 2)).toBe("snake_case"));
  it("takes a line on three", () => expect(copy(source, rows, [1, 0], undefined, 3)).toBe("npm run build"));

  it("spans blocks with their separators", () => {
    const selection = new DragSelection({
      text: (block) => ["one", "two", "three"][block],
      separator: (block) => (block ? "\n" : ""),
    });
    selection.press({ block: 2, from: 1, to: 2 });
    selection.drag({ block: 0, from: 1, to: 2 });
    expect(selection.release()).toBe("netwo\nth");
  });

  it("copies the matching slice of the source, for any text, width and direction", async () => {
    await fc.assert(
      fc.property(textOf(UNITS), fc.integer({ min: 2, max: 30 }), fc.nat(), fc.nat(), (text, width, a, b) => {
        // Worked out apart from the model: the nth visible grapheme on screen is the nth in the source.
        const inSource = [...new Intl.Segmenter().segment(text)].filter(({ segment }) => segment.trim());
        const rows = layOut(plainParagraphs(text), width);
        const onScreen = rows.flatMap((row, y) =>
          [...new Intl.Segmenter().segment(shown(row))]
            .filter(({ segment }) => segment.trim())
            .map(({ index }) => [y, textWidth(shown(row).slice(0, index))]),
        );
        fc.pre(inSource.length > 0);
        const [i, j] = [a % inSource.length, b % inSource.length];
        const [first, last] = [inSource[Math.min(i, j)], inSource[Math.max(i, j)]];
        expect(copy(text, rows, onScreen[i], onScreen[j])).toBe(
          text.slice(first.index, last.index + last.segment.length),
        );
      }),
      { numRuns: 300 },
    );
  });

  it("marks exactly the selected pieces", () => {
    const pieces = restyle(rows[0].pieces, { from: 4, to: 7 }, () => "on");
    expect(pieces.map(({ text, style }) => [text, style])).toEqual([
      ["npm ", undefined],
      ["run", "on"],
      [" ", undefined],
    ]);
  });
});

describe("Markdown", () => {
  const source =
    "# Cause\n\nIt **adds** one; see [the test](t.js).\n\n- first item that wraps\n  - inner\n\n```js\nif (a) {\n\tb();\n}\n```\n\n> quoted\n\n| a | b |\n|---|---|\n| long | 2 |";
  const rows = layOut(new MarkdownText(source).paragraphs, 20);

  it("is shown without its syntax", () => {
    expect(rows.map((row) => shown(row).trimEnd())).toEqual([
      "Cause",
      "",
      "It adds one; see the",
      "test.",
      "",
      "• first item that",
      "  wraps",
      "  • inner",
      "",
      "  if (a) {",
      "      b();",
      "  }",
      "",
      "│ quoted",
      "",
      "a    │ b",
      "long │ 2",
    ]);
  });

  it("is copied as written, with no indent from wrapping", () => {
    expect(copy(source, rows, [5, 2], [6, 19])).toBe("first item that wraps");
    expect(copy(source, rows, [9, 0], [11, 19])).toBe("if (a) {\n\tb();\n}");
    expect(copy(source, rows, [2, 0], [2, 10])).toBe("It **adds** one");
  });

  it("points each piece at its own text, in order", async () => {
    await fc.assert(
      fc.property(textOf([...UNITS, ...SYNTAX]), (text) => {
        const { source, paragraphs } = new MarkdownText(text);
        let at = 0;
        for (const { text, source: extent, style } of paragraphs.flatMap(({ pieces }) => pieces)) {
          if (!extent) continue;
          expect(extent.from).toBeGreaterThanOrEqual(at);
          if (!style?.marker && !style?.image)
            expect(source.slice(extent.from, extent.to)).toContain(text.trim());
          at = extent.to;
        }
      }),
      { numRuns: 500 },
    );
  });

  it("gives the same paragraphs however it was streamed, and loses no word", async () => {
    const parts = [
      "Some words here. ",
      "\n\n",
      "- item\n",
      "```js\n",
      "```\n",
      "code(line);\n".repeat(500),
      "word ".repeat(1200),
    ];
    await fc.assert(
      fc.property(
        fc.array(fc.constantFrom(...parts), { maxLength: 10 }),
        fc.integer({ min: 500, max: 5000 }),
        (chosen, step) => {
          const text = chosen.join("");
          const streamed = new MarkdownText();
          for (let end = step; end < text.length + step; end += step) streamed.update(text.slice(0, end));
          const rows = layOut(streamed.paragraphs, 80).map(shown);
          expect(rows).toEqual(layOut(new MarkdownText(text).paragraphs, 80).map(shown));
          const count = (all) => all.match(/word |word$|code\(line\)|item/gm)?.length;
          if (!/[^\n]```|```js\n[^]*```js/.test(text)) expect(count(rows.join("\n"))).toBe(count(text));
        },
      ),
      { numRuns: 40 },
    );
  });

  it("keeps a long code block as code", () => {
    const { paragraphs } = new MarkdownText("```py\n" + "# not a heading\n".repeat(2000) + "```\n\nafter");
    expect(paragraphs.filter(({ code }) => code?.language === "py")).toHaveLength(2000);
    expect(paragraphs.at(-1).code).toBeUndefined();
  });

  it("shows endless nesting as it is", () => {
    expect(new MarkdownText("> ".repeat(2000) + "x").paragraphs[0].pieces[0].text).toMatch(/^> > /);
  });
});
