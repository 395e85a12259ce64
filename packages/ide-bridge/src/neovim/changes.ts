import { join, relative } from "node:path";
import { ShijimiError } from "@shijimi/core";
import type { ChangeSet, FileContent } from "@shijimi/core/git";
import { isWithin, realPath } from "@shijimi/core/system";

/** One changed file, as `show_change` in shell/neovim-diffs.lua takes it. */
export interface ShownChange {
  readonly path: string;
  readonly heading: string;
  readonly before: string;
  readonly after: string;
}

/** A place in a list of changed files. Only the file there is read. */
export class ChangeCursor {
  readonly #changes: ChangeSet;
  #index = 0;

  /** Starts at the first file that is `path` or under it. Throws `no-changes` if there is none. */
  constructor(changes: ChangeSet, path = changes.root) {
    const root = realPath(changes.root);
    const start = realPath(path);
    this.#changes = changes;
    this.#index = changes.files.findIndex((file) => isWithin(start, join(root, file.path)));
    if (this.#index < 0)
      throw new ShijimiError("no-changes", `There are no changes in ${relative(root, start) || root}`);
  }

  /** Goes round at either end. */
  step(by: number): void {
    const { length } = this.#changes.files;
    this.#index = (((this.#index + by) % length) + length) % length;
  }

  async read(): Promise<ShownChange> {
    const { root, files } = this.#changes;
    const file = files[this.#index]!;
    const place = `${this.#index + 1}/${files.length} ${file.path}`;
    const { kind, encoding, before, after } = await this.#changes.load(file);
    const text = (side: FileContent | undefined): string =>
      kind === "text" && side ? side.bytes.toString(encoding).replaceAll("\r\n", "\n") : "";
    const status = file.oldPath === undefined ? file.status : `renamed from ${file.oldPath}`;
    return {
      path: join(root, file.path),
      heading: `${place} (${kind === "text" ? status : `${status}, ${kind}`})`,
      before: text(before),
      after: text(after),
    };
  }
}
