import { once } from "node:events";
import { chmodSync, existsSync, type FSWatcher } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { isAbsolute } from "node:path";
import {
  type Awaitable,
  checkHost,
  type EditorHost,
  Emitter,
  errorCode,
  errorMessage,
  type RevealTarget,
  ShijimiError,
} from "@shijimi/core";
import { realPath } from "@shijimi/core/system";
import type { IdeBridge } from "../bridge/bridge.ts";
import { asError } from "../events.ts";
import type { Follower } from "../follow/follower.ts";
import type { Environment } from "../paths.ts";
import { sharedSelection } from "../selection.ts";
import { watchInbox } from "./inbox.ts";
import { type ControlCommands, type EditorStatus, PROTOCOL_VERSION, type Reply } from "./protocol.ts";
import { privateFolder, register, socketPath, sweep, tmuxWindow, unregister } from "./registry.ts";

/** Options of {@link ControlServer.open}. A command whose part is missing answers `unsupported`. */
export interface ControlServerOptions {
  readonly host: EditorHost;
  /** What `shj status` calls the editor. `shijimi` unless given. */
  readonly name?: string;
  /** Is given the follow hook's payloads, and is switched by `shj follow`. */
  readonly follower?: Follower;
  /** Is described by `shj status`. */
  readonly bridge?: IdeBridge;
  /** Serves `shj open` in place of the host's `reveal`, for an editor in which a diff could cover the file. */
  readonly showFile?: (target: RevealTarget) => Awaitable<void>;
  /** Serves `shj diff`: shows the uncommitted changes, at `path` if given. */
  readonly showDiff?: (request: ControlCommands["diff"]["input"]) => Awaitable<void>;
  /** Says where sockets go, and which tmux window this is. `process.env` unless given. */
  readonly environment?: Environment;
}

/** Events of {@link ControlServer}. */
export interface ControlServerEvents {
  error: [error: Error];
}

type Handlers = {
  [Name in keyof ControlCommands]: (
    input: ControlCommands[Name]["input"],
  ) => Awaitable<ControlCommands[Name]["result"]>;
};

/** A request holds one path. */
const MAX_REQUEST_LENGTH = 64 * 1024;

function badRequest(message: string): never {
  throw new ShijimiError("bad-request", message);
}

function handlers(options: ControlServerOptions): Handlers {
  const { host, name = "shijimi", follower, bridge, showDiff, showFile = host.reveal?.bind(host) } = options;
  const unsupported = (what: string): never => {
    throw new ShijimiError("unsupported", `${name} cannot ${what}`);
  };
  return {
    status: async (): Promise<EditorStatus> => ({
      editor: name,
      pid: process.pid,
      root: host.root,
      documents: await host.documents(),
      selection: await sharedSelection(host),
      following: follower?.enabled ?? false,
      bridge: bridge && { port: bridge.port, clients: bridge.clients },
    }),
    diagnostics: ({ path }) => host.diagnostics?.(path) ?? unsupported("report diagnostics"),
    open: async ({ path, position, passive }) => {
      if (!showFile) return unsupported("open files");
      if (!path) badRequest("open needs a path");
      if (position && ![position.line, position.character].every((n) => Number.isInteger(n) && n >= 0))
        badRequest(`Not a position: ${JSON.stringify(position)}`);
      // A user may mean to start a file. An agent has guessed a name, and should hear so.
      if (passive && !existsSync(path) && (await host.read(path)) === undefined)
        throw new ShijimiError("no-such-file", `There is no file ${path}`);
      await showFile({ path, range: position && { start: position, end: position }, passive });
      const shown = (await host.documents()).find(({ active }) => active);
      return shown !== undefined && realPath(shown.path) === realPath(path);
    },
    diff: async (request) => {
      await (showDiff ?? unsupported("show diffs"))(request);
      return null;
    },
    follow: ({ state }) => {
      if (!follower) return unsupported("follow the agent");
      if (!["on", "off", "toggle"].includes(state)) badRequest(`Expected on, off or toggle, not ${state}`);
      return (follower.enabled = state === "toggle" ? !follower.enabled : state === "on");
    },
  };
}

async function isListening(path: string): Promise<boolean> {
  const probe = connect(path);
  try {
    await once(probe, "connect");
    return true;
  } catch (error) {
    return !["ECONNREFUSED", "ENOENT", "ENOTSOCK"].includes(errorCode(error) ?? "");
  } finally {
    probe.destroy();
  }
}

/** The owner-only socket through which `shj` drives an editor, and the inbox of the follow hook. */
export class ControlServer extends Emitter<ControlServerEvents> {
  readonly #handlers: Handlers;
  readonly #server = createServer({ allowHalfOpen: true }, (connection) => this.#serve(connection));
  readonly #connections = new Set<Socket>();
  #socket = "";
  #inbox: FSWatcher | undefined;
  #closed: Promise<void> | undefined;

  /** Listens, replacing a stale socket of the same name. Throws `socket-unavailable` if it cannot. */
  static async open(options: ControlServerOptions): Promise<ControlServer> {
    const control = new ControlServer(options);
    try {
      await control.#start(options);
    } catch (cause) {
      await control.close();
      throw new ShijimiError("socket-unavailable", `Cannot open the control socket: ${errorMessage(cause)}`, {
        cause,
      });
    }
    return control;
  }

  private constructor(options: ControlServerOptions) {
    super();
    checkHost(options.host);
    this.#handlers = handlers(options);
  }

  /** Its path, named by repository, a hash of the root, and the tmux window. */
  get socket(): string {
    return this.#socket;
  }

  /** With these in their environment, `shj` and the follow hook prefer this editor. */
  get variables(): Record<string, string> {
    return { SHIJIMI_SOCKET: this.#socket };
  }

  /** Removes the socket and the inbox. */
  close(): Promise<void> {
    return (this.#closed ??= new Promise((resolve) => {
      process.off("exit", this.#unregister);
      this.#inbox?.close();
      this.#unregister();
      this.#server.close(() => resolve());
      for (const connection of this.#connections) connection.destroy();
    }));
  }

  /** `close`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #start({ host, follower, environment = process.env }: ControlServerOptions): Promise<void> {
    const folder = privateFolder(environment);
    const window = await tmuxWindow(environment);
    sweep(folder);
    for (let copy = 1; !this.#socket; copy++) {
      const path = socketPath(folder, host.root, window, copy);
      if (await this.#listen(path)) this.#socket = path;
    }
    chmodSync(this.#socket, 0o600);
    process.on("exit", this.#unregister);
    const fail = (error: unknown): void => void this.emit("error", asError(error));
    this.#server.on("error", fail);
    const inbox = register(this.#socket, host.root, window);
    this.#inbox = watchInbox(inbox, (payload) => void follower?.followHook(payload), fail);
  }

  /** False if a live editor has that name. */
  async #listen(path: string): Promise<boolean> {
    try {
      await once(this.#server.listen(path), "listening");
      return true;
    } catch (error) {
      if (errorCode(error) !== "EADDRINUSE") throw error;
      if (await isListening(path)) return false;
      unregister(path);
      return this.#listen(path);
    }
  }

  readonly #unregister = (): void => {
    if (this.#socket) unregister(this.#socket);
  };

  #serve(connection: Socket): void {
    this.#connections.add(connection);
    connection
      .on("error", () => connection.destroy())
      .on("close", () => this.#connections.delete(connection));
    let request = "";
    const answer = (): void => {
      connection.off("data", collect).off("end", answer);
      void this.#reply(request).then((reply) => connection.end(`${JSON.stringify(reply)}\n`));
    };
    const collect = (chunk: string): void => {
      request += chunk;
      if (chunk.includes("\n") || request.length > MAX_REQUEST_LENGTH) answer();
    };
    connection.setEncoding("utf8").on("data", collect).on("end", answer);
  }

  async #reply(request: string): Promise<Reply> {
    try {
      if (request.length > MAX_REQUEST_LENGTH) badRequest("The request is too long");
      const { version, command, input = {} } = JSON.parse(request) as Record<string, unknown>;
      if (version !== PROTOCOL_VERSION)
        throw new ShijimiError("other-version", "The editor is of another version. Restart it");
      if (!Object.hasOwn(this.#handlers, String(command))) badRequest(`No such command: ${String(command)}`);
      const { path } = input as { path?: unknown };
      if (path !== undefined && !(typeof path === "string" && isAbsolute(path)))
        badRequest(`Not an absolute path: ${JSON.stringify(path)}`);
      return { result: await this.#handlers[command as keyof Handlers](input as never) };
    } catch (error) {
      const code = errorCode(error) ?? (error instanceof SyntaxError ? "bad-request" : "failed");
      return { error: { code, message: errorMessage(error) } };
    }
  }
}
