import type { Line } from "../screen/style.ts";
import { type Block, BlockLayout } from "./blocks.ts";

/** A short block laid out whole, for a place that does not scroll. */
export function blockRows(block: Block, width: number): Line[] {
  const layout = new BlockLayout(() => {});
  layout.update(block);
  return Array.from({ length: layout.count }, (_, index) =>
    layout.rows(index, width).map((row) => layout.styled(index, row).pieces),
  ).flat();
}
