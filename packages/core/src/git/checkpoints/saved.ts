// A saved checkpoint is a folder that never changes: `checkpoint.json`, and `contents`, its files' bytes end to end.
import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import * as fs from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { errorMessage, ShijimiError } from "../../conventions.ts";
import type { ChangedFile } from "../changes.ts";
import { type FileContent, statIfAny } from "../edits.ts";
import { ABANDONED_MS } from "./cache.ts";

const VERSION = 1;
/** The oldest checkpoints go past either limit. The newest two always stay, so that an undo can be undone. */
const MAX_CHECKPOINTS = 200;
const MAX_TOTAL_BYTES = 1024 * 2 ** 20;
/** The time and a random part, so that ids sort by age. */
const ID = /^\d{15}-[0-9a-f]{8}$/;

/** A changed file with its contents on both sides. */
export interface Change<Content = FileContent> {
  readonly file: ChangedFile;
  readonly before: Content | undefined;
  readonly after: Content | undefined;
}

/** Where a file's bytes are in `contents`. */
export interface Extent extends Omit<FileContent, "bytes"> {
  readonly offset: number;
  readonly size: number;
}

export interface Saved {
  readonly version: number;
  readonly id: string;
  readonly kind: "turn" | "write";
  readonly label: string;
  readonly time: number;
  readonly uncovered: readonly string[];
  readonly interrupted?: boolean;
  /** The checkpoint that this one takes back. */
  readonly undoes?: string;
  readonly changes: readonly Change<Extent>[];
}

let lastTime = 0;

/** A turn that changed nothing is not kept. */
export async function save(
  directory: string,
  head: Pick<Saved, "kind" | "label" | "uncovered" | "interrupted" | "undoes">,
  changes: AsyncIterable<Change> | Iterable<Change>,
): Promise<Saved> {
  const time = (lastTime = Math.max(lastTime + 1, Date.now()));
  const id = `${String(time).padStart(15, "0")}-${randomUUID().slice(0, 8)}`;
  const temporary = join(directory, `tmp-${id}`);
  const extents: Change<Extent>[] = [];
  let offset = 0;
  const place = ({ bytes, ...rest }: FileContent): Extent => {
    offset += bytes.length;
    return { ...rest, offset: offset - bytes.length, size: bytes.length };
  };
  async function* contents(): AsyncGenerator<Buffer> {
    for await (const { file, before, after } of changes) {
      extents.push({ file, before: before && place(before), after: after && place(after) });
      yield Buffer.concat([before, after].flatMap((side) => (side ? [side.bytes] : [])));
    }
  }
  const saved = { version: VERSION, id, time, ...head, changes: extents };
  try {
    await fs.mkdir(temporary);
    await fs.writeFile(join(temporary, "contents"), contents(), { flush: true });
    if (extents.length === 0 && !head.undoes) return saved;
    await fs.writeFile(join(temporary, "checkpoint.json"), JSON.stringify(saved), { flush: true });
    await fs.rename(temporary, join(directory, id));
  } finally {
    await fs.rm(temporary, { recursive: true, force: true });
  }
  return saved;
}

/** @throws ShijimiError `checkpoint-gone` or `checkpoint-version`. */
export async function load(directory: string, id: string): Promise<Saved> {
  if (!ID.test(id)) throw new RangeError(`"${id}" is not the id of a checkpoint`);
  let saved: Saved;
  try {
    saved = JSON.parse(await fs.readFile(join(directory, id, "checkpoint.json"), "utf8")) as Saved;
  } catch (cause) {
    throw new ShijimiError("checkpoint-gone", `That checkpoint is no longer kept (${errorMessage(cause)})`, {
      cause,
    });
  }
  if (saved.version === VERSION) return saved;
  const message = `That checkpoint has format ${saved.version}, not ${VERSION}. Update shijimi to use it.`;
  throw new ShijimiError("checkpoint-version", message);
}

/** Those that this version can read, newest first. */
export async function loadAll(directory: string, newerThan = ""): Promise<Saved[]> {
  const ids = (await fs.readdir(directory).catch(() => [])).filter(
    (name) => ID.test(name) && name > newerThan,
  );
  const loaded = await Promise.all(
    ids
      .sort()
      .reverse()
      .map((id) => load(directory, id).catch(() => [])),
  );
  return loaded.flat();
}

export async function read(directory: string, id: string, extent?: Extent): Promise<FileContent | undefined> {
  if (!extent) return undefined;
  const { offset: start, size, ...rest } = extent;
  const path = join(directory, id, "contents");
  const bytes =
    size === 0 ? Buffer.alloc(0) : await buffer(createReadStream(path, { start, end: start + size - 1 }));
  if (bytes.length !== size) throw new ShijimiError("checkpoint-gone", `${path} is damaged: it is too short`);
  return { ...rest, bytes };
}

export async function remove(directory: string, name: string): Promise<void> {
  await fs.rm(join(directory, name), { recursive: true, force: true });
}

/** Keeps the store within its limits. Checkpoints of another format are left alone. */
export async function prune(directory: string): Promise<void> {
  const names = (await fs.readdir(directory)).sort().reverse();
  const ids = names.filter((name) => ID.test(name));
  const sizes = await Promise.all(ids.map((id) => statIfAny(join(directory, id, "contents"))));
  let total = 0;
  for (const [index, id] of ids.entries()) {
    total += sizes[index]?.size ?? 0;
    const surplus = index >= MAX_CHECKPOINTS || (index >= 2 && total > MAX_TOTAL_BYTES);
    if (surplus && (await load(directory, id).catch(() => undefined))) await remove(directory, id);
  }
  for (const name of names) {
    if (Date.now() - Number(/^tmp-(\d+)-/.exec(name)?.[1]) > ABANDONED_MS) await remove(directory, name);
  }
}
