import type { App } from "../app/app.ts";
import { wrapText } from "../app/status-line.ts";
import { keyHints, look } from "../screen/style.ts";
import { BOX_COLUMNS, drawBox } from "./box.ts";
import { scrollKey } from "./scroll-keys.ts";

const WIDTH = 68;

/** Asks a question answered by one key, such as `{ s: "save", d: "discard" }`. Esc gives `undefined`. */
export function choose<K extends string>(
  app: App,
  title: string,
  detail: string,
  answers: Record<K, string>,
): Promise<K | undefined> {
  return new Promise((resolve) => {
    let [top, height] = [0, 1];
    const close = app.layout.openOverlay({
      contexts: [],
      draw(screen) {
        const width = Math.min(WIDTH, screen.width - BOX_COLUMNS);
        const lines = wrapText(detail, width);
        const more = lines.length + 2 > screen.height ? [["j k", "scroll"] as const] : [];
        const hints = keyHints(...Object.entries<string>(answers), ["Esc", "cancel"], ...more);
        const inside = drawBox(screen, { title, width, height: lines.length, hints });
        height = inside.height;
        top = Math.max(0, Math.min(top, lines.length - height));
        inside.lines(lines.slice(top, top + height), look.popup);
      },
      key({ name }) {
        const answer = Object.hasOwn(answers, name) ? (name as K) : undefined;
        if (!answer && name !== "Esc" && name !== "Ctrl+C") return void (top += scrollKey(name, height) ?? 0);
        close();
        resolve(answer);
      },
    });
  });
}

/** Asks yes or no. Only `y` is yes; Enter is no answer, so typing ahead agrees to nothing. */
export async function confirm(app: App, title: string, detail = ""): Promise<boolean> {
  return (await choose(app, title, detail, { y: "yes", n: "no" })) === "y";
}
