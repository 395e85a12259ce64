// The daemon and its clients exchange lines of JSON. Within one version, members and methods are only added.
import { createHash } from "node:crypto";
import { lstatSync, mkdirSync, statSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { CommandRecord } from "../../commands/tracker.ts";
import { failedWith, TerminalError } from "../../errors.ts";
import type { TerminalNotification } from "../../notifications.ts";
import type { Plan } from "../local/launch.ts";
import type { ScreenRow, Screen } from "../screen.ts";
import type { TerminalInfo, TerminalInput, ViewOptions } from "../terminal.ts";

/** It is part of the socket's name, so a newer program starts its own daemon and leaves an older one running. */
export const PROTOCOL_VERSION = 1;
/** Above the largest paste and the largest scrollback. */
const MAX_MESSAGE_LENGTH = 256 * 1024 * 1024;
/** The least that any supported system allows. */
const MAX_SOCKET_PATH = 103;

/** About a running daemon. */
export interface DaemonStatus {
  readonly pid: number;
  readonly protocol: number;
  readonly socket: string;
  /** Milliseconds since the epoch. */
  readonly startedAt: number;
}

/** What a client can ask. Without a `call` number a request gets no answer. */
export interface Methods {
  hello(protocol: number): {
    status: DaemonStatus;
    terminals: TerminalInfo[];
    notifications: readonly TerminalNotification[];
  };
  ping(): void;
  create(plan: Plan): string;
  send(id: string, input: TerminalInput | string): void;
  resize(id: string, columns: number, rows: number): void;
  watch(id: string, watch: number, options: ViewOptions): void;
  /** The frame has been taken, so the next may come. */
  next(watch: number): void;
  unwatch(watch: number): void;
  read(id: string, options: ViewOptions): Promise<string>;
  history(id: string): Promise<readonly CommandRecord[]>;
  nonce(id: string): Promise<string>;
  report(id: string, sequence: string): Promise<void>;
  close(id: string): Promise<void>;
  markRead(terminalId: string | null): void;
  clearRead(): void;
  stop(): Promise<void>;
}

export interface Request {
  readonly call?: number;
  readonly method: keyof Methods;
  readonly args: unknown[];
}

/** A screen whose unchanged rows are given as `[index, count]` in the screen before. */
export type Frame = Omit<Screen, "rows"> & { readonly rows: (ScreenRow | [number, number])[] };

/** What the daemon sends. In `info`, `null` stands for a member that has gone. */
export type Message =
  | {
      readonly type: "answer";
      readonly call: number;
      readonly result?: unknown;
      readonly error?: { code: string; message: string };
    }
  | { readonly type: "info"; readonly id: string; readonly changes: Record<string, unknown> }
  | { readonly type: "removed"; readonly id: string }
  | { readonly type: "command"; readonly id: string; readonly record: Omit<CommandRecord, "output"> }
  /** To the sender of input that did not fit. */
  | { readonly type: "refused"; readonly id: string }
  | { readonly type: "copy"; readonly id: string; readonly text: string }
  | { readonly type: "notifications"; readonly notifications: readonly TerminalNotification[] }
  | { readonly type: "frame"; readonly watch: number; readonly frame: Frame }
  /** The daemon is ending on purpose. */
  | { readonly type: "bye" };

export function encodeFrame(screen: Screen, before: readonly ScreenRow[]): Frame {
  const places = new Map(before.map((row, index) => [row, index]));
  const rows: Frame["rows"] = [];
  for (const row of screen.rows) {
    const [place, last] = [places.get(row), rows.at(-1)];
    if (Array.isArray(last) && last[0] + last[1] === place) last[1]++;
    else rows.push(place === undefined ? row : [place, 1]);
  }
  return { ...screen, rows };
}

export function decodeFrame(frame: Frame, before: readonly ScreenRow[]): Screen {
  return {
    ...frame,
    rows: frame.rows.flatMap((row) => (Array.isArray(row) ? before.slice(row[0], row[0] + row[1]) : row)),
  };
}

export function post(socket: Socket, message: Message | Request): void {
  if (socket.writable) socket.write(`${JSON.stringify(message)}\n`);
}

/** Calls `listener` with each message. A line that is too long, or is no JSON object, ends the connection. */
export function receive<Shape>(socket: Socket, listener: (message: Shape) => void): void {
  let partial = "";
  socket.on("error", () => undefined); // "close" follows.
  socket.setEncoding("utf8").on("data", (text: string) => {
    const lines = text.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop()!;
    if (partial.length > MAX_MESSAGE_LENGTH) socket.destroy();
    for (const line of lines) {
      const message = parse(line);
      if (!message) socket.destroy();
      if (socket.destroyed) return;
      listener(message as Shape);
    }
  });
}

function parse(line: string): unknown {
  try {
    return line.startsWith("{") ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}

const digest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 16);

/** After `su`, and in some containers, `XDG_RUNTIME_DIR` names a folder that is missing or someone else's. */
function isOurs(folder: string): boolean {
  try {
    return statSync(folder).uid === process.getuid?.();
  } catch {
    return false;
  }
}

/** Where this user's daemon listens: in `$XDG_RUNTIME_DIR`, else the temporary folder, or on a named pipe. */
export function daemonSocket(
  env: NodeJS.ProcessEnv = process.env,
  platform: string = process.platform,
): string {
  const name = `terminals-${PROTOCOL_VERSION}`;
  if (platform === "win32") return `\\\\.\\pipe\\shijimi-${digest(homedir())}-${name}`;
  const { XDG_RUNTIME_DIR: runtime, TMPDIR } = env;
  const own = `shijimi-${process.getuid?.()}`;
  const path = join(
    runtime && isOurs(runtime) ? join(runtime, "shijimi") : join(TMPDIR || tmpdir(), own),
    `${name}.sock`,
  );
  return Buffer.byteLength(path) > MAX_SOCKET_PATH ? join("/tmp", own, `${digest(path)}-${name}.sock`) : path;
}

/** Makes the socket's folder, and refuses one that another user could enter: whoever connects can run anything. */
export function secureFolder(socket: string): void {
  if (process.platform === "win32") return;
  const folder = dirname(socket);
  if (Buffer.byteLength(socket) > MAX_SOCKET_PATH)
    throw new TerminalError(
      "socket-path-too-long",
      `The socket path ${socket} is too long. Use one of at most ${MAX_SOCKET_PATH} bytes.`,
    );
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = lstatSync(folder);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.() || stats.mode & 0o077)
    throw new TerminalError(
      "unsafe-socket-folder",
      `${folder} must be a folder of your own with mode 700. Mend it or remove it.`,
    );
}

/** A connection, or nothing when no daemon listens there. */
export function dial(path: string): Promise<Socket | undefined> {
  return new Promise((resolve, reject) => {
    const socket = connect(path, () => resolve(socket));
    socket.once("error", (error) =>
      failedWith(error, "ENOENT", "ECONNREFUSED", "ECONNRESET") ? resolve(undefined) : reject(error),
    );
  });
}
