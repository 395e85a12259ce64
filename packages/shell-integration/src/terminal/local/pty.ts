import { readlinkSync, readSync, writeSync } from "node:fs";
import type { Socket } from "node:net";
import { win32 } from "node:path";
import type { IPty } from "node-pty";
import { failedWith } from "../../errors.ts";
import { MAX_PENDING_INPUT } from "../terminal.ts";

/** A pty gives 4 KiB a read. After a read this full, more are made at once, up to a batch. */
const BUSY_READ_BYTES = 1024;
const BATCH_BYTES = 64 * 1024;
/** Far more than a pty buffers, so the last reading ends even if a surviving child keeps writing. */
const MAX_LAST_BATCHES = 16;
const MAX_RETRY_MS = 200;

/** node-pty's Unix terminal. The version is pinned, and tests cover both members. */
interface UnixPty extends IPty {
  readonly fd: number;
  readonly _socket: Socket & { readonly _readableState: object };
}

let batch: Buffer | undefined;

/** A node-pty process that loses no output at exit, and neither delays nor spins on input. */
export class Pty {
  readonly #pty: IPty;
  readonly #fd: number | undefined;
  #open = true;
  #pending: Buffer = Buffer.alloc(0);
  #retry: NodeJS.Timeout | undefined;

  /** The bytes given to `onData` are valid only during the call. */
  constructor(pty: IPty, onData: (bytes: Buffer) => void) {
    this.#pty = pty;
    pty.onData((data: string | Buffer) => onData(typeof data === "string" ? Buffer.from(data) : data));
    pty.onExit(() => (this.#open = false));
    if (process.platform === "win32") return;
    const { fd, _socket: socket } = pty as UnixPty;
    this.#fd = fd;
    // Undoes node-pty's setEncoding, for which streams have no call: decoding and encoding again costs a third of the time.
    Object.assign(socket._readableState, { decoder: null, encoding: null });
    socket.on("data", ({ length }: Buffer) => {
      if (length >= BUSY_READ_BYTES && this.#open && socket.readableLength === 0) readBatch(fd, onData);
    });
    // A stream may take a hang-up after a short read for the end, and node-pty closes 200 ms after the exit
    // whatever is unread. Both lead here, while the kernel still holds the rest.
    const destroy = socket.destroy.bind(socket);
    socket.destroy = (error) => {
      if (this.#open) {
        this.#open = false;
        clearTimeout(this.#retry);
        for (let count = 0; count < MAX_LAST_BATCHES && readBatch(fd, onData);) count++;
      }
      return destroy(error);
    };
  }

  get open(): boolean {
    return this.#open;
  }

  /** The name of the foreground program. */
  get program(): string | undefined {
    return this.#open && this.#fd !== undefined
      ? win32.basename(this.#pty.process).replace(/^-/, "")
      : undefined;
  }

  /** The first process's directory, where the system tells. */
  get cwd(): string | undefined {
    try {
      return this.#open ? readlinkSync(`/proc/${this.#pty.pid}/cwd`) : undefined;
    } catch {
      return undefined;
    }
  }

  write(bytes: Buffer): boolean {
    if (!this.#open || this.#pending.length + bytes.length > MAX_PENDING_INPUT) return false;
    if (this.#fd === undefined) this.#pty.write(bytes);
    else {
      this.#pending = Buffer.concat([this.#pending, bytes]);
      clearTimeout(this.#retry);
      this.#flush(this.#fd, 1);
    }
    return true;
  }

  resize(columns: number, rows: number): void {
    if (this.#open) this.#pty.resize(columns, rows);
  }

  kill(signal: "SIGHUP" | "SIGKILL"): void {
    if (this.#fd === undefined) return this.#pty.kill();
    try {
      process.kill(-this.#pty.pid, signal);
    } catch {
      this.#pty.kill(signal); // It has not become the leader of its group yet.
    }
  }

  /** node-pty's own writer goes through the thread pool, and retries a full pty in a busy loop. */
  #flush(fd: number, wait: number): void {
    try {
      while (this.#pending.length > 0) {
        this.#pending = this.#pending.subarray(writeSync(fd, this.#pending));
        wait = 1;
      }
    } catch (error) {
      if (!failedWith(error, "EAGAIN")) this.#pending = Buffer.alloc(0);
      else this.#retry = setTimeout(() => this.#flush(fd, Math.min(wait * 2, MAX_RETRY_MS)), wait);
    }
  }
}

/** Reads what the pty has right now. Returns whether that filled the batch, so that there may be more. */
function readBatch(fd: number, onData: (bytes: Buffer) => void): boolean {
  batch ??= Buffer.allocUnsafeSlow(BATCH_BYTES);
  let length = 0;
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0; // Running dry is the usual end, and tracing it would cost more than the reads.
  try {
    for (let read = 1; read > 0 && length < BATCH_BYTES; length += read)
      read = readSync(fd, batch, length, BATCH_BYTES - length, null);
  } catch {
    // EAGAIN or EIO: nothing is left.
  }
  Error.stackTraceLimit = stackTraceLimit;
  if (length > 0) onData(batch.subarray(0, length));
  return length === BATCH_BYTES;
}
