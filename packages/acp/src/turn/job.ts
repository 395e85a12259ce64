import { randomUUID } from "node:crypto";
import { addAbortListener } from "node:events";
import { errorCode, errorMessage, ShijimiError } from "@shijimi/core";
import type { Checkpoint } from "@shijimi/core/git";
import type { Guard } from "../launcher.ts";
import type { Link } from "../link.ts";
import type { Links } from "../links.ts";
import { proposedFixIn } from "../proposed-fix.ts";
import type { FixProposal, Quote, Task } from "../tasks.ts";
import type { Transcript } from "../transcript.ts";
import { Gate } from "./gate.ts";
import type { History } from "./history.ts";
import { Prompt } from "./prompt.ts";
import type { Requests } from "./requests.ts";
import type { Workspace } from "./workspace.ts";

/** How a turn ended. */
export interface Turn {
  /** `done` includes a reply that the model cut short or refused: see `stopReason`. */
  readonly outcome: "done" | "cancelled" | "failed";
  /** The agent's word for it: `end_turn`, `max_tokens`, `max_turn_requests`, `refusal` or `cancelled`. */
  readonly stopReason?: string | undefined;
  /** Everything it said, as Markdown. */
  readonly reply: string;
  /** Why it failed: `agent-missing`, `agent-exited`, `agent-error`, `signed-out`, `unguarded` and others. */
  readonly error?: ShijimiError | undefined;
  /** Its changes, however it ended. Absent if none could be taken, and for a guarded read-only turn. */
  readonly checkpoint?: Checkpoint | undefined;
  readonly proposedFix?: FixProposal | undefined;
}

/** The parts of its session that a turn works with. */
export interface JobParts {
  readonly workspace: Workspace;
  readonly transcript: Transcript;
  readonly requests: Requests;
  readonly history: History;
  readonly links: Links;
  readonly onError: (error: Error) => void;
}

/** How many of the files that changed during a read-only turn are named. */
const NAMED_FILES = 5;
/** Agents answer a cancel at once. One that has not by now is ended. */
const CANCEL_GRACE_MS = 3000;
/** Codex ends its turn at a refusal. A read-only one is told to go on, this many times. */
const MAX_NUDGES = 3;
const NUDGE = "That was refused, because this turn is read-only. Go on without it.";
/** Only an agent that has run away says this much in one turn. */
const MAX_REPLY_CHARACTERS = 64 * 2 ** 20;
const STOPPED_SHORT = new Map([
  ["max_tokens", "The reply was cut off at the model's limit."],
  ["max_turn_requests", "The agent stopped at its limit of steps for one turn."],
  ["refusal", "The model refused to go on."],
]);

/** One turn, from being asked for to its outcome. */
export class Job {
  readonly task: Task;
  readonly cancel = new AbortController();
  /** Set once the agent is ready for the prompt. */
  gate: Gate | undefined;
  /** The conversation has been told what it had missed. */
  caughtUp = false;
  readonly #parts: JobParts;
  #reply = "";

  constructor(task: Task, parts: JobParts) {
    this.task = task;
    this.#parts = parts;
  }

  get overflowed(): boolean {
    return this.#reply.length > MAX_REPLY_CHARACTERS;
  }

  /** Adds to the reply, after an empty line if the text begins a new message. Returns what was added. */
  hear(text: string, fresh: boolean): string {
    const piece = fresh && this.#reply ? `\n\n${text}` : text;
    this.#reply += piece;
    if (this.overflowed) {
      this.#parts.transcript.notice(
        "warning",
        `The reply has grown past ${MAX_REPLY_CHARACTERS} characters.`,
      );
      this.cancel.abort();
    }
    return piece;
  }

  async run(missed: readonly Quote[]): Promise<Turn> {
    const { workspace, transcript, requests, history, links } = this.#parts;
    const {
      task,
      cancel: { signal },
    } = this;
    const over = new AbortController();
    // A resumed conversation's history belongs above this turn. A failure will come again below.
    if (links.replayPending) await links.main(signal).catch(() => {});
    transcript.beginTurn(task.title);
    const recording = history.begin(task.title, signal);
    let link: Link | undefined;
    let stopReason: string | undefined;
    let error: ShijimiError | undefined;
    try {
      link = await (task.readOnly ? links.aside(signal) : links.main(signal));
      await Promise.all([recording, this.#consent(link.agent.guard)]);
      this.gate = new Gate(
        link.agent.guard.access,
        workspace,
        transcript,
        requests,
        AbortSignal.any([signal, over.signal]),
      );
      stopReason = await this.#converse(link, this.gate, missed);
    } catch (cause) {
      link?.sent.clear();
      if (cause instanceof ShijimiError) error = cause as ShijimiError;
      else error = new ShijimiError("turn-failed", errorMessage(cause), { cause });
    }
    over.abort();

    const cancelled = signal.aborted || stopReason === "cancelled";
    const commandLeft =
      link?.agent.profile?.cancelLeavesCommands &&
      signal.aborted &&
      transcript.calls.some(({ kind }) => kind === "execute");
    // A signed-out agent reads its credentials again only when it starts.
    if (link && (commandLeft || errorCode(error) === "signed-out")) await links.drop(link);
    // Updates may trail the agent's answer. They arrive while the second snapshot is taken.
    const endRecording = await recording;
    const taken = await endRecording();
    if (link && task.readOnly) await links.drop(link);
    transcript.failOpenCalls();
    for (const { id, title, status } of transcript.calls) {
      if (status === "completed" && this.gate?.withdrawn.has(id))
        transcript.notice(
          "warning",
          `"${title}" ran before you had answered. One of the agent's own hooks may have allowed it.`,
        );
    }
    if (cancelled) transcript.notice("info", signal.aborted ? "Cancelled." : "The agent ended its turn.");
    else if (error) transcript.notice("error", error.message);
    else if (STOPPED_SHORT.has(stopReason!)) transcript.notice("warning", STOPPED_SHORT.get(stopReason!)!);

    const checkpoint = taken && link && this.gate && (await this.#account(taken, link.agent.guard));
    const reply = this.#reply;
    if (cancelled) return { outcome: "cancelled", stopReason, reply, checkpoint };
    const summary = task.proposesFix && stopReason === "end_turn" ? proposedFixIn(reply) : undefined;
    const proposedFix = summary ? { id: randomUUID(), summary, report: reply } : undefined;
    return { outcome: error ? "failed" : "done", stopReason, reply, error, checkpoint, proposedFix };
  }

  async #consent({ access, by }: Guard): Promise<void> {
    if (access !== "read-only" || by !== "none") return;
    const { links, requests } = this.#parts;
    const risk = `${links.launcher.title} has no profile and this system offers no read-only mount, so nothing would stop it from changing files`;
    const message = `${risk}. Send it this request anyway?`;
    const agreed = await requests.confirm({ type: "consent", message }, this.cancel.signal);
    if (!agreed) throw new ShijimiError("unguarded", `Nothing was sent: ${risk}.`);
  }

  async #converse(link: Link, gate: Gate, missed: readonly Quote[]): Promise<string> {
    const { workspace, links } = this.#parts;
    const {
      task,
      cancel: { signal },
    } = this;
    const { blocks, whole } = await new Prompt(workspace, link).build(task, missed);
    signal.throwIfAborted();
    using timers = new DisposableStack();
    using _listener = addAbortListener(signal, () => {
      link.agent.connection.cancel(link.id);
      timers.use(setTimeout(() => void links.drop(link), CANCEL_GRACE_MS));
    });
    let stopReason = await links.prompt(link, blocks);
    for (let nudges = 0; task.readOnly && nudges < Math.min(gate.refusals, MAX_NUDGES); nudges++) {
      if (stopReason !== "cancelled" || signal.aborted) break;
      stopReason = await links.prompt(link, [{ type: "text", text: NUDGE }]);
    }
    this.caughtUp = whole && !task.readOnly;
    return stopReason;
  }

  /** Gives the checkpoint back if its changes can be the agent's. */
  async #account(checkpoint: Checkpoint, { access, by }: Guard): Promise<Checkpoint | undefined> {
    const { transcript, history, onError } = this.#parts;
    const paths = checkpoint.files.map(({ path }) => path);
    if (access === "read-only" && paths.length > 0) {
      const names = paths.length > NAMED_FILES ? [...paths.slice(0, NAMED_FILES), "…"] : paths;
      transcript.notice("warning", `Files changed while this read-only turn ran: ${names.join(", ")}`);
    }
    if (access === "read-only" && by !== "none") return undefined;
    await history.add(checkpoint).catch(onError);
    return checkpoint;
  }
}
