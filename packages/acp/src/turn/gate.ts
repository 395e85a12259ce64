import { isAbsolute } from "node:path";
import type { PermissionOption, ReadTextFileRequest, WriteTextFileRequest } from "@agentclientprotocol/sdk";
import { errorMessage, ShijimiError } from "@shijimi/core";
import { realPath, writeWhole } from "@shijimi/core/system";
import type { Access } from "../profiles/profile.ts";
import { pathsOf, type ToolCall, type Transcript } from "../transcript.ts";
import type { ToolCallPatch } from "../wire/schemas.ts";
import type { Requests } from "./requests.ts";
import { readDisk, withWholeFiles } from "./whole-files.ts";
import type { Workspace } from "./workspace.ts";

const onlyLooks = ({ kind, diffs }: ToolCall): boolean =>
  (kind === "read" || kind === "search") && diffs.length === 0;

/** Our own tool calls, for file requests that came without one. */
let ownCalls = 0;

/** Decides, for one turn, what the agent may read, write and run. */
export class Gate {
  readonly access: Access;
  readonly workspace: Workspace;
  readonly transcript: Transcript;
  readonly requests: Requests;
  /** Aborts when the turn is cancelled or over. */
  readonly signal: AbortSignal;
  /** How many requests were refused without asking the user. */
  refusals = 0;
  /** The calls whose requests the agent took back before the user had answered. */
  readonly withdrawn = new Set<string>();
  /** The real paths that the user has let the agent read. */
  readonly #readable = new Set<string>();
  /** The real paths of each allowed call that may write. One that named none may write in the workspace. */
  readonly #writers = new Map<string, readonly string[]>();

  constructor(
    access: Access,
    workspace: Workspace,
    transcript: Transcript,
    requests: Requests,
    signal: AbortSignal,
  ) {
    this.access = access;
    this.workspace = workspace;
    this.transcript = transcript;
    this.requests = requests;
    this.signal = signal;
  }

  /** Options are chosen by kind: their ids and order differ between agents. */
  async permit(
    patch: ToolCallPatch,
    options: readonly PermissionOption[],
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const call = await withWholeFiles(this.transcript.merge(patch));
    const once = options.find(({ kind }) => kind === "allow_once");
    const objection = once ? undefined : "the agent offered no way to allow it just once";
    const answer = objection ?? (await this.#decide(call, signal));
    if (answer === true) return once?.optionId;
    if (answer === undefined) {
      if (!this.signal.aborted) this.withdrawn.add(call.id);
      return undefined;
    }
    this.#refuse(call, answer);
    return options.find(({ kind }) => kind === "reject_once")?.optionId;
  }

  /** Only a dirty buffer is served: a clean one may be behind the disk. */
  async read({ path, line, limit }: ReadTextFileRequest, signal: AbortSignal): Promise<string> {
    const real = this.#resolve(path);
    if (this.workspace.inside(real) === undefined && !this.#readable.has(real))
      await this.#clear({ title: `Read ${path}`, kind: "read", locations: [{ path }] }, signal, () =>
        Promise.resolve(),
      );
    const [document] = await this.workspace.open([real]);
    const text =
      (document?.dirty ? await this.workspace.host.read(document.path) : undefined) ?? (await readDisk(real));
    if (text === undefined) throw Object.assign(new Error(`${path} does not exist`), { code: "ENOENT" });
    if (!line && !limit) return text;
    const from = Math.max((line ?? 1) - 1, 0);
    return text
      .split(/(?<=\n)/)
      .slice(from, limit ? from + limit : undefined)
      .join("");
  }

  /** A write that the user has not allowed yet is put to them first, whatever the agent's manners. */
  async write({ path, content }: WriteTextFileRequest, signal: AbortSignal): Promise<void> {
    const real = this.#resolve(path);
    const oldText = await readDisk(real);
    const write = async (): Promise<void> => {
      if ((await readDisk(real)) !== oldText)
        throw new ShijimiError("stale", `${path} changed while the user was asked`);
      await writeWhole(real, content);
      await this.workspace.reload([real]);
    };
    if (this.#mayWrite(real) && (await this.workspace.unsaved([real])).length === 0) return write();
    const title = `Write ${this.workspace.name(real)}`;
    await this.#clear(
      {
        title,
        kind: "edit",
        locations: [{ path: real }],
        content: [{ type: "diff", path: real, oldText, newText: content }],
      },
      signal,
      write,
    );
  }

  /** A yes is for one use, so it ends with its call. */
  #mayWrite(path: string): boolean {
    const inside = this.workspace.inside(path) !== undefined;
    if (inside && this.access === "own") return true;
    return this.#writers.entries().some(([id, paths]) => {
      const status = this.transcript.call(id)?.status;
      return (
        (status === "pending" || status === "in_progress") &&
        (paths.length > 0 ? paths.includes(path) : inside)
      );
    });
  }

  #resolve(path: string): string {
    if (!isAbsolute(path)) throw new ShijimiError("relative-path", `${path} is not an absolute path`);
    if (this.signal.aborted || this.access === "no-tools")
      throw new ShijimiError("refused", "No turn that may use files is running");
    return realPath(path);
  }

  /** Does `work` as a tool call of our own, if that is allowed. */
  async #clear(
    patch: Omit<ToolCallPatch, "toolCallId">,
    signal: AbortSignal,
    work: () => Promise<void>,
  ): Promise<void> {
    const toolCallId = `shijimi-${ownCalls++}`;
    const call = this.transcript.merge({ ...patch, toolCallId });
    const answer = await this.#decide(call, signal);
    if (answer !== true) {
      this.#refuse(call, answer ?? false);
      throw new ShijimiError("refused", `Refused: ${answer || "the user said no"}`);
    }
    await work().catch((error: unknown) => {
      this.#refuse(call, errorMessage(error));
      throw error;
    });
    this.transcript.merge({ toolCallId, status: "completed" });
  }

  /** The user's yes or no, a reason to refuse without them, or `undefined` if the request was withdrawn. */
  async #decide(call: ToolCall, withdrawn: AbortSignal): Promise<boolean | string | undefined> {
    const signal = AbortSignal.any([withdrawn, this.signal]);
    const paths = pathsOf(call).map(realPath);
    if (signal.aborted) return undefined;
    if (this.access === "no-tools") return "it has no tools here";
    if (this.access === "read-only") {
      if (!onlyLooks(call)) return "this turn is read-only";
      const names = paths.map((path) => this.workspace.inside(path));
      return (names.length > 0 && !names.includes(undefined)) || "a read-only turn reads only the workspace";
    }
    const answer =
      (await this.#objection(call, paths)) ??
      (await this.requests.confirm({ type: "permission", call }, signal));
    if (answer !== true) return answer;
    // The user may have typed while the request was open.
    const objection = await this.#objection(call, paths);
    if (signal.aborted) return undefined;
    if (objection) return objection;
    for (const path of paths) this.#readable.add(path);
    if (paths.length > 0 ? !onlyLooks(call) : call.kind === "edit" || call.kind === "other")
      this.#writers.set(call.id, paths);
    return true;
  }

  async #objection(call: ToolCall, paths: readonly string[]): Promise<string | undefined> {
    if (onlyLooks(call)) return undefined;
    const unsaved = await this.workspace.unsaved(paths, {
      folders: call.kind === "delete" || call.kind === "move",
    });
    return unsaved.length > 0
      ? `there are unsaved edits in ${unsaved.join(", ")}. Save, then ask again`
      : undefined;
  }

  #refuse({ id, title }: ToolCall, reason: string | false): void {
    this.transcript.merge({ toolCallId: id, status: "failed" });
    if (!reason) return;
    this.refusals++;
    this.transcript.notice("warning", `Refused "${title}": ${reason}.`);
  }
}
