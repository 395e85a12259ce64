import { addAbortListener } from "node:events";
import { readFile } from "node:fs/promises";
import type { Duplex } from "node:stream";
import {
  checkHost,
  type Diagnostic,
  type DiffOutcome,
  type DiffProposal,
  type EditorHost,
  type EditorSelection,
  Emitter,
  errorCode,
  errorMessage,
  type HostEvent,
  type OpenDocument,
  printable,
  type RevealTarget,
  ShijimiError,
  type Unsubscribe,
} from "@shijimi/core";
import type { ChangeSet } from "@shijimi/core/git";
import { realPath } from "@shijimi/core/system";
import { ChangeCursor } from "./changes.ts";
import { Rpc } from "./rpc.ts";

/** Options of {@link NeovimHost}. */
export interface NeovimHostOptions {
  readonly root: string;
  /** The path that Neovim listens on (`--listen`, `$NVIM`), or an RPC stream that is yet to come. */
  readonly socket: string | Promise<Duplex>;
}

/** Events of {@link NeovimHost}. */
export interface NeovimHostEvents {
  /** What {@link NeovimHost.subscribe} passes on. */
  change: [event: HostEvent];
  /** The user ran `:ShijimiFollow`. */
  toggleFollow: [];
  /** The user ran `:ShijimiSend` on these 0-based lines. `path` is empty if the buffer is not a file. */
  send: [path: string, firstLine: number, lastLine: number];
  /** Neovim has gone, or `close` was called. */
  close: [];
  /** A listener threw. */
  error: [error: Error];
}

type Message =
  | ["selection" | "documents"]
  | ["diagnostics", string, Diagnostic[]]
  | ["diff", number, string[] | false]
  | ["step", number]
  | ["command", "follow"]
  | ["command", "send", string, number, number];

/** The file as it is now, in the proposal's terms: LF endings, and a BOM only if that has one. */
async function currentText({ path, text }: DiffProposal): Promise<string> {
  try {
    const current = (await readFile(path, "utf8")).replaceAll("\r\n", "\n");
    return text.startsWith("\ufeff") ? current : current.replace(/^\ufeff/, "");
  } catch (error) {
    if (errorCode(error) === "ENOENT") return "";
    throw error;
  }
}

/** Lines say nothing of a last newline. It is as proposed, unless the user went back to the current text. */
function textOfLines(lines: readonly string[], proposed: string, current: string): string {
  const text = lines.join("\n");
  const same = [proposed, current].find((known) => known.replace(/\n$/, "") === text);
  return same ?? (proposed.endsWith("\n") ? `${text}\n` : text);
}

/**
 * A running Neovim, 0.10 or later, as an `EditorHost`. Calls wait for the connection,
 * and throw `neovim-gone` if it fails or ends.
 */
export class NeovimHost extends Emitter<NeovimHostEvents> implements EditorHost {
  readonly root: string;
  readonly #rpc: Rpc;
  /** By real path. */
  readonly #diagnostics = new Map<string, readonly Diagnostic[]>();
  readonly #diffs = new Map<number, (lines: string[] | false) => void>();
  #lastDiff = 0;
  #changes: ChangeCursor | undefined;
  /** Files load at different speeds, and must be shown in the order of the keys. */
  #steps: Promise<unknown> = Promise.resolve();

  constructor({ root, socket }: NeovimHostOptions) {
    super();
    this.root = root;
    checkHost(this);
    if (!socket) throw new TypeError("socket must be a path, or a promise of a stream");
    this.#rpc = new Rpc(socket, {
      notified: (message) => this.#notified(message as Message),
      closed: () => {
        for (const settle of this.#diffs.values()) settle(false);
        this.emit("close");
      },
    });
  }

  documents(): Promise<OpenDocument[]> {
    return this.#rpc.call("documents");
  }

  read(path: string): Promise<string | undefined> {
    return this.#rpc.call("read", path);
  }

  selection(): Promise<EditorSelection | undefined> {
    return this.#rpc.call("selection");
  }

  diagnostics(path?: string): readonly Diagnostic[] {
    if (path === undefined) return [...this.#diagnostics.values()].flat();
    return this.#diagnostics.get(realPath(path)) ?? [];
  }

  async reveal(target: RevealTarget): Promise<void> {
    if (target.passive && (await this.#rpc.isBlocked())) return;
    await this.#rpc.call("reveal", target);
  }

  async save(path: string): Promise<void> {
    if (!(await this.#rpc.call("save", path))) throw new ShijimiError("not-open", `${path} is not open`);
  }

  reload(path: string): Promise<void> {
    return this.#rpc.call("reload", path);
  }

  async proposeDiff(
    proposal: DiffProposal,
    { signal }: { readonly signal: AbortSignal },
  ): Promise<DiffOutcome> {
    const current = await currentText(proposal);
    if (signal.aborted) return { accepted: false };
    const id = ++this.#lastDiff;
    const withdraw = (): void => {
      this.#diffs.get(id)?.(false);
      this.#rpc.call("close_diff", id, false).catch(() => {}); // If Neovim has gone, so has the diff.
    };
    using _listener = addAbortListener(signal, withdraw);
    try {
      const lines = await new Promise<string[] | false>((resolve, reject) => {
        this.#diffs.set(id, resolve);
        this.#rpc.call("open_diff", id, proposal, current).catch(reject);
      });
      const text = lines && textOfLines(lines, proposal.text, current);
      // With every hunk dropped, nothing is left to accept.
      const accepted = text !== false && (text !== current || text === proposal.text);
      return accepted ? { accepted, text } : { accepted };
    } finally {
      this.#diffs.delete(id);
    }
  }

  /**
   * Shows changed files side by side in a tab, one at a time, starting at the file or folder `path`. If `passive`,
   * the tab opens behind a user who is typing. Throws `no-changes` if there is nothing to show.
   */
  async showChanges(
    changes: ChangeSet,
    { path, passive }: { readonly path?: string; readonly passive?: boolean } = {},
  ): Promise<void> {
    const cursor = new ChangeCursor(changes, path);
    await this.#rpc.call("show_change", await cursor.read(), passive ? "passive" : "asked");
    this.#changes = cursor;
  }

  /** Closes the tab of {@link NeovimHost.showChanges} if it is the one in front, and the user is not at work in it. */
  async leaveChanges(): Promise<void> {
    if (!(await this.#rpc.isBlocked())) await this.#rpc.call("leave_changes");
  }

  subscribe(listener: (event: HostEvent) => void): Unsubscribe {
    this.on("change", listener);
    return () => void this.off("change", listener);
  }

  /**
   * Adds `:ShijimiFollow` and `:ShijimiSend`, maps `<leader>ta` to the first if that key is free, and shows
   * `g:shijimi_status` in the status line if that is the default one.
   */
  addCommands(): Promise<void> {
    return this.#rpc.call("add_commands");
  }

  /** Sets `g:shijimi_status`. */
  setStatus(text: string): Promise<void> {
    return this.#rpc.call("set_status", text);
  }

  /** Shows a message. */
  say(text: string): Promise<void> {
    return this.#rpc.call("say", printable(text));
  }

  /** Disconnects, and rejects the open diffs. Neovim goes on, and drops our autocommands at their next event. */
  close(): void {
    this.#rpc.close();
  }

  /** `close`, for `using`. */
  [Symbol.dispose](): void {
    this.close();
  }

  async #step(by: number): Promise<void> {
    this.#changes?.step(by);
    if (this.#changes) await this.#rpc.call("show_change", await this.#changes.read(), "step");
  }

  #notified(message: Message): void {
    switch (message[0]) {
      case "diagnostics": {
        const [type, path, diagnostics] = message;
        if (diagnostics.length > 0) this.#diagnostics.set(realPath(path), diagnostics);
        else this.#diagnostics.delete(realPath(path));
        return void this.emit("change", { type, path });
      }
      case "diff":
        return this.#diffs.get(message[1])?.(message[2]);
      case "step":
        this.#steps = this.#steps
          .then(() => this.#step(message[1]))
          .catch((error) => this.say(errorMessage(error)))
          .catch(() => {}); // Neovim has gone.
        return;
      case "command":
        if (message[1] === "follow") return void this.emit("toggleFollow");
        return void this.emit("send", message[2], message[3], message[4]);
      default:
        this.emit("change", { type: message[0] });
    }
  }
}
