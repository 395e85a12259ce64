import { isAbsolute, posix, relative } from "node:path";
import { errorCode } from "../conventions.ts";
import type { Abortable } from "../git/repository.ts";
import { workingChanges } from "../git/working-changes.ts";
import { maskSecrets } from "../secrets/mask.ts";
import { isSecretPath } from "../secrets/paths.ts";
import type { NewComment, UnsentComment } from "./comment-store.ts";
import { onFile } from "./comment-text.ts";
import type { Finding } from "./findings.ts";
import type { FilePatch } from "./patch.ts";
import { splitIntoParts } from "./review-parts.ts";
import type { Review } from "./review.ts";

/** About 15,000 tokens: models read a diff of this size closely, and have room left to look at the code. */
const PART_SIZE = 60_000;
/** Leaves room for a long path and some lines. */
const MIN_PART_SIZE = 1000;
/** The author of the comments that findings become. */
const AUTHOR = "AI";

const INSTRUCTIONS = `Review the quoted diff of a pull request. Look for bugs, security holes, lost data and missing \
tests. Leave out praise, summaries and matters of taste. You may read files, but change nothing.
Each line of the diff starts with its number in the new file; removed lines have none.
End your reply with JSON of this shape, with an empty list if you find nothing:
{"findings": [{"path": PATH, "line": FIRST_LINE, "endLine": LAST_LINE, "body": WHAT_IS_WRONG_AND_THE_FIX}]}
Leave out the lines for a finding on a whole file.`;
const AGAIN = "The last reply to this held no valid JSON. Reply with the JSON alone.";

/** One question to a model. */
export interface ReviewPart {
  /** Counts from 1, up to `count`. */
  readonly number: number;
  readonly count: number;
  /** Our own words. */
  readonly instructions: string;
  /** Written by strangers, with secrets masked: pass it as quoted data, to a model that cannot write. */
  readonly data: readonly { readonly label: string; readonly text: string }[];
}

/** Options of {@link aiReview}. */
export interface AiReviewOptions extends Abortable {
  readonly review: Review;
  /** Gives the model's reply. What it throws ends the review; the comments placed so far stay. */
  readonly ask: (part: ReviewPart) => Promise<string>;
  /** The files with unsaved edits, relative to the root. They count as changed locally. */
  readonly unsaved?: () => Iterable<string>;
  /** The most UTF-16 units of diff in one part. Default: 60,000. */
  readonly partSize?: number;
}

/** What became of a review's findings. */
export interface AiReviewResult {
  readonly added: readonly UnsentComment[];
  /** How many findings were dropped for being on a file outside the pull request. */
  readonly foreign: number;
  /** How many were dropped for being on a file that differs from the head here. */
  readonly changedLocally: number;
  readonly parts: number;
  /** The numbers of the parts whose reply, asked for twice, could not be read to the end. */
  readonly unreadable: readonly number[];
  /** The files not shown to the model: binary ones, and those named like a secret. */
  readonly withheld: readonly string[];
}

function toComment({ line, endLine = line, body }: Finding, path: string): NewComment {
  const lines =
    line && endLine
      ? ({ side: "after", start: Math.min(line, endLine), end: Math.max(line, endLine) } as const)
      : undefined;
  return { path, lines, body, author: AUTHOR };
}

/** The same for a comment before and after it is moved to its file. */
const identity = (comment: NewComment): string => JSON.stringify([comment.path, onFile(comment).body]);

/** Has a model review a pull request, part by part, and keeps its findings as unsent comments by "AI". */
export async function aiReview(options: AiReviewOptions): Promise<AiReviewResult> {
  const { review, ask, unsaved, partSize = PART_SIZE, signal } = options;
  if (!(partSize >= MIN_PART_SIZE))
    throw new RangeError(`partSize is ${partSize}; the least is ${MIN_PART_SIZE}`);
  const { repository, pullRequest } = review;
  const [patches, { parseFindings }] = await Promise.all([review.patches(), import("./findings.ts")]);
  const shown = (patch: FilePatch): boolean =>
    !patch.binary && !isSecretPath(patch.path) && !isSecretPath(patch.oldPath);
  const withheld = [...patches.values()].filter((patch) => !shown(patch)).map(({ path }) => path);
  const parts = await splitIntoParts([...patches.values()].filter(shown), partSize);
  const about = await maskSecrets(`${pullRequest.title}\n\n${pullRequest.description}`.trim());
  const known = new Set((await review.comments()).map(identity));
  const result = { added: [] as UnsentComment[], foreign: 0, changedLocally: 0, unreadable: [] as number[] };

  /** Models also write `./src/a.ts`, `b/src/a.ts` and absolute paths. */
  const resolve = (path: string): string | undefined => {
    const inside = posix.normalize(
      isAbsolute(path) ? relative(repository.root, path).replaceAll("\\", "/") : path,
    );
    return [path, inside, inside.replace(/^[ab]\//, "")].find((candidate) => patches.has(candidate));
  };

  /** The files of another branch are no edits to this one. */
  const changedHere = async (): Promise<ReadonlySet<string | undefined>> => {
    if (!(await review.isCheckedOut())) return new Set();
    const { files } = await workingChanges(repository, { base: pullRequest.head, signal });
    return new Set([...files.flatMap(({ path, oldPath }) => [path, oldPath]), ...(unsaved?.() ?? [])]);
  };

  for (const [index, diff] of parts.entries()) {
    const [number, count] = [index + 1, parts.length];
    const data = [
      { label: "Title and description", text: about },
      { label: count > 1 ? `Diff, part ${number} of ${count}` : "Diff", text: diff },
    ];
    const answer = async (instructions: string): Promise<ReturnType<typeof parseFindings>> => {
      signal?.throwIfAborted();
      return parseFindings(await ask({ number, count, instructions, data }));
    };
    let { findings, whole } = await answer(INSTRUCTIONS);
    if (!whole) {
      const second = await answer(`${INSTRUCTIONS}\n${AGAIN}`);
      if (second.whole || second.findings.length > findings.length) ({ findings, whole } = second);
      if (!whole) result.unreadable.push(number);
    }
    if (findings.length === 0) continue;

    const changed = await changedHere();
    for (const finding of findings) {
      const path = resolve(finding.path);
      if (path === undefined) result.foreign++;
      else if (changed.has(path)) result.changedLocally++;
      else {
        const comment = toComment(finding, path);
        if (known.has(identity(comment))) continue;
        known.add(identity(comment));
        try {
          result.added.push(await review.add(comment));
        } catch (error) {
          if (errorCode(error) !== "comment-too-long") throw error;
          if (!result.unreadable.includes(number)) result.unreadable.push(number);
        }
      }
    }
  }
  return { ...result, parts: parts.length, withheld };
}
