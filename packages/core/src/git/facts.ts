import type { BranchFact, Facts } from "../rules/facts.ts";
import { findConflicts } from "./conflicts.ts";
import type { Abortable, Repository } from "./repository.ts";
import { readStatus } from "./status.ts";

/** The facts that git alone can give. Both are unknown outside a repository. */
export type RepositoryFacts = Pick<Facts, "conflicts" | "branch">;

/** Where a fork's clone keeps the repository it was forked from, and then the clone's own. */
const REMOTES = ["refs/remotes/upstream/", "refs/remotes/origin/"];
const LOCAL = "refs/heads/";

/** Reads the facts once. `branch` is unknown on a detached HEAD, before the first commit and with no default branch. */
export async function repositoryFacts(
  repository: Repository,
  options: Abortable = {},
): Promise<RepositoryFacts> {
  // The status takes longest, so it starts first.
  const [status, lead] = await Promise.all([
    readStatus(repository, [], options),
    readLead(repository, options),
  ]);
  const branch = lead && status.branch !== undefined ? { name: status.branch, ...lead } : undefined;
  return { conflicts: await findConflicts(repository, status, options), branch };
}

/** The name of the checked-out branch, even one with no commit yet. */
export async function currentBranch(
  repository: Repository,
  { signal }: Abortable,
): Promise<string | undefined> {
  const { text } = await repository.run(["symbolic-ref", "-q", "HEAD"], { accept: [0, 1], signal });
  return text.startsWith(LOCAL) ? text.slice(LOCAL.length) : undefined;
}

/** How far HEAD is ahead of the default branch. */
async function readLead(
  repository: Repository,
  { signal }: Abortable,
): Promise<Omit<BranchFact, "name"> | undefined> {
  const usual = [...REMOTES, LOCAL].flatMap((folder) =>
    ["HEAD", "main", "master"].map((name) => folder + name),
  );
  const { text } = await repository.run(["for-each-ref", "--format=%(refname) %(symref)"], {
    revisions: usual,
    signal,
  });
  const targets = new Map(text.split("\n").map((line) => line.split(" ") as [string, string]));
  const origin = "refs/remotes/origin/";
  const defaultBranch =
    targets.get(`${origin}HEAD`)?.slice(origin.length) ||
    ["main", "master"].find((guess) => [...REMOTES, LOCAL].some((folder) => targets.has(folder + guess)));
  if (!defaultBranch) return undefined;

  // A fork's default branch often lags, and what it lacks of its parent's is not this branch's work.
  const remote = REMOTES.flatMap((folder) =>
    [folder + defaultBranch, `${folder}HEAD`].filter((ref) => targets.has(ref)),
  );
  const revisions = [
    "HEAD",
    ...(remote.length > 0 ? remote : [LOCAL + defaultBranch]).map((ref) => `^${ref}`),
  ];
  const count = await repository.run(["rev-list", "--count"], {
    revisions,
    paths: [],
    accept: "any",
    signal,
  });
  return count.exitCode === 0 ? { defaultBranch, ahead: Number(count.text) } : undefined;
}
