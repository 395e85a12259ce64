// Keeping buffers and their files in step, without ever losing either side's text.
import { accessSync, constants, existsSync } from "node:fs";
import { errorCode, errorMessage, ShijimiError } from "@shijimi/core";
import { writeWhole } from "@shijimi/core/system";
import type { App } from "../app/app.ts";
import type { TextBuffer } from "./buffer.ts";
import { encode } from "./bytes.ts";
import { readText } from "./disk.ts";

const CAUSES: Record<string, string> = {
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "the file would be too large",
  EACCES: "it or its folder is read-only",
  EPERM: "it or its folder is read-only",
  EROFS: "the file system is read-only",
};

const saving = new WeakSet<TextBuffer>();

/** Takes in what the disk has now. A dirty buffer keeps its text and is marked as in conflict, unless `force`d. */
export function reload(app: App, buffer: TextBuffer, force = false): void {
  if (buffer.path === undefined || saving.has(buffer)) return;
  const file = readText(buffer.path);
  buffer.missing = !file;
  app.redraw();
  if (!file) return;
  const changed = file.text !== buffer.saved.toString();
  if (buffer.dirty && !force && file.text !== buffer.doc.toString()) {
    if (changed && !buffer.conflict) app.say(conflictMessage(app, buffer), "warning");
    buffer.conflict = changed;
    return;
  }
  if (changed || force) buffer.replace(file.text);
  buffer.saved = buffer.doc;
  buffer.bom = file.bom;
}

function conflictMessage(app: App, buffer: TextBuffer): string {
  return `${app.editor.nameOf(buffer)} changed on disk, and has unsaved edits here. :w! keeps yours; :reload takes the disk's, and u undoes that.`;
}

/** Writes a buffer to its file, or to another real path. It refuses to overwrite text it has not seen, unless `force`d. */
export async function save(
  app: App,
  buffer: TextBuffer,
  { path = buffer.path, force = false } = {},
): Promise<void> {
  if (path === undefined) throw new ShijimiError("no-name", "This text has no file yet. Name one: :w path");
  const renamed = path !== buffer.path;
  if (renamed && app.editor.find(path)) throw new ShijimiError("exists", `${path} is open in another buffer`);
  if (renamed && !force && existsSync(path))
    throw new ShijimiError("exists", `${path} exists already. :w! overwrites it.`);
  if (!renamed && !force) {
    reload(app, buffer);
    if (buffer.conflict) throw new ShijimiError("conflict", conflictMessage(app, buffer));
  }
  const { doc, bom } = buffer;
  saving.add(buffer);
  try {
    // Replacing a file needs only its folder to be writable, which would defeat a read-only file.
    if (existsSync(path)) accessSync(path, constants.W_OK);
    await writeWhole(path, encode({ text: doc.toString(), bom }));
  } catch (cause) {
    const why = CAUSES[errorCode(cause) ?? ""] ?? errorMessage(cause);
    throw new ShijimiError(
      "not-saved",
      `Not saved: ${why}. ${path} is unchanged and your text is still here; :w path saves it elsewhere.`,
      { cause },
    );
  } finally {
    saving.delete(buffer);
  }
  if (renamed) app.editor.emit("closed", buffer);
  buffer.path = path;
  buffer.saved = doc;
  buffer.missing = false;
  if (renamed) app.editor.emit("opened", buffer);
  app.editor.emit("saved", buffer);
  app.emit("workspace-changed");
  app.redraw();
}

/** Reloads buffers as their files change. */
export async function watchFiles(app: App): Promise<void> {
  const { editor } = app;
  const check = (buffer: TextBuffer | undefined): void => {
    try {
      if (buffer) reload(app, buffer);
    } catch (error) {
      app.report(error);
    }
  };
  const checkAll = (): void => editor.buffers.forEach(check);
  app.on("workspace-changed", checkAll).on("window-focus", checkAll);

  const { FSWatcher } = await import("chokidar");
  // Changes that follow one another closely are reported once, so each is looked at again when it has settled.
  const watcher = new FSWatcher({ depth: 0, awaitWriteFinish: { stabilityThreshold: 50, pollInterval: 25 } });
  watcher.on("all", (_event, path) => check(editor.find(path))).on("error", (error) => app.report(error));
  const watch = ({ path }: TextBuffer): unknown => path !== undefined && watcher.add(path);
  editor.buffers.forEach(watch);
  editor.on("opened", watch).on("closed", ({ path }) => path !== undefined && watcher.unwatch(path));
}
