import { addAbortListener } from "node:events";
import { type FSWatcher, watch } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { errorCode } from "../conventions.ts";
import { Emitter } from "../emitter.ts";
import { ancestors } from "./edits.ts";
import { currentBranch, type RepositoryFacts, repositoryFacts } from "./facts.ts";
import { type Abortable, Repository } from "./repository.ts";

/** One git command writes several files. They are gathered for this long, or for as long as a read takes. */
const SETTLE_MS = 50;
/** Watches are a scarce resource. The other conflicts are looked at whenever anything else happens. */
const MAX_WATCHED_CONFLICTS = 100;
const GIT_FILES = /^(HEAD|index|packed-refs|config)$/;
const UNKNOWN: RepositoryFacts = { conflicts: undefined, branch: undefined };

/** Options of {@link RepositoryWatcher.open}. */
export interface RepositoryWatcherOptions extends Abortable {
  /** The workspace. It need not be a repository yet. */
  readonly root: string;
}

/** Events of {@link RepositoryWatcher}. */
export interface RepositoryWatcherEvents {
  /** The facts differ. */
  facts: [facts: RepositoryFacts];
  /** HEAD, the branch's copy on a remote, or the remotes themselves changed: its pull request may have too. */
  refs: [];
  /** A read, a watch or a listener failed. The last facts stand. */
  error: [error: Error];
}

type Filter = (name: string) => boolean;

/**
 * Keeps the repository's facts current by watching git's own files, and the files in conflict. It never polls,
 * and does not watch the whole tree: call {@link RepositoryWatcher.refresh} after something may have written to it.
 */
export class RepositoryWatcher extends Emitter<RepositoryWatcherEvents> {
  readonly #root: string;
  readonly #closing = new AbortController();
  #repository: Repository | undefined;
  #facts = UNKNOWN;
  #refs = "";
  #watches: FSWatcher[] = [];
  #timer: NodeJS.Timeout | undefined;
  #lastReadMs = 0;
  #running: Promise<void> = Promise.resolve();
  #queued: Promise<void> | undefined;

  private constructor(root: string) {
    super();
    this.#root = resolve(root);
  }

  /** Resolves once the first facts are known. */
  static async open({ root, signal }: RepositoryWatcherOptions): Promise<RepositoryWatcher> {
    signal?.throwIfAborted();
    const watcher = new RepositoryWatcher(root);
    const first = watcher.#read();
    // A change during the first read starts another, which must not overtake it.
    watcher.#running = first.catch(() => undefined);
    using _listener = signal && addAbortListener(signal, () => watcher.#closing.abort(signal.reason));
    try {
      await first;
      signal?.throwIfAborted();
      return watcher;
    } catch (error) {
      await watcher.close();
      throw error;
    }
  }

  get facts(): RepositoryFacts {
    return this.#facts;
  }

  /** Unknown until the folder is a repository. */
  get repository(): Repository | undefined {
    return this.#repository;
  }

  /** Reads the facts again. Calls made during a read share the next one. It never rejects. */
  refresh(): Promise<void> {
    this.#queued ??= this.#running = this.#running.then(async () => {
      this.#queued = undefined;
      await this.#read().catch((error: Error) => {
        if (!this.#closing.signal.aborted) this.emit("error", error);
      });
    });
    return this.#queued;
  }

  /** Stops watching. */
  async close(): Promise<void> {
    this.#closing.abort();
    clearTimeout(this.#timer);
    this.#watch([]);
    await this.#running;
  }

  /** `close`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #read(): Promise<void> {
    const { signal } = this.#closing;
    const started = performance.now();
    const repository = (this.#repository = await Repository.find({ root: this.#root, signal }));
    const branch = repository && (await currentBranch(repository, { signal }));
    const places: [string, Filter][] = [[this.#root, (name) => name === ".git"]];
    if (repository) places.push(...(await gitPlaces(repository, branch, this.#facts.branch?.defaultBranch)));
    // `git init` makes the folder before it is a repository.
    else places.push([join(this.#root, ".git"), () => true]);

    // Watching comes before reading, so that nothing falls between the two.
    const known = this.#facts.conflicts;
    this.#watch([...places, ...conflictPlaces(repository, known)]);
    const [facts, refs] = repository
      ? await Promise.all([repositoryFacts(repository, { signal }), readRefs(repository, branch, signal)])
      : [UNKNOWN, ""];
    signal.throwIfAborted();
    this.#lastReadMs = performance.now() - started;

    // What is new since the watches were set may have changed already: one more read covers both.
    const unwatched = facts.conflicts?.some((path) => !known?.includes(path));
    const moved = refs !== this.#refs;
    if (unwatched || (moved && repository && branch !== (await currentBranch(repository, { signal }))))
      this.#soon();
    this.#refs = refs;
    if (!isDeepStrictEqual(facts, this.#facts)) this.emit("facts", (this.#facts = facts));
    if (moved) this.emit("refs");
  }

  #soon(): void {
    if (this.#closing.signal.aborted) return;
    this.#timer ??= setTimeout(
      () => {
        this.#timer = undefined;
        void this.refresh();
      },
      Math.max(SETTLE_MS, this.#lastReadMs),
    );
  }

  /** Sets every watch anew, since git removes and remakes the folders of refs. */
  #watch(places: readonly [string, Filter][]): void {
    const old = this.#watches;
    this.#watches = (this.#closing.signal.aborted ? [] : places).flatMap(([folder, matters]) => {
      try {
        const watcher = watch(folder, (_event, name) => (name === null || matters(name)) && this.#soon());
        return watcher.on("error", () => this.#soon());
      } catch (error) {
        if (errorCode(error) !== "ENOENT" && errorCode(error) !== "ENOTDIR")
          this.emit("error", error as Error);
        return [];
      }
    });
    for (const watcher of old) watcher.close();
  }
}

/** Git replaces a file by renaming another over it, so it is the folders that are watched. */
async function gitPlaces(
  { gitDir, commonDir }: Repository,
  ...branches: (string | undefined)[]
): Promise<[string, Filter][]> {
  const remotes = await readdir(join(commonDir, "refs", "remotes")).catch(() => []);
  const refs = ["heads", ...remotes.map((remote) => `remotes/${remote}`)].flatMap((folder) =>
    branches.flatMap((branch) => ancestors(`refs/${folder}/${branch ?? "HEAD"}`)),
  );
  const folders = [...refs, "refs/remotes", "reftable"].map((folder) => join(commonDir, folder));
  const isRef: Filter = (name) => !name.endsWith(".lock");
  return [
    ...[...new Set([gitDir, commonDir])].map((folder): [string, Filter] => [
      folder,
      (name) => GIT_FILES.test(name),
    ]),
    ...[...new Set([...folders, join(gitDir, "reftable")])].map((folder): [string, Filter] => [
      folder,
      isRef,
    ]),
  ];
}

function conflictPlaces(
  repository: Repository | undefined,
  conflicts: readonly string[] = [],
): [string, Filter][] {
  if (!repository) return [];
  return conflicts
    .slice(0, MAX_WATCHED_CONFLICTS)
    .map((path) => [dirname(join(repository.root, path)), (name) => name === basename(path)]);
}

/** Everything that a branch's pull request depends on, as one text to compare. */
async function readRefs(
  repository: Repository,
  branch: string | undefined,
  signal: AbortSignal,
): Promise<string> {
  const copies = { revisions: [`refs/remotes/*/${branch ?? "HEAD"}`], signal };
  const [head, remote, config] = await Promise.all([
    repository.commit("HEAD", { signal }),
    repository.run(["for-each-ref"], copies),
    repository.run(["config", "--get-regexp", String.raw`^(remote|branch)\.`], { accept: [0, 1], signal }),
  ]);
  return [branch, head, remote.text, config.text].join("\n");
}
