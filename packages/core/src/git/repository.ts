import { join, resolve } from "node:path";
import { errorCode, ShijimiError } from "../conventions.ts";
import { checkFolder } from "../system/check-folder.ts";
import { type GitOptions, type GitResult, runGit, runIn } from "./run.ts";

/** Options of work that can be cancelled. */
export interface Abortable {
  readonly signal?: AbortSignal | undefined;
}

/** Options of {@link Repository.open} and {@link Repository.find}. */
export interface RepositoryOptions extends Abortable {
  /** The workspace: any folder inside the working tree. */
  readonly root: string;
}

/** A git working tree. It holds no resource, so there is nothing to close. */
export class Repository {
  /** The top of the working tree. */
  readonly root: string;
  /** The git directory of this working tree: its HEAD and index. */
  readonly gitDir: string;
  /** The git directory that all linked working trees share: refs, objects and config. */
  readonly commonDir: string;

  private constructor(root: string, gitDir: string, commonDir: string) {
    this.root = root;
    this.gitDir = gitDir;
    this.commonDir = commonDir;
  }

  /** @throws ShijimiError `no-directory`, `not-a-repository`, `git-missing`, or `git-failed` if git will not read it. */
  static async open({ root: cwd, signal }: RepositoryOptions): Promise<Repository> {
    checkFolder("root", cwd);
    const ask = (...flags: string[]): Promise<GitResult> =>
      runGit(["rev-parse", "--path-format=absolute", ...flags], {
        cwd,
        signal,
        accept: "any",
        // A folder committed to a repository can be shaped like a git directory, config and all.
        config: { "safe.bareRepository": "explicit" },
      });
    const flags = ["--show-toplevel", "--git-dir", "--git-common-dir"];
    const { exitCode, stderr, text } = await ask(...flags);
    if (/not a git repository|must be run in a work tree|cannot use bare repository/.test(stderr))
      throw new ShijimiError(
        "not-a-repository",
        `${cwd} is not in a git repository. \`git init\` makes one.`,
      );
    if (exitCode !== 0) throw new ShijimiError("git-failed", `git cannot read ${cwd}: ${stderr.trim()}`);
    if (text.startsWith("--"))
      throw new ShijimiError("git-missing", "This git is too old. Install 2.31 or later.");
    let paths = text.split("\n");
    // Only a newline in a folder's name makes the one answer ambiguous.
    if (paths.length > flags.length)
      paths = await Promise.all(flags.map(async (flag) => (await ask(flag)).text));
    const [root, gitDir, commonDir] = paths.map((path) => resolve(path)) as [string, string, string];
    return new Repository(root, gitDir, commonDir);
  }

  /** Like {@link Repository.open}, but gives `undefined` outside a repository and where git is not installed. */
  static async find(options: RepositoryOptions): Promise<Repository | undefined> {
    try {
      return await Repository.open(options);
    } catch (error) {
      if (errorCode(error) === "not-a-repository" || errorCode(error) === "git-missing") return undefined;
      throw error;
    }
  }

  /** {@link runGit} at the root. */
  run(args: readonly string[], options: Omit<GitOptions, "cwd"> = {}): Promise<GitResult> {
    // Git finds its directory anew at each run. Only the usual one is sure to be the one that was found.
    const usual = this.gitDir === join(this.root, ".git") && !options.environment?.GIT_DIR;
    return runIn(usual ? this.gitDir : undefined, args, { ...options, cwd: this.root });
  }

  /** The paths in the index, relative to the root, with `/`. Some may be deleted on disk, or be submodules. */
  async trackedFiles({ signal }: Abortable = {}): Promise<string[]> {
    return (await this.run(["ls-files", "-z", "--deduplicate"], { signal })).fields;
  }

  /** The paths that are neither tracked nor ignored. A nested repository is one path, ending in `/`. */
  async untrackedFiles({ signal }: Abortable = {}): Promise<string[]> {
    return (await this.run(["ls-files", "-z", "--others", "--exclude-standard"], { signal })).fields;
  }

  /** The full id of the commit that `revision` names, if there is one. */
  async commit(revision: string, { signal }: Abortable = {}): Promise<string | undefined> {
    const revisions = [`${revision}^{commit}`];
    const { text } = await this.run(["rev-parse", "--verify", "-q"], { revisions, accept: [0, 1], signal });
    return text || undefined;
  }

  /** The newest commit that both revisions contain, if they share history. */
  async mergeBase(one: string, other: string, { signal }: Abortable = {}): Promise<string | undefined> {
    const { text } = await this.run(["merge-base"], { revisions: [one, other], accept: [0, 1], signal });
    return text || undefined;
  }
}
