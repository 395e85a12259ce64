import type { CommandRecord } from "../../commands/tracker.ts";
import { Emitter } from "../../emitter.ts";
import { TerminalError, type Unsubscribe } from "../../errors.ts";
import type { ScreenRow, Screen } from "../screen.ts";
import {
  checkSize,
  deliver,
  type Terminal,
  type TerminalEvents,
  type TerminalInfo,
  type TerminalInput,
  toInput,
  type ViewOptions,
} from "../terminal.ts";
import { type Link, linkLost } from "./link.ts";
import { decodeFrame, type Frame } from "./protocol.ts";

interface Watch {
  readonly listener: (screen: Screen) => unknown;
  readonly options: ViewOptions;
  rows: readonly ScreenRow[];
}

/** What a client's terminals share. */
export interface Connection {
  /** Absent while the link is down. */
  link: Link | undefined;
  watchCount: number;
  /** Aborts when the client closes, with the error to throw from then on. */
  readonly closed: AbortSignal;
}

/** A terminal in the daemon. It outlasts the link: after reconnecting, its watchers go on. */
export class RemoteTerminal extends Emitter<TerminalEvents> implements Terminal {
  readonly #connection: Connection;
  readonly #watches = new Map<number, Watch>();
  #info: TerminalInfo;

  constructor(info: TerminalInfo, connection: Connection) {
    super();
    this.#info = info;
    this.#connection = connection;
  }

  get info(): TerminalInfo {
    return this.#info;
  }

  get watched(): boolean {
    return this.#watches.size > 0;
  }

  send(input: TerminalInput | string): boolean {
    toInput(input); // Bad input throws here, since the daemon sends no answer.
    const link = this.#info.exit ? undefined : this.#connection.link;
    link?.tell("send", this.#info.id, input);
    return link !== undefined;
  }

  resize(columns: number, rows: number): void {
    checkSize(columns, rows);
    this.#connection.link?.tell("resize", this.#info.id, columns, rows);
  }

  watch(listener: (screen: Screen) => unknown, options: ViewOptions = {}): Unsubscribe {
    const number = ++this.#connection.watchCount;
    this.#watches.set(number, { listener, options, rows: [] });
    this.#connection.link?.tell("watch", this.#info.id, number, options);
    return () => {
      if (this.#watches.delete(number)) this.#connection.link?.tell("unwatch", number);
    };
  }

  async read(options: ViewOptions = {}): Promise<string> {
    return this.#link().ask("read", [this.#info.id, options]);
  }

  async history(): Promise<readonly CommandRecord[]> {
    return this.#link().ask("history", [this.#info.id]);
  }

  async nonce(): Promise<string> {
    return this.#link().ask("nonce", [this.#info.id]);
  }

  async report(sequence: string): Promise<void> {
    await this.#link().ask("report", [this.#info.id, sequence]);
  }

  async close(): Promise<void> {
    if (this.#info.exit && !this.#connection.link) return;
    await this.#link()
      .ask("close", [this.#info.id])
      .catch((error: unknown) => {
        if (!this.#info.exit && !(error instanceof TerminalError && error.code === "no-terminal"))
          throw error;
      });
  }

  /** `close`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  update(info: TerminalInfo): void {
    const ended = !this.#info.exit && info.exit;
    this.#info = info;
    this.emit("change", info);
    if (ended) this.emit("exit", ended);
  }

  /** Asks a new link for the screens that were being watched. */
  resume(): void {
    for (const [number, { options }] of this.#watches)
      this.#connection.link?.tell("watch", this.#info.id, number, options);
  }

  show(number: number, frame: Frame): void {
    const watch = this.#watches.get(number);
    if (!watch) return;
    const screen = decodeFrame(frame, watch.rows);
    watch.rows = screen.rows;
    void deliver(this, watch.listener, screen).then(() => this.#connection.link?.tell("next", number));
  }

  #link(): Link {
    this.#connection.closed.throwIfAborted();
    if (!this.#connection.link) throw linkLost();
    return this.#connection.link;
  }
}
