import type { Awaitable } from "@shijimi/core";
import type { Input, Key } from "../screen/input.ts";
import { KeyHint } from "../widgets/key-hint.ts";
import type { App } from "./app.ts";
import type { Command } from "./feature.ts";
import type { View } from "./view.ts";

/** Input waits no longer than this for a slow command, in milliseconds, so Ctrl+Q always gets through. */
const MAX_WAIT_MS = 10_000;
/** Counts above this would only hang the editor. */
const MAX_COUNT = 10_000_000;
/** Text fields use these. Any other Alt key with no command is taken as Esc and then that key. */
const FIELD_KEYS = ["Alt+Enter", "Alt+Backspace"];

/** Sends each input to its command or view, strictly in order. */
export class Dispatcher {
  readonly #app: App;
  /** The command that is waiting for each overlay's answer. */
  readonly #askers = new WeakMap<View, Promise<unknown>>();
  #queue: Input[] = [];
  #next = 0;
  #running = false;
  #prefix = "";
  #count = 0;

  constructor(app: App) {
    this.#app = app;
  }

  push(inputs: readonly Input[]): void {
    for (const input of inputs) this.#queue.push(input);
    if (!this.#running) void this.#drain();
  }

  async #drain(): Promise<void> {
    const { layout } = this.#app;
    this.#running = true;
    for (let input; (input = this.#queue[this.#next++]);) {
      const overlay = layout.overlay;
      try {
        const work = this.#handle(input);
        if (work instanceof Promise) {
          this.#app.background(work);
          await this.#wait(work, overlay);
        }
      } catch (error) {
        this.#app.report(error);
      }
      const asker = overlay && overlay !== layout.overlay ? this.#askers.get(overlay) : undefined;
      if (asker) await this.#wait(asker, undefined);
    }
    [this.#queue, this.#next, this.#running] = [[], 0, false];
    this.#app.paint();
  }

  /** Waits for a command. An overlay that it opens needs the next keys, so the wait goes on when that closes. */
  async #wait(work: Promise<unknown>, before: View | undefined): Promise<void> {
    const { layout } = this.#app;
    const asking = (): View | undefined => (layout.overlay === before ? undefined : layout.overlay);
    if (!asking()) {
      const { promise, resolve: release } = Promise.withResolvers();
      using _timer = setTimeout(release, MAX_WAIT_MS);
      layout.onOverlay = () => release(undefined);
      work.then(release, release);
      await promise;
    }
    const overlay = asking();
    if (overlay) this.#askers.set(overlay, work);
  }

  #handle(input: Input): Awaitable<unknown> {
    const app = this.#app;
    if (input.type === "background") return app.display.backgroundIs(input.light);
    app.layout.pointer = input.type === "pointer" ? input : undefined;
    if (input.type === "pointer") return undefined;
    if (input.type === "focus") {
      app.windowFocused = input.focused;
      return app.emit("window-focus", input.focused);
    }
    if (input.type !== "mouse" || input.action === "press") {
      app.noteInput();
      app.layout.popup = undefined;
    }
    if (input.type === "key") return this.#key(input);
    [this.#prefix, this.#count, app.editor.view.nextKey] = ["", 0, undefined];
    if (app.layout.cramped) return undefined;
    return input.type === "paste" ? app.layout.focused.paste?.(input.text) : app.layout.mouse(input);
  }

  #key(key: Key): Awaitable<unknown> {
    const app = this.#app;
    const view = app.layout.focused;
    // Nothing is typed blind into a window too small to show it, but saving and quitting still work.
    const blind = app.layout.cramped && !app.layout.overlay;
    const contexts = blind
      ? ["app", "global"]
      : app.layout.overlay
        ? view.contexts
        : [...view.contexts, "global"];
    const prefix = this.#prefix;
    this.#prefix = "";
    if (
      !prefix &&
      contexts.includes("menu") &&
      /^\d$/.test(key.name) &&
      (this.#count > 0 || key.name !== "0")
    ) {
      this.#count = Math.min(this.#count * 10 + Number(key.name), MAX_COUNT);
      return undefined;
    }
    const sequence = prefix ? `${prefix} ${key.name}` : key.name;
    const available = (command: Command): boolean => command.available?.(app) ?? true;
    const command = app.commands.bound(contexts, sequence).find(available);
    const following = command ? undefined : app.commands.following(contexts, sequence, available);
    if (following?.size) {
      this.#prefix = sequence;
      app.layout.popup = new KeyHint(sequence, following);
      return undefined;
    }
    const count = this.#count || 1;
    this.#count = 0;
    if (command) return command.run(app, { argument: "", count });
    if (prefix || blind) return undefined;
    // A terminal panel takes these as sent.
    if (
      key.withoutAlt &&
      !FIELD_KEYS.includes(key.name) &&
      (contexts.includes("app") || app.layout.overlay)
    ) {
      this.#queue.splice(this.#next, 0, { type: "key", name: "Esc", raw: "\x1b" }, key.withoutAlt);
      return undefined;
    }
    return view.key?.(key);
  }
}
