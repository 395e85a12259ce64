import { statSync } from "node:fs";
import { relative } from "node:path";
import { errorMessage, plural, ShijimiError } from "@shijimi/core";
import { isWithin, realPath } from "@shijimi/core/system";
import type { App } from "../app/app.ts";
import type { Feature } from "../app/feature.ts";
import { parseLocation } from "../paths.ts";
import { ask } from "../widgets/ask.ts";
import { choose } from "../widgets/confirm.ts";
import type { TextBuffer } from "./buffer.ts";
import { reload, save, watchFiles } from "./files.ts";
import { EditorInput } from "./input.ts";
import { Recovery } from "./recovery.ts";

const unsaved = (app: App): TextBuffer[] => app.editor.buffers.filter(({ dirty }) => dirty);

/** Where a buffer is to be saved, if not in its own file. For text with no file, the user is asked. */
async function destination(app: App, buffer: TextBuffer, argument = ""): Promise<string | undefined> {
  const typed = argument || (buffer.path === undefined && (await ask(app, { label: "Save as: " }))?.trim());
  return typed ? realPath(parseLocation(typed, app.root).path) : undefined;
}

async function write(app: App, argument: string, force: boolean): Promise<void> {
  const { active } = app.editor;
  await save(app, active, {
    path: await destination(app, active, argument),
    force,
  });
  app.say(`Saved ${app.editor.nameOf(active)}`);
}

async function writeAll(app: App): Promise<void> {
  const buffers = unsaved(app);
  const failures: string[] = [];
  for (const buffer of buffers)
    await save(app, buffer, { path: await destination(app, buffer) }).catch((error: unknown) =>
      failures.push(errorMessage(error)),
    );
  if (failures.length > 0) throw new ShijimiError("not-saved", failures.join("\n"));
  app.say(`Saved ${plural(buffers.length, "file")}`);
}

/** Closing first tells crash recovery that the text was given up on purpose. */
function discardAndQuit(app: App): Promise<void> {
  for (const buffer of unsaved(app)) app.editor.close(buffer);
  return app.quit();
}

async function quit(app: App): Promise<void> {
  const names = unsaved(app).map((buffer) => app.editor.nameOf(buffer));
  const answer =
    names.length === 0
      ? "d"
      : await choose(app, "Quit with unsaved changes?", names.join("\n"), {
          s: "save and quit",
          d: "discard",
        });
  if (answer === "s") await writeAll(app);
  if (answer) await discardAndQuit(app);
}

async function open(app: App, argument: string): Promise<void> {
  if (!argument) throw new ShijimiError("bad-argument", "Name a file: :o path");
  const { path, position } = parseLocation(argument, app.root);
  const inside = relative(app.root, path);
  if (isWithin(app.root, path) && statSync(path, { throwIfNoEntry: false })?.isDirectory())
    return (await import("../find/project.ts")).pickFile(app, inside && `${inside}/`);
  app.editor.reveal({ path, range: position && { start: position, end: position } });
}

function close({ editor }: App, force: boolean): void {
  if (editor.active.dirty && !force) {
    throw new ShijimiError(
      "unsaved",
      `${editor.nameOf(editor.active)} has unsaved changes. :w saves them; :bc! discards them.`,
    );
  }
  editor.close(editor.active);
}

function cycle({ editor }: App, by: number): void {
  editor.activate(editor.buffers.at((editor.buffers.indexOf(editor.active) + by) % editor.buffers.length)!);
}

export const filesFeature: Feature = {
  title: "Files",
  commands: [
    {
      title: "Save",
      names: ["write", "w"],
      argument: "[path]",
      keys: { app: ["Ctrl+S"] },
      run: (app, { argument }) => write(app, argument, false),
    },
    {
      title: "Save over what is on disk",
      names: ["write!", "w!"],
      argument: "[path]",
      run: (app, { argument }) => write(app, argument, true),
    },
    { title: "Save every file", names: ["write-all", "wa"], run: writeAll },
    {
      title: "Save and quit",
      names: ["write-quit", "wq", "x"],
      argument: "[path]",
      run: (app, { argument }) => write(app, argument, false).then(() => quit(app)),
    },
    {
      title: "Save every file and quit",
      names: ["write-quit-all", "wqa", "xa"],
      run: (app) => writeAll(app).then(() => quit(app)),
    },
    { title: "Quit", names: ["quit", "q", "qa"], keys: { global: ["Ctrl+Q"] }, run: quit },
    { title: "Quit and discard unsaved changes", names: ["quit!", "q!", "qa!"], run: discardAndQuit },
    {
      title: "Open a file",
      names: ["open", "o", "e"],
      argument: "path[:line]",
      run: (app, { argument }) => open(app, argument),
    },
    {
      title: "Read the file again from disk",
      names: ["reload"],
      run: (app) => reload(app, app.editor.active, true),
    },
    { title: "Close the buffer", names: ["buffer-close", "bc"], run: (app) => close(app, false) },
    {
      title: "Close the buffer and discard its changes",
      names: ["buffer-close!", "bc!"],
      run: (app) => close(app, true),
    },
    {
      title: "Go to the next buffer",
      names: ["buffer-next", "bn"],
      keys: { normal: ["g n"] },
      run: (app, { count }) => cycle(app, count),
    },
    {
      title: "Go to the previous buffer",
      names: ["buffer-previous", "bp"],
      keys: { normal: ["g p"] },
      run: (app, { count }) => cycle(app, -count),
    },
  ],
  start(app) {
    app.editor.view.input = new EditorInput(app);
    new Recovery(app).restore();
    return watchFiles(app);
  },
};
