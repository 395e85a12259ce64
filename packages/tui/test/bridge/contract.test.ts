// The editor's own host, in this process, with keys for its user.
import { PassThrough, Writable } from "node:stream";
import { hostContract } from "@shijimi/ide-bridge/testing";
import { expect, it } from "vitest";
import { App } from "../../src/app/app.ts";
import { CommandTable } from "../../src/app/command-table.ts";
import { Dispatcher } from "../../src/app/dispatcher.ts";
import { features } from "../../src/app/features.ts";
import { editorFeatures } from "../../src/editor/feature.ts";
import { editorHost } from "../../src/editor/host.ts";
import { readInput } from "../../src/screen/reader.ts";
import { applySettings } from "../../src/settings/feature.ts";

const ANSWERS = { accept: "\r", reject: "\x1b", "accept-without-first-hunk": "x\r" };

const keyboard = new PassThrough();
let dispatcher;
readInput(keyboard, (inputs) => dispatcher.push(inputs));

async function start(root) {
  const screen = new Writable({ write: (_chunk, _encoding, done) => done() });
  const app = new App(root, Object.assign(screen, { columns: 100, rows: 30, getColorDepth: () => 8 }));
  app.commands = new CommandTable(features);
  applySettings(app);
  for (const feature of editorFeatures) await feature.start?.(app);
  dispatcher = new Dispatcher(app);
  const host = editorHost(app);
  return {
    host,
    async type(path, text) {
      host.reveal({ path });
      keyboard.write(`ggi${text}\x1b`);
      await expect.poll(() => app.editor.active.dirty && app.editor.mode).toBe("normal");
    },
    async startTyping() {
      keyboard.write("i");
      await expect.poll(() => app.editor.mode).toBe("insert");
    },
    setDiagnostics: (path, found) =>
      app.diagnostics.set(
        path,
        found.map((one) => ({ ...one, path })),
      ),
    showsDiff: () => app.layout.focused.contexts.includes("proposal"),
    answerDiff: (answer) => void keyboard.write(ANSWERS[answer]),
    close: () => app.display.stop(),
  };
}

for (const check of hostContract)
  it(`the editor ${check.name}`, async () => expect(await check.run(start)).toBe("passed"));
