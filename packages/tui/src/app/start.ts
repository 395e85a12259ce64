// Everything that can wait until the first frame is on screen.
import { Console } from "node:console";
import { Writable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { readInput } from "../screen/reader.ts";
import { applySettings } from "../settings/feature.ts";
import { isTrusted } from "../trust/store.ts";
import type { App } from "./app.ts";
import { CommandTable } from "./command-table.ts";
import { Dispatcher } from "./dispatcher.ts";
import { features } from "./features.ts";
import { sideView } from "./side-column.ts";

export async function start(app: App): Promise<void> {
  // Dependencies print, and nothing may print over the screen.
  globalThis.console = new Console(new Writable({ write: (_chunk, _encoding, done) => done() }));
  process.removeAllListeners("warning");

  app.commands = new CommandTable(features);
  applySettings(app);
  app.trusted = isTrusted(app.root);
  const loading = new Set<string>();
  app.layout.loadSideTab = (tab) => {
    if (!loading.has(tab)) app.background(sideView(app, tab));
    loading.add(tab);
  };
  for (const feature of features) app.background((async () => await feature.start?.(app))());
  await setImmediate();

  const dispatcher = new Dispatcher(app);
  readInput(process.stdin, (inputs) => dispatcher.push(inputs));
}
