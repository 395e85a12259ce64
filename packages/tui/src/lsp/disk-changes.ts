import { stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { Repository } from "@shijimi/core/git";
import { FileChangeType, type FileEvent } from "vscode-languageserver-protocol/node";
import { handles, type ServerKind } from "./catalog.ts";
import { uriOf } from "./convert.ts";

/**
 * Tells a server that does not watch which of its files an agent or a command changed. It compares when asked,
 * since watching a whole tree costs a descriptor for every folder. Outside a repository it finds nothing.
 */
export class DiskChanges {
  readonly #kind: ServerKind;
  readonly #root: string;
  #stamps: Promise<Map<string, string>>;

  constructor(kind: ServerKind, root: string) {
    this.#kind = kind;
    this.#root = root;
    this.#stamps = this.#look().catch(() => new Map<string, string>());
  }

  /** What changed since the last call. */
  async take(): Promise<FileEvent[]> {
    const last = this.#stamps;
    this.#stamps = last.then((stamps) => this.#look().catch(() => stamps));
    const [before, now] = await Promise.all([last, this.#stamps]);
    return [...new Set([...before.keys(), ...now.keys()])]
      .filter((path) => before.get(path) !== now.get(path))
      .map((path) => {
        // tsc looks into a folder again only when told that it is new.
        const known = before.has(path) && basename(path) !== this.#kind.packages?.folder;
        const type = !now.has(path) ? "Deleted" : known ? "Changed" : "Created";
        return { uri: uriOf(path), type: FileChangeType[type] };
      });
  }

  async #look(): Promise<Map<string, string>> {
    const stamps = new Map<string, string>();
    const repository = await Repository.find({ root: this.#root });
    if (!repository) return stamps;
    const names = (await Promise.all([repository.trackedFiles(), repository.untrackedFiles()])).flat();
    const { fileTypes, roots, alsoReads = [], packages } = this.#kind;
    const read = { fileTypes: [...fileTypes, ...roots, ...alsoReads] };
    const ours = names.flatMap((name) => [
      ...(handles(read, name) ? [name] : []),
      ...(packages?.manifest === basename(name) ? [join(name, "..", packages.folder)] : []),
    ]);
    // One by one, to leave the thread pool free for saves.
    for (const name of ours) {
      const path = join(repository.root, name);
      const stats = await stat(path).catch(() => undefined);
      if (stats) stamps.set(path, `${stats.mtimeMs} ${stats.size}`);
    }
    return stamps;
  }
}
