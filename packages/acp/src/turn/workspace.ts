import { relative, resolve } from "node:path";
import type { EditorHost, OpenDocument } from "@shijimi/core";
import { isWithin, realPath } from "@shijimi/core/system";

/** The host's files, compared by real path, so that no link or other spelling gets past a check. */
export class Workspace {
  readonly host: EditorHost;

  constructor(host: EditorHost) {
    this.host = host;
  }

  /** The path relative to the root, or `undefined` if it lies outside. */
  inside(path: string): string | undefined {
    const [root, real] = [realPath(this.host.root), realPath(resolve(this.host.root, path))];
    return isWithin(root, real) ? relative(root, real) : undefined;
  }

  /** How to name a file to the user. */
  name(path: string): string {
    return this.inside(path) ?? path;
  }

  /** The open documents among `paths`. */
  async open(paths: readonly string[]): Promise<OpenDocument[]> {
    const documents = await this.host.documents();
    if (documents.length === 0) return [];
    const wanted = new Set(paths.map(realPath));
    return documents.filter(({ path }) => wanted.has(realPath(path)));
  }

  /** The names of the files with unsaved edits among `paths`, or inside the folders among them. */
  async unsaved(paths: readonly string[], { folders = false } = {}): Promise<string[]> {
    const dirty = (await this.host.documents()).flatMap(({ path, dirty }) => (dirty ? realPath(path) : []));
    if (dirty.length === 0) return [];
    const wanted = paths.map(realPath);
    const hit = dirty.filter((path) =>
      wanted.some((each) => (folders ? isWithin(each, path) : path === each)),
    );
    return hit.map((path) => this.name(path));
  }

  /** Has the host read again those of `paths` that are open and clean. */
  async reload(paths: readonly string[]): Promise<void> {
    for (const { path, dirty } of await this.open(paths)) if (!dirty) await this.host.reload?.(path);
  }
}
