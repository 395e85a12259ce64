// One client: an MCP server over its WebSocket. This module is the heavy one, loaded at the first connection.
import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ErrorCode, type JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { type WebSocket, WebSocketServer } from "ws";
import type { IdeClient } from "./bridge.ts";
import { registerTools, type ToolContext } from "./tools.ts";

/** What a connection needs from the bridge, and tells it. */
export interface ConnectionOwner extends ToolContext {
  readonly name: string;
  /** The client has the list of tools, or has not asked for it in the warm-up. */
  joined(connection: Connection): void;
  /** The client has no selection: it is new, or a prompt has used the last one up. */
  wantsSelection(connection: Connection): void;
  left(connection: Connection): void;
}

/** A proposal holds a whole file. A larger frame closes that client's socket. */
const MAX_FRAME_BYTES = 32 * 2 ** 20;
/** Claude Code loses notifications until a moment after it has listed the tools. */
const WARM_UP_MS = 500;

const upgrader = new WebSocketServer({
  noServer: true,
  clientTracking: false,
  maxPayload: MAX_FRAME_BYTES,
  handleProtocols: (offered) => offered.has("mcp") && "mcp",
});

/** Takes over a request that has passed the gate. */
export function accept(request: IncomingMessage, socket: Duplex, head: Buffer, owner: ConnectionOwner): void {
  upgrader.handleUpgrade(request, socket, head, (webSocket) => new Connection(webSocket, owner));
}

export class Connection {
  client: IdeClient = { name: "unknown", version: "" };
  readonly #socket: WebSocket;
  readonly #owner: ConnectionOwner;
  readonly #transport: Transport;
  /** What waits for the warm-up to end; `undefined` once it has. */
  #held: (() => void)[] | undefined = [];
  #warmUp: NodeJS.Timeout | undefined;
  #joining = true;

  constructor(socket: WebSocket, owner: ConnectionOwner) {
    this.#socket = socket;
    this.#owner = owner;
    this.#transport = {
      start: () => Promise.resolve(),
      send: (message) => {
        this.#send(message);
        if ("result" in message && "tools" in message.result) this.#join();
        return Promise.resolve();
      },
      close: () => Promise.resolve(socket.close()),
    };

    const server = new McpServer({ name: owner.name, version: "0.1.0" });
    registerTools(server, owner);
    server.server.oninitialized = () => {
      const { name, version } = server.server.getClientVersion() ?? this.client;
      this.client = { name, version };
      this.#warmUp ??= setTimeout(() => this.#warmedUp(), WARM_UP_MS);
    };
    void server.connect(this.#transport);

    socket.on("message", (data: Buffer) => this.#receive(data.toString()));
    // After a bad or oversized frame `ws` closes the socket itself, with the code that says why.
    socket.on("error", () => this.end());
    socket.on("close", () => this.end());
  }

  notify(method: string, params: Record<string, unknown>): void {
    this.#send({ jsonrpc: "2.0", method, params });
  }

  /** Runs `send` once the client would not lose a notification. */
  whenListening(send: () => void): void {
    if (this.#held) this.#held.push(send);
    else send();
  }

  /** Until it has the list of tools, Claude Code does not count itself connected, and would not reconnect. */
  #join(): void {
    if (!this.#joining) return;
    this.#joining = false;
    this.#owner.joined(this);
  }

  #warmedUp(): void {
    this.#join();
    const held = this.#held ?? [];
    this.#held = undefined;
    if (held.length === 0) this.#owner.wantsSelection(this);
    for (const send of held) send();
  }

  #receive(text: string): void {
    let message: { jsonrpc?: unknown; id?: unknown; method?: unknown; params?: { name?: unknown } } | null;
    try {
      message = JSON.parse(text) as typeof message;
    } catch {
      return this.#refuse(ErrorCode.ParseError, "The message is not JSON");
    }
    if (message?.jsonrpc !== "2.0" || (message.method ?? message.id) === undefined)
      return this.#refuse(ErrorCode.InvalidRequest, "The message is not JSON-RPC 2.0");
    try {
      this.#transport.onmessage?.(message as JSONRPCMessage);
    } catch {
      return this.#refuse(ErrorCode.InvalidRequest, "The message is nested too deeply");
    }
    if (message.method === "tools/list" && this.#held) this.#warmUp?.refresh();
    // Claude Code makes this call at every prompt, whether or not the tool is listed.
    if (message.params?.name === "closeAllDiffTabs") this.#owner.wantsSelection(this);
  }

  #refuse(code: ErrorCode, message: string): void {
    this.#send({ jsonrpc: "2.0", id: null, error: { code, message } });
  }

  #send(message: object): void {
    this.#socket.send(JSON.stringify(message));
  }

  /** Aborts the client's pending calls, which closes its diffs. */
  end(): void {
    this.#joining = false;
    clearTimeout(this.#warmUp);
    this.#transport.onclose?.();
    this.#owner.left(this);
  }
}
