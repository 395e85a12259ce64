import { DragSelection, extentAt, type Hit, pieceAt, restyle, type Row } from "@shijimi/core";
import type { App } from "../app/app.ts";
import type { Mouse } from "../screen/input.ts";
import type { Style } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";
import { type Block, BlockLayout, type LinkStyle } from "./blocks.ts";
import { copyText } from "./clipboard.ts";
import { DragScroll } from "./drag-scroll.ts";
import { WHEEL_ROWS } from "./scroll-keys.ts";

export interface TextViewOptions {
  /** For "Copied 12 characters from the agent panel". */
  readonly name: string;
  count(): number;
  /** Asked only for blocks on screen or in a copy. A block must keep its index. */
  block(index: number): Block;
  /** Stay at the end as text arrives, until the user scrolls up. */
  readonly follow?: boolean;
  /** A left click without a drag. */
  onClick?(target: Pointed): void;
}

/** What is under the pointer. */
export interface Pointed {
  readonly block: number;
  /** In the block's source. */
  readonly offset: number;
  readonly style: LinkStyle | undefined;
}

interface Place {
  readonly block: number;
  readonly paragraph: number;
  readonly row: number;
}

/** How many blocks off screen keep their layout, so that a long conversation does not grow without end. */
const SPARE_LAYOUTS = 8;

const START: Place = { block: 0, paragraph: 0, row: 0 };

/** Scrolling, selectable text. A frame costs by the rows shown, however long the text is. */
export class TextView {
  readonly #app: App;
  readonly #options: TextViewOptions;
  /** The least recently used first. */
  readonly #layouts = new Map<number, BlockLayout>();
  /** The blocks already brought up to date for this frame or event. */
  readonly #fresh = new Set<number>();
  readonly #dragScroll = new DragScroll();
  readonly #selection: DragSelection;
  /** The first row shown, or nothing while following the end. */
  #top: Place | undefined;
  #size = { width: 80, height: 1 };
  #shown: { place: Place; row: Row<LinkStyle> }[] = [];
  #selected = "";

  constructor(app: App, options: TextViewOptions) {
    this.#app = app;
    this.#options = options;
    this.#top = options.follow ? undefined : START;
    this.#selection = new DragSelection({
      text: (block) => (block < options.count() ? this.#layout(block).source : ""),
      separator: (block) => (block < options.count() && this.#layout(block).gap ? "\n\n" : "\n"),
    });
  }

  get height(): number {
    return this.#size.height;
  }

  /** The last text selected, for a menu to copy after the key that opened it has cleared the selection. */
  get lastSelection(): string {
    return this.#selected;
  }

  /** Whether the view is staying at the end. */
  get following(): boolean {
    return this.#top === undefined;
  }

  /** Forgets the blocks, for when other ones take their indices. */
  reset(): void {
    this.#layouts.clear();
    this.#selection.clear();
    this.#top = this.#options.follow ? undefined : START;
  }

  scrollToEnd(): void {
    this.scroll(Infinity);
  }

  scrollTo(block: number): void {
    this.#top = { ...START, block };
  }

  scroll(rows: number): void {
    this.#fresh.clear();
    if (this.#options.count() === 0) return;
    const end = this.#endTop();
    const top = rows === Infinity ? end : this.#walk(this.#top ? this.#clamp(this.#top) : end, rows);
    const atEnd = (top.block - end.block || top.paragraph - end.paragraph || top.row - end.row) >= 0;
    this.#top = !atEnd ? top : this.#options.follow ? undefined : end;
  }

  draw(surface: Surface, base?: Style): void {
    this.#size = { width: Math.max(2, surface.width), height: surface.height };
    this.#look();
    this.#shown.forEach(({ place, row }, y) => {
      const selected = this.#selection.extentIn(place.block);
      surface.line(
        y,
        selected ? restyle(row.pieces, selected, (style) => ({ ...style, inverse: true })) : row.pieces,
        base,
      );
    });
  }

  /** What is at a cell of the last frame. */
  pointedAt(x: number, y: number): Pointed | undefined {
    const shown = this.#shown[y];
    return (
      shown && {
        block: shown.place.block,
        offset: extentAt(shown.row, x).from,
        style: pieceAt(shown.row, x)?.style,
      }
    );
  }

  /** Scrolls, selects and copies. The event is in the cells of the surface that it was drawn on. */
  mouse({ action, button, x, y, clicks }: Mouse): void {
    if (action.startsWith("wheel")) return this.scroll(action === "wheel-up" ? -WHEEL_ROWS : WHEEL_ROWS);
    if (button !== "left" || this.#shown.length === 0) return;
    if (action === "press") {
      this.#selected = "";
      this.#selection.press(this.#hit(x, y), clicks);
      this.#app.once("input", () => {
        this.#dragScroll.stop();
        this.#selection.clear();
      });
    } else if (this.#selection.dragging && action === "drag") {
      this.#dragScroll.update(y, this.height, (rows) => {
        this.scroll(rows);
        this.#look();
        if (this.#shown.length > 0) this.#selection.drag(this.#hit(x, y));
        this.#app.redraw();
      });
    } else if (this.#selection.dragging) {
      this.#dragScroll.stop();
      this.#selected = this.#selection.release();
      const pointed = this.pointedAt(x, y);
      if (this.#selected) copyText(this.#app, this.#selected, this.#options.name);
      else if (pointed) this.#options.onClick?.(pointed);
    }
  }

  #hit(x: number, y: number): Hit {
    const { place, row } = this.#shown[Math.max(0, Math.min(y, this.#shown.length - 1))]!;
    return { block: place.block, ...extentAt(row, y < 0 ? -1 : y >= this.#shown.length ? Infinity : x) };
  }

  /** Works out the rows on screen. */
  #look(): void {
    this.#fresh.clear();
    this.#shown = [];
    if (this.#options.count() === 0) return;
    let place: Place | undefined = this.#top ? this.#clamp(this.#top) : this.#endTop();
    for (; place && this.#shown.length < this.height; place = this.#step(place, 1)) {
      const row = this.#rows(place.block, place.paragraph)[place.row]!;
      this.#shown.push({ place, row: this.#layout(place.block).styled(place.paragraph, row) });
    }
    for (const index of this.#layouts.keys()) {
      if (this.#layouts.size <= this.#fresh.size + SPARE_LAYOUTS) break;
      this.#layouts.delete(index);
    }
  }

  #layout(index: number): BlockLayout {
    let layout = this.#layouts.get(index);
    if (!layout || !this.#fresh.has(index)) {
      layout ??= new BlockLayout(() => this.#app.redraw());
      layout.update(this.#options.block(index));
      this.#layouts.delete(index);
      this.#layouts.set(index, layout);
      this.#fresh.add(index);
    }
    return layout;
  }

  #rows(block: number, paragraph: number): readonly Row[] {
    return this.#layout(block).rows(paragraph, this.#size.width);
  }

  /** The nearest place that exists. */
  #clamp(place: Place): Place {
    const block = Math.min(place.block, this.#options.count() - 1);
    const paragraph = Math.min(place.paragraph, this.#layout(block).count - 1);
    return { block, paragraph, row: Math.min(place.row, this.#rows(block, paragraph).length - 1) };
  }

  #endTop(): Place {
    return this.#walk(this.#clamp({ block: Infinity, paragraph: Infinity, row: Infinity }), 1 - this.height);
  }

  #walk(place: Place, rows: number): Place {
    for (let left = Math.abs(rows), next; left > 0 && (next = this.#step(place, Math.sign(rows))); left--)
      place = next;
    return place;
  }

  #step({ block, paragraph, row }: Place, by: number): Place | undefined {
    const edge = by > 0 ? 0 : Infinity;
    const within = (index: number, count: number): boolean => index + by >= 0 && index + by < count;
    if (within(row, this.#rows(block, paragraph).length)) return { block, paragraph, row: row + by };
    if (within(paragraph, this.#layout(block).count))
      return this.#clamp({ block, paragraph: paragraph + by, row: edge });
    return within(block, this.#options.count())
      ? this.#clamp({ block: block + by, paragraph: edge, row: edge })
      : undefined;
  }
}
