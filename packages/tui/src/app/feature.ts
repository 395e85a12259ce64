import type { Awaitable, BuiltInSuggestion } from "@shijimi/core";
import type { App } from "./app.ts";
import type { View } from "./view.ts";

export interface Invocation {
  /** What followed the name after `:`. Empty from a key or the palette. */
  readonly argument: string;
  /** The number typed before the key, else 1. */
  readonly count: number;
}

/** One row of the command table, which gives the keys, `:` commands, palette, hints and docs. */
export interface Command {
  readonly title: string;
  /** The names after `:`, main one first. A name may be two words, as in `agent cancel`. */
  readonly names?: readonly string[];
  /** How its argument reads in help: `[path]`. */
  readonly argument?: string;
  /** Key sequences by context, such as `{ global: ["Alt+T"], menu: ["Space t"] }`. */
  readonly keys?: Readonly<Record<string, readonly string[]>>;
  /** When false, it is in no list and its keys do nothing. */
  available?(app: App): boolean;
  /**
   * What it throws is shown. The next input waits for a returned promise, or until an overlay opens,
   * so that typing ahead is safe; give anything slow to `app.background`.
   */
  run(app: App, invocation: Invocation): Awaitable<unknown>;
}

/** What running each suggestion does. Nothing waits for it. */
export type Actions = {
  readonly [S in BuiltInSuggestion as S["id"]]?: (app: App, suggestion: S) => Awaitable<unknown>;
};

/** One folder's part of the editor. Every feature's table loads at start-up, so keep its imports light. */
export interface Feature {
  /** The heading of its commands in help and docs. */
  readonly title: string;
  readonly commands: readonly Command[];
  readonly actions?: Actions;
  /** The view behind a tab of the side column. */
  readonly sideTab?: { readonly title: "Agent" | "Chat"; load(app: App): Promise<View> };
  /** Runs once, soon after the first frame. */
  start?(app: App): Awaitable<void>;
}

/** A part of the editor that loads at first use. */
export interface Lazy<T> {
  (app: App): Promise<T>;
  /** The part, if it has loaded. */
  current(app: App): T | undefined;
}

/** Makes each editor's part once. If making it fails, the next use tries again. */
export function lazy<T>(make: (app: App) => Promise<T>): Lazy<T> {
  const started = new WeakMap<App, Promise<T>>();
  const loaded = new WeakMap<App, T>();
  const start = async (app: App): Promise<T> => {
    const part = await make(app);
    loaded.set(app, part);
    return part;
  };
  const get = (app: App): Promise<T> => {
    let part = started.get(app);
    if (!part) {
      started.set(app, (part = start(app)));
      part.catch(() => started.delete(app));
    }
    return part;
  };
  return Object.assign(get, { current: (app: App) => loaded.get(app) });
}
