// The control socket carries one request and one reply, each a line of JSON.
import type { Diagnostic, EditorSelection, OpenDocument, Position } from "@shijimi/core";
import type { IdeClient } from "../bridge/bridge.ts";

export const PROTOCOL_VERSION = 1;

/** What an editor says of itself. Positions are 0-based, as everywhere in the host contract. */
export interface EditorStatus {
  readonly editor: string;
  readonly pid: number;
  readonly root: string;
  readonly documents: readonly OpenDocument[];
  /** In a secret-looking file, its text is left out. */
  readonly selection?: EditorSelection;
  /** Whether it follows the agent's edits. */
  readonly following: boolean;
  readonly bridge?: { readonly port: number; readonly clients: readonly IdeClient[] };
}

/** The commands of the control socket, each with its input and result. Paths are absolute. */
export interface ControlCommands {
  status: { input: Record<string, never>; result: EditorStatus };
  diagnostics: { input: { path?: string }; result: readonly Diagnostic[] };
  /** `passive` is for callers that are not the user. The result says whether the file is now shown. */
  open: { input: { path: string; position?: Position; passive?: boolean }; result: boolean };
  diff: { input: { path?: string; passive?: boolean }; result: null };
  /** The result is the new state. */
  follow: { input: { state: "on" | "off" | "toggle" }; result: boolean };
}

export type Reply = { result: unknown } | { error: { code: string; message: string } };
