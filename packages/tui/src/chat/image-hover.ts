import type { App } from "../app/app.ts";
import type { View } from "../app/view.ts";
import { contains, type Surface } from "../screen/surface.ts";
import type { TextView } from "../widgets/text-view.ts";
import { isWebAddress } from "./links.ts";

/** An image that the pointer only passes over is not decoded. */
const DWELL_MS = 150;

/** Previews the repository image that the mouse points at. A remote one is never loaded so. */
export class ImageHover {
  readonly #app: App;
  readonly #text: TextView;
  #pointed: { href: string; timer: NodeJS.Timeout; popup?: Pick<View, "draw"> } | undefined;

  constructor(app: App, text: TextView) {
    this.#app = app;
    this.#text = text;
  }

  /** Call it when the text has been drawn on `surface`. */
  draw(surface: Surface, hasImages: boolean): void {
    const { layout } = this.#app;
    const wanted = hasImages && !layout.overlay;
    if (wanted) surface.frame.wantsPointer = true;
    const at = wanted ? layout.pointer : undefined;
    const style =
      at && contains(surface, at.x, at.y)
        ? this.#text.pointedAt(at.x - surface.x, at.y - surface.y)?.style
        : undefined;
    const href = style?.image && !isWebAddress(style.href ?? "") ? style.href : undefined;
    if (href === this.#pointed?.href) return;

    clearTimeout(this.#pointed?.timer);
    if (layout.popup === this.#pointed?.popup) layout.popup = undefined;
    this.#pointed =
      at && href !== undefined
        ? { href, timer: setTimeout(() => this.#app.background(this.#show(surface.x - 2, at.y)), DWELL_MS) }
        : undefined;
  }

  async #show(x: number, y: number): Promise<void> {
    const pointed = this.#pointed!;
    const popup = await (await import("./image.ts")).thumbnail(this.#app.root, pointed.href, x, y);
    const { layout } = this.#app;
    if (pointed === this.#pointed && layout.pointer) layout.popup = pointed.popup = popup;
  }
}
