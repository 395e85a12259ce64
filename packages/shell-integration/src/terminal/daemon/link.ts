import { spawn } from "node:child_process";
import { closeSync, existsSync, openSync, readdirSync, readFileSync } from "node:fs";
import type { Socket } from "node:net";
import { devNull, tmpdir } from "node:os";
import { join, parse } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { TerminalError } from "../../errors.ts";
import { dial, type Message, type Methods, post, receive, secureFolder } from "./protocol.ts";

/** A link is lost when this many heartbeats in a row go unanswered. Counting beats forgives a suspended client. */
const MISSED_BEATS = 3;
const START_TIMEOUT_MS = 30_000;
const START_RETRY_MS = 10;

/** What a link tells its owner. */
export interface LinkHooks {
  message(message: Message): void;
  closed(): void;
  /** What the requests fail with that the link can no longer answer. */
  lost(): TerminalError;
  /** Whether anyone is looking at a screen. Otherwise, with no request open, there is no heartbeat to pay for. */
  watching(): boolean;
}

export const linkLost = (): TerminalError =>
  new TerminalError("link-lost", "The terminal daemon does not answer. Reconnect, or open a new terminal.");

/** One connection to the daemon: requests, their answers, and the heartbeat. */
export class Link {
  readonly #socket: Socket;
  readonly #hooks: LinkHooks;
  readonly #heartbeatMs: number;
  readonly #calls = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  #callCount = 0;
  #missed = 0;
  #beat: NodeJS.Timeout | undefined;

  constructor(socket: Socket, heartbeatMs: number, hooks: LinkHooks) {
    this.#socket = socket;
    this.#hooks = hooks;
    this.#heartbeatMs = heartbeatMs;
    receive<Message>(socket, (message) => {
      if (message.type !== "answer") return hooks.message(message);
      const { call, result, error } = message;
      if (error) this.#calls.get(call)?.reject(new TerminalError(error.code, error.message));
      else this.#calls.get(call)?.resolve(result);
      this.#calls.delete(call);
    });
    socket.on("data", () => (this.#missed = 0));
    socket.on("close", () => {
      clearTimeout(this.#beat);
      hooks.closed();
      for (const call of this.#calls.values()) call.reject(hooks.lost());
    });
  }

  /** Asks without waiting for an answer. */
  tell<Name extends keyof Methods>(method: Name, ...args: Parameters<Methods[Name]>): void {
    post(this.#socket, { method, args });
    this.#keepBeating();
  }

  /** `accept` runs as the answer arrives, before any message that follows it. */
  ask<Name extends keyof Methods>(
    method: Name,
    args: Parameters<Methods[Name]>,
    accept?: (result: Awaited<ReturnType<Methods[Name]>>) => void,
  ): Promise<Awaited<ReturnType<Methods[Name]>>> {
    if (this.#socket.destroyed) return Promise.reject(this.#hooks.lost());
    const call = ++this.#callCount;
    post(this.#socket, { call, method, args });
    this.#keepBeating();
    return new Promise((resolve, reject) => {
      const settle = (result: Awaited<ReturnType<Methods[Name]>>): void => {
        accept?.(result);
        resolve(result);
      };
      this.#calls.set(call, { resolve: settle, reject });
    });
  }

  /** What has been written is still delivered. */
  close(): void {
    if (this.#socket.writableLength === 0) this.#socket.destroy();
    else {
      this.#socket.destroySoon();
      setTimeout(() => this.#socket.destroy(), this.#heartbeatMs * MISSED_BEATS).unref();
    }
  }

  #keepBeating(): void {
    this.#beat ??= setTimeout(() => {
      this.#beat = undefined;
      if (this.#missed >= MISSED_BEATS) this.#socket.destroy();
      else if (this.#calls.size > 0 || this.#hooks.watching()) {
        this.#missed++;
        this.ask("ping", []).catch(() => undefined);
      }
    }, this.#heartbeatMs).unref();
  }
}

/** Linux's flag, in /proc/self/fdinfo. */
const O_CLOEXEC = 0o2000000;

/** The descriptors above 2 that a child would inherit: Node closes only the low ones that it was started with. */
function inheritable(): number[] {
  const survives = (fd: number): boolean => {
    try {
      const flags = /^flags:\s*(\d+)/m.exec(readFileSync(`/proc/self/fdinfo/${fd}`, "utf8"))![1]!;
      return (parseInt(flags, 8) & O_CLOEXEC) === 0;
    } catch {
      return false; // It was the listing's own.
    }
  };
  const open = existsSync("/proc/self/fdinfo") ? readdirSync("/proc/self/fdinfo").map(Number) : [];
  return open.filter((fd) => fd > 2 && survives(fd));
}

/** Starts a daemon and connects to it, or to the one that another client started at the same moment. */
export async function startDaemon(path: string, [command = "", ...args]: readonly string[]): Promise<Socket> {
  secureFolder(path);
  const logPath = process.platform === "win32" ? join(tmpdir(), "shijimi-terminals.log") : `${path}.log`;
  const log = openSync(logPath, "w", 0o600);
  // The daemon would hold its starter's pipes and locks for as long as it lives, so each is covered over.
  const [inherited, nothing] = [inheritable(), openSync(devNull, "r")];
  const above = Array.from({ length: Math.max(2, ...inherited) - 2 }, (_, index) =>
    inherited.includes(index + 3) ? nothing : "ignore",
  );
  // In the root, so that it holds no folder in use; detached, so that it outlives this process and its terminal.
  const child = spawn(command, args, {
    cwd: parse(process.execPath).root,
    env: { ...process.env, SHIJIMI_DAEMON_SOCKET: path },
    detached: true,
    windowsHide: true,
    stdio: ["ignore", "ignore", log, ...above],
  });
  closeSync(log);
  closeSync(nothing);
  let failure: string | undefined;
  child.on("error", (error) => (failure = error.message));
  child.on("exit", (code, signal) => {
    if (code !== 0) failure = `it exited with ${code ?? signal}`;
  });
  child.unref();
  for (
    const deadline = Date.now() + START_TIMEOUT_MS;
    !failure && Date.now() < deadline;
    await sleep(START_RETRY_MS)
  ) {
    const socket = await dial(path);
    if (socket) return socket;
  }
  const said = /^(?:\w*Error\b|shj:).*$/m.exec(readFileSync(logPath, "utf8"))?.[0];
  throw new TerminalError(
    "daemon-start-failed",
    `The terminal daemon did not start: ${said ?? failure ?? "it never listened"}. See ${logPath}.`,
  );
}
