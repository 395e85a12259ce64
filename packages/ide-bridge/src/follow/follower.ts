import { readFile, stat } from "node:fs/promises";
import { join, relative } from "node:path";
import { checkHost, type EditorHost, Emitter } from "@shijimi/core";
import { isWithin, realPath } from "@shijimi/core/system";
import { asError } from "../events.ts";
import { parseClaudeHook } from "./claude.ts";
import { parseCodexHook } from "./codex.ts";
import { type AgentEdit, fields, textOf } from "./edit.ts";
import { firstChangedLine, locate } from "./locate.ts";

/** Options of {@link Follower}. */
export interface FollowerOptions {
  readonly host: EditorHost;
  /** True unless given. */
  readonly enabled?: boolean;
}

/** Events of {@link Follower}. */
export interface FollowerEvents {
  /** Following was switched on or off. */
  change: [enabled: boolean];
  error: [error: Error];
}

/** Of a patch to more files, only the last ones are opened. Those already open are all reloaded. */
const MAX_OPENED = 10;
/** A larger file is generated, and opening it unasked would stall the editor. */
const MAX_FILE_BYTES = 16 * 2 ** 20;

/** The text of a file that is worth showing. */
async function readText(path: string): Promise<string | undefined> {
  const found = await stat(path).catch(() => undefined);
  if (!found?.isFile() || found.size > MAX_FILE_BYTES) return undefined;
  const text = await readFile(path, "utf8").catch(() => undefined);
  return text === undefined || text.includes("\0") ? undefined : textOf(text).replace(/^\ufeff/, "");
}

/**
 * Takes the editor to where an agent edits: before an edit to the place, after it to the change. It leaves
 * alone dirty files, files outside the workspace and, through `passive`, a user who is typing.
 */
export class Follower extends Emitter<FollowerEvents> {
  readonly #host: EditorHost;
  /** Files as they were when an edit was last announced. */
  readonly #announced = new Map<string, string>();
  #enabled: boolean;
  #queue = Promise.resolve();

  constructor({ host, enabled = true }: FollowerOptions) {
    super();
    checkHost(host);
    this.#host = host;
    this.#enabled = enabled;
  }

  /** While this is false, edits are ignored. */
  get enabled(): boolean {
    return this.#enabled;
  }

  set enabled(enabled: boolean) {
    if (enabled === this.#enabled) return;
    this.#enabled = enabled;
    this.#announced.clear();
    this.emit("change", enabled);
  }

  /** `Agent:ON` or `Agent:OFF`, for a status line. */
  get label(): string {
    return this.#enabled ? "Agent:ON" : "Agent:OFF";
  }

  /** Follows the edits of one tool call, after all earlier ones. Failures go to the `error` event. */
  follow(edits: readonly AgentEdit[]): Promise<void> {
    if (!this.#enabled || edits.length === 0) return this.#queue;
    return (this.#queue = this.#queue
      .then(() => this.#follow(edits))
      .catch((error) => void this.emit("error", asError(error))));
  }

  /** Follows the JSON that Claude Code or Codex gave a hook, if that agent works in this workspace. */
  followHook(json: string): Promise<void> {
    let payload: unknown;
    try {
      payload = this.#enabled && JSON.parse(json);
    } catch {
      return this.#queue; // An agent that is killed leaves half a payload.
    }
    const { cwd } = fields(payload);
    if (typeof cwd !== "string" || !this.#inWorkspace(cwd)) return this.#queue;
    return this.follow([...parseClaudeHook(payload), ...parseCodexHook(payload)]);
  }

  /** The path as the host knows it, if it is in the workspace. Either side may go through links. */
  #inWorkspace(path: string): string | undefined {
    const root = realPath(this.#host.root);
    const real = realPath(path);
    return isWithin(root, real) ? join(this.#host.root, relative(root, real)) : undefined;
  }

  async #follow(edits: readonly AgentEdit[]): Promise<void> {
    const open = new Map(
      (await this.#host.documents()).map((document) => [realPath(document.path), document]),
    );
    for (const [index, edit] of edits.entries()) {
      const inside = this.#inWorkspace(edit.path);
      const document = open.get(realPath(edit.path));
      if (!inside || document?.dirty || !this.#enabled) continue;
      const path = document?.path ?? inside;
      if (document) await this.#host.reload?.(path);
      if (index >= edits.length - MAX_OPENED) await this.#show({ ...edit, path });
    }
  }

  async #show(edit: AgentEdit): Promise<void> {
    const text = await readText(edit.path);
    if (text === undefined) return;
    const line = this.#lineOf(edit, text);
    const place = line === undefined ? undefined : { line, character: 0 };
    await this.#host.reveal?.({
      path: edit.path,
      range: place && { start: place, end: place },
      passive: true,
    });
  }

  #lineOf({ path, phase, line, landmark }: AgentEdit, text: string): number | undefined {
    const earlier = this.#announced.get(path);
    this.#announced.delete(path);
    if (phase === "before") {
      if (this.#announced.size >= MAX_OPENED) this.#announced.clear();
      this.#announced.set(path, text);
    } else if (line === undefined && earlier !== undefined && earlier !== text) {
      // Exact, where the new text may well stand in other places too.
      return firstChangedLine(earlier, text);
    }
    return line ?? (landmark && (locate(text, landmark) ?? landmark.fromLine));
  }
}
