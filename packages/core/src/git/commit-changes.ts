import { errorCode } from "../conventions.ts";
import {
  type Blob,
  type ChangeSet,
  diffFile,
  diffSubmodule,
  parseRawDiff,
  RAW_DIFF,
  RAW_DIFF_CONFIG,
  withoutLines,
} from "./changes.ts";
import { type FileContent, MAX_FILE_BYTES } from "./edits.ts";
import type { Repository } from "./repository.ts";
import type { GitOptions } from "./run.ts";

/** What differs between two commits, as git stores them. */
export async function commitChanges(
  repository: Repository,
  base: string,
  head: string,
  { trusted = false, signal }: Pick<GitOptions, "trusted" | "signal">,
): Promise<ChangeSet> {
  const options = { revisions: [base, head], config: RAW_DIFF_CONFIG, trusted, signal };
  const changes = parseRawDiff((await repository.run(["diff-tree", "-r", ...RAW_DIFF], options)).fields);
  const byPath = new Map(changes.map((change) => [change.file.path, change]));
  return {
    root: repository.root,
    head,
    files: changes.map(({ file }) => file),
    async load({ path }, { signal } = {}) {
      const change = byPath.get(path);
      if (!change) throw new RangeError(`"${path}" is not one of the changed files`);
      const { file, before, after } = change;
      if (before?.mode === "submodule" || after?.mode === "submodule")
        return diffSubmodule(file, before, after);
      const read = async (blob: Blob | undefined): Promise<FileContent | undefined> => {
        if (!blob || blob.mode === "submodule") return undefined;
        const access = { revisions: [blob.id], maxBytes: MAX_FILE_BYTES, trusted, signal };
        return { mode: blob.mode, bytes: (await repository.run(["cat-file", "blob"], access)).stdout };
      };
      try {
        return diffFile(file, ...(await Promise.all([read(before), read(after)])));
      } catch (error) {
        if (errorCode(error) === "output-too-large") return withoutLines(file, "large");
        throw error;
      }
    },
  };
}
