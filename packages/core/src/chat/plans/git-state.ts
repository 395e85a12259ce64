// Everything of git's that a plan can change, apart from the working files, and how to put it back.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import * as fs from "node:fs/promises";
import { join } from "node:path";
import { errorCode, ShijimiError } from "../../conventions.ts";
import { type FileContent, readContent, sameContent, statIfAny, writeEdits } from "../../git/edits.ts";
import type { Repository } from "../../git/repository.ts";

/** What marks each operation as under way, in the git directory. */
const OPERATIONS = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  sequencer: "cherry-pick or revert",
};
const OPERATION_FILES = [...Object.keys(OPERATIONS), "MERGE_MSG", "MERGE_MODE", "MERGE_RR", "REBASE_HEAD"];
const REASON = "shijimi: undo or redo a plan";

export interface GitState {
  /** The full name of the branch, unless HEAD is detached. */
  readonly branch: string | undefined;
  readonly commit: string | undefined;
  readonly refs: ReadonlyMap<string, string>;
  /** Each entry's commit and message, newest first. */
  readonly stash: readonly string[];
  /** The file itself, with its time: git trusts an entry by how much older it is than the index. */
  readonly index: { readonly bytes: Buffer; readonly time: Date } | undefined;
  /** A hash of what is staged, which a mere refresh of the index leaves alone. */
  readonly staged: string;
  readonly operation: string | undefined;
  readonly operationFiles: ReadonlyMap<string, FileContent>;
}

export function operationUnderWay({ gitDir }: Repository): string | undefined {
  return Object.entries(OPERATIONS).find(([name]) => existsSync(join(gitDir, name)))?.[1];
}

/** Branches, tags and remote branches, by full name. Symbolic ones follow these, and are left out. */
export async function readRefs(repository: Repository): Promise<Map<string, string>> {
  const format = "--format=%(refname) %(objectname) %(symref)";
  const { text } = await repository.run(["for-each-ref", format, "refs/heads", "refs/tags", "refs/remotes"]);
  return new Map([...text.matchAll(/^([^ \n]+) (\w+) $/gm)].map(([, ref, id]) => [ref!, id!]));
}

async function readStash(repository: Repository): Promise<string[]> {
  const log = ["log", "--walk-reflogs", "-z", "--format=%H %gs", "refs/stash"];
  return (await repository.run(log, { paths: [], accept: "any" })).fields;
}

export async function readGitState(repository: Repository): Promise<GitState> {
  const { gitDir } = repository;
  const [head, commit, refs, stash, entries] = await Promise.all([
    repository.run(["symbolic-ref", "-q", "HEAD"], { accept: [0, 1] }),
    repository.commit("HEAD"),
    readRefs(repository),
    readStash(repository),
    repository.run(["ls-files", "-z", "--stage"]),
  ]);
  const operationFiles = new Map<string, FileContent>();
  for (const name of OPERATION_FILES) {
    const inner = await fs.readdir(join(gitDir, name)).catch(() => []);
    for (const path of [name, ...inner.map((file) => `${name}/${file}`)]) {
      const content = await readContent(gitDir, path);
      if (content) operationFiles.set(path, content);
    }
  }
  const stats = await statIfAny(join(gitDir, "index"));
  const index = stats && {
    bytes: await fs.readFile(join(gitDir, "index")),
    time: new Date(Math.floor(stats.mtimeMs)),
  };
  const staged = createHash("sha256").update(entries.stdout).digest("hex");
  const operation = operationUnderWay(repository);
  return { branch: head.text || undefined, commit, refs, stash, index, staged, operation, operationFiles };
}

const keys = (...maps: ReadonlyMap<string, unknown>[]): string[] => [
  ...new Set(maps.flatMap((map) => [...map.keys()])),
];

const sameHead = (one: GitState, other: GitState): boolean =>
  one.branch === other.branch && one.commit === other.commit && one.operation === other.operation;

function movedOn(what: string): never {
  throw new ShijimiError(
    "repository-moved",
    `${what} since then, and that work would be lost. Nothing was changed.`,
  );
}

/**
 * Takes back the difference between `from` and `to`, leaving all else as it is now. `files` moves the
 * working tree, and is told to move it back if git then refuses. Throws if there is newer work in the way.
 */
export async function restoreGitState(
  repository: Repository,
  from: GitState,
  to: GitState,
  files: (direction: "forward" | "back") => Promise<void>,
): Promise<void> {
  const index = join(repository.gitDir, "index");
  const lock = `${index}.lock`;
  await fs.writeFile(lock, to.index?.bytes ?? "", { flag: "wx" }).catch(async (error: unknown) => {
    if (errorCode(error) === "EEXIST")
      throw new ShijimiError("git-busy", `Another git is at work (${lock} exists). Try again.`);
    await fs.rm(lock, { force: true });
    throw error;
  });
  let locked = true;
  try {
    const now = await readGitState(repository);
    const checkout = !sameHead(from, to) || from.staged !== to.staged;
    if (checkout && !sameHead(now, from)) movedOn("HEAD has moved");
    if (checkout && now.staged !== from.staged) movedOn("What is staged has changed");
    const updates = await refUpdates(repository, from, to, now, checkout ? to.branch : now.branch);

    await files("forward");
    try {
      await repository.run(["update-ref", "-m", REASON, "--stdin"], { input: updates });
    } catch (error) {
      await files("back");
      throw error;
    }
    if (checkout) {
      await restoreHead(repository, now, to);
      if (to.index) {
        await fs.utimes(lock, to.index.time, to.index.time);
        await fs.rename(lock, index);
        locked = false;
      } else await fs.rm(index, { force: true });
    }
  } finally {
    if (locked) await fs.rm(lock, { force: true });
  }
  await restoreStash(repository, from.stash, to.stash);
}

/** The commands for `git update-ref --stdin`, which runs them all or none. */
async function refUpdates(
  repository: Repository,
  from: GitState,
  to: GitState,
  now: GitState,
  branch: string | undefined,
): Promise<string> {
  const { text } = await repository.run([
    "for-each-ref",
    "--format=%(if)%(worktreepath)%(then)%(refname)%(end)",
    "refs/heads",
  ]);
  const elsewhere = new Set(text.split("\n").filter((ref) => ref !== now.branch));
  let commands = "";
  for (const ref of keys(from.refs, to.refs)) {
    const [old, wanted, present] = [from, to, now].map(({ refs }) => refs.get(ref));
    // The branch to return to must still be where its files and index were.
    const returning = ref === branch && branch !== now.branch;
    if (old === wanted && !returning) continue;
    // While a rebase is under way, git counts its branch as checked out here.
    if (elsewhere.has(ref) && !now.operation) movedOn(`${ref} has been checked out elsewhere`);
    // A later fetch knows better than we do where a remote's branch is.
    if (present === wanted || (present !== old && ref.startsWith("refs/remotes/"))) continue;
    if (present !== old) movedOn(`${ref} has moved`);
    if (ref === now.branch && ref !== from.branch) movedOn(`${ref} has been checked out`);
    commands += wanted ? `update ${ref} ${wanted} ${old ?? ""}\n` : `delete ${ref} ${old}\n`;
  }
  return commands;
}

/** Points HEAD where it was, within the merge or rebase that was under way, if any. */
async function restoreHead(repository: Repository, now: GitState, to: GitState): Promise<void> {
  if (to.branch) await repository.run(["symbolic-ref", "-m", REASON, "HEAD", to.branch]);
  else await repository.run(["update-ref", "-m", REASON, "--no-deref", "HEAD", to.commit!]);
  const edits = keys(now.operationFiles, to.operationFiles).map((path) => ({
    path,
    from: now.operationFiles.get(path),
    to: to.operationFiles.get(path),
  }));
  await writeEdits(
    repository.gitDir,
    edits.filter((edit) => !sameContent(edit.from, edit.to)),
  );
}

async function restoreStash(
  repository: Repository,
  from: readonly string[],
  to: readonly string[],
): Promise<void> {
  for (const entry of from.filter((each) => !to.includes(each))) {
    const position = (await readStash(repository)).indexOf(entry);
    if (position >= 0) await repository.run(["stash", "drop", "-q", `stash@{${position}}`]);
  }
  for (const entry of to.filter((each) => !from.includes(each)).reverse()) {
    const space = entry.indexOf(" ");
    await repository.run(["stash", "store", `--message=${entry.slice(space + 1)}`, entry.slice(0, space)]);
  }
}
