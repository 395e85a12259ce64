import { copyFile, mkdtempDisposable, utimes } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ShijimiError } from "../conventions.ts";
import {
  type ChangeSet,
  diffSubmodule,
  type FileDiff,
  loadDiff,
  parseRawDiff,
  RAW_DIFF,
  RAW_DIFF_CONFIG,
  type RawChange,
} from "./changes.ts";
import { type FileContent, isBinary, isForbidden, MAX_FILE_BYTES, statIfAny } from "./edits.ts";
import type { Abortable, Repository } from "./repository.ts";
import { type GitOptions, nulTerminated, runGit } from "./run.ts";

/** Options of {@link workingChanges}. */
export interface WorkingChangesOptions extends Abortable {
  /** Any name of a commit. Default: HEAD, or nothing at all before the first commit. */
  readonly base?: string | undefined;
  /** Lets the repository's own filters run, and a partial clone fetch. See {@link GitOptions.trusted}. */
  readonly trusted?: boolean;
}

type Access = Pick<GitOptions, "trusted" | "signal">;

/** Copies an index, if there is one. Git judges by an index's age which entries to doubt, so that is kept. */
export async function copyIndex(from: string, to: string): Promise<boolean> {
  const stats = await statIfAny(from);
  if (!stats) return false;
  await copyFile(from, to);
  await utimes(to, stats.atime, Math.floor(stats.mtimeMs / 1000));
  return true;
}

/**
 * What differs between a commit and the working tree, staged or not, untracked files included. It writes
 * nothing to the repository.
 * @throws ShijimiError `bad-revision` if `base` names no commit.
 */
export async function workingChanges(
  repository: Repository,
  { base, trusted = false, signal }: WorkingChangesOptions = {},
): Promise<ChangeSet> {
  const emptyId = async (type: string): Promise<string> =>
    (await repository.run(["hash-object", "-t", type, "--stdin"], { signal })).text;
  const [commit, others] = await Promise.all([
    repository.commit(base ?? "HEAD", { signal }),
    repository.untrackedFiles({ signal }),
  ]);
  if (!commit && base !== undefined && base !== "HEAD")
    throw new ShijimiError("bad-revision", `There is no commit "${base}" here. Fetch it, or check the name.`);

  // One such file would make git give up on all. A name that is not UTF-8 cannot be handed back to it.
  const unreadable = new Set(
    others.filter((path) => path.includes("\ufffd") || isForbidden(join(repository.root, path))),
  );
  await using folder = await mkdtempDisposable(join(tmpdir(), "shijimi-diff-"));
  // Named in a throwaway index, untracked files get counted, and paired with deletions, like any other.
  const environment = { GIT_INDEX_FILE: join(folder.path, "index") };
  const config = { ...RAW_DIFF_CONFIG, "core.splitIndex": "false", "diff.autoRefreshIndex": "true" };
  await copyIndex(join(repository.gitDir, "index"), environment.GIT_INDEX_FILE);
  const untracked = others.filter((path) => !path.endsWith("/") && !unreadable.has(path));
  if (untracked.length > 0) {
    const placeholder = await emptyId("blob");
    const input = nulTerminated(untracked.map((path) => `100644 ${placeholder}\t${path}`));
    await repository.run(["update-index", "-z", "--index-info"], { input, environment, config, signal });
  }
  const revisions = [commit ?? (await emptyId("tree"))];
  const options = { revisions, paths: [], environment, config, trusted, signal };
  const changes = parseRawDiff(
    (await repository.run(["diff", "--no-textconv", ...RAW_DIFF], options)).fields,
  );

  for (const path of unreadable) {
    changes.push({
      file: { path, status: "added", added: 0, removed: 0, binary: true },
      before: undefined,
      after: undefined,
    });
  }
  changes.sort((a, b) => (a.file.path < b.file.path ? -1 : 1));
  const byPath = new Map(changes.map((change) => [change.file.path, change]));
  return {
    root: repository.root,
    files: changes.map(({ file }) => file),
    async load({ path }, { signal } = {}) {
      const change = byPath.get(path);
      if (!change) throw new RangeError(`"${path}" is not one of the changed files`);
      return loadChange(repository, change, { trusted, signal });
    },
  };
}

async function loadChange(repository: Repository, change: RawChange, access: Access): Promise<FileDiff> {
  const { file, before: blob } = change;
  if (blob?.mode === "submodule" || change.after?.mode === "submodule") {
    const cwd = join(repository.root, file.path);
    let now = change.after;
    // Git gives zeros for one that differs from the index. Another may not even be cloned.
    if (now?.mode === "submodule" && /^0+$/.test(now.id))
      now = { ...now, id: (await runGit(["rev-parse", "HEAD"], { cwd })).text };
    return diffSubmodule(file, blob, now);
  }
  return loadDiff(repository.root, file, async (after) => {
    if (!after && file.path.includes("\ufffd"))
      throw new ShijimiError("bad-name", `The name of ${file.path} is not UTF-8. Use git for this file.`);
    if (!blob || blob.mode === "submodule") return undefined;
    const path = `--path=${file.oldPath ?? file.path}`;
    const read = blob.mode === "symlink" ? ["blob"] : ["--filters", path];
    const options = { ...access, revisions: [blob.id], maxBytes: MAX_FILE_BYTES };
    let bytes = (await repository.run(["cat-file", ...read], options)).stdout;

    // Where git converts line endings, the file on disk need not have those that a checkout would give it.
    const converted = after && withEndingsOf(after, bytes);
    if (converted) {
      const { text } = await repository.run(["hash-object", "--stdin", path], {
        ...access,
        input: converted,
      });
      if (text === blob.id) bytes = converted;
    }
    return { mode: modeAtBase(blob.mode, change, after), bytes };
  });
}

/** With `core.fileMode` off, git's idea of a mode is not the disk's, and then the disk's has not changed. */
function modeAtBase(mode: FileContent["mode"], change: RawChange, now?: FileContent): FileContent["mode"] {
  return now && now.mode !== "symlink" && mode !== "symlink" && change.after?.mode === mode ? now.mode : mode;
}

/** `bytes` with the line endings of `model`, if that changes them. */
function withEndingsOf(model: FileContent, bytes: Buffer): Buffer | undefined {
  const crlf = model.bytes.includes("\r\n");
  if (crlf === bytes.includes("\r\n") || isBinary(bytes)) return undefined;
  return Buffer.from(bytes.toString("latin1").replace(/\r?\n/g, crlf ? "\r\n" : "\n"), "latin1");
}
