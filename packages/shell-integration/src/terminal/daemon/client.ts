import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Emitter } from "../../emitter.ts";
import { TerminalError } from "../../errors.ts";
import type { TerminalNotification } from "../../notifications.ts";
import { plan } from "../local/launch.ts";
import {
  checkRange,
  inputRefused,
  type Terminal,
  type TerminalInfo,
  type TerminalOptions,
} from "../terminal.ts";
import { Link, linkLost, startDaemon } from "./link.ts";
import {
  daemonSocket,
  type DaemonStatus,
  dial,
  type Message,
  type Methods,
  PROTOCOL_VERSION,
  secureFolder,
} from "./protocol.ts";
import { type Connection, RemoteTerminal } from "./remote-terminal.ts";

const RECONNECT_TRIES = 3;
/** An hour. Far above that, timers overflow and fire at once. */
const MAX_HEARTBEAT_MS = 3_600_000;
/** A link must last this many heartbeats before the tries it took are forgotten. */
const HEALTHY_BEATS = 2;
/** How a terminal is said to have ended when its daemon went without a word: hung up on. */
const HUNG_UP = { exitCode: 129, signal: 1 };

/** `idle`: no daemon runs, and none is needed. `disconnected`: three tries to reconnect have failed. */
export type LinkState = "idle" | "connected" | "reconnecting" | "disconnected";

/** Options of {@link TerminalClient.open}. */
export interface TerminalClientOptions {
  /** Default: {@link daemonSocket}. */
  readonly socket?: string | undefined;
  /** The program and arguments that call {@link runDaemon}. Needed only where this package has been bundled. */
  readonly daemonCommand?: readonly string[] | undefined;
  /** The time between heartbeats, and between tries to reconnect. Default 1,500. */
  readonly heartbeatMs?: number | undefined;
}

/** Events of a {@link TerminalClient}. */
export interface TerminalClientEvents {
  state: [state: LinkState];
  /** A terminal has come or gone, its `info` is new, or the notifications are. */
  change: [];
  /** One that has just arrived. */
  notification: [notification: TerminalNotification];
  /** The daemon died, and these terminals with it. */
  lost: [terminals: TerminalInfo[]];
  /** A listener threw. */
  error: [error: TerminalError];
}

/** The daemon's terminals. They go on running when the client closes or dies. It loads no native code. */
export class TerminalClient extends Emitter<TerminalClientEvents> {
  readonly #socket: string;
  readonly #daemonCommand: readonly string[] | undefined;
  readonly #heartbeatMs: number;
  readonly #closed = new AbortController();
  readonly #connection: Connection = { link: undefined, watchCount: 0, closed: this.#closed.signal };
  readonly #terminals = new Map<string, RemoteTerminal>();
  #notifications: readonly TerminalNotification[] = [];
  #status: DaemonStatus | undefined;
  #state: LinkState = "idle";
  #connecting: Promise<unknown> = Promise.resolve();
  #recovery: AbortController | undefined;
  #tries = 0;
  #linkedAt = 0;

  private constructor({ socket = daemonSocket(), daemonCommand, heartbeatMs = 1500 }: TerminalClientOptions) {
    super();
    checkRange("heartbeatMs", heartbeatMs, 1, MAX_HEARTBEAT_MS);
    this.#socket = socket;
    this.#daemonCommand = daemonCommand;
    this.#heartbeatMs = heartbeatMs;
  }

  /** Connects if a daemon runs. Otherwise the first {@link create} starts one. */
  static async open(options: TerminalClientOptions = {}): Promise<TerminalClient> {
    const client = new TerminalClient(options);
    await client.#connect(false);
    return client;
  }

  get state(): LinkState {
    return this.#state;
  }

  /** Of the daemon last connected to. Absent while `idle`. */
  get status(): DaemonStatus | undefined {
    return this.#status;
  }

  /** Oldest first. One whose program has ended stays for ten minutes, unless it is a shell that was left. */
  get terminals(): Terminal[] {
    return [...this.#terminals.values()];
  }

  /** The last 200 of all terminals, oldest first. */
  get notifications(): readonly TerminalNotification[] {
    return this.#notifications;
  }

  /** Starts a terminal, and first the daemon if need be. */
  async create(options: TerminalOptions = {}): Promise<Terminal> {
    const checked = plan(options);
    for (let tries = 1; ; tries++) {
      try {
        let terminal: Terminal | undefined;
        await (await this.#connect(true))!.ask(
          "create",
          [checked],
          (id) => (terminal = this.#terminals.get(id)),
        );
        return terminal!;
      } catch (error) {
        // A daemon that had no terminal may have been on its way out.
        const leaving =
          error instanceof TerminalError &&
          (error.code === "daemon-stopped" || (error.code === "link-lost" && this.#state === "idle"));
        if (!leaving || tries === RECONNECT_TRIES) throw error;
        this.#daemonEnded();
      }
    }
  }

  /** Makes a fresh link, whatever the state, and resets the count of tries. It never starts a daemon or sends input. */
  async reconnect(): Promise<void> {
    this.#closed.signal.throwIfAborted();
    if (this.#state === "idle") return void (await this.#connect(false));
    this.#unlink();
    this.#tries = 0;
    await this.#recover();
  }

  /** Marks one terminal's notifications as read, or all. */
  markRead(terminalId?: string): void {
    this.#connection.link?.tell("markRead", terminalId ?? null);
  }

  /** Drops the notifications that have been read. */
  clearRead(): void {
    this.#connection.link?.tell("clearRead");
  }

  /** Ends every terminal, and the daemon. */
  async stopDaemon(): Promise<void> {
    await (await this.#connect(false))?.ask("stop", []);
    this.#daemonEnded();
  }

  /** Drops the link. The terminals go on. */
  close(): void {
    this.#closed.abort(new TerminalError("closed", "The terminal client has been closed."));
    this.#recovery?.abort();
    this.#unlink();
  }

  /** `close`, for `using`. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** One attempt at a time, so that concurrent calls share a link and a daemon. */
  #connect(start: boolean): Promise<Link | undefined> {
    const attempt = this.#connecting.then(() => this.#connection.link ?? this.#makeLink(start));
    this.#connecting = attempt.catch(() => undefined);
    return attempt;
  }

  async #makeLink(start: boolean): Promise<Link | undefined> {
    this.#closed.signal.throwIfAborted();
    secureFolder(this.#socket);
    const command = this.#daemonCommand ?? [
      process.execPath,
      fileURLToPath(new URL("../../daemon-main.js", import.meta.url)),
    ];
    const socket =
      (await dial(this.#socket)) ?? (start ? await startDaemon(this.#socket, command) : undefined);
    if (!socket) return undefined;
    const link: Link = new Link(socket, this.#heartbeatMs, {
      message: (message) => this.#connection.link === link && this.#receive(message),
      closed: () => this.#connection.link === link && this.#linkDropped(),
      lost: () => (this.#closed.signal.reason as TerminalError | undefined) ?? linkLost(),
      watching: () => this.#terminals.values().some(({ watched }) => watched),
    });
    try {
      await link.ask(
        "hello",
        [PROTOCOL_VERSION],
        (greeting) => this.#closed.signal.aborted || this.#greeted(link, greeting),
      );
      this.#closed.signal.throwIfAborted();
      return link;
    } catch (error) {
      link.close();
      // A daemon that left between the call and the greeting is no daemon.
      const still = start || this.#closed.signal.aborted || (await dial(this.#socket))?.destroy();
      if (still) throw error;
      return undefined;
    }
  }

  #greeted(link: Link, { status, terminals, notifications }: ReturnType<Methods["hello"]>): void {
    if (status.startedAt !== this.#status?.startedAt) this.#daemonDied();
    this.#recovery?.abort();
    this.#connection.link = link;
    this.#status = status;
    this.#linkedAt = Date.now();
    this.#notifications = notifications;
    for (const id of this.#terminals.keys()) if (!terminals.some((info) => info.id === id)) this.#remove(id);
    for (const info of terminals) this.#put(info).resume();
    this.#setState("connected");
    this.emit("change");
  }

  #receive(message: Message): void {
    switch (message.type) {
      case "frame":
        return this.#terminals.forEach((terminal) => terminal.show(message.watch, message.frame));
      case "command":
        return void this.#terminals.get(message.id)?.emit("command", message.record);
      case "copy":
        return void this.#terminals.get(message.id)?.emit("copy", message.text);
      case "refused":
        return void this.#terminals.get(message.id)?.emit("error", inputRefused());
      case "bye":
        return this.#daemonEnded();
      case "info": {
        const changes = Object.entries(message.changes).map(([key, value]) => [key, value ?? undefined]);
        this.#put({
          ...this.#terminals.get(message.id)?.info,
          ...Object.fromEntries(changes),
        } as TerminalInfo);
        break;
      }
      case "removed":
        this.#remove(message.id);
        break;
      case "notifications": {
        const known = this.#notifications.at(-1)?.id ?? 0;
        this.#notifications = message.notifications;
        for (const added of message.notifications.filter(({ id }) => id > known)) {
          this.#terminals.get(added.terminalId)?.emit("notice", added);
          this.emit("notification", added);
        }
      }
    }
    this.emit("change");
  }

  #put(info: TerminalInfo): RemoteTerminal {
    const terminal = this.#terminals.get(info.id) ?? new RemoteTerminal(info, this.#connection);
    this.#terminals.set(info.id, terminal);
    terminal.update(info);
    return terminal;
  }

  #remove(id: string): void {
    const terminal = this.#terminals.get(id);
    this.#terminals.delete(id);
    if (terminal && !terminal.info.exit) terminal.update({ ...terminal.info, exit: HUNG_UP });
  }

  #unlink(): void {
    this.#connection.link?.close();
    this.#connection.link = undefined;
  }

  #linkDropped(): void {
    this.#unlink();
    if (this.#terminals.size === 0) return this.#daemonEnded();
    if (Date.now() - this.#linkedAt > this.#heartbeatMs * HEALTHY_BEATS) this.#tries = 0;
    this.#recover().catch(() => undefined); // The state tells.
  }

  async #recover(): Promise<void> {
    this.#recovery?.abort();
    const { signal } = (this.#recovery = new AbortController());
    this.#setState("reconnecting");
    while (this.#tries < RECONNECT_TRIES) {
      await sleep(this.#tries++ * this.#heartbeatMs, undefined, { signal }).catch(() => undefined);
      if (signal.aborted || (await this.#connect(false).catch(() => undefined)) || signal.aborted) return;
    }
    this.#setState("disconnected");
    throw linkLost();
  }

  #daemonDied(): void {
    const lost = this.terminals.map(({ info }) => info).filter(({ exit }) => !exit);
    if (lost.length > 0) this.emit("lost", lost);
  }

  #daemonEnded(): void {
    this.#unlink();
    this.#status = undefined;
    this.#notifications = [];
    for (const id of this.#terminals.keys()) this.#remove(id);
    this.#setState("idle");
    this.emit("change");
  }

  #setState(state: LinkState): void {
    if (state === this.#state) return;
    this.#state = state;
    this.emit("state", state);
  }
}
