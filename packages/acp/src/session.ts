import { type EditorHost, Emitter, guardHost, ShijimiError } from "@shijimi/core";
import type { Abortable, Checkpoint, CheckpointStore } from "@shijimi/core/git";
import type { Guard, Launcher } from "./launcher.ts";
import type { Setting } from "./link.ts";
import { Links } from "./links.ts";

import type { Quote, Task } from "./tasks.ts";
import { type Entry, pathsOf, type ToolCall, Transcript } from "./transcript.ts";
import type { Gate } from "./turn/gate.ts";
import { History } from "./turn/history.ts";
import { Job, type Turn } from "./turn/job.ts";
import { askUser } from "./turn/questions.ts";
import { Requests, type UserRequest } from "./turn/requests.ts";
import { Workspace } from "./turn/workspace.ts";
import type { Client } from "./wire/connection.ts";
import type { Update } from "./wire/schemas.ts";

/** How full the model's context is, in tokens, and what the conversation has cost. */
export interface Usage {
  readonly used: number;
  readonly size: number;
  readonly cost?: { readonly amount: number; readonly currency: string } | undefined;
}

/** A command that the agent runs when a prompt starts with `/name`. */
export interface SlashCommand {
  readonly name: string;
  readonly description?: string | undefined;
}

/** The events of an {@link AgentSession}. A turn gives `change`, then any of the others, then `turn`. */
export interface AgentSessionEvents {
  /** Something that the session exposes has changed. It fires for every streamed piece. */
  change: [];
  /** An entry of the transcript was added or replaced. */
  entry: [entry: Entry];
  /** The next piece of the running turn's `reply`. */
  text: [text: string];
  /** Something waits for the user. With no listener, or one that throws at once, it is refused. */
  request: [request: UserRequest];
  turn: [turn: Turn, task: Task];
  /** A listener threw, or the host failed to reload a file. */
  error: [error: Error];
}

/** @internal */
export interface SessionParts {
  readonly launcher: Launcher;
  readonly host: EditorHost;
  readonly store: () => Promise<CheckpointStore>;
  /** The conversation to take up. */
  readonly resume: { readonly id: string; readonly title?: string | undefined } | undefined;
  readonly onClose: () => void;
}

/** How many results of read-only turns, and undos, the conversation is told of. */
const MAX_MISSED = 4;

const closed = (): ShijimiError => new ShijimiError("closed", "The session has been closed.");

/** One conversation with the agent. Turns run one at a time, in the order asked. */
export class AgentSession extends Emitter<AgentSessionEvents> {
  readonly #parts: SessionParts;
  readonly #workspace: Workspace;
  readonly #transcript: Transcript;
  readonly #requests: Requests;
  readonly #history: History;
  readonly #links: Links;
  readonly #jobs: Job[] = [];
  /** Cancels what `start`, `choose` and the like are waiting for. */
  readonly #chores = new Set<AbortController>();
  #running: Job | undefined;
  /** Of the turn or chore under way, or else of the last one. */
  #signal = new AbortController().signal;
  #tail: Promise<unknown> = Promise.resolve();
  #missed: Quote[] = [];
  #commands: readonly SlashCommand[] = [];
  #usage: Usage | undefined;
  #title: string | undefined;
  #closed = false;

  /** @internal */
  constructor(parts: SessionParts) {
    super();
    this.#parts = parts;
    this.#title = parts.resume?.title;
    this.#workspace = new Workspace(guardHost(parts.host, () => this.#signal));
    const changed = (): void => void this.emit("change");
    this.#transcript = new Transcript(parts.host.root, (entry) => (this.emit("entry", entry), changed()));
    this.#requests = new Requests((request) => (changed(), this.emit("request", request)), changed);
    this.#history = new History(this.#workspace, this.#transcript, parts.store);
    this.#links = new Links(parts.launcher, this.#client(), parts.resume?.id, {
      changed,
      notice: (level, text) => this.#transcript.notice(level, text),
    });
  }

  /** The transcript, oldest first. The array is live. */
  get entries(): readonly Entry[] {
    return this.#transcript.entries;
  }

  /** What waits for the user, oldest first. */
  get requests(): readonly UserRequest[] {
    return this.#requests.open;
  }

  /** The task of the running turn. */
  get running(): Task | undefined {
    return this.#running?.task;
  }

  /** The tasks that wait behind it. */
  get queued(): readonly Task[] {
    return this.#jobs.filter((job) => job !== this.#running).map(({ task }) => task);
  }

  /** The guard in force. Absent while no agent runs. */
  get guard(): Guard | undefined {
    return this.#links.guard;
  }

  /** The mode, the model and so on. Empty until the agent has started. */
  get settings(): readonly Setting[] {
    return this.#links.settings;
  }

  /** Empty until the agent has started. */
  get commands(): readonly SlashCommand[] {
    return this.#commands;
  }

  /** As last reported for the conversation. */
  get usage(): Usage | undefined {
    return this.#usage;
  }

  /** The agent's name for the conversation, else that of its first task. */
  get title(): string | undefined {
    return this.#title;
  }

  /** The agent's id for the conversation, once there is one. */
  get id(): string | undefined {
    return this.#links.conversation;
  }

  /** The latest turn that changed files and is not undone. */
  get checkpoint(): Checkpoint | undefined {
    return this.#history.latest;
  }

  /**
   * Runs a turn after those asked for before, starting the agent if need be. A string is the user's own prompt,
   * with `@path` for files and `/name` for commands. Failure is an outcome: the promise does not reject.
   */
  run(prompt: string | Task, { signal }: Abortable = {}): Promise<Turn> {
    const task = typeof prompt === "string" ? { title: prompt, instructions: prompt } : prompt;
    if (typeof task?.title !== "string" || typeof task.instructions !== "string")
      throw new TypeError("prompt must be a string, or a task with a title and instructions");
    if (this.#closed) return Promise.resolve({ outcome: "failed", reply: "", error: closed() });
    const job = new Job(task, {
      workspace: this.#workspace,
      transcript: this.#transcript,
      requests: this.#requests,
      history: this.#history,
      links: this.#links,
      onError: (error) => this.emit("error", error),
    });
    return new Promise((resolve) => {
      const cancel = (): void => job.cancel.abort();
      const finish = (turn: Turn): void => {
        this.#jobs.splice(this.#jobs.indexOf(job), 1);
        signal?.removeEventListener("abort", cancel);
        resolve(turn);
        this.emit("change");
        this.emit("turn", turn, task);
      };
      const drop = (): void => finish({ outcome: "cancelled", reply: "" });
      this.#jobs.push(job);
      job.cancel.signal.addEventListener("abort", drop);
      signal?.addEventListener("abort", cancel);
      if (signal?.aborted) cancel();
      void this.#inOrder(async () => {
        if (job.cancel.signal.aborted) return;
        job.cancel.signal.removeEventListener("abort", drop);
        this.#running = job;
        this.#signal = job.cancel.signal;
        const turn = await this.#play(job);
        this.#running = undefined;
        finish(turn);
      });
      this.emit("change");
    });
  }

  /** Cancels the running turn. Queued ones go on. */
  cancel(): void {
    (this.#running ?? this.#jobs[0])?.cancel.abort();
  }

  /** Starts the agent ahead of a turn, to learn its settings and commands or to replay a resumed conversation. */
  async start({ signal: given }: Abortable = {}): Promise<void> {
    given?.throwIfAborted();
    if (this.#closed || !this.#links.started)
      await this.#chore((signal) => this.#links.main(AbortSignal.any([signal, given ?? signal])));
  }

  /**
   * Sets one of {@link AgentSession.settings} for the turns not yet asked for, through restarts. Choosing a
   * mode that does not ask lifts the guard that makes the agent ask.
   */
  choose(id: string, value: string): Promise<void> {
    return this.#chore((signal) => this.#links.choose(id, value, signal));
  }

  /**
   * Takes back the file changes of {@link AgentSession.checkpoint}, and leaves all other edits.
   * @throws ShijimiError `busy`, `nothing-to-undo`, `unsaved` or `conflict`. Nothing has been written then.
   */
  undo(): Promise<Checkpoint> {
    return this.#takeBack("undo");
  }

  /** Puts back what {@link AgentSession.undo} last took out. It fails in the same ways. */
  redo(): Promise<Checkpoint> {
    return this.#takeBack("redo");
  }

  /** Cancels every turn and ends the agent. The next turn starts a new one, with the conversation if it can. */
  async stop(): Promise<void> {
    for (const cancel of [...this.#jobs.map((job) => job.cancel), ...this.#chores]) cancel.abort();
    await Promise.all([this.#links.close(), this.#tail]);
  }

  /** Stops for good. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#parts.onClose();
    await this.stop();
  }

  /** `close`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #inOrder<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#tail.then(work);
    this.#tail = result.catch(() => {});
    return result;
  }

  async #chore<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    if (this.#closed) throw closed();
    const cancel = new AbortController();
    this.#chores.add(cancel);
    return this.#inOrder(() => work((this.#signal = cancel.signal))).finally(() =>
      this.#chores.delete(cancel),
    );
  }

  async #takeBack(way: "undo" | "redo"): Promise<Checkpoint> {
    if (this.#jobs.length > 0) throw new ShijimiError("busy", `Cannot ${way} while a turn is running.`);
    const checkpoint = await this.#chore(() => this.#history.takeBack(way));
    const label = `The user ${way === "undo" ? "undid" : "restored"} your changes to these files`;
    this.#miss({ label, text: checkpoint.files.map(({ path }) => path).join("\n"), log: true });
    return checkpoint;
  }

  #miss(quote: Quote): void {
    this.#missed = [...this.#missed, quote].slice(-MAX_MISSED);
  }

  async #play(job: Job): Promise<Turn> {
    this.#title ??= job.task.title;
    const turn = await job.run(job.task.readOnly ? [] : this.#missed);
    if (job.caughtUp) this.#missed = [];
    if (job.task.readOnly && turn.stopReason === "end_turn" && turn.reply)
      this.#miss({ label: "What a separate, read-only turn told the user", text: turn.reply, log: true });
    return turn;
  }

  #client(): Client {
    const gate = (): Gate => {
      if (this.#running?.gate) return this.#running.gate;
      throw new ShijimiError("refused", "No turn is running");
    };
    return {
      update: (update) => this.#update(update),
      permit: async (call, ...rest) => {
        if (this.#running?.gate) return this.#running.gate.permit(call, ...rest);
        this.#transcript.notice(
          "warning",
          `Refused "${this.#transcript.merge({ ...call, status: "failed" }).title}": no turn is running.`,
        );
        return undefined;
      },
      read: async (...args) => gate().read(...args),
      write: async (...args) => gate().write(...args),
      ask: (question, signal) =>
        askUser(this.#requests, question, AbortSignal.any([signal, this.#running?.gate?.signal ?? signal])),
    };
  }

  #update(update: Update): void {
    const job = this.#running;
    const aside = job?.task.readOnly;
    switch (update.sessionUpdate) {
      case "user_message_chunk":
        // In a turn it only echoes the prompt.
        if (!job?.gate) this.#transcript.append(update);
        return;
      case "agent_thought_chunk":
        return void this.#transcript.append(update);
      case "agent_message_chunk": {
        if (job?.overflowed) return;
        const { text, fresh } = this.#transcript.append(update);
        if (job?.gate && text) this.emit("text", job.hear(text, fresh));
        return;
      }
      case "tool_call":
      case "tool_call_update":
        return this.#reloadAfter(this.#transcript.merge(update));
      case "plan":
        return this.#transcript.plan(update.entries);
      case "notice": {
        const level = update.severity === "warning" || update.severity === "error" ? "warning" : "info";
        return this.#transcript.notice(level, [update.title, update.description ?? []].flat().join(": "));
      }
      case "available_commands_update":
        if (!aside) this.#commands = update.availableCommands;
        break;
      case "usage_update":
        if (!aside || !this.#links.started)
          this.#usage = { used: update.used, size: update.size, cost: update.cost };
        break;
      case "session_info_update":
        if (!aside) this.#title = update.title ?? this.#title;
        break;
      default:
    }
    this.emit("change");
  }

  #reloadAfter(call: ToolCall): void {
    if (call.status !== "completed" || call.kind === "read" || call.kind === "search") return;
    this.#workspace.reload(pathsOf(call)).catch((error: Error) => this.emit("error", error));
  }
}
