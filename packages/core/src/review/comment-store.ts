import { randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { errorCode, ShijimiError } from "../conventions.ts";
import { isRunning } from "../system/is-running.ts";
import { writeWhole } from "../system/write-whole.ts";
import type { Repository } from "../git/repository.ts";
import type { LineSpan, PullRequest } from "./pull-request.ts";

const VERSION = 1;
/** No submit takes this long. An older lock names a process id that has been given out again. */
const LOCK_LIFETIME_MS = 30 * 60_000;

/** A comment to add. */
export interface NewComment {
  /** Relative to the root, with `/`. */
  readonly path: string;
  /** Left out for a comment on the whole file. */
  readonly lines?: LineSpan | undefined;
  readonly body: string;
  /** Shown here only. On GitHub every comment is the signed-in user's. */
  readonly author?: string | undefined;
}

/** A comment that GitHub has not seen. */
export interface UnsentComment extends NewComment {
  readonly id: string;
}

const commit = z.string().regex(/^[0-9a-f]{40,64}$/);
const line = z.int().positive();

const commentSchema = z.object({
  path: z.string(),
  lines: z.object({ side: z.enum(["before", "after"]), start: line, end: line }).optional(),
  body: z.string(),
  author: z.string().optional(),
  /** The commit whose lines `lines` counts. */
  commit,
});

const submissionSchema = z.object({
  summary: z.string(),
  /** Written before anything is put in the pending review, and removed once the outcome is known. */
  attempt: z
    .object({
      review: z.string().optional(),
      comments: z.array(z.object({ id: z.string().regex(/^[\w-]+$/), body: z.string() })),
    })
    .optional(),
});

const replySchema = z.object({
  body: z.string(),
  /** Written before it is sent: how many of the user's comments in the thread had this text. */
  copies: z.int().optional(),
});

const draftSchema = z.object({ text: z.string() });

export type StoredReply = z.infer<typeof replySchema>;
export type StoredComment = z.infer<typeof commentSchema> & { readonly id: string };
export type Submission = z.infer<typeof submissionSchema>;

function ifMissing<Value>(value: Value): (error: unknown) => Value {
  return (error) => {
    if (errorCode(error) !== "ENOENT") throw error;
    return value;
  };
}

let lastStamp = 0;

/** The unsent review of one pull request. Each comment is a file, so two editors never overwrite each other's. */
export class CommentStore {
  readonly folder: string;

  constructor({ commonDir }: Repository, { host, repository, number }: PullRequest) {
    const name = encodeURIComponent(`${host}/${repository}/${number}`.toLowerCase());
    this.folder = join(commonDir, "shijimi", "reviews", name);
  }

  /** Sorts in the order of making. */
  newId(): string {
    lastStamp = Math.max(lastStamp + 1, Date.now());
    return `${lastStamp}-${randomUUID().slice(0, 8)}`;
  }

  /** Oldest first. */
  async comments(): Promise<StoredComment[]> {
    const comments: StoredComment[] = [];
    for (const name of (await readdir(this.folder).catch(ifMissing([]))).sort()) {
      const id = /^comment-([\w-]+)\.json$/.exec(name)?.[1];
      const comment = id && (await this.comment(id));
      if (comment) comments.push(comment);
    }
    return comments;
  }

  async comment(id: string): Promise<StoredComment | undefined> {
    const comment = await this.#read(this.#commentFile(id), commentSchema);
    return comment && { ...comment, id };
  }

  save({ id, ...comment }: StoredComment): Promise<void> {
    return this.#write(this.#commentFile(id), comment);
  }

  remove(id: string): Promise<void> {
    return rm(this.#commentFile(id), { force: true });
  }

  async submission(): Promise<Submission> {
    return (await this.#read(join(this.folder, "submission.json"), submissionSchema)) ?? { summary: "" };
  }

  saveSubmission(submission: Submission): Promise<void> {
    return this.#write(join(this.folder, "submission.json"), submission);
  }

  reply(thread: string): Promise<StoredReply | undefined> {
    return this.#read(this.#threadFile("reply", thread), replySchema);
  }

  saveReply(thread: string, reply: StoredReply): Promise<void> {
    return this.#write(this.#threadFile("reply", thread), reply);
  }

  removeReply(thread: string): Promise<void> {
    return rm(this.#threadFile("reply", thread), { force: true });
  }

  /** What is being typed as a reply to `thread` or, with none, as the summary. */
  async draft(thread?: string): Promise<string | undefined> {
    return (await this.#read(this.#threadFile("draft", thread), draftSchema))?.text;
  }

  saveDraft(text: string, thread?: string): Promise<void> {
    return this.#write(this.#threadFile("draft", thread), { text });
  }

  removeDraft(thread?: string): Promise<void> {
    return rm(this.#threadFile("draft", thread), { force: true });
  }

  /**
   * Runs `work` unless another submit is running. Each contender first leaves its own mark and then looks for
   * others, so two cannot both go on, and the mark of a killed process needs no taking over.
   */
  async exclusively<Result>(work: () => Promise<Result>): Promise<Result> {
    const mine = `lock-${process.pid}-${randomUUID()}`;
    await mkdir(this.folder, { recursive: true });
    await writeFile(join(this.folder, mine), "");
    try {
      for (const name of await readdir(this.folder)) {
        const pid = Number(/^lock-(\d+)-/.exec(name)?.[1]);
        if (!pid || name === mine) continue;
        const { mtimeMs } = await stat(join(this.folder, name)).catch(ifMissing({ mtimeMs: 0 }));
        if (isRunning(pid) && Date.now() - mtimeMs < LOCK_LIFETIME_MS)
          throw new ShijimiError("review-busy", `This review is already being submitted, by process ${pid}`);
        await rm(join(this.folder, name), { force: true });
      }
      return await work();
    } finally {
      await rm(join(this.folder, mine), { force: true });
    }
  }

  #commentFile(id: string): string {
    if (!/^[\w-]+$/.test(id)) throw new RangeError(`"${id}" is not the id of a comment`);
    return join(this.folder, `comment-${id}.json`);
  }

  /** In hexadecimal, since ids differ by case and some file systems do not. */
  #threadFile(kind: "reply" | "draft", thread: string | undefined): string {
    return join(this.folder, `${kind}-${thread ? Buffer.from(thread).toString("hex") : "summary"}.json`);
  }

  async #read<Value>(file: string, schema: z.ZodType<Value>): Promise<Value | undefined> {
    const text = await readFile(file, "utf8").catch(ifMissing(undefined));
    if (text === undefined) return undefined;
    try {
      const data: unknown = JSON.parse(text);
      z.object({ version: z.literal(VERSION) }).parse(data);
      return schema.parse(data);
    } catch (cause) {
      const message = `${file} is damaged, or from another version of shijimi. Update shijimi, or move the file away`;
      throw new ShijimiError("unreadable-comment", message, { cause });
    }
  }

  async #write(file: string, value: object): Promise<void> {
    await writeWhole(file, `${JSON.stringify({ version: VERSION, ...value }, undefined, 2)}\n`);
  }
}
