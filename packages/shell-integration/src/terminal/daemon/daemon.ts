import { createServer, type Socket } from "node:net";
import { TerminalError } from "../../errors.ts";
import { type Notice, NOTIFICATION_LIMIT, type TerminalNotification } from "../../notifications.ts";
import type { Plan } from "../local/launch.ts";
import { LocalTerminal } from "../local/local-terminal.ts";
import type { Terminal } from "../terminal.ts";
import { listenAlone } from "./listen.ts";
import { Peer } from "./peer.ts";
import {
  daemonSocket,
  type DaemonStatus,
  type Methods,
  PROTOCOL_VERSION,
  receive,
  type Request,
} from "./protocol.ts";

/** Well below what systems allow in ptys and descriptors. */
const MAX_TERMINALS = 200;
/** How long an ended program's output can still be read, and for how many programs. */
const LINGER_MS = 10 * 60_000;
const MAX_LINGERING = 50;
/** How long a daemon with no terminal waits for one: after its start, and after its last has gone. */
const FIRST_WAIT_MS = 15_000;
const LAST_WAIT_MS = 300;

/** Options of {@link runDaemon}. */
export interface DaemonOptions {
  /** Default: `$SHIJIMI_DAEMON_SOCKET`, which a client sets for the daemon it starts, else {@link daemonSocket}. */
  readonly socket?: string | undefined;
}

/** Owns terminals and serves them on an owner-only socket. It closes by itself when it has none. */
class Daemon {
  /** Settles when it has closed. */
  readonly closed: Promise<void>;
  readonly #server = createServer((socket) => this.#serve(socket));
  readonly #status: DaemonStatus;
  readonly #start: (plan: Plan) => Terminal;
  readonly #peers = new Set<Peer>();
  readonly #shared = { terminals: new Map<string, Terminal>(), notifications: [] as TerminalNotification[] };
  /** Terminals that have had input. A shell that ends without any has most likely failed to start. */
  readonly #used = new WeakSet<Terminal>();
  #notificationCount = 0;
  #idle: NodeJS.Timeout | undefined;
  #syncDue = false;
  #closing: Promise<void> | undefined;

  private constructor(socket: string, start: (plan: Plan) => Terminal) {
    this.#status = { pid: process.pid, protocol: PROTOCOL_VERSION, socket, startedAt: Date.now() };
    this.#start = start;
    this.closed = new Promise((resolve) => this.#server.once("close", resolve));
  }

  /** Throws `daemon-running` when the socket is already served. All code is loaded now, so an update cannot disturb it. */
  static async open({
    socket = process.env.SHIJIMI_DAEMON_SOCKET ?? daemonSocket(),
  }: DaemonOptions = {}): Promise<Daemon> {
    const daemon = new Daemon(socket, await LocalTerminal.starter());
    await listenAlone(daemon.#server, socket);
    daemon.#closeIfEmpty(FIRST_WAIT_MS);
    return daemon;
  }

  /** Ends every terminal. */
  async close(): Promise<void> {
    await this.#stop();
    await this.closed;
  }

  /** `close`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #stop(): Promise<void> {
    this.#closing ??= (async () => {
      this.#server.close();
      await Promise.all([...this.#shared.terminals.values()].map((terminal) => this.#remove(terminal)));
      clearTimeout(this.#idle);
      // After the answer to whoever asked for this.
      setImmediate(() => {
        for (const peer of this.#peers) {
          peer.post({ type: "bye" });
          peer.socket.end();
          setTimeout(() => peer.socket.destroy(), LAST_WAIT_MS).unref();
        }
      });
    })();
    return this.#closing;
  }

  #closeIfEmpty(wait: number): void {
    clearTimeout(this.#idle);
    if (this.#shared.terminals.size === 0) this.#idle = setTimeout(() => void this.#stop(), wait);
  }

  #serve(socket: Socket): void {
    const peer = new Peer(socket, this.#shared);
    const methods = this.#methods(peer);
    this.#peers.add(peer);
    socket.on("close", () => this.#peers.delete(peer));
    const answer = async ({ call, method, args }: Request): Promise<void> => {
      let outcome;
      try {
        if (!Object.hasOwn(methods, method))
          throw new TerminalError("unknown-method", `The running daemon is older and cannot do "${method}".`);
        outcome = { result: await (methods[method] as (...given: unknown[]) => unknown)(...args) };
      } catch (error) {
        outcome = {
          error: {
            code: error instanceof TerminalError ? error.code : "bad-request",
            message: (error as Error).message,
          },
        };
      }
      if (call === undefined) return;
      if (method !== "hello") peer.sync(true);
      peer.post({ type: "answer", call, ...outcome });
    };
    receive<Request>(socket, (request) => void answer(request));
  }

  #methods(peer: Peer): Methods {
    const find = (id: string): Terminal => {
      const terminal = this.#shared.terminals.get(id);
      if (!terminal) throw new TerminalError("no-terminal", `There is no terminal ${id}.`);
      return terminal;
    };
    return {
      hello: (protocol) => {
        if (protocol !== PROTOCOL_VERSION)
          throw new TerminalError(
            "protocol-mismatch",
            `The daemon speaks protocol ${PROTOCOL_VERSION}, not ${protocol}.`,
          );
        return { status: this.#status, ...peer.greet() };
      },
      ping: () => undefined,
      create: (plan) => this.#create(plan),
      send: (id, input) => {
        const terminal = find(id);
        this.#used.add(terminal);
        // Only the sender is told.
        terminal.once("error", () => peer.post({ type: "refused", id })).send(input);
        terminal.off("error");
      },
      resize: (id, columns, rows) => find(id).resize(columns, rows),
      watch: (id, watch, options) => peer.watch(find(id), watch, options),
      next: (watch) => peer.next(watch),
      unwatch: (watch) => peer.unwatch(watch),
      read: (id, options) => find(id).read(options),
      history: (id) => find(id).history(),
      nonce: (id) => find(id).nonce(),
      report: (id, sequence) => find(id).report(sequence),
      close: (id) => this.#remove(find(id)),
      markRead: (id) => this.#markRead(id),
      clearRead: () => this.#setNotifications(this.#shared.notifications.filter(({ read }) => !read)),
      stop: () => this.#stop(),
    };
  }

  #create(plan: Plan): string {
    const { terminals } = this.#shared;
    if (this.#closing) throw new TerminalError("daemon-stopped", "The terminal daemon is stopping.");
    if (terminals.size >= MAX_TERMINALS)
      throw new TerminalError(
        "too-many-terminals",
        `There are already ${MAX_TERMINALS} terminals. Close some first.`,
      );
    const terminal = this.#start({
      ...plan,
      env: { ...plan.env, SHIJIMI_DAEMON_SOCKET: this.#status.socket },
    });
    const { id } = terminal.info;
    terminals.set(id, terminal);
    clearTimeout(this.#idle);
    let failed = false;
    terminal.on("change", ({ failure }) => {
      // A clearing is sent at once, or a failure right after it would pass for the one that was dismissed.
      if (failed && !failure) for (const peer of this.#peers) peer.sync();
      failed = failure !== undefined;
      this.#changed();
    });
    terminal.on("notice", (notice) => this.#notify(id, notice));
    terminal.on("command", (record) => {
      for (const peer of this.#peers) {
        peer.sync(true);
        peer.post({ type: "command", id, record });
      }
    });
    terminal.on("copy", (text) => this.#peers.forEach((peer) => peer.post({ type: "copy", id, text })));
    terminal.on("exit", () => {
      // At once, so that clients learn how it ended before it goes.
      for (const peer of this.#peers) peer.sync(true);
      const left = plan.commandLine === undefined && this.#used.has(terminal);
      // By id, so that the timer does not keep a closed terminal's memory.
      setTimeout(this.#expire.bind(this, id), left ? 0 : LINGER_MS).unref();
      const ended = [...terminals.values()].filter(({ info }) => info.exit);
      if (ended.length > MAX_LINGERING) void this.#remove(ended.find((other) => other !== terminal)!);
    });
    this.#changed();
    return id;
  }

  #expire(id: string): void {
    const terminal = this.#shared.terminals.get(id);
    if (terminal) void this.#remove(terminal);
  }

  async #remove(terminal: Terminal): Promise<void> {
    await terminal.close();
    if (!this.#shared.terminals.delete(terminal.info.id)) return;
    this.#markRead(terminal.info.id);
    this.#closeIfEmpty(LAST_WAIT_MS);
  }

  #notify(terminalId: string, notice: Notice): void {
    const added = { ...notice, id: ++this.#notificationCount, terminalId, at: Date.now(), read: false };
    this.#setNotifications([...this.#shared.notifications.slice(1 - NOTIFICATION_LIMIT), added]);
  }

  #markRead(terminalId: string | null): void {
    const isMeant = (one: TerminalNotification): boolean =>
      terminalId === null || one.terminalId === terminalId;
    this.#setNotifications(
      this.#shared.notifications.map((one) => (isMeant(one) ? { ...one, read: true } : one)),
    );
  }

  #setNotifications(notifications: TerminalNotification[]): void {
    this.#shared.notifications = notifications;
    this.#changed();
  }

  #changed(): void {
    if (this.#syncDue) return;
    this.#syncDue = true;
    setImmediate(() => {
      this.#syncDue = false;
      for (const peer of this.#peers) peer.sync();
    });
  }
}

/** The whole of a daemon process: serves until there is no terminal left, or leaves at once if another already serves. */
export async function runDaemon(options?: DaemonOptions): Promise<void> {
  try {
    const daemon = await Daemon.open(options);
    process.once("SIGTERM", () => void daemon.close());
    await daemon.closed;
  } catch (error) {
    if (!(error instanceof TerminalError && error.code === "daemon-running")) throw error;
  }
}
