import type { Choice } from "../link.ts";
import type { ToolCall } from "../transcript.ts";

/** The agent wants to use a tool. There is no "always": agents save that answer where it outlives any guard. */
export interface PermissionRequest {
  readonly type: "permission";
  /** Its diffs are of whole files, where the part that the agent gave was found on disk. */
  readonly call: ToolCall;
  /** Allows this one use, unless a file it names has unsaved edits by now. */
  allow(): void;
  /** Refuses this one use. Most agents go on without it. */
  refuse(): void;
}

/** A read-only turn cannot be enforced for this agent. Nothing has been sent yet. */
export interface ConsentRequest {
  readonly type: "consent";
  readonly message: string;
  /** Sends the turn all the same. */
  allow(): void;
  /** Fails the turn with `unguarded`. */
  refuse(): void;
}

/** One thing that a {@link QuestionRequest} asks for. */
export interface Field {
  readonly name: string;
  readonly title: string;
  readonly description: string | undefined;
  /** A `list` takes any number of its `choices`; `text` that has `choices` takes one of them. */
  readonly type: "text" | "number" | "boolean" | "list";
  readonly choices: readonly Choice[];
  readonly required: boolean;
}

/** The value of a {@link Field}. */
export type FieldValue = string | number | boolean | string[];

/** The agent has a question, or a page for the user to open. */
export interface QuestionRequest {
  readonly type: "question";
  readonly message: string;
  readonly fields: readonly Field[];
  readonly url: string | undefined;
  /** By field name. */
  answer(values: Readonly<Record<string, FieldValue>>): void;
  /** Declines to answer. */
  refuse(): void;
}

/** Something that waits for the user. Only the first answer counts. */
export type UserRequest = PermissionRequest | ConsentRequest | QuestionRequest;

/** More than an agent asks at once. Past it, requests are refused unseen. */
const MAX_OPEN_REQUESTS = 100;

/** The requests that wait for the user, oldest first. */
export class Requests {
  /** Returns false when nobody is there to answer. */
  readonly onOpen: (request: UserRequest) => boolean;
  readonly onClose: () => void;
  readonly open: UserRequest[] = [];

  constructor(onOpen: (request: UserRequest) => boolean, onClose: () => void) {
    this.onOpen = onOpen;
    this.onClose = onClose;
  }

  /** The answer, or `undefined` once `signal` aborts. */
  wait<T>(make: (settle: (answer: T) => void) => UserRequest, signal: AbortSignal): Promise<T | undefined> {
    if (signal.aborted) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      const settle = (answer: T | undefined): void => {
        if (!this.open.includes(request)) return;
        this.open.splice(this.open.indexOf(request), 1);
        signal.removeEventListener("abort", withdraw);
        resolve(answer);
        this.onClose();
      };
      const withdraw = (): void => settle(undefined);
      const request = make(settle);
      this.open.push(request);
      signal.addEventListener("abort", withdraw);
      if (this.open.length > MAX_OPEN_REQUESTS || !this.onOpen(request)) request.refuse();
    });
  }

  /** Asks yes or no. */
  confirm(
    subject: { type: "permission"; call: ToolCall } | { type: "consent"; message: string },
    signal: AbortSignal,
  ): Promise<boolean | undefined> {
    return this.wait<boolean>(
      (settle) => ({ ...subject, allow: () => settle(true), refuse: () => settle(false) }),
      signal,
    );
  }
}
