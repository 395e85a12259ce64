import { ShijimiError, type Unsubscribe } from "../conventions.ts";
import { checkAbsolute } from "./guards.ts";
import type {
  Diagnostic,
  DiffOutcome,
  DiffProposal,
  EditorHost,
  EditorSelection,
  HostEvent,
  OpenDocument,
  Range,
  RevealTarget,
} from "./host.ts";
import { offsetAt, positionAt } from "./positions.ts";

/** Where a {@link MemoryHost} loads and saves files. A `Map` from path to text is one. */
export interface Disk {
  /** `undefined` if there is no such file. */
  get(path: string): string | undefined;
  /** Writes a file. */
  set(path: string, text: string): unknown;
}

/** Options of {@link MemoryHost}. */
export interface MemoryHostOptions {
  /** Absolute, as every path given to the host must be. */
  readonly root: string;
  /** An empty `Map` unless given. */
  readonly disk?: Disk;
}

/** A proposal that waits for the test to play the user. */
export interface PendingDiff extends DiffProposal {
  /** Accepts it, as proposed or with other text. */
  accept(text?: string): void;
  /** Turns it down. */
  reject(): void;
}

const START: Range = { start: { line: 0, character: 0 }, end: { line: 0, character: 0 } };

/** An editor with no screen, for tests and headless tools. `edit` and `pendingDiffs` play the user. */
export class MemoryHost implements EditorHost {
  readonly root: string;
  readonly #disk: Disk;
  readonly #open = new Map<string, { text: string; dirty: boolean; range: Range }>();
  readonly #diagnostics = new Map<string, readonly Diagnostic[]>();
  readonly #diffs = new Set<PendingDiff>();
  readonly #listeners = new Set<(event: HostEvent) => void>();
  #active: string | undefined;

  constructor({ root, disk = new Map<string, string>() }: MemoryHostOptions) {
    checkAbsolute("root", root);
    this.root = root;
    this.#disk = disk;
  }

  /** The proposals not yet answered, oldest first. */
  get pendingDiffs(): readonly PendingDiff[] {
    return [...this.#diffs];
  }

  /** Opens a file if need be and gives it unsaved text. */
  edit(path: string, text: string): void {
    checkAbsolute("path", path);
    this.#open.set(path, { text, dirty: true, range: START });
    this.#active = path;
    this.#emit({ type: "documents" });
  }

  /** Replaces one file's problems. */
  setDiagnostics(path: string, diagnostics: readonly Omit<Diagnostic, "path">[]): void {
    checkAbsolute("path", path);
    this.#diagnostics.set(
      path,
      diagnostics.map((diagnostic) => ({ ...diagnostic, path })),
    );
    this.#emit({ type: "diagnostics", path });
  }

  documents(): OpenDocument[] {
    return [...this.#open].map(([path, { dirty }]) => ({ path, dirty, active: path === this.#active }));
  }

  read(path: string): string | undefined {
    return this.#open.get(path)?.text;
  }

  selection(): EditorSelection | undefined {
    const path = this.#active;
    const document = path === undefined ? undefined : this.#open.get(path);
    if (path === undefined || !document) return undefined;
    const from = offsetAt(document.text, document.range.start);
    const to = offsetAt(document.text, document.range.end);
    const range = { start: positionAt(document.text, from), end: positionAt(document.text, to) };
    return { path, range, text: document.text.slice(from, to) };
  }

  diagnostics(path?: string): readonly Diagnostic[] {
    return path === undefined ? [...this.#diagnostics.values()].flat() : (this.#diagnostics.get(path) ?? []);
  }

  reveal({ path, range, background }: RevealTarget): void {
    checkAbsolute("path", path);
    const document = this.#open.get(path) ?? { text: this.#load(path), dirty: false, range: START };
    this.#open.set(path, { ...document, range: range ?? document.range });
    if (!background) this.#active = path;
    this.#emit({ type: "documents" });
    if (!background) this.#emit({ type: "selection" });
  }

  save(path: string): void {
    const document = this.#open.get(path);
    if (!document) throw new ShijimiError("not-open", `${path} is not open`);
    this.#disk.set(path, document.text);
    document.dirty = false;
    this.#emit({ type: "documents" });
  }

  reload(path: string): void {
    const document = this.#open.get(path);
    if (document && !document.dirty) document.text = this.#load(path);
  }

  proposeDiff(proposal: DiffProposal, { signal }: { readonly signal: AbortSignal }): Promise<DiffOutcome> {
    return new Promise((resolve) => {
      const settle = (outcome: DiffOutcome): void => {
        this.#diffs.delete(pending);
        signal.removeEventListener("abort", reject);
        resolve(outcome);
      };
      const reject = (): void => settle({ accepted: false });
      const accept = (text = proposal.text): void => settle({ accepted: true, text });
      const pending: PendingDiff = { ...proposal, accept, reject };
      this.#diffs.add(pending);
      signal.addEventListener("abort", reject);
      if (signal.aborted) reject();
    });
  }

  subscribe(listener: (event: HostEvent) => void): Unsubscribe {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  #load(path: string): string {
    return (this.#disk.get(path) ?? "").replaceAll("\r\n", "\n");
  }

  #emit(event: HostEvent): void {
    for (const listener of [...this.#listeners]) listener(event);
  }
}
