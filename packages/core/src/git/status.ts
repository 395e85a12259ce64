import type { Abortable, Repository } from "./repository.ts";

/** What `git status` says. A file may be both staged and modified or deleted. */
export interface Status {
  /** Unknown before the first commit. */
  readonly head: string | undefined;
  /** Unknown on a detached HEAD. */
  readonly branch: string | undefined;
  /** The index differs from HEAD. */
  readonly staged: readonly string[];
  /** The working tree differs from the index. */
  readonly modified: readonly string[];
  readonly deleted: readonly string[];
  readonly unmerged: readonly string[];
  readonly untracked: readonly string[];
  /** Listed only if `flags` asks. */
  readonly ignored: readonly string[];
}

const FLAGS = [
  "--porcelain=v2",
  "-z",
  "--branch",
  "--no-ahead-behind",
  "--no-renames",
  "--untracked-files=all",
];

/** See "Porcelain Format Version 2" in git-status(1). */
export async function readStatus(
  git: Pick<Repository, "run">,
  flags: readonly string[],
  { signal }: Abortable,
): Promise<Status> {
  const { fields } = await git.run(["status", ...FLAGS, ...flags], { signal });
  const paths = (kind: RegExp, words: number): string[] => {
    const prefix = new RegExp(`^(?:\\S+ ){${words}}`);
    return fields.filter((line) => kind.test(line)).map((line) => line.replace(prefix, ""));
  };
  return {
    head: paths(/^# branch\.oid \w/, 2)[0],
    branch: paths(/^# branch\.head (?!\(detached\)$)/, 2)[0],
    staged: paths(/^1 [^.]/, 8),
    modified: paths(/^1 .[^.D]/, 8),
    deleted: paths(/^1 .D/, 8),
    unmerged: paths(/^u /, 10),
    untracked: paths(/^\? /, 1),
    ignored: paths(/^! /, 1),
  };
}
