import type { Awaitable, Unsubscribe } from "../conventions.ts";

/** A place in a text. Both numbers are 0-based; `character` counts UTF-16 units, as in LSP. */
export interface Position {
  readonly line: number;
  readonly character: number;
}

/** From `start` up to, and not including, `end`. */
export interface Range {
  readonly start: Position;
  readonly end: Position;
}

/** A file that is open in the editor. Every path in the host contract is absolute. */
export interface OpenDocument {
  readonly path: string;
  /** It has edits that are not on disk. */
  readonly dirty: boolean;
  /** It is the one the user is working in. */
  readonly active: boolean;
  readonly languageId?: string;
}

/** The primary selection. A bare cursor has an empty range and no text. */
export interface EditorSelection {
  readonly path: string;
  readonly range: Range;
  readonly text: string;
}

/** A problem that a language server or linter reports. */
export interface Diagnostic {
  readonly path: string;
  readonly range: Range;
  readonly severity: "error" | "warning" | "info" | "hint";
  readonly message: string;
  readonly source?: string;
  readonly code?: string;
}

/** Where to take the user. */
export interface RevealTarget {
  readonly path: string;
  /** Selected, and clamped to the text. An empty range only places the cursor. */
  readonly range?: Range;
  /** Open the file without showing it. */
  readonly background?: boolean;
  /** The user did not ask: keep the keyboard where it is, and do nothing while they are typing. */
  readonly passive?: boolean;
}

/** A change that someone else will write if the user accepts it. */
export interface DiffProposal {
  /** The file may not exist yet. */
  readonly path: string;
  /** The whole proposed text, with LF line endings. */
  readonly text: string;
  readonly title: string;
}

/** The user's answer. `text` is the proposal less the hunks they dropped, with LF line endings. */
export type DiffOutcome = { readonly accepted: true; readonly text: string } | { readonly accepted: false };

/** What changed in the editor. Ask the host for the new value. */
export type HostEvent =
  | { readonly type: "selection" }
  | { readonly type: "documents" }
  | { readonly type: "diagnostics"; readonly path: string };

/**
 * What shijimi's libraries need from an editor. Only `root`, `documents` and `read` are required; a
 * feature that needs a missing member is left out. Every method may answer at once or with a promise.
 */
export interface EditorHost {
  /** The workspace folder. */
  readonly root: string;
  /** The open files. */
  documents(): Awaitable<readonly OpenDocument[]>;
  /** An open file's text, unsaved edits included, with LF line endings. `undefined` if it is not open. */
  read(path: string): Awaitable<string | undefined>;
  /** The selection in the active file. */
  selection?(): Awaitable<EditorSelection | undefined>;
  /** The known problems of one file, or of all. Answer from a cache: agents wait only half a second. */
  diagnostics?(path?: string): Awaitable<readonly Diagnostic[]>;
  /** Opens a file and shows a place in it. */
  reveal?(target: RevealTarget): Awaitable<void>;
  /** Writes an open file to disk. */
  save?(path: string): Awaitable<void>;
  /** The disk changed: reads an open file again. A dirty one must keep its text. */
  reload?(path: string): Awaitable<void>;
  /**
   * Shows a change and waits for the user. It never writes the file. When `signal` aborts, the view
   * closes and the answer is a rejection.
   */
  proposeDiff?(proposal: DiffProposal, options: { readonly signal: AbortSignal }): Promise<DiffOutcome>;
  /** Calls `listener` after each change. */
  subscribe?(listener: (event: HostEvent) => void): Unsubscribe;
}
