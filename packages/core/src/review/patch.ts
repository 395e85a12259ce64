import { parsePatch, type StructuredPatchHunk } from "diff";
import type { Repository } from "../git/repository.ts";
import type { LineSpan } from "./pull-request.ts";

/** One file of a pull request, in hunks with three lines of context, as GitHub shows it. */
export interface FilePatch {
  readonly path: string;
  /** The same as `path`, unless it was renamed. */
  readonly oldPath: string;
  readonly status: string;
  readonly binary: boolean;
  readonly hunks: readonly StructuredPatchHunk[];
}

/** By path. Read locally, since GitHub's own diff stops at 300 files. */
export async function readPatches(
  repository: Repository,
  base: string,
  head: string,
): Promise<Map<string, FilePatch>> {
  // Plumbing, so that the user's diff settings play no part. Trusted, so that a partial clone may fetch.
  const { stdout } = await repository.run(["diff-tree", "-r", "-p", "-U3", "--find-renames"], {
    revisions: [base, head],
    config: { "diff.suppressBlankEmpty": "false" },
    trusted: true,
  });
  const patches = new Map<string, FilePatch>();
  for (const patch of stdout.length > 0 ? parsePatch(stdout.toString()) : []) {
    const [from = "", to = ""] = [patch.oldFileName, patch.newFileName].map((name) => name?.slice(2));
    const path = patch.isDelete ? from : to;
    const plain = patch.isCreate ? "added" : patch.isDelete ? "deleted" : "modified";
    // A file that became a link is listed twice.
    const hunks = [...(patches.get(path)?.hunks ?? []), ...patch.hunks];
    const status = patch.isRename ? `renamed from ${from}` : plain;
    patches.set(path, {
      path,
      oldPath: patch.isRename ? from : path,
      status,
      binary: patch.isBinary ?? false,
      hunks,
    });
  }
  return patches;
}

/** Whether GitHub takes a comment on these lines: one hunk must hold them all. */
export function inDiff({ hunks }: FilePatch, { side, start, end }: LineSpan): boolean {
  return hunks.some((hunk) => {
    const [first, count] =
      side === "before" ? [hunk.oldStart, hunk.oldLines] : [hunk.newStart, hunk.newLines];
    return start >= first && end < first + count;
  });
}
