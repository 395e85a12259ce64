import { resolve } from "node:path";
import type { Checkpoint } from "@shijimi/core/git";
import { strings, table } from "./profiles/settings-file.ts";
import type { ToolCallPatch, Update } from "./wire/schemas.ts";

/** A place that a tool works on. */
export interface ToolLocation {
  /** Absolute. */
  readonly path: string;
  /** 1-based. */
  readonly line?: number | undefined;
}

/** A change that a tool makes. Some agents give the whole file, others only the part replaced. */
export interface ToolDiff {
  /** Absolute. */
  readonly path: string;
  /** Empty for a new file. */
  readonly oldText: string;
  readonly newText: string;
}

/** All that the agent has said about one use of a tool, merged. */
export interface ToolCall {
  readonly id: string;
  readonly title: string;
  readonly kind:
    "read" | "edit" | "delete" | "move" | "search" | "execute" | "think" | "fetch" | "switch_mode" | "other";
  readonly status: "pending" | "in_progress" | "completed" | "failed";
  readonly locations: readonly ToolLocation[];
  readonly diffs: readonly ToolDiff[];
  /** The shell command, if it runs one and names it. */
  readonly command: string | undefined;
  /** The tool's arguments, as the agent gave them. */
  readonly input: unknown;
  /** Its description or output. */
  readonly text: string;
}

/** One step of the agent's plan. */
export interface PlanEntry {
  readonly content: string;
  readonly status: "pending" | "in_progress" | "completed";
}

/** What an {@link Entry} holds. All text is the agent's or the user's own: make it printable before showing it. */
export type EntryContent =
  | { readonly type: "prompt" | "reply" | "thought"; readonly text: string }
  | { readonly type: "tool"; readonly call: ToolCall }
  | { readonly type: "plan"; readonly steps: readonly PlanEntry[] }
  | { readonly type: "notice"; readonly level: "info" | "warning" | "error"; readonly text: string }
  | { readonly type: "changes"; readonly checkpoint: Checkpoint };

/** One item of a transcript. When it changes, a new object with the same `id` takes its place. */
export type Entry = EntryContent & { readonly id: number };

/** A long day's work. Past it the oldest tenth is dropped. */
const MAX_ENTRIES = 10_000;
/** Several times a model's longest reply. Past it the text goes on in a new entry. */
const MAX_ENTRY_CHARACTERS = 4 * 2 ** 20;
/** What a tool's output keeps: its end. */
const MAX_TOOL_CHARACTERS = 16 * 2 ** 10;

const TEXT_TYPES = {
  user_message_chunk: "prompt",
  agent_message_chunk: "reply",
  agent_thought_chunk: "thought",
} as const;

/** A conversation as a list, oldest first, with text joined and tool calls merged. */
export class Transcript {
  readonly root: string;
  readonly onEntry: (entry: Entry) => void;
  readonly entries: Entry[] = [];
  /** The entry of each tool call of this turn. Agents reuse ids after a restart. */
  readonly #calls = new Map<string, number>();
  #plan: number | undefined;
  /** The entry that text of the same kind and message is added to. */
  #growing: { id: number; messageId: string | undefined } | undefined;
  #nextId = 0;

  constructor(root: string, onEntry: (entry: Entry) => void) {
    this.root = root;
    this.onEntry = onEntry;
  }

  /** The tool calls of this turn. */
  get calls(): ToolCall[] {
    return [...this.#calls.keys()].flatMap((id) => this.call(id) ?? []);
  }

  call(id: string): ToolCall | undefined {
    const entry = this.#get(this.#calls.get(id));
    return entry?.type === "tool" ? entry.call : undefined;
  }

  add(content: EntryContent): number {
    if (this.entries.length >= MAX_ENTRIES) this.entries.splice(0, MAX_ENTRIES / 10);
    const entry = { ...content, id: this.#nextId++ };
    this.entries.push(entry);
    this.onEntry(entry);
    return entry.id;
  }

  /** Replaces an entry, or adds one if it is not there. */
  put(id: number | undefined, content: EntryContent): number {
    if (id === undefined || !this.#get(id)) return this.add(content);
    this.#replace({ ...content, id });
    return id;
  }

  notice(level: "info" | "warning" | "error", text: string): void {
    this.add({ type: "notice", level, text });
  }

  beginTurn(text: string): void {
    this.#calls.clear();
    this.#plan = undefined;
    this.add({ type: "prompt", text });
  }

  /** ACP has no status for a call that was cut short, and agents leave such calls open. */
  failOpenCalls(): void {
    for (const { id, status } of this.calls) {
      if (status === "pending" || status === "in_progress") this.merge({ toolCallId: id, status: "failed" });
    }
  }

  /** Adds streamed text, and says what was added and whether it began a new entry. */
  append(update: Extract<Update, { messageId?: unknown }>): { text: string; fresh: boolean } {
    const { sessionUpdate, content, messageId } = update;
    const type = TEXT_TYPES[sessionUpdate];
    const text = content.text ?? `[${content.uri ?? content.type}]`;
    const last = this.entries.at(-1);
    const same = last?.id === this.#growing?.id && messageId === this.#growing?.messageId;
    if (same && last?.type === type && last.text.length < MAX_ENTRY_CHARACTERS) {
      this.#replace({ type, text: last.text + text, id: last.id });
      return { text, fresh: false };
    }
    if (text) this.#growing = { id: this.add({ type, text }), messageId };
    return { text, fresh: text !== "" };
  }

  plan(steps: readonly PlanEntry[]): void {
    this.#plan = this.put(this.#plan, { type: "plan", steps });
  }

  /** Agents announce a call bare and fill it in later, or never announce it at all. */
  merge(patch: ToolCallPatch): ToolCall {
    const { toolCallId: id, title, kind, status, locations, content, rawInput, _meta: meta } = patch;
    const old = this.call(id);
    const diffs = content?.flatMap((part) =>
      part.type === "diff"
        ? { path: resolve(this.root, part.path), oldText: part.oldText ?? "", newText: part.newText }
        : [],
    );
    const text = content
      ?.flatMap((part) => (part.type === "content" ? (part.content.text ?? []) : []))
      .join("\n");
    const input = rawInput ?? old?.input;
    // Another tool's `command` is one argument among others, which must not be hidden behind it.
    const words = (kind ?? old?.kind) === "execute" ? strings(table(input).command ?? table(input).cmd) : [];
    const call: ToolCall = {
      id,
      title: title ?? old?.title ?? "Tool",
      kind: kind ?? old?.kind ?? "other",
      status: status ?? old?.status ?? "pending",
      locations: locations?.length
        ? locations.map(({ path, line }) => ({ path: resolve(this.root, path), line }))
        : (old?.locations ?? []),
      diffs: diffs?.length ? diffs : (old?.diffs ?? []),
      command: words.join(" ") || old?.command,
      input,
      text: ((text ?? old?.text ?? "") + (meta?.terminal_output_delta?.data ?? "")).slice(
        -MAX_TOOL_CHARACTERS,
      ),
    };
    this.#calls.set(id, this.put(this.#calls.get(id), { type: "tool", call }));
    return call;
  }

  #replace(entry: Entry): void {
    this.entries[entry.id - this.entries[0]!.id] = entry;
    this.onEntry(entry);
  }

  #get(id: number | undefined): Entry | undefined {
    return id === undefined ? undefined : this.entries[id - (this.entries[0]?.id ?? 0)];
  }
}

/** Every file that a call names. */
export function pathsOf({ locations, diffs }: ToolCall): string[] {
  return [...new Set([...locations, ...diffs].map(({ path }) => path))];
}
