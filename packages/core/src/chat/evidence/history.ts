// What the model is told of git: where the repository stands, what has changed, and single commits.
import { currentBranch } from "../../git/facts.ts";
import type { Repository } from "../../git/repository.ts";
import { readStatus } from "../../git/status.ts";
import { maskSecrets } from "../../secrets/mask.ts";
import { plural } from "../../text/plural.ts";
import { exclusionByContent, exclusionsByPath } from "./exclusions.ts";
import { readBlobs, type Sources } from "./sources.ts";

const MAX_BRANCHES = 40;
const MAX_COMMITS = 15;
/** Of each kind of change. */
const MAX_PATHS = 100;
const MAX_MESSAGE_LENGTH = 2000;
const MAX_COMMIT_HUNKS = 12;
const MAX_CHANGE_HUNKS = 40;
const MAX_HUNK_LENGTH = 3000;
/** A larger file's diff is not shown. */
const MAX_FILE_BYTES = 2 ** 20;

/**
 * The commit that `name` stands for, if it belongs to HEAD, a branch or a tag. A stash, or a snapshot that
 * some tool keeps, can hold untracked files.
 */
export async function historyCommit(repository: Repository, name: string): Promise<string | undefined> {
  if (!/^[^-\s:\0][^\s:\0]*$/.test(name) || name.includes("@{")) return undefined;
  const commit = await repository.commit(name).catch(() => undefined);
  if (!commit) return undefined;
  const elsewhere = [
    "rev-list",
    "-1",
    commit,
    "--not",
    "--branches",
    "--tags",
    "--remotes",
    "--ignore-missing",
    "HEAD",
  ];
  return (await repository.run(elsewhere, { paths: [] })).text === "" ? commit : undefined;
}

function list(title: string, items: readonly string[]): string[] {
  if (items.length === 0) return [];
  const rest = items.length > MAX_PATHS ? [`and ${items.length - MAX_PATHS} more`] : [];
  return [`${title}:`, ...[...items.slice(0, MAX_PATHS), ...rest].map((item) => `  ${item}`)];
}

/** Branches, recent commits and changed paths. Untracked names are given only for the sake of actions. */
export async function describeState(
  { repository, signal, committedOnly }: Sources,
  actions: boolean,
): Promise<string> {
  const lines = async (...args: string[]): Promise<string[]> =>
    (await repository.run(args, { accept: "any", signal })).text.split("\n").filter(Boolean);
  const format =
    "--format=%(refname:short)%(if)%(upstream)%(then) follows %(upstream:short) %(upstream:track)%(end)";
  const newest = ["for-each-ref", "--sort=-committerdate"];
  const [branch, branches, tags, remotes, commits, status] = await Promise.all([
    currentBranch(repository, { signal }),
    lines(...newest, `--count=${MAX_BRANCHES}`, format, "refs/heads", "refs/remotes"),
    lines("for-each-ref", "--sort=-creatordate", "--count=5", "--format=%(refname:short)", "refs/tags"),
    lines("remote"),
    lines("log", `-${MAX_COMMITS}`, "--no-color", "--format=%h %as %s"),
    committedOnly && !actions ? undefined : readStatus(repository, actions ? [] : ["-uno"], { signal }),
  ]);
  return [
    branch === undefined ? "HEAD is detached" : `On branch ${branch}`,
    ...list("In conflict", status?.unmerged ?? []),
    ...list("Staged", status?.staged ?? []),
    ...list("Changed and not staged", status?.modified ?? []),
    ...list("Deleted and not staged", status?.deleted ?? []),
    ...list("Untracked", status?.untracked ?? []),
    ...list("Recent commits", commits),
    ...list("Branches", branches),
    ...list("Newest tags", tags),
    ...list("Remotes", remotes),
  ].join("\n");
}

/** The paths of those `files` whose newest stored content is small, and neither binary nor generated. */
async function textFiles(
  { repository, signal }: Sources,
  files: readonly { path: string; raw: string[] }[],
): Promise<string[]> {
  const ids = files.map(({ raw }) => raw.slice(2, 4).findLast((id) => /[^0]/.test(id)));
  const stored = ids.filter((id) => id !== undefined);
  const { text } = await repository.run(["cat-file", "--batch-check=%(objectsize)"], {
    input: stored.map((id) => `${id}\n`).join(""),
    signal,
  });
  const sizes = text.split("\n").map(Number);
  const small = stored
    .map((id, index) => ({ id, size: sizes[index]! }))
    .filter(({ size }) => size <= MAX_FILE_BYTES);
  const contents = await readBlobs(repository, small, signal);
  const fit = small.filter(
    (_blob, index) => contents[index] !== "missing" && !exclusionByContent(contents[index]!),
  );
  return files
    .filter((_file, index) => !ids[index] || fit.some(({ id }) => id === ids[index]))
    .map(({ path }) => path);
}

/** The patch of each of `paths`, from one git. */
async function patches(
  { repository, signal }: Sources,
  diff: readonly string[],
  paths: readonly string[],
): Promise<[path: string, patch: string][]> {
  if (paths.length === 0) return [];
  const { text } = await repository.run([...diff, "--unified=3", "--no-prefix"], {
    paths,
    // A partial clone may lack the older side.
    accept: "any",
    config: { "core.quotePath": "false", "core.bigFileThreshold": String(MAX_FILE_BYTES) },
    signal,
  });
  // Where a file gave way to a folder, the folder's files come too, and they may be excluded. So each is told by its header.
  const headers = new Map<string, string>(
    paths.flatMap((path) =>
      [path, JSON.stringify(path)].flatMap((name) => [
        [`diff --git ${name} ${name}`, path] as const,
        [`diff --cc ${name}`, path] as const,
      ]),
    ),
  );
  return text.split(/\n(?=diff --|\* Unmerged path )/).flatMap((patch) => {
    const path = headers.get(patch.split("\n", 1)[0]!);
    return path === undefined ? [] : [[path, patch]];
  });
}

/** Up to `limit` hunks of what `git diff` gives for `range`, from files that may be read. */
async function hunks(sources: Sources, range: readonly string[], limit: number): Promise<string[]> {
  const { repository, signal } = sources;
  const diff = ["diff", "--no-renames", "--no-color", "--no-relative", ...range];
  const { fields } = await repository.run([...diff, "-z", "--raw", "--no-abbrev"], { paths: [], signal });
  const entries = fields.flatMap((path, index) =>
    index % 2 ? { path, raw: fields[index - 1]!.split(" ") } : [],
  );
  // A file in conflict is listed twice.
  const files = [...new Map(entries.map((entry) => [entry.path, entry])).values()];
  const excluded = await exclusionsByPath(
    repository,
    files.map(({ path }) => path),
    signal,
  );
  const open = files.filter(
    ({ path, raw }) => !excluded.has(path) && !raw.slice(0, 2).some((mode) => /1[26]0000/.test(mode)),
  );
  const found: string[] = [];
  let shown = 0;
  const full = (): boolean => found.length >= limit || shown >= limit;
  while (open.length > 0 && !full()) {
    for (const [path, patch] of await patches(
      sources,
      diff,
      await textFiles(sources, open.splice(0, limit)),
    )) {
      if (full()) break;
      // Masking comes before cutting, or the cut could leave the start of a secret unrecognised.
      const pieces = (await maskSecrets(patch)).split(/^(?=@@)/m).slice(1);
      found.push(...pieces.map((piece) => `=== ${path}\n${piece.slice(0, MAX_HUNK_LENGTH).trimEnd()}`));
      if (pieces.length > 0) shown++;
    }
  }
  const rest = [
    ...(found.length > limit ? ["(more hunks are not shown)"] : []),
    ...(files.length > shown ? [`(${plural(files.length - shown, "other changed file")} not shown)`] : []),
  ];
  return [...found.slice(0, limit), ...rest];
}

/** The staged and unstaged changes, as diffs. */
export async function describeChanges(sources: Sources): Promise<string> {
  if (sources.committedOnly) return "";
  const [staged, unstaged] = await Promise.all([
    hunks(sources, ["--cached"], MAX_CHANGE_HUNKS),
    hunks(sources, [], MAX_CHANGE_HUNKS),
  ]);
  const section = (title: string, body: string[]): string[] => (body.length > 0 ? [title, ...body] : []);
  return [...section("Staged:", staged), ...section("Not staged:", unstaged)].join("\n");
}

/** A commit's message and its first hunks. `commit` is a full id. */
export async function describeCommit(sources: Sources, commit: string): Promise<string> {
  const { repository, signal } = sources;
  const { text } = await repository.run(["log", "-1", "--format=%h %as %an%n%B", commit], {
    paths: [],
    signal,
  });
  const parent =
    (await repository.commit(`${commit}^`)) ??
    (await repository.run(["hash-object", "-t", "tree", "--stdin"], { input: "" })).text;
  const message = (await maskSecrets(text)).slice(0, MAX_MESSAGE_LENGTH).trimEnd();
  return [message, ...(await hunks(sources, [parent, commit], MAX_COMMIT_HUNKS))].join("\n");
}
