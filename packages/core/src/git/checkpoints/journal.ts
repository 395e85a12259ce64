// What a turn in progress keeps on disk, so that another process can end it if this one is killed.
// A journal is lines of JSON: the turn's start, then each save that the user made during it.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs/promises";
import { basename, join } from "node:path";
import { errorCode } from "../../conventions.ts";
import { isRunning } from "../../system/is-running.ts";
import type { FileEdit } from "../edits.ts";
import type { Snapshot } from "./snapshot.ts";

const NAME = /^running-v1-(\d+)-/;
/** A process may be given the id of a killed one, as is usual in a container. These are really this one's. */
const ours = new Set<string>();

/** How a turn began. */
export interface Start {
  readonly label: string;
  /** The turn's index in its cache, relative to the store's folder. */
  readonly index: string;
  readonly before: Snapshot;
}

function toLine(record: Start | FileEdit): string {
  const line = JSON.stringify(record, function (this: Record<string, unknown>, key, value: unknown) {
    const raw = this[key];
    if (Buffer.isBuffer(raw)) return { "/": "bytes", value: raw.toString("base64") };
    if (raw instanceof Set) return { "/": "set", value: [...raw] };
    return raw instanceof Map ? { "/": "map", value: [...raw] } : value;
  });
  return `${line}\n`;
}

function fromLine(line: string): unknown {
  return JSON.parse(line, (_key, item: { "/"?: string; value: never } | null) => {
    if (item?.["/"] === "bytes") return Buffer.from(item.value, "base64");
    if (item?.["/"] === "set") return new Set(item.value);
    return item?.["/"] === "map" ? new Map(item.value) : item;
  });
}

/** One turn's journal, owned by this process until it is removed. */
export class Journal {
  readonly #path: string;
  #writing: Promise<unknown> = Promise.resolve();

  constructor(directory: string) {
    this.#path = join(directory, `running-v1-${process.pid}-${randomUUID()}`);
    ours.add(basename(this.#path));
  }

  /** Takes over each journal whose process is gone. Of several editors that try, one gets it. */
  static async *abandoned(directory: string): AsyncGenerator<Journal> {
    for (const name of await fs.readdir(directory).catch(() => [])) {
      const pid = Number(NAME.exec(name)?.[1]);
      if (!pid || (pid === process.pid ? ours.has(name) : isRunning(pid))) continue;
      const journal = new Journal(directory);
      try {
        await fs.rename(join(directory, name), journal.#path);
      } catch (error) {
        await journal.remove();
        if (errorCode(error) === "ENOENT") continue;
        throw error;
      }
      yield journal;
    }
  }

  append(record: Start | FileEdit): Promise<void> {
    const written = this.#writing.then(() => fs.appendFile(this.#path, toLine(record)));
    this.#writing = written.catch(() => undefined);
    return written;
  }

  /** A last line that was cut short does not count. With no start, the turn never began. */
  async read(): Promise<[Start?, ...FileEdit[]]> {
    const lines = (await fs.readFile(this.#path, "utf8")).split("\n").slice(0, -1);
    return lines.map(fromLine) as [Start?, ...FileEdit[]];
  }

  async remove(): Promise<void> {
    await this.#writing;
    await fs.rm(this.#path, { force: true });
    ours.delete(basename(this.#path));
  }
}
