// A plan is checked by playing its steps on this model of the repository, which writes nothing.
import { currentBranch } from "../../git/facts.ts";
import type { Repository } from "../../git/repository.ts";
import { readStatus } from "../../git/status.ts";
import type { EditorHost } from "../../host/host.ts";
import { realPath } from "../../system/real-path.ts";
import { plural } from "../../text/plural.ts";
import type { Document } from "../evidence/excerpts.ts";
import { historyCommit } from "../evidence/history.ts";
import { within } from "../evidence/pins.ts";
import type { ChatSettings } from "../settings.ts";
import { type Action, type ActionType, refuse } from "./actions.ts";
import { operationUnderWay, readRefs } from "./git-state.ts";

const PICTURED_COMMITS = 6;
const NAMED_FILES = 20;

/** Commits that go from one ref to another. */
export interface RefPicture {
  readonly from: string;
  readonly to: string;
  /** The newest few, newest first. One that an earlier step of the plan will make has no `id`. */
  readonly commits: readonly { readonly id: string | undefined; readonly subject: string }[];
  readonly total: number;
}

/** What a step will do to one file. A side with no file is `undefined`, and one that is not text is empty. */
export interface StepDiff {
  readonly path: string;
  readonly before: string | undefined;
  readonly after: string | undefined;
}

/** A step that has passed its check. */
export interface CheckedStep {
  readonly text: string;
  readonly diffs?: readonly StepDiff[];
  readonly pictures?: readonly RefPicture[];
  /**
   * Does it, and may tell of a result. File steps have none: they are written together. A step that
   * waits on the network heeds `signal`, and any other the context's `deadline`.
   */
  readonly run?: (signal: AbortSignal) => Promise<string | void>;
}

/** Each checks one type of action, plays it on the forecast, and says how to do it. */
export type Checks<Types extends ActionType> = {
  readonly [Type in Types]: (action: Action<Type>, forecast: Forecast) => CheckedStep | Promise<CheckedStep>;
};

export interface PlanContext {
  readonly repository: Repository;
  readonly host: EditorHost | undefined;
  readonly settings: ChatSettings;
  /** What the model was shown. */
  readonly documents: ReadonlyMap<string, Document>;
  /** Ends a step's git, a moment after the plan is cancelled. */
  readonly deadline: AbortSignal | undefined;
}

/** Where a ref will point: a commit that exists, and the subjects of those that the plan puts on it, newest first. */
export interface Tip {
  readonly commit: string | undefined;
  readonly planned: readonly string[];
}

export const HEADS = "refs/heads/";

/** The files under the root that have unsaved edits. */
export async function unsavedFiles(root: string, host: EditorHost | undefined): Promise<string[]> {
  const documents = (await host?.documents()) ?? [];
  return documents.flatMap(({ path, dirty }) => (dirty && within(root, realPath(path))) || []);
}

/** "a.ts, b.ts and 3 more files". */
export function nameFiles(paths: readonly string[]): string {
  const rest = paths.length > NAMED_FILES ? ` and ${plural(paths.length - NAMED_FILES, "more file")}` : "";
  return paths.slice(0, NAMED_FILES).join(", ") + rest;
}

export class Forecast {
  readonly context: PlanContext;
  branch: string | undefined;
  /** By full name. `HEAD` is there while it is detached. */
  readonly refs = new Map<string, Tip>();
  staged = new Set<string>();
  /** The staged files that HEAD lacks. */
  added = new Set<string>();
  /** The staged files that the index lacks. */
  removed = new Set<string>();
  /** Tracked files that differ from the index. */
  modified = new Set<string>();
  untracked = new Set<string>();
  unmerged = new Set<string>();
  /** "merge", "rebase" and so on. */
  operation: string | undefined;
  /** What the user must agree to, in so many words, before the plan runs. */
  readonly confirmations = new Set<string>();
  #unsaved: readonly string[] = [];
  #switched = false;

  private constructor(context: PlanContext) {
    this.context = context;
  }

  static async of(context: PlanContext): Promise<Forecast> {
    const { repository, host } = context;
    const forecast = new Forecast(context);
    const staged = ["diff", "--cached", "--name-only", "--no-renames", "-z"];
    const [status, refs, branch, added, removed] = await Promise.all([
      readStatus(repository, [], {}),
      readRefs(repository),
      currentBranch(repository, {}),
      repository.run([...staged, "--diff-filter=A"]),
      repository.run([...staged, "--diff-filter=D"]),
    ]);
    forecast.branch = branch;
    for (const [ref, commit] of refs) forecast.refs.set(ref, { commit, planned: [] });
    forecast.head = { commit: status.head, planned: [] };
    forecast.staged = new Set(status.staged);
    forecast.added = new Set(added.fields);
    forecast.removed = new Set(removed.fields);
    forecast.modified = new Set([...status.modified, ...status.deleted]);
    forecast.untracked = new Set(status.untracked.filter((path) => !path.endsWith("/")));
    forecast.unmerged = new Set(status.unmerged);
    forecast.operation = operationUnderWay(repository);
    forecast.#unsaved = await unsavedFiles(repository.root, host);
    return forecast;
  }

  get #headRef(): string {
    return this.branch === undefined ? "HEAD" : HEADS + this.branch;
  }

  get head(): Tip {
    return this.refs.get(this.#headRef)!;
  }

  set head(tip: Tip) {
    this.refs.set(this.#headRef, tip);
  }

  get headName(): string {
    return this.branch ?? "HEAD";
  }

  /** Runs git as the user would at a prompt, hooks and all. */
  async git(args: readonly string[], options: Parameters<Repository["run"]>[1] = {}): Promise<void> {
    await this.context.repository.run(args, { signal: this.context.deadline, ...options, trusted: true });
  }

  advance(...subjects: string[]): void {
    this.head = { ...this.head, planned: [...subjects.toReversed(), ...this.head.planned] };
  }

  switchTo(branch: string): void {
    this.branch = branch;
    this.#switched = true;
  }

  /** What `name` will stand for, and a spelling of it that git cannot take for an option or a path. */
  async resolve(name: string): Promise<{ tip: Tip; revision: string }> {
    const refs =
      name === "HEAD"
        ? [this.#headRef]
        : [HEADS, "refs/tags/", "refs/remotes/"].map((folder) => folder + name);
    const ref = refs.find((each) => this.refs.has(each));
    if (ref) {
      const tip = this.refs.get(ref)!;
      if (!tip.commit && tip.planned.length === 0) refuse(`${name} has no commit yet.`);
      return { tip, revision: name === "HEAD" ? name : ref };
    }
    if (/[~^]|^@$/.test(name) && (this.#switched || this.head.planned.length > 0))
      refuse(`${name} is unclear after the earlier steps. Give a commit id.`);
    const commit = await historyCommit(this.context.repository, name);
    return commit
      ? { tip: { commit, planned: [] }, revision: commit }
      : refuse(`there is no branch, tag or commit ${name}.`);
  }

  /** The full names under which remotes have `branch`. */
  onRemotes(branch: string): string[] {
    return [...this.refs.keys()].filter((ref) => /^refs\/remotes\/[^/]+\/(.+)/.exec(ref)?.[1] === branch);
  }

  /** The commits that `tip` has and `bases` lack. */
  async picture(from: string, tip: Tip, to: string, bases: readonly Tip[]): Promise<RefPicture> {
    const planned = tip.planned.filter((subject) => !bases.some((base) => base.planned.includes(subject)));
    const range = [tip.commit, ...bases.flatMap(({ commit }) => (commit ? `^${commit}` : []))];
    const options = { input: `${range.join("\n")}\n`, paths: [] };
    const { repository } = this.context;
    const [log, count] = tip.commit
      ? await Promise.all([
          repository.run(["log", "-z", `-${PICTURED_COMMITS}`, "--format=%h%n%s", "--stdin"], options),
          repository.run(["rev-list", "--count", "--stdin"], options),
        ])
      : [];
    const commits = [
      ...planned.map((subject) => ({ id: undefined, subject })),
      ...(log?.fields ?? []).map((entry) => entry.split("\n")).map(([id, subject = ""]) => ({ id, subject })),
    ];
    return {
      from,
      to,
      commits: commits.slice(0, PICTURED_COMMITS),
      total: planned.length + Number(count?.text ?? 0),
    };
  }

  /** The files of `among` that are, or are inside, each of `paths`. */
  expand(paths: readonly string[], among: readonly Iterable<string>[], lack: string): string[] {
    const known = among.flatMap((set) => [...set]);
    const files = paths.flatMap((given) => {
      const path = given.replace(/^\.\/|\/$/g, "");
      const found = known.filter((file) => path === "." || file === path || file.startsWith(`${path}/`));
      return found.length > 0 ? found : refuse(`${given} ${lack}.`);
    });
    return [...new Set(files)].sort();
  }

  /** Refuses if one of `paths`, or with none any file, has unsaved edits. */
  requireSaved(paths?: readonly string[]): void {
    const unsaved = this.#unsaved.find((path) => paths?.includes(path) ?? true);
    if (unsaved !== undefined) refuse(`${unsaved} has unsaved edits. Save it first.`);
  }

  /** For a step that rewrites the working tree, and cannot run while `changes` are not committed. */
  requireCalm(...changes: Iterable<string>[]): void {
    if (this.operation) refuse(`a ${this.operation} is under way. Finish or abort it first.`);
    if (this.unmerged.size > 0) refuse(`${nameFiles([...this.unmerged])} must be resolved first.`);
    this.requireSaved();
    const paths = [...new Set(changes.flatMap((set) => [...set]))];
    if (paths.length > 0) refuse(`the changes to ${nameFiles(paths)} must be committed or stashed first.`);
  }
}
