import { isDeepStrictEqual } from "node:util";
import { errorCode, errorMessage, ShijimiError } from "../conventions.ts";
import { Emitter } from "../emitter.ts";
import { type Abortable, Repository } from "../git/repository.ts";
import { checkHost, guardHost } from "../host/guards.ts";
import type { EditorHost } from "../host/host.ts";
import { maskSecrets } from "../secrets/mask.ts";
import { answer, streamReply } from "./answer.ts";
import { Evidence, type EvidenceFile } from "./evidence/evidence.ts";
import {
  type HeldPin,
  holdPin,
  locatePin,
  MAX_PINS,
  type Pin,
  type PinRefusal,
  readPin,
} from "./evidence/pins.ts";
import { Sources } from "./evidence/sources.ts";
import type { ChatModel, ModelMessage, ModelRequest } from "./model.ts";
import { checkPlan } from "./plans/check.ts";
import { describeResult, type Plan, RunnablePlan } from "./plans/plan.ts";
import { SUMMARY_SYSTEM, systemPrompt } from "./prompt.ts";
import { type Citation, Reply, withFileNames } from "./reply.ts";
import { type ChatSettings, checkSettings } from "./settings.ts";

/** Room for a pasted log. */
const MAX_QUESTION_LENGTH = 100_000;
/** How much of the thread the model is reminded of. Lengths are in characters. */
const HISTORY = { exchanges: 6, message: 4000, total: 16_000, citations: 6 };

/** Options of {@link Chat.open}. */
export interface ChatOptions extends Abortable {
  /** Any folder of the repository. */
  readonly root: string;
  /** Needed by {@link Chat.ask}. */
  readonly model?: ChatModel;
  readonly settings?: ChatSettings;
  /** Lets pins read unsaved text, keeps plans off files with unsaved edits, and reloads what they change. */
  readonly host?: EditorHost;
}

/** A question and what came of it. It changes in place, and each change is told by the `change` event. */
export interface Exchange {
  readonly question: string;
  /** The first four mean that it is still being answered. */
  readonly state: "searching" | "answering" | "reading" | "repairing" | "answered" | "failed" | "cancelled";
  /** Markdown, in which each checked citation is a link to the `href` of one of `citations`. */
  readonly text: string;
  readonly citations: readonly Citation[];
  /** What the user should know: a refused pin or plan, a citation that was removed. */
  readonly notices: readonly string[];
  readonly plan: Plan | undefined;
  /** The model's account of the plan's real result, in Markdown. */
  readonly summary: string;
  /** Exactly what the model was sent, call by call. */
  readonly sent: readonly ModelRequest[];
  readonly error: ShijimiError | undefined;
}

/** What the first call for a question would send. */
export interface EvidencePreview {
  /** Pins first, and then the best match first. */
  readonly files: readonly EvidenceFile[];
  readonly request: ModelRequest;
}

/** Events of a {@link Chat}. */
export interface ChatEvents {
  /** The thread, a plan or the pins changed. */
  change: [];
  /** A plan has run, been undone or been redone, so the repository may have changed. */
  plan: [plan: Plan];
  /** A listener threw. */
  error: [error: Error];
}

type Draft = { -readonly [Key in keyof Exchange]: Exchange[Key] };

/** One thread of questions about a repository, kept in memory. */
export class Chat extends Emitter<ChatEvents> {
  /** May be switched between questions. */
  model: ChatModel | undefined;
  #settings: ChatSettings;
  readonly #repository: Repository;
  readonly #host: EditorHost | undefined;
  readonly #closing = new AbortController();
  #exchanges: Draft[] = [];
  #pins: HeldPin[] = [];
  #work: { stop: AbortController; signal: AbortSignal; done: Promise<unknown> } | undefined;

  private constructor(repository: Repository, { model, settings = {}, host }: ChatOptions) {
    super();
    this.#repository = repository;
    this.#host = host;
    this.model = model;
    this.#settings = checkSettings(settings);
  }

  /** @throws ShijimiError `no-directory`, `not-a-repository` or `git-missing`. */
  static async open(options: ChatOptions): Promise<Chat> {
    if (options.host) checkHost(options.host);
    return new Chat(await Repository.open({ root: options.root, signal: options.signal }), options);
  }

  /** May be replaced at any time. A plan is checked against the present settings when it runs. */
  get settings(): ChatSettings {
    return this.#settings;
  }

  set settings(settings: ChatSettings) {
    this.#settings = checkSettings(settings);
  }

  /** The top of the working tree, which paths are relative to. */
  get root(): string {
    return this.#repository.root;
  }

  /** Oldest first. */
  get exchanges(): readonly Exchange[] {
    return this.#exchanges;
  }

  get pins(): readonly Pin[] {
    return this.#pins.map(({ pin }) => pin);
  }

  /** A question or a plan is under way. Starting another then throws `ShijimiError` `busy`. */
  get busy(): boolean {
    return this.#work !== undefined;
  }

  /** Pins something until it is unpinned or the thread is cleared. Gives the reason if it is refused. */
  async pin(wanted: Pin): Promise<PinRefusal | undefined> {
    this.#closing.signal.throwIfAborted();
    const host = this.#hostFor(() => this.#closing.signal);
    const pin = await locatePin(this.#repository, wanted);
    if ("reason" in pin) return pin;
    const held = await holdPin(this.root, pin, host);
    if ("path" in pin) {
      const { committedOnly } = this.settings;
      const sources = await Sources.open(this.#repository, { committedOnly, only: pin.path });
      const read = await readPin(sources, held, host);
      if ("reason" in read) return read;
    }
    const others = this.#pins.filter((other) => !isDeepStrictEqual(other.pin, pin));
    if (others.length >= MAX_PINS)
      return { reason: "too-many", message: `At most ${MAX_PINS} things can be pinned. Remove one first.` };
    this.#pins = [...others, held];
    this.emit("change");
    return undefined;
  }

  /** Removes one of {@link Chat.pins}. */
  unpin(pin: Pin): void {
    this.#pins = this.#pins.filter((other) => !isDeepStrictEqual(other.pin, pin));
    this.emit("change");
  }

  /** Gathers the evidence for a question and calls no model. */
  async preview(question: string, { signal }: Abortable = {}): Promise<EvidencePreview> {
    checkQuestion(question);
    const { evidence, request } = await this.#prepare(question, this.#orClosing(signal));
    return { files: evidence.files, request };
  }

  /**
   * Answers a question, and runs its plan if the approval mode allows. A failure or a cancel is the
   * exchange's `state`, and the question stays in the thread.
   * @throws ShijimiError `busy`, `closed`, `no-model` or `bad-question`.
   */
  async ask(question: string, options: Abortable = {}): Promise<Exchange> {
    checkQuestion(question);
    if (!this.model) throw new ShijimiError("no-model", "Chat has no model to ask.");
    const exchange: Draft = {
      question,
      state: "searching",
      text: "",
      citations: [],
      notices: [],
      plan: undefined,
      summary: "",
      sent: [],
      error: undefined,
    };
    await this.#alone(options, async (signal) => {
      this.#exchanges = [...this.#exchanges, exchange];
      this.emit("change");
      try {
        await this.#answer(exchange, signal);
      } catch (cause) {
        const error =
          cause instanceof ShijimiError
            ? cause
            : new ShijimiError(errorCode(cause) ?? "model-failed", errorMessage(cause), { cause });
        this.#update(exchange, {
          text: "",
          citations: [],
          ...(signal.aborted ? { state: "cancelled" } : { state: "failed", error }),
        });
      }
    });
    if (exchange.plan?.automatic) {
      await exchange.plan.run(options).catch((error: unknown) => this.#notice(exchange, errorMessage(error)));
    }
    return exchange;
  }

  /** Stops the question, or the plan: see {@link Plan.run}. */
  cancel(): void {
    this.#work?.stop.abort(new ShijimiError("cancelled", "Cancelled."));
  }

  /** Cancels what is under way, and forgets the thread and its pins. */
  async clear(): Promise<void> {
    await this.#stop();
    this.#exchanges = [];
    this.#pins = [];
    this.emit("change");
  }

  /** Cancels what is under way, waits for it to end, and takes no more work. */
  close(): Promise<void> {
    this.#closing.abort(new ShijimiError("closed", "The chat has been closed."));
    return this.#stop();
  }

  /** `close`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Throws if the chat is closed already. */
  #orClosing(signal: AbortSignal | undefined): AbortSignal {
    const closing = this.#closing.signal;
    closing.throwIfAborted();
    return signal ? AbortSignal.any([signal, closing]) : closing;
  }

  #hostFor(signalNow: () => AbortSignal): EditorHost | undefined {
    return this.#host && guardHost(this.#host, signalNow);
  }

  async #stop(): Promise<void> {
    this.cancel();
    await this.#work?.done.catch(() => undefined);
  }

  async #alone(options: Abortable, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    this.#closing.signal.throwIfAborted();
    if (this.#work) throw new ShijimiError("busy", "Chat is still working. Wait, or cancel it.");
    const stop = new AbortController();
    const signal = options.signal ? AbortSignal.any([options.signal, stop.signal]) : stop.signal;
    const done = Promise.resolve()
      .then(() => work(signal))
      .finally(() => {
        this.#work = undefined;
        this.emit("change");
      });
    this.#work = { stop, signal, done };
    await done;
  }

  #update(exchange: Draft, change: Partial<Draft>): void {
    Object.assign(exchange, change);
    this.emit("change");
  }

  #notice(exchange: Draft, notice: string): void {
    this.#update(exchange, { notices: [...exchange.notices, notice] });
  }

  async #prepare(
    question: string,
    signal: AbortSignal,
  ): Promise<{ evidence: Evidence; request: ModelRequest }> {
    const { settings } = this;
    const answered = this.#exchanges.filter(({ state }) => state === "answered").slice(-HISTORY.exchanges);
    const earlier = (answered.at(-1)?.citations ?? [])
      .filter(({ path }) => !path.startsWith("git:"))
      .slice(0, HISTORY.citations);
    const options = {
      repository: this.#repository,
      host: this.#hostFor(() => signal),
      pins: this.#pins,
      settings,
      earlier,
      signal,
    };
    const [evidence, sources] = await Evidence.gather(question, options);
    const content = `${sources}\n\nThe user says:\n${await maskSecrets(question)}`;
    const messages = [...(await historyOf(answered)), { role: "user" as const, content }];
    return { evidence, request: { system: systemPrompt(settings), messages } };
  }

  async #call(
    exchange: Draft,
    request: ModelRequest,
    reply: Reply,
    signal: AbortSignal,
    show: () => Partial<Draft>,
  ): Promise<void> {
    if (!this.model) throw new ShijimiError("no-model", "Chat has no model to ask.");
    this.#update(exchange, { sent: [...exchange.sent, request], ...show() });
    await streamReply(this.model, request, signal, (piece) => {
      reply.push(piece);
      this.#update(exchange, show());
    });
    reply.end();
  }

  async #answer(exchange: Draft, signal: AbortSignal): Promise<void> {
    const { question } = exchange;
    const { evidence, request } = await this.#prepare(question, signal);
    this.#update(exchange, {
      state: "answering",
      notices: evidence.refusedPins.map(({ message }) => message),
    });
    // A plan outlives its question, and is run as other work.
    const host = this.#hostFor(() => this.#work?.signal ?? signal);
    const context = { repository: this.#repository, host, documents: evidence.documents };
    const check = (plan: unknown, deadline?: AbortSignal): ReturnType<typeof checkPlan> =>
      checkPlan(plan, { ...context, settings: this.settings, deadline });
    const { reply, plan, notices } = await answer({
      question,
      request,
      evidence,
      tickets: this.settings.conventions?.tickets,
      call: (next, reply) =>
        this.#call(exchange, next, reply, signal, () => ({ text: reply.text, citations: reply.citations })),
      checkPlan: check,
      progress: (state) => this.#update(exchange, { state, text: "" }),
    });
    signal.throwIfAborted();
    this.#update(exchange, {
      state: "answered",
      text: reply.text,
      citations: reply.citations,
      notices: [...exchange.notices, ...notices],
      plan:
        plan &&
        new RunnablePlan(plan, {
          ...context,
          check,
          alone: (options, work) => this.#alone(options, work),
          changed: () => this.emit("change"),
          settled: (plan) => this.emit("plan", plan),
          summarise: (plan, signal) => this.#summarise(exchange, plan, signal),
        }),
    });
  }

  async #summarise(exchange: Draft, plan: Plan, signal: AbortSignal): Promise<void> {
    const content = await maskSecrets(`The request:\n${exchange.question}\n\n${describeResult(plan)}`);
    const reply = new Reply(new Map(), content, this.settings.conventions?.tickets);
    try {
      await this.#call(
        exchange,
        { system: SUMMARY_SYSTEM, messages: [{ role: "user", content }] },
        reply,
        signal,
        () => ({ summary: reply.text }),
      );
      exchange.summary = reply.text;
    } catch (error) {
      exchange.summary = "";
      if (!signal.aborted) this.#notice(exchange, `There is no summary. ${errorMessage(error)}`);
    }
  }
}

function checkQuestion(question: string): void {
  if (typeof question !== "string") throw new TypeError(`question must be a string, not ${String(question)}`);
  if (question.trim() === "") throw new ShijimiError("bad-question", "The question is empty.");
  if (question.length > MAX_QUESTION_LENGTH)
    throw new ShijimiError(
      "bad-question",
      `The question is over ${MAX_QUESTION_LENGTH} characters. Pin the long part as a file.`,
    );
}

/** The newest exchanges that fit, each with the present state of its plan. */
async function historyOf(exchanges: readonly Exchange[]): Promise<ModelMessage[]> {
  const clip = async (text: string): Promise<string> => (await maskSecrets(text)).slice(0, HISTORY.message);
  const messages: ModelMessage[] = [];
  let left = HISTORY.total;
  for (const { question, text, citations, plan } of exchanges.toReversed()) {
    const asked = await clip(question);
    const said =
      `${await clip(withFileNames({ text, citations }))}\n\n${plan ? await clip(describeResult(plan)) : ""}`.trim() ||
      "(nothing)";
    if ((left -= asked.length + said.length) < 0) break;
    messages.unshift({ role: "user", content: asked }, { role: "assistant", content: said });
  }
  return messages;
}
