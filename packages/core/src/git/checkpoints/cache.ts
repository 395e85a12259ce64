// The private git directory in which snapshots are taken. It is only a cache: saved checkpoints do not need it.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs/promises";
import { dirname, join } from "node:path";
import { statIfAny } from "../edits.ts";
import type { Abortable, Repository } from "../repository.ts";
import { type GitOptions, type GitResult, nulTerminated, runGit, runIn } from "../run.ts";
import { readStatus, type Status } from "../status.ts";
import { copyIndex } from "../working-changes.ts";

/** A new cache is started past either limit, which drops the copies that no snapshot needs any more. */
const MAX_CACHE_AGE_MS = 7 * 24 * 3600_000;
const MAX_CACHE_BYTES = 1024 * 2 ** 20;
/** What a process left behind this long ago belongs to no running turn. */
export const ABANDONED_MS = 24 * 3600_000;
/** A larger converted file, as under LFS, counts against the same limits as an untracked one. */
const MAX_CONVERTED_BYTES = 2 ** 20;
/** With no repository there may be no `.gitignore` either. */
const DEFAULT_IGNORES = "node_modules/\n.venv/\nvenv/\n__pycache__/\n.cache/\n";
/** In `ls-files --debug`, an entry's size on disk is the last thing but its flags. With no size, it is doubted. */
const SIZE = "  size: ";
const NAME = /^cache-v1-(\d+)-/;

/** Whatever the user's settings say, the cache holds files as they are on disk. */
const RAW_ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding !diff\n";
const RAW_CONFIG = {
  "core.autocrlf": "false",
  "core.ignoreStat": "false",
  "core.looseCompression": "1",
  "core.sparseCheckout": "false",
  "core.splitIndex": "false",
  "core.untrackedCache": "false",
  "core.useReplaceRefs": "false",
  "index.skipHash": "true",
  "index.sparse": "false",
  "user.email": "shijimi@localhost",
  "user.name": "shijimi",
};

/** The folder that snapshots are taken of, and where they are kept. */
export interface Place {
  readonly root: string;
  readonly repository: Repository | undefined;
  readonly directory: string;
}

/** A cache with an index of its own, so that several turns and editors can work at once without a lock. */
export class Cache {
  readonly place: Place;
  readonly gitDir: string;
  readonly index: string;
  /** It was made just now, and names the same files as the user's index. */
  mirrorsIndex = false;
  /** Read while the cache was being made. It holds until it is used or the index changes. */
  #firstStatus: Status | undefined;

  private constructor(place: Place, gitDir: string) {
    this.place = place;
    this.gitDir = gitDir;
    this.index = join(gitDir, `turn-${randomUUID()}`);
  }

  /** Takes up the newest cache, or starts one. */
  static async open(place: Place, { fresh, signal }: Abortable & { fresh?: boolean }): Promise<Cache> {
    const names = (await fs.readdir(place.directory)).filter((name) => NAME.test(name)).sort();
    const current = !fresh && (await isUsable(place.directory, names.at(-1))) ? names.pop() : undefined;
    await Promise.all(names.map((name) => removeIfIdle(join(place.directory, name))));
    const name = current ?? `cache-v1-${Date.now()}-${randomUUID().slice(0, 8)}`;
    const cache = new Cache(place, join(place.directory, name));
    try {
      if (current) await copyIndex(join(cache.gitDir, "index"), cache.index);
      else await cache.#create(signal);
    } catch (error) {
      await cache.release();
      throw error;
    }
    return cache;
  }

  /** Goes on from the `index` that a killed process left, named from the store's folder. It may still be locked, so it is copied. */
  static async resume(place: Place, index: string): Promise<Cache | undefined> {
    if (!/^cache-v1-[\w-]+[\\/]turn-[\w-]+$/.test(index)) return undefined;
    const cache = new Cache(place, join(place.directory, dirname(index)));
    if ((await sizeOf(cache.gitDir)) === undefined) return undefined;
    await copyIndex(join(place.directory, index), cache.index);
    return cache;
  }

  run(args: readonly string[], options: Omit<GitOptions, "cwd"> = {}): Promise<GitResult> {
    const { root } = this.place;
    const config = { ...RAW_CONFIG, ...options.config };
    const environment = {
      GIT_DIR: this.gitDir,
      GIT_WORK_TREE: root,
      GIT_INDEX_FILE: this.index,
      GIT_OPTIONAL_LOCKS: "1",
    };
    // It may have come with the repository, in an archive, so its config is no more trusted than that one's.
    return runIn(this.gitDir, args, { ...options, cwd: root, config, environment });
  }

  async status({ signal }: Abortable): Promise<Status> {
    const known = this.#firstStatus;
    this.#firstStatus = undefined;
    if (known) return known;
    await this.copyIgnores();
    return readStatus(this, ["--ignored=matching", "--ignore-submodules=dirty"], { signal });
  }

  /** Sets index entries, as `mode id<TAB>path` lines. */
  async setEntries(lines: readonly string[], { signal }: Abortable): Promise<void> {
    if (lines.length === 0) return;
    this.#firstStatus = undefined;
    await this.run(["update-index", "-z", "--index-info"], { input: nulTerminated(lines), signal });
  }

  async removeEntries(paths: readonly string[], { signal }: Abortable): Promise<void> {
    if (paths.length === 0) return;
    this.#firstStatus = undefined;
    await this.run(["update-index", "-z", "--force-remove", "--stdin"], {
      input: nulTerminated(paths),
      signal,
    });
  }

  /** Replaces one of the cache's files, atomically. */
  async write(name: string, content: string | Buffer): Promise<void> {
    const temporary = join(this.gitDir, `tmp-${randomUUID()}`);
    await fs.writeFile(temporary, content);
    await fs.rename(temporary, join(this.gitDir, name));
  }

  /** Takes over the ignore rules that are not in the tree. */
  async copyIgnores(): Promise<void> {
    const { repository } = this.place;
    const rules = repository
      ? await fs.readFile(join(repository.commonDir, "info", "exclude")).catch(() => "")
      : DEFAULT_IGNORES;
    await this.write(join("info", "exclude"), rules);
  }

  /** Lets the next snapshot start from this index, and notes how many bytes were added. */
  async publish(bytes: number): Promise<void> {
    const temporary = join(this.gitDir, `tmp-${randomUUID()}`);
    if (await copyIndex(this.index, temporary)) await fs.rename(temporary, join(this.gitDir, "index"));
    await this.write("size", String(((await sizeOf(this.gitDir)) ?? 0) + bytes));
  }

  async release(): Promise<void> {
    const published = (await sizeOf(this.gitDir)) !== undefined;
    await fs.rm(published ? this.index : this.gitDir, { recursive: true, force: true });
  }

  async #create(signal: AbortSignal | undefined): Promise<void> {
    const { root, repository } = this.place;
    const [format, head, settings] = await Promise.all([
      repository?.run(["rev-parse", "--show-object-format"], { signal }),
      repository?.commit("HEAD", { signal }),
      repository?.run(["config", "-z", "--get-regexp", "^core.(excludesfile|ignorecase)$"], {
        accept: [0, 1],
        signal,
      }),
    ]);
    await runGit(["init", "-q", "--template=", `--object-format=${format?.text ?? "sha1"}`], {
      cwd: root,
      environment: { GIT_DIR: this.gitDir, GIT_WORK_TREE: root, GIT_DEFAULT_REF_FORMAT: "files" },
      signal,
    });
    await fs.mkdir(join(this.gitDir, "info"));
    await this.write(join("info", "attributes"), RAW_ATTRIBUTES);
    for (const setting of settings?.fields ?? []) {
      const [key = "", value = "true"] = setting.split("\n");
      await this.run(["config", "--", key, value], { signal });
    }
    if (repository) await this.#borrow(repository, head, signal);
  }

  /** Starts from the user's index and objects, so that unchanged files are neither read nor copied. */
  async #borrow(
    repository: Repository,
    head: string | undefined,
    signal: AbortSignal | undefined,
  ): Promise<void> {
    await this.write(join("objects", "info", "alternates"), `${join(repository.commonDir, "objects")}\n`);
    if (!(await copyIndex(join(repository.gitDir, "index"), this.index))) return;
    for (const name of await fs.readdir(repository.gitDir)) {
      if (name.startsWith("sharedindex."))
        await fs.copyFile(join(repository.gitDir, name), join(this.gitDir, name));
    }
    if (head) await this.write("HEAD", `${head}\n`);
    // In most repositories no entry is in doubt, so the first status is read while they are being checked.
    const status = this.status({ signal });
    const doubts = this.#findDoubts(repository, signal);
    await Promise.allSettled([status, doubts]);
    this.#firstStatus = await status;
    const { doubted, dropped } = await doubts;
    await this.setEntries(doubted, { signal });
    await this.removeEntries(dropped, { signal });
    this.mirrorsIndex = dropped.length === 0;
  }

  /**
   * An entry says that git would store a file as some blob, not that they are the same bytes. A `doubted` one is
   * to be set again, so that it forgets its stat data and its file gets read.
   */
  async #findDoubts(
    repository: Repository,
    signal: AbortSignal | undefined,
  ): Promise<Record<"doubted" | "dropped", string[]>> {
    const [listing, filtered] = await Promise.all([
      this.run(["ls-files", "-z", "--stage", "-v", "--debug"], { signal }),
      repository.run(["ls-files", "-z", "--", ":(exclude,attr:!filter !ident !working-tree-encoding)"], {
        environment: { GIT_LITERAL_PATHSPECS: "0" },
        signal,
      }),
    ]);
    const entries = parseEntries(listing.text);
    const input = entries.map(({ id }) => `${id}\n`).join("");
    const check = await this.run(["cat-file", "--batch-check=%(objectsize)", "--buffer"], { input, signal });
    const blobSizes = check.text.split("\n");

    const converted = new Set(filtered.fields);
    const doubts = { doubted: [] as string[], dropped: [] as string[] };
    entries.forEach(({ tag, mode, id, path, size }, index) => {
      const absent = mode === "160000" || blobSizes[index]?.endsWith("missing");
      // Converting line endings always changes the size.
      if (!absent && tag === "H" && size === blobSizes[index] && !converted.has(path)) return;
      if (absent || Number(size) > MAX_CONVERTED_BYTES) doubts.dropped.push(path);
      else doubts.doubted.push(`${mode} ${id}\t${path}`);
    });
    return doubts;
  }
}

type Entry = Readonly<Record<"tag" | "mode" | "id" | "path" | "size", string>>;

/** Reads `ls-files -z --stage -v --debug`: `T mode id stage<TAB>path<NUL>`, then indented lines of stat data. */
function parseEntries(text: string): Entry[] {
  const entries: Entry[] = [];
  for (let at = 0, end; (end = text.indexOf("\0", at)) >= 0;) {
    const tab = text.indexOf("\t", at);
    const [tag, mode, id] = [text[at]!, text.slice(at + 2, at + 8), text.slice(at + 9, tab - 2)];
    let size = "";
    for (at = end + 1; text[at] === " "; at = text.indexOf("\n", at) + 1 || text.length) {
      if (text.startsWith(SIZE, at)) size = text.slice(at + SIZE.length, text.indexOf("\t", at));
    }
    entries.push({ tag, mode, id, path: text.slice(tab + 1, end), size });
  }
  return entries;
}

/** Known only once a first snapshot has been published. */
async function sizeOf(gitDir: string): Promise<number | undefined> {
  return fs.readFile(join(gitDir, "size"), "utf8").then(Number, () => undefined);
}

async function isUsable(directory: string, name: string | undefined): Promise<boolean> {
  if (!name || Date.now() - Number(NAME.exec(name)?.[1]) > MAX_CACHE_AGE_MS) return false;
  return ((await sizeOf(join(directory, name))) ?? Infinity) < MAX_CACHE_BYTES;
}

async function removeIfIdle(gitDir: string): Promise<void> {
  const names = await fs.readdir(gitDir).catch((): string[] => []);
  // One with no size is still being made.
  const signs = names.includes("size") ? names.filter((name) => name.startsWith("turn-")) : ["."];
  for (const name of signs) {
    if (Date.now() - ((await statIfAny(join(gitDir, name)))?.ctimeMs ?? 0) < ABANDONED_MS) return;
  }
  await fs.rm(gitDir, { recursive: true, force: true });
}
