import type { Awaitable, Unsubscribe } from "@shijimi/core";
import type { Mouse } from "../screen/input.ts";
import { look, span, tabLabel } from "../screen/style.ts";
import { contains, type Rect, type Surface } from "../screen/surface.ts";
import type { View } from "./view.ts";

export type Pane = "main" | "bottom" | "side";
export type SideTab = "Agent" | "Chat";

/** The side column starts open only where it leaves the editor this many columns. */
const EDITOR_COLUMNS = 80;
const MIN_PANE = { width: 20, height: 3 };
/** Below this the editor asks for a larger window. */
export const MIN_WINDOW = { width: 30, height: 8 };
/** The status line and the row under it. */
export const STATUS_ROWS = 2;

const LOADING: View = { contexts: ["app", "menu"], draw() {} };
const clamp = (value: number, least: number, most: number): number => Math.max(least, Math.min(value, most));

interface Target extends Rect {
  handle(event: Mouse): Awaitable<void>;
}

/** Where the views are, and which has the keyboard. Changes show at the next frame. */
export class Layout {
  /** Drawn over the panes until the next key or click. It gets the whole screen, and no input. */
  popup: Pick<View, "draw"> | undefined;
  /** The cell that the mouse has moved to since any other input, while a frame `wantsPointer`. */
  pointer: { readonly x: number; readonly y: number } | undefined;
  /** The window is too small to use. */
  cramped = false;
  /** The share of the height that the bottom panel takes, from 0 to 1. */
  bottomShare = 0.4;
  sideOpen: boolean;
  sideTab: SideTab = "Agent";
  sideTabs: readonly SideTab[] = ["Agent", "Chat"];
  /** Set by the dispatcher. */
  onOverlay: (() => void) | undefined;
  /** Set when the features have loaded. */
  loadSideTab: ((tab: SideTab) => void) | undefined;
  readonly sideViews = new Map<SideTab, View>();

  readonly #changed: () => void;
  readonly #mains: View[];
  readonly #overlays: View[] = [];
  #bottom: View | undefined;
  #pane: Pane = "main";
  #sideWidth: number | undefined;
  #targets: Target[] = [];
  #grabbed: Target | undefined;

  constructor(editor: View, columns: number, changed: () => void) {
    this.#mains = [editor];
    this.#changed = changed;
    this.sideOpen = columns - this.#widthOfSide(columns) >= EDITOR_COLUMNS;
  }

  get main(): View {
    return this.#mains.at(-1)!;
  }

  get bottom(): View | undefined {
    return this.#bottom;
  }

  get overlay(): View | undefined {
    return this.#overlays.at(-1);
  }

  /** The pane that has the keyboard, overlays aside. */
  get pane(): Pane {
    return this.#pane;
  }

  /** The view in that pane. */
  get inPane(): View {
    return { main: this.main, bottom: this.#bottom, side: this.#side }[this.#pane] ?? this.main;
  }

  get focused(): View {
    return this.overlay ?? this.inPane;
  }

  get #side(): View {
    return this.sideViews.get(this.sideTab) ?? LOADING;
  }

  focus(pane: Pane): void {
    if (pane === "side") this.sideOpen = true;
    this.#pane = pane === "bottom" && !this.#bottom ? "main" : pane;
    this.#changed();
  }

  /** Puts a view in the main area, over the one there. It does not move the keyboard. */
  showMain(view: View): void {
    this.hideMain(view);
    if (this.main !== view) this.#mains.push(view);
  }

  hideMain(view: View): void {
    const index = this.#mains.lastIndexOf(view);
    if (index > 0) this.#mains.splice(index, 1);
    this.#changed();
  }

  /** Opens the bottom panel or, with no view, closes it. Its first row is also its drag handle. */
  showBottom(view: View | undefined): void {
    this.#bottom = view;
    this.focus(this.#pane);
  }

  /** Opens the side column on a tab. It does not move the keyboard. */
  showSide(tab: SideTab): void {
    this.sideOpen = true;
    this.sideTab = tab;
    this.#changed();
  }

  hideSide(): void {
    this.sideOpen = false;
    this.focus(this.#pane === "side" ? "main" : this.#pane);
  }

  /** Shows a view over everything. It gets the whole screen and all input until it is closed. */
  openOverlay(view: View): Unsubscribe {
    this.#overlays.push(view);
    this.onOverlay?.();
    this.#changed();
    return () => {
      const index = this.#overlays.indexOf(view);
      if (index >= 0) this.#overlays.splice(index, 1);
      this.#changed();
    };
  }

  /** Draws the panes. Returns whether the side column is on screen. */
  drawPanes(surface: Surface): boolean {
    this.#targets = [];
    const sideWidth = this.#shownSideWidth(surface.width);
    const left = surface.area(0, 0, surface.width - sideWidth);
    const rows = clamp(Math.round(left.height * this.bottomShare), MIN_PANE.height, left.height - 2);
    const top = left.height - (this.#bottom ? rows : 0);
    if (left.width > 0) this.#drawPane("main", this.main, left.area(0, 0, left.width, top));
    if (left.width > 0 && this.#bottom) {
      const panel = this.#drawPane("bottom", this.#bottom, left.area(0, top));
      this.#target(left.area(0, top, left.width, 1), (event) => {
        if (event.action !== "drag") return panel.handle(event);
        this.bottomShare = clamp(1 - (top + event.y) / left.height, 0, 1);
      });
    }
    if (sideWidth > 0) this.#drawSide(surface.area(left.width, 0), surface.width);
    return sideWidth > 0;
  }

  drawOverlays(screen: Surface): void {
    this.popup?.draw(screen, false);
    for (const view of this.#overlays) {
      screen.frame.cursor = undefined;
      view.draw(screen, view === this.overlay);
    }
  }

  /** Sends a mouse event, in screen cells, to the view under it or the one being dragged in. */
  mouse(event: Mouse): Awaitable<void> {
    if (this.overlay) return this.overlay.mouse?.(event);
    const under = this.#targets.findLast((target) => contains(target, event.x, event.y));
    if (event.action === "press") this.#grabbed = under;
    const target = event.action.startsWith("wheel") ? under : this.#grabbed;
    if (event.action === "release") this.#grabbed = undefined;
    return target?.handle({ ...event, x: event.x - target.x, y: event.y - target.y });
  }

  #widthOfSide(columns: number): number {
    return this.#sideWidth ?? clamp(Math.floor(columns / 3), 40, 70);
  }

  #shownSideWidth(columns: number): number {
    if (!this.sideOpen) return 0;
    if (columns < 3 * MIN_PANE.width) return this.#pane === "side" ? columns : 0;
    const width = clamp(this.#widthOfSide(columns), MIN_PANE.width, columns - MIN_PANE.width);
    return this.#pane === "main" && this.main.wide && columns - width < EDITOR_COLUMNS ? 0 : width;
  }

  #drawPane(pane: Pane, view: View, surface: Surface): Target {
    view.draw(surface, this.#pane === pane && !this.overlay);
    return this.#target(surface, (event) => {
      if (event.action === "press") this.focus(pane);
      return view.mouse?.(event);
    });
  }

  #drawSide(surface: Surface, columns: number): void {
    if (!this.sideViews.has(this.sideTab)) this.loadSideTab?.(this.sideTab);
    const focused = this.#pane === "side";
    for (let y = 0; y < surface.height; y++)
      surface.put(0, y, [span("│", focused ? look.accent : look.muted)]);
    this.#target(surface.area(0, 0, 1), ({ action, x }) => {
      if (action === "drag")
        this.#sideWidth = clamp(surface.width - x, MIN_PANE.width, columns - MIN_PANE.width);
    });
    surface.area(1, 0).line(0, [], look.bar);
    let x = 1;
    for (const tab of this.sideTabs) {
      surface.put(x, 0, [tabLabel(tab, tab === this.sideTab, focused)], look.bar);
      this.#target(surface.area(x, 0, tab.length + 2, 1), ({ action }) => {
        if (action !== "press") return;
        this.showSide(tab);
        this.focus("side");
      });
      x += tab.length + 2;
    }
    this.#drawPane("side", this.#side, surface.area(2, 1));
  }

  #target({ x, y, width, height }: Rect, handle: Target["handle"]): Target {
    const target = { x, y, width, height, handle };
    this.#targets.push(target);
    return target;
  }
}
