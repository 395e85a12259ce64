import type { BuiltInSuggestion } from "@shijimi/core";
import type { App } from "../app/app.ts";
import { shorten } from "../screen/cells.ts";
import type { Mouse } from "../screen/input.ts";
import { look, span } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";

const lists = new WeakMap<App, SuggestionList>();

/** The editor's suggestion list. The view that draws it adds the `suggestions` context for its keys. */
export function suggestionList(app: App): SuggestionList {
  return lists.getOrInsertComputed(app, () => new SuggestionList(app));
}

export class SuggestionList {
  readonly #app: App;
  /** What the user moved to. Until then, and once it has gone, the first is chosen. */
  #moved: BuiltInSuggestion | undefined;
  #rows: BuiltInSuggestion[] = [];

  constructor(app: App) {
    this.#app = app;
  }

  get #all(): readonly BuiltInSuggestion[] {
    return this.#app.suggestions.suggestions;
  }

  get #index(): number {
    return Math.max(
      0,
      this.#all.findIndex(({ id, key }) => id === this.#moved?.id && key === this.#moved.key),
    );
  }

  get chosen(): BuiltInSuggestion | undefined {
    return this.#all[this.#index];
  }

  move(by: number): void {
    this.#moved = this.#all[Math.max(0, Math.min(this.#index + by, this.#all.length - 1))];
  }

  run(): void {
    const suggestion = this.chosen;
    if (!suggestion) return;
    this.#moved = undefined;
    const action = this.#app.commands.features.find(({ actions }) => actions?.[suggestion.id])?.actions?.[
      suggestion.id
    ];
    this.#app.background(action?.(this.#app, suggestion as never));
  }

  dismiss(): void {
    if (this.chosen) this.#app.suggestions.dismiss(this.chosen);
  }

  /** Draws at the top of `surface`, in at most a third of it, and returns the rows it took. */
  draw(surface: Surface, focused: boolean): number {
    const room = Math.max(1, Math.floor(surface.height / 3) - 1);
    const first = Math.max(0, this.#index - room + 1);
    this.#rows = [];
    for (const suggestion of this.#all.slice(first, first + room)) {
      const chosen = suggestion === this.chosen;
      const title = [span(chosen ? "▸ " : "  ", look.accent), span(suggestion.title, { bold: chosen })];
      surface.line(this.#rows.push(suggestion) - 1, title, chosen && focused ? look.chosen : undefined);
      if (!chosen) continue;
      const reason = shorten(suggestion.reason.slice(0, 500).split("\n")[0]!, surface.width - 2);
      surface.line(this.#rows.push(suggestion) - 1, [span(`  ${reason}`, look.muted)]);
    }
    if (this.#rows.length === 0) return 0;
    surface.line(this.#rows.length, [span("─".repeat(surface.width), look.muted)]);
    const hidden = this.#all.length - room;
    if (hidden > 0) surface.right(this.#rows.length, [span(` ${hidden} more `, look.muted)]);
    return this.#rows.length + 1;
  }

  /** A click chooses, and a double click runs. */
  mouse({ action, y, clicks }: Mouse): void {
    if (action !== "press" || !this.#rows[y]) return;
    if (clicks === 2) this.run();
    else this.#moved = this.#rows[y];
  }
}
