import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, it } from "vitest";
import { Surface } from "../src/screen/surface.ts";
import { TextView } from "../src/widgets/text-view.ts";

it("lets go of blocks long off screen, and shows them again when scrolled back", async () => {
  setFlagsFromString("--expose-gc");
  const given = [];
  let count = 0;
  const block = (index) => {
    const made = { markdown: `reply ${index}` };
    given.push(new WeakRef(made));
    return made;
  };
  const view = new TextView({ redraw() {} }, { name: "a test", count: () => count, block, follow: true });
  const topRow = () => {
    const surface = Surface.blank(20, 4);
    view.draw(surface);
    return surface.frame.rows[0]
      .map(({ text }) => text)
      .join("")
      .trim();
  };
  while (count++ < 200) topRow();
  await setImmediate();
  runInNewContext("gc")();
  expect(given.filter((reference) => reference.deref()).length).toBeLessThan(20);
  view.scrollTo(0);
  expect(topRow()).toBe("reply 0");
});

it("wraps a marked line under its text", () => {
  const lines = ["● one two three", "  four five six", "seven eight nine"].map((text) => [{ text }]);
  const view = new TextView({ redraw() {} }, { name: "a test", count: () => 1, block: () => ({ lines }) });
  const surface = Surface.blank(12, 6);
  view.draw(surface);
  const rows = surface.frame.rows.map((runs) =>
    runs
      .map(({ text }) => text)
      .join("")
      .trimEnd(),
  );
  expect(rows).toEqual(["● one two", "  three", "  four five", "  six", "seven eight", "nine"]);
});
