import type { App } from "../app/app.ts";
import { STATUS_ROWS } from "../app/layout.ts";
import { look } from "../screen/style.ts";
import { blockRows } from "../widgets/block-rows.ts";
import type { Block } from "../widgets/blocks.ts";
import { BOX_COLUMNS, drawBox } from "../widgets/box.ts";
import { page } from "../widgets/pager.ts";
import { TextView } from "../widgets/text-view.ts";

const MAX_WIDTH = 76;
const BOX_ROWS = 2;

/** Shows text beside the cursor's line until the next key or, if it does not fit there, in a pager. */
export async function showHover(app: App, parts: readonly Block[]): Promise<void> {
  const blocks = parts.map((block, index) => ({ ...block, gap: index < parts.length - 1 }));
  const { active, cursor, view } = app.editor;
  const { body } = view;
  const width = Math.min(MAX_WIDTH, body.width - BOX_COLUMNS);
  const height = blocks.reduce((sum, block) => sum + blockRows(block, width).length, 0);
  const rows = height + BOX_ROWS;
  const line = body.y + active.doc.lineAt(cursor).number - 1 - active.scroll.top;
  const y = line + rows < body.y + body.height ? line + 1 : line - rows;
  if (y < 0) return void (await page(app, { title: "At the cursor", blocks }));
  const text = new TextView(app, {
    name: "the hover",
    count: () => blocks.length,
    block: (index) => blocks[index]!,
  });
  app.layout.popup = {
    draw(screen) {
      const area = screen.area(
        body.x,
        y,
        width + BOX_COLUMNS,
        Math.min(rows, screen.height - STATUS_ROWS - y),
      );
      text.draw(drawBox(area, { title: "", width, height }), look.popup);
    },
  };
}
