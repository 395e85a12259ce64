import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { isAbsolute } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { Repository } from "../../git/repository.ts";
import { type Exclusion, exclusionByContent, exclusionsByPath } from "./exclusions.ts";

/** Larger files are data, not source. */
export const MAX_SOURCE_BYTES = 4 * 2 ** 20;
/** How much of HEAD is held in memory at once. */
const BATCH_BYTES = 16 * 2 ** 20;
/** A scan gives the event loop a turn this often, so that an editor keeps answering keys. */
const SLICE_MS = 8;

interface Blob {
  readonly id: string;
  readonly size: number;
}

/** Reads a regular file into `buffer`, following no link. One that fills the buffer is too large. */
export function readInto(buffer: Buffer, path: string): Buffer | Exclusion {
  let file: number | undefined;
  try {
    file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const stats = fstatSync(file);
    if (!stats.isFile()) return "missing";
    if (stats.size >= buffer.length) return "too-large";
    return buffer.subarray(0, readSync(file, buffer, 0, stats.size, 0));
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ELOOP" ? "symlink" : "missing";
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

export async function readBlobs(
  repository: Repository,
  blobs: readonly Blob[],
  signal: AbortSignal | undefined,
): Promise<(Buffer | "missing")[]> {
  const input = blobs.map(({ id }) => `${id}\n`).join("");
  const { stdout } = await repository.run(["cat-file", "--batch", "--buffer"], {
    input,
    signal,
  });
  let offset = 0;
  return blobs.map(({ size }) => {
    const body = stdout.indexOf("\n", offset) + 1;
    const missing = stdout.toString("latin1", offset, body).endsWith("missing\n");
    offset = missing ? body : body + size + 1;
    return missing ? "missing" : stdout.subarray(body, body + size);
  });
}

/** The files that chat may read, as they are on disk or at HEAD. All that it reads of them comes through here. */
export class Sources {
  readonly repository: Repository;
  /** Each readable path, with its blob when reading HEAD. */
  readonly #files: ReadonlyMap<string, Blob | undefined>;
  readonly #excluded: ReadonlyMap<string, Exclusion>;
  readonly committedOnly: boolean;
  readonly signal: AbortSignal | undefined;
  readonly #buffer = Buffer.allocUnsafeSlow(MAX_SOURCE_BYTES + 1);

  private constructor(
    repository: Repository,
    files: ReadonlyMap<string, Blob | undefined>,
    excluded: ReadonlyMap<string, Exclusion>,
    committedOnly: boolean,
    signal: AbortSignal | undefined,
  ) {
    this.repository = repository;
    this.#files = files;
    this.#excluded = excluded;
    this.committedOnly = committedOnly;
    this.signal = signal;
  }

  /** With `only`, it knows of no other path. */
  static async open(
    repository: Repository,
    options: { committedOnly?: boolean; signal?: AbortSignal; only?: string },
  ): Promise<Sources> {
    const { committedOnly = false, signal, only } = options;
    const listing = committedOnly ? ["ls-tree", "-z", "-r", "--long", "HEAD"] : ["ls-files", "-z", "--stage"];
    const unborn = committedOnly && !(await repository.commit("HEAD"));
    const paths = only === undefined ? undefined : [only];
    const outside = only !== undefined && isAbsolute(only);
    const entries = unborn || outside ? [] : (await repository.run(listing, { paths, signal })).fields;
    const files = new Map<string, Blob | undefined>();
    const links: string[] = [];
    for (const entry of entries) {
      const tab = entry.indexOf("\t");
      const path = entry.slice(tab + 1);
      if (entry.startsWith("120")) links.push(path);
      if (!entry.startsWith("100")) continue;
      const [, , id, size] = committedOnly ? entry.slice(0, tab).split(/ +/) : [];
      files.set(path, id === undefined ? undefined : { id, size: Number(size) });
    }
    const excluded = await exclusionsByPath(repository, [...files.keys()], signal);
    // Better to say of an untracked pin that it is ignored or secret, where it is.
    if (only !== undefined && !outside && entries.length === 0)
      for (const [path, reason] of await exclusionsByPath(repository, [only])) excluded.set(path, reason);
    for (const path of links) excluded.set(path, "symlink");
    for (const [path, blob] of files)
      if (blob && blob.size > MAX_SOURCE_BYTES) excluded.set(path, "too-large");
    for (const path of excluded.keys()) files.delete(path);
    return new Sources(repository, files, excluded, committedOnly, signal);
  }

  /** Some may yet be refused for what they hold. */
  get paths(): string[] {
    return [...this.#files.keys()];
  }

  /** Visits each of `paths` that can be read. The bytes are only good during the visit. */
  async scan(paths: readonly string[], visit: (path: string, bytes: Buffer) => void): Promise<void> {
    await this.#each(paths, (path, content) => {
      if (typeof content !== "string") visit(path, content);
    });
  }

  /** A file's text, secrets and all, or why it is withheld. */
  async read(path: string): Promise<{ text: string } | { reason: Exclusion }> {
    let result: { text: string } | { reason: Exclusion } = {
      reason: this.#excluded.get(path) ?? "untracked",
    };
    await this.#each([path], (_path, content) => {
      result =
        typeof content === "string" ? { reason: content } : { text: new TextDecoder().decode(content) };
    });
    return result;
  }

  async #each(
    paths: readonly string[],
    visit: (path: string, content: Buffer | Exclusion) => void,
  ): Promise<void> {
    const readable = paths.filter((path) => this.#files.has(path));
    let pause = performance.now() + SLICE_MS;
    for (let next = 0; next < readable.length;) {
      const batch = this.committedOnly ? await this.#blobs(readable, next) : undefined;
      for (let index = 0; index < (batch?.length ?? readable.length); index++) {
        const path = readable[next++]!;
        const content = batch?.[index] ?? readInto(this.#buffer, `${this.repository.root}/${path}`);
        visit(path, typeof content === "string" ? content : (exclusionByContent(content) ?? content));
        if (performance.now() < pause) continue;
        await setImmediate();
        this.signal?.throwIfAborted();
        pause = performance.now() + SLICE_MS;
      }
    }
  }

  /** The committed contents of as many paths from `start` on as fit in a batch. */
  async #blobs(paths: readonly string[], start: number): Promise<(Buffer | Exclusion)[]> {
    const blobs: Blob[] = [];
    for (let size = 0; size < BATCH_BYTES && start + blobs.length < paths.length; size += blobs.at(-1)!.size)
      blobs.push(this.#files.get(paths[start + blobs.length]!)!);
    return readBlobs(this.repository, blobs, this.signal);
  }
}
