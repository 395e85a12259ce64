import { diffText } from "@shijimi/core/git";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { numbered } from "../../../core/test/git/tree.ts";
import { diffCard } from "../../src/diff/card.ts";
import { DiffPane } from "../../src/diff/pane.ts";
import { layOut, sidesOf } from "../../src/diff/rows.ts";
import { Surface } from "../../src/screen/surface.ts";

const text = fc
  .array(fc.constantFrom("a\n", "b\n", "\t語\r\n", `${"long ".repeat(30)}\n`, numbered(12)), {
    maxLength: 10,
  })
  .map((parts) => parts.join(""));
const notes = fc
  .array(
    fc.record({ side: fc.constantFrom("before", "after"), line: fc.option(fc.nat(40), { nil: undefined }) }),
    { maxLength: 3 },
  )
  .map((all) => all.map((note, key) => ({ ...note, key: `${key}`, lines: () => [[{ text: "note" }], []] })));
const plain = (lines) =>
  lines.map((line) =>
    line
      .map(({ text }) => text)
      .join("")
      .trimEnd(),
  );

describe("rows", () => {
  it("account for every line once, in order, and put every note under its line", async () => {
    await fc.assert(
      fc.property(text, text, notes, fc.boolean(), (before, after, notes, split) => {
        const diff = diffText(before, after);
        const rows = layOut(diff, { split, context: 3, notes });
        for (const side of ["before", "after"]) {
          const lines = rows.flatMap((row) => {
            const count = row.kind === "fold" ? row.count : Number(sidesOf(row).includes(side));
            return diff[side].slice(row[side], row[side] + count);
          });
          expect(lines).toEqual(diff[side]);
        }
        for (const note of notes) {
          const index = rows.findIndex((row) => row.note === note);
          const above = rows.slice(0, index).findLast((row) => row.kind !== "note");
          expect([index >= 0, above && above[note.side] + 1]).toEqual([
            true,
            diff[note.side][note.line - 1] && note.line,
          ]);
        }
      }),
      { numRuns: 300 },
    );
  });

  it("keep the cursor on screen, whatever the moves", async () => {
    const move = fc.constantFrom(
      (pane) => pane.move(1),
      (pane) => pane.move(-1),
      (pane) => pane.move(Infinity),
      (pane) => pane.page(0.5),
      (pane) => pane.page(-1),
      (pane) => pane.jump(1, "changed"),
      (pane) => pane.jump(-1, "note"),
      (pane) => pane.openFold(),
      (pane) => pane.mouse({ action: "wheel-down" }),
      (pane) => pane.mouse({ action: "wheel-up" }),
      (pane) => (pane.preferences.split = !pane.wantsSplit),
      (pane) => (pane.preferences.whole = !pane.preferences.whole),
    );
    const step = fc.tuple(move, fc.constantFrom(14, 14, 14, 20));
    await fc.assert(
      fc.property(text, text, notes, fc.array(step, { maxLength: 20 }), (before, after, notes, steps) => {
        const pane = new DiffPane("a", diffText(before, `${after}end\n`), {}, () => {});
        pane.setNotes(notes);
        for (const [act, height] of [[() => {}, 14], ...steps]) {
          act(pane);
          const surface = Surface.blank(60, height);
          pane.draw(surface, true);
          expect(plain(surface.frame.rows).join("\n")).toMatch(/[▸▏]/);
        }
      }),
      { numRuns: 200 },
    );
  });
});

describe("a card", () => {
  const change = { path: "src/a.ts", before: numbered(20), after: numbered(20, { 9: "changed" }) };

  it("shows the change with a little context", () => {
    expect(plain(diffCard(change, 24))).toEqual([
      "M src/a.ts        +1 -1",
      "  8   line 7",
      "  9   line 8",
      " 10 - line 9",
      " 10 + changed",
      " 11   line 10",
      " 12   line 11",
    ]);
  });

  it("says how much it leaves out", () => {
    expect(plain(diffCard({ path: "a", before: null, after: numbered(20) }, 24, 4)).slice(1)).toEqual([
      "  1 + line 0",
      "  2 + line 1",
      "… 18 more lines",
    ]);
    expect(diffCard(change, 24, 7)).toHaveLength(7);
  });
});
