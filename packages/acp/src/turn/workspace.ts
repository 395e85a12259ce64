import { realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import type { EditorHost, OpenDocument } from "@shijimi/core";

/** The path with links resolved, as far as it exists. */
export function realPath(path: string): Promise<string> {
  return realpath(path).catch(async () =>
    dirname(path) === path ? path : join(await realPath(dirname(path)), basename(path)),
  );
}

/** The host's files, compared by real path, so that no link or other spelling gets past a check. */
export class Workspace {
  constructor(readonly host: EditorHost) {}

  /** The path relative to the root, or `undefined` if it lies outside. */
  async inside(path: string): Promise<string | undefined> {
    const name = relative(await realPath(this.host.root), await realPath(resolve(this.host.root, path)));
    return name.split(sep)[0] === ".." || isAbsolute(name) ? undefined : name;
  }

  /** How to name a file to the user. */
  async name(path: string): Promise<string> {
    return (await this.inside(path)) ?? path;
  }

  /** The open documents among `paths`. */
  async open(paths: readonly string[]): Promise<OpenDocument[]> {
    const documents = await this.host.documents();
    if (documents.length === 0) return [];
    const wanted = new Set(await Promise.all(paths.map(realPath)));
    const real = await Promise.all(documents.map(({ path }) => realPath(path)));
    return documents.filter((_, index) => wanted.has(real[index]!));
  }

  /** The names of the files with unsaved edits among `paths`, or inside the folders among them. */
  async unsaved(paths: readonly string[], { folders = false } = {}): Promise<string[]> {
    const dirty = (await this.host.documents()).filter((document) => document.dirty);
    if (dirty.length === 0) return [];
    const wanted = await Promise.all(paths.map(realPath));
    const real = await Promise.all(dirty.map(({ path }) => realPath(path)));
    const hit = real.filter((path) =>
      wanted.some((each) => path === each || (folders && path.startsWith(each + sep))),
    );
    return Promise.all(hit.map((path) => this.name(path)));
  }

  /** Has the host read again those of `paths` that are open and clean. */
  async reload(paths: readonly string[]): Promise<void> {
    for (const { path, dirty } of await this.open(paths)) if (!dirty) await this.host.reload?.(path);
  }
}
