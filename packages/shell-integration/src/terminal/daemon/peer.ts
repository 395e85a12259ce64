import type { Socket } from "node:net";
import type { Unsubscribe } from "../../errors.ts";
import type { TerminalNotification } from "../../notifications.ts";
import type { ScreenRow } from "../screen.ts";
import type { Terminal, TerminalInfo, ViewOptions } from "../terminal.ts";
import { encodeFrame, type Message, post } from "./protocol.ts";

/** A client with this much unread is stuck, and is dropped. It gets the whole state again when it reconnects. */
const MAX_UNREAD_BYTES = 64 * 1024 * 1024;

/** The daemon's state, as clients see it. */
export interface Shared {
  readonly terminals: ReadonlyMap<string, Terminal>;
  readonly notifications: readonly TerminalNotification[];
}

/** One client, as the daemon sees it. It is sent differences from what it last got, and only as fast as it reads. */
export class Peer {
  readonly socket: Socket;
  readonly #shared: Shared;
  readonly #watches = new Map<number, { stop: Unsubscribe; taken?: () => void }>();
  #sent: { infos: Map<string, TerminalInfo>; notifications: Shared["notifications"] } | undefined;

  constructor(socket: Socket, shared: Shared) {
    this.socket = socket;
    this.#shared = shared;
    socket.on("drain", () => this.sync());
    socket.on("close", () => this.#watches.forEach(({ stop }) => stop()));
  }

  /** The whole state. Changes are sent from here on. */
  greet(): { terminals: TerminalInfo[]; notifications: Shared["notifications"] } {
    const { notifications } = this.#shared;
    const terminals = [...this.#shared.terminals.values()].map(({ info }) => info);
    this.#sent = { infos: new Map(terminals.map((info) => [info.id, info])), notifications };
    return { terminals, notifications };
  }

  post(message: Message): void {
    if (this.socket.writableLength > MAX_UNREAD_BYTES) this.socket.destroy();
    else post(this.socket, message);
  }

  /** Sends what has changed, unless the client is behind. */
  sync(force = false): void {
    const sent = this.#sent;
    if (!sent || (this.socket.writableNeedDrain && !force)) return;
    const { terminals, notifications } = this.#shared;
    for (const [id, { info }] of terminals) {
      const before = sent.infos.get(id);
      if (before === info) continue;
      const changed = Object.entries(info).filter(
        ([key, value]) => before?.[key as keyof TerminalInfo] !== value,
      );
      sent.infos.set(id, info);
      this.post({
        type: "info",
        id,
        changes: Object.fromEntries(changed.map(([key, value]) => [key, value ?? null])),
      });
    }
    if (sent.notifications !== notifications) this.post({ type: "notifications", notifications });
    sent.notifications = notifications;
    for (const id of sent.infos.keys()) {
      if (!terminals.has(id) && sent.infos.delete(id)) this.post({ type: "removed", id });
    }
  }

  watch(terminal: Terminal, watch: number, options: ViewOptions): void {
    this.unwatch(watch);
    let before: readonly ScreenRow[] = [];
    const stop = terminal.watch((screen) => {
      this.post({ type: "frame", watch, frame: encodeFrame(screen, before) });
      before = screen.rows;
      return new Promise<void>((taken) => this.#watches.set(watch, { stop, taken }));
    }, options);
    this.#watches.set(watch, { stop });
  }

  next(watch: number): void {
    this.#watches.get(watch)?.taken?.();
  }

  unwatch(watch: number): void {
    this.#watches.get(watch)?.stop();
    this.#watches.delete(watch);
  }
}
