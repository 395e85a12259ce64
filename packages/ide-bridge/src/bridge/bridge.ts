import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { createServer, type IncomingMessage, type Server } from "node:http";
import { isAbsolute } from "node:path";
import type { Duplex } from "node:stream";
import { setImmediate } from "node:timers/promises";
import {
  checkHost,
  type EditorHost,
  type EditorSelection,
  Emitter,
  errorMessage,
  type HostEvent,
  ShijimiError,
  type Unsubscribe,
} from "@shijimi/core";
import { asError } from "../events.ts";
import type { Environment } from "../paths.ts";
import { sharedSelection } from "../selection.ts";
import type { Connection, ConnectionOwner } from "./connection.ts";
import { FreshDiagnostics } from "./fresh-diagnostics.ts";
import { listen, refusal, refuse } from "./gate.ts";
import { writeLockFile } from "./lock-file.ts";
import { wireSelection } from "./wire.ts";

/** Options of {@link IdeBridge.open}. */
export interface IdeBridgeOptions {
  readonly host: EditorHost;
  /** What Claude Code calls the editor. `shijimi` unless given. */
  readonly name?: string;
  /** Says where Claude Code's folder is. `process.env` unless given. */
  readonly environment?: Environment;
}

/** A program that is connected to the bridge. */
export interface IdeClient {
  /** As it names itself: `claude-code`. */
  readonly name: string;
  readonly version: string;
}

/** Events of {@link IdeBridge}. */
export interface IdeBridgeEvents {
  /** A client came or went. */
  clients: [clients: readonly IdeClient[]];
  error: [error: Error];
}

/** A file, or lines of it, for Claude Code's prompt. What `formatContext` returns is one. */
export interface Mention {
  readonly path: string;
  /** 0-based. The whole file is meant unless this is given. */
  readonly firstLine?: number;
  /** 0-based and included. `firstLine` unless given. */
  readonly lastLine?: number;
  /** Claude Code reads the lines from disk. This goes along as the selection, for what is not there. */
  readonly text?: string;
}

/** A held cursor key is reported this often, not at every step. */
const SELECTION_INTERVAL_MS = 30;
/** Claude Code reads 20,000 characters of a selection. Well past that, the rest is not sent. */
const MAX_SELECTION_LENGTH = 100_000;

/** The server that Claude Code takes for its IDE. It writes no file but its lock. */
export class IdeBridge extends Emitter<IdeBridgeEvents> {
  readonly #host: EditorHost;
  readonly #owner: ConnectionOwner;
  readonly #token = randomBytes(24).toString("base64url");
  readonly #server: Server = createServer((_, response) => response.writeHead(426).end());
  readonly #stopped = new Promise((resolve) => this.#server.once("close", resolve));
  readonly #sockets = new Set<Duplex>();
  /** Those past the handshake, each with the selection it was last sent. */
  readonly #connections = new Map<Connection, string | undefined>();
  #port = 0;
  #lockFile = "";
  #unsubscribe: Unsubscribe | undefined;
  #selectionTimer: NodeJS.Timeout | undefined;
  #lastWithText: EditorSelection | undefined;
  #closed: Promise<void> | undefined;

  /** Listens on 127.0.0.1 and writes the lock file. Throws `bridge-unavailable` if either fails. */
  static async open({
    host,
    name = "shijimi",
    environment = process.env,
  }: IdeBridgeOptions): Promise<IdeBridge> {
    const bridge = new IdeBridge(host, name);
    try {
      const port = (bridge.#port = await listen(bridge.#server, host.root));
      bridge.#lockFile = writeLockFile({ port, root: host.root, name, token: bridge.#token }, environment);
      bridge.#unsubscribe = host.subscribe?.((event) => bridge.#hostChanged(event));
    } catch (cause) {
      await bridge.close();
      throw new ShijimiError("bridge-unavailable", `Cannot start the IDE bridge: ${errorMessage(cause)}`, {
        cause,
      });
    }
    process.on("exit", bridge.#removeLockFile);
    bridge.#server.on("error", bridge.#fail);
    return bridge;
  }

  private constructor(host: EditorHost, name: string) {
    super();
    checkHost(host);
    this.#host = host;
    this.#owner = {
      host,
      name,
      fresh: new FreshDiagnostics(host),
      latestSelection: async () => {
        const current = await this.#readSelection();
        return this.#lastWithText ?? current;
      },
      joined: (connection) => {
        this.#connections.set(connection, undefined);
        this.emit("clients", this.clients);
      },
      wantsSelection: (connection) => {
        if (this.#connections.has(connection)) this.#connections.set(connection, undefined);
        this.#selectionChanged();
      },
      left: (connection) => {
        if (this.#connections.delete(connection)) this.emit("clients", this.clients);
      },
    };
    this.#server.on("upgrade", (request, socket, head) => this.#upgrade(request, socket, head));
  }

  /** The same for a workspace each time, unless another program has taken it. */
  get port(): number {
    return this.#port;
  }

  /** The path of `<port>.lock`. */
  get lockFile(): string {
    return this.#lockFile;
  }

  /** With these in its environment, `claude` connects by itself. */
  get variables(): Record<string, string> {
    return { CLAUDE_CODE_SSE_PORT: String(this.#port) };
  }

  /** Who is connected, oldest first. */
  get clients(): readonly IdeClient[] {
    return [...this.#connections.keys()].map(({ client }) => client);
  }

  /** For a status line: `IDE:Claude`, `IDE:2` for two clients, and empty for none. */
  get label(): string {
    const [first, ...others] = this.clients;
    if (!first) return "";
    return `IDE:${others.length === 0 && first.name === "claude-code" ? "Claude" : others.length + 1}`;
  }

  /** Types `@path#L1-2` into each client's prompt, without submitting it. False if there is no client. */
  async mention({ path, firstLine, lastLine = firstLine, text }: Mention): Promise<boolean> {
    if (!isAbsolute(path)) throw new RangeError(`path must be absolute, not "${path}"`);
    if (this.#closed || this.#connections.size === 0) return false;
    const range = {
      start: { line: firstLine ?? 0, character: 0 },
      end: { line: (lastLine ?? 0) + 1, character: 0 },
    };
    // The live selection goes first, so that it does not replace `text` a moment later.
    await Promise.race([this.#sendSelection().catch(this.#fail), this.#stopped]);
    if (this.#closed) return false;
    for (const connection of this.#connections.keys()) {
      connection.whenListening(() => {
        if (text) connection.notify("selection_changed", wireSelection({ path, range, text }));
        connection.notify("at_mentioned", { filePath: path, lineStart: firstLine, lineEnd: lastLine });
      });
    }
    return this.#connections.size > 0;
  }

  /** Removes the lock file, drops the clients and closes their diffs. */
  close(): Promise<void> {
    return (this.#closed ??= this.#close());
  }

  /** `close`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #close(): Promise<void> {
    process.off("exit", this.#removeLockFile);
    this.#removeLockFile();
    this.#unsubscribe?.();
    clearTimeout(this.#selectionTimer);
    const stopped = new Promise((resolve) => this.#server.close(resolve));
    // An editor that is quitting rejects its open diffs. Those answers go out first.
    await setImmediate();
    const dropped = [...this.#sockets].map(
      (socket) => new Promise((end) => socket.destroy().on("close", end)),
    );
    this.#server.closeAllConnections();
    await Promise.all([stopped, ...dropped]);
    for (const connection of this.#connections.keys()) connection.end();
  }

  readonly #removeLockFile = (): void => {
    if (this.#lockFile) rmSync(this.#lockFile, { force: true });
  };

  readonly #fail = (error: unknown): void => void this.emit("error", asError(error));

  #upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    this.#sockets.add(socket);
    socket.on("error", () => socket.destroy()).on("close", () => this.#sockets.delete(socket));
    const status = refusal(request, this.#token);
    if (status) return refuse(socket, status);
    import("./connection.ts")
      .then(({ accept }) => accept(request, socket, head, this.#owner))
      .catch((error) => {
        refuse(socket, 500);
        this.#fail(error);
      });
  }

  #hostChanged(event: HostEvent): void {
    if (event.type === "diagnostics") this.#owner.fresh.reported(event.path);
    else this.#selectionChanged();
  }

  #selectionChanged(): void {
    if (this.#connections.size === 0 || this.#closed) return;
    this.#selectionTimer ??= setTimeout(() => {
      this.#selectionTimer = undefined;
      this.#sendSelection().catch(this.#fail);
    }, SELECTION_INTERVAL_MS);
  }

  async #readSelection(): Promise<EditorSelection | undefined> {
    const selection = await sharedSelection(this.#host);
    if (selection?.text) this.#lastWithText = selection;
    return selection;
  }

  async #sendSelection(): Promise<void> {
    const selection = await this.#readSelection();
    if (!selection) return;
    const params = wireSelection({ ...selection, text: selection.text.slice(0, MAX_SELECTION_LENGTH) });
    const key = JSON.stringify(params);
    for (const [connection, sent] of this.#connections) {
      if (sent === key) continue;
      this.#connections.set(connection, key);
      connection.notify("selection_changed", params);
    }
  }
}
