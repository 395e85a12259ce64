import type { App } from "../app/app.ts";
import { keyHints, look } from "../screen/style.ts";
import type { Block } from "./blocks.ts";
import { BOX_COLUMNS, drawBox } from "./box.ts";
import { scrollKey } from "./scroll-keys.ts";
import { TextView } from "./text-view.ts";

export interface PagerOptions<K extends string> {
  readonly title: string;
  readonly blocks: readonly Block[];
  /** Keys that close it with an answer, such as `{ Enter: "paste" }`. */
  readonly answers?: Record<K, string>;
}

/** Shows text to read, scroll and copy. Esc and `q` give `undefined`. */
export function page<K extends string = never>(
  app: App,
  { title, blocks, answers }: PagerOptions<K>,
): Promise<K | undefined> {
  const text = new TextView(app, {
    name: "the preview",
    count: () => blocks.length,
    block: (index) => blocks[index]!,
  });
  const hints = keyHints(...Object.entries<string>(answers ?? {}), ["j k", "scroll"], ["Esc", "close"]);
  let corner = { x: 0, y: 0 };
  return new Promise((resolve) => {
    const close = app.layout.openOverlay({
      contexts: [],
      draw(screen) {
        const inside = drawBox(screen, {
          title,
          hints,
          width: Math.min(110, screen.width - BOX_COLUMNS),
          height: Math.max(3, screen.height - 6),
        });
        corner = inside;
        text.draw(inside, look.popup);
      },
      key({ name }) {
        const answer = Object.hasOwn(answers ?? {}, name) ? (name as K) : undefined;
        if (!answer && !["Esc", "q", "Ctrl+C"].includes(name))
          return text.scroll(scrollKey(name, text.height) ?? 0);
        close();
        resolve(answer);
      },
      mouse: (event) => text.mouse({ ...event, x: event.x - corner.x, y: event.y - corner.y }),
    });
  });
}
