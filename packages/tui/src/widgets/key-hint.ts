import { lineWidth, shortenLine } from "../screen/cells.ts";
import { look, span } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";
import { BOX_COLUMNS, drawBox } from "./box.ts";

/** Alphabetical, small letters first. A collator would take too long to load. */
const rank = (keys: string): string => keys[0]!.toLowerCase() + (/^[A-Z]/.test(keys) ? "1" : "0") + keys;

/** The keys that can follow the ones just pressed. */
export class KeyHint {
  readonly prefix: string;
  /** What each key does. */
  readonly following: ReadonlyMap<string, string>;

  constructor(prefix: string, following: ReadonlyMap<string, string>) {
    this.prefix = prefix;
    this.following = following;
  }

  draw(screen: Surface): void {
    const keyWidth = Math.max(...[...this.following.keys()].map(({ length }) => length));
    const lines = [...this.following]
      .sort(([a], [b]) => (rank(a) < rank(b) ? -1 : 1))
      .map(([keys, title]) => [span(keys.padEnd(keyWidth + 2), look.accent), span(title)]);
    const columns = Math.ceil(lines.length / Math.max(1, screen.height - 4));
    const height = Math.ceil(lines.length / columns);
    const width = Math.min(
      Math.max(...lines.map(lineWidth)) + 1,
      Math.floor((screen.width - BOX_COLUMNS) / columns),
    );
    const inside = drawBox(screen, {
      title: this.prefix,
      width: width * columns,
      height,
      corner: "bottom-right",
    });
    for (let column = 0; column < columns; column++) {
      inside.area(column * width, 0, width - 1).lines(
        lines.slice(column * height, (column + 1) * height).map((line) => shortenLine(line, width - 1)),
        look.popup,
      );
    }
  }
}
