import { checkHost, type EditorHost, Emitter, ShijimiError } from "@shijimi/core";
import type { ChatModel } from "@shijimi/core/chat";
import { type Abortable, CheckpointStore } from "@shijimi/core/git";
import { chatModel, CLOSED_CLIENT } from "./chat-model.ts";
import { type Guard, Launcher, type Started } from "./launcher.ts";
import { builtInProfiles } from "./profiles/built-in.ts";
import { heldBack } from "./profiles/held-back.ts";
import type { AgentProfile } from "./profiles/profile.ts";
import { AgentSession } from "./session.ts";
import type { ToolCall, ToolLocation } from "./transcript.ts";
import type { AgentCommand, AgentStreams } from "./wire/process.ts";

/** Options of {@link AgentManager}. */
export interface AgentManagerOptions {
  readonly host: EditorHost;
  readonly agent: AgentCommand | AgentStreams;
  /** Whether the repository's own hooks, MCP servers and allow rules may apply. Default: false. */
  readonly trusted?: boolean;
  /** Default: {@link builtInProfiles}. The first that matches is used. */
  readonly profiles?: readonly AgentProfile[];
  /** Default: a store for the host's root. */
  readonly checkpoints?: () => Promise<CheckpointStore>;
}

/** The events of an {@link AgentManager}. */
export interface AgentManagerEvents {
  /** A tool call of a running turn names places, or its status has changed. For following the agent. */
  locations: [event: { readonly locations: readonly ToolLocation[]; readonly call: ToolCall }];
  /** A listener threw. */
  error: [error: Error];
}

/** A conversation that the agent has kept. */
export interface Conversation {
  readonly id: string;
  readonly title?: string | undefined;
  /** ISO 8601. */
  readonly updatedAt?: string | undefined;
}

/** A way to sign in that the agent offers. */
export interface SignInMethod {
  readonly id: string;
  readonly name: string;
  readonly description: string | undefined;
  /** If set, run this in a terminal for the user instead of calling {@link AgentManager.signIn}. */
  readonly terminal: AgentCommand | undefined;
}

/** The newest conversations are enough to choose from. */
const MAX_CONVERSATION_PAGES = 10;

/** One agent for one workspace. Nothing starts until it is needed, and nothing outlives this process. */
export class AgentManager extends Emitter<AgentManagerEvents> {
  readonly #launcher: Launcher;
  readonly #host: EditorHost;
  readonly #sessions = new Set<AgentSession>();
  readonly #closing = new AbortController();
  readonly #openStore: () => Promise<CheckpointStore>;
  #store: Promise<CheckpointStore> | undefined;

  constructor({
    host,
    agent,
    trusted = false,
    profiles = builtInProfiles,
    checkpoints,
  }: AgentManagerOptions) {
    super();
    checkHost(host);
    if (typeof agent !== "function" && typeof agent?.command !== "string")
      throw new TypeError("agent must be { command, args }, or a function of two streams");
    this.#host = host;
    this.#launcher = new Launcher(agent, host.root, profiles);
    this.#launcher.trusted = trusted;
    this.#openStore = checkpoints ?? (() => CheckpointStore.open({ root: host.root }));
  }

  /** The agent's name for people. */
  get title(): string {
    return this.#launcher.title;
  }

  /** Guessed from the command, and settled once the agent has said who it is. */
  get profile(): AgentProfile | undefined {
    return this.#launcher.profile;
  }

  /** Trust holds from each session's next turn, which restarts the agent. Taking it back stops the agent at once. */
  get trusted(): boolean {
    return this.#launcher.trusted;
  }

  set trusted(trusted: boolean) {
    if (this.trusted && !trusted) for (const session of this.#sessions) void session.stop();
    this.#launcher.trusted = trusted;
  }

  /** The open sessions, oldest first. */
  get sessions(): readonly AgentSession[] {
    return [...this.#sessions];
  }

  /** A new conversation or, with `resume`, one of {@link AgentManager.conversations}. Each has its own process. */
  session({ resume }: { readonly resume?: Conversation } = {}): AgentSession {
    this.#closing.signal.throwIfAborted();
    const session: AgentSession = new AgentSession({
      launcher: this.#launcher,
      host: this.#host,
      store: () => this.checkpoints(),
      resume,
      onClose: () => this.#sessions.delete(session),
    });
    let last = "";
    session.on("entry", (entry) => {
      if (entry.type !== "tool" || !session.running) return;
      const { call } = entry;
      const locations = call.locations.length > 0 ? call.locations : call.diffs.map(({ path }) => ({ path }));
      const state = JSON.stringify([entry.id, call.status, locations, call.diffs.length]);
      if (locations.length > 0 && state !== last) this.emit("locations", { locations, call });
      last = state;
    });
    this.#sessions.add(session);
    return session;
  }

  /** The store that holds the turns' checkpoints, for showing their diffs. */
  checkpoints(): Promise<CheckpointStore> {
    return (this.#store ??= this.#openStore().catch((error: unknown) => {
      this.#store = undefined;
      throw error;
    }));
  }

  /** What the repository would have this agent run or approve if trusted, one line each: the `heldBack` fact. */
  async heldBack(): Promise<string[]> {
    return this.profile && !this.trusted ? heldBack(this.profile, this.#host.root) : [];
  }

  /** Starts the agent just long enough to learn its version, and what would guard a read-only turn. */
  async greet({ signal }: Abortable = {}): Promise<{
    version: string | undefined;
    readOnly: Guard["by"];
  }> {
    const { hello, profile } = await this.#briefly(signal, (agent) => Promise.resolve(agent));
    const mounts = !profile && (await this.#launcher.findMount());
    return { version: hello.agentInfo?.version, readOnly: profile ? "profile" : mounts ? "mount" : "none" };
  }

  /**
   * The conversations that the agent has kept for this workspace, as it orders them.
   * @throws ShijimiError `cannot-list` if it has no such list.
   */
  conversations({ signal }: Abortable = {}): Promise<Conversation[]> {
    return this.#briefly(signal, async ({ connection, hello, session: { cwd } }) => {
      if (!hello.agentCapabilities?.sessionCapabilities?.list)
        throw new ShijimiError("cannot-list", `${this.title} cannot list its conversations.`);
      const found: Conversation[] = [];
      let cursor: string | undefined;
      for (let page = 0; page === 0 || (cursor && page < MAX_CONVERSATION_PAGES); page++) {
        const { sessions, nextCursor } = await connection.request("session/list", { cwd, cursor }, "list");
        found.push(...sessions.map(({ sessionId: id, ...rest }) => ({ id, ...rest })));
        cursor = nextCursor;
      }
      return found;
    });
  }

  /** The ways to sign in after a turn has failed with `signed-out`. */
  async signInMethods({ signal }: Abortable = {}): Promise<SignInMethod[]> {
    signal?.throwIfAborted();
    const { agent } = this.#launcher;
    if (!this.#launcher.hello) await this.greet({ signal });
    const { authMethods = [] } = this.#launcher.hello ?? {};
    return authMethods.flatMap(({ id, name, description, type, args = [], env }): SignInMethod | [] => {
      if (type !== "terminal") return { id, name, description, terminal: undefined };
      if (typeof agent === "function") return [];
      const terminal = {
        command: agent.command,
        args: [...(agent.args ?? []), ...args],
        environment: { ...agent.environment, ...env },
      };
      return { id, name, description, terminal };
    });
  }

  /** Has the agent sign in by one of its own methods. It may open a browser and take as long as the user does. */
  async signIn(id: string, { signal }: Abortable = {}): Promise<void> {
    await this.#briefly(signal, ({ connection }) =>
      connection.request("authenticate", { methodId: id }, "anything"),
    );
    this.#launcher.signedInBy = id;
  }

  /**
   * The agent as a plain text model, with its tools off, in an empty folder. If its profile cannot
   * take the tools away, each call throws ShijimiError `tools-stay-on` before anything is sent.
   */
  chatModel(): ChatModel {
    return chatModel(this.#launcher, this.#closing.signal);
  }

  /** Closes every session, and settles when every process has ended. */
  async close(): Promise<void> {
    this.#closing.abort(new ShijimiError("closed", "The agent manager has been closed."));
    await Promise.all(this.sessions.map((session) => session.close()));
    await this.#launcher.endAll();
  }

  /** `close`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Starts an agent for one request outside any session. */
  async #briefly<T>(given: AbortSignal | undefined, work: (agent: Started) => Promise<T>): Promise<T> {
    const signal = AbortSignal.any([this.#closing.signal, given ?? this.#closing.signal]);
    let agent: Started | undefined;
    try {
      agent = await this.#launcher.start("ask", CLOSED_CLIENT, signal);
      return await work(agent);
    } catch (error) {
      signal.throwIfAborted();
      throw error;
    } finally {
      agent?.connection.close();
    }
  }
}
