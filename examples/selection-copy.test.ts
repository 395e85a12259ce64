import { expect, it } from "vitest";
import { HtmlPanel } from "./selection-copy.ts";

it("copies across a wrap, and keeps the selection through a resize", () => {
  const panel = new HtmlPanel("- then npm run build again");
  expect(panel.html(14)).toBe("• then npm run\n  build again");
  panel.selection.press(panel.hit(0, 7));
  panel.selection.drag(panel.hit(1, 6));
  expect(panel.selection.release()).toBe("npm run build");
  expect(panel.html(80)).toBe("• then <mark>npm run build</mark> again");
});
