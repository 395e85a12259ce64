/**
 * One thing that the scripted agent does. Paths are relative to the workspace. Like a real agent it works on
 * the disk itself. It asks before `edit` and `run` unless `unasked` is set or its mode is `auto`, and skips
 * them in a read-only turn.
 */
export type ScriptStep =
  /** Streams a reply, `times` over. An array is sent piece by piece, `pause` milliseconds apart. */
  | { readonly say: string | readonly string[]; readonly times?: number; readonly pause?: number }
  | { readonly think: string }
  /** Shows a tool call that reads the file. With `viaClient` it asks the client for the text, and says it. */
  | { readonly read: string; readonly viaClient?: boolean }
  /** Replaces `from` with `to` or, without `from`, the whole file. With `viaClient` the client writes it. */
  | {
      readonly edit: string;
      readonly from?: string;
      readonly to: string;
      readonly unasked?: boolean;
      readonly viaClient?: boolean;
    }
  /** Runs a shell command. */
  | { readonly run: string; readonly unasked?: boolean }
  /** Asks the user to choose, or to type, and says the answer. */
  | { readonly ask: string; readonly choices?: readonly string[] }
  /** Sends any `session/update`, known to ACP or not. */
  | { readonly update: object }
  /** Writes text straight to the client, outside the protocol. */
  | { readonly noise: string }
  /** Waits until the turn is cancelled, until that file exists or, deaf to a cancel, for ever. */
  | { readonly wait: "cancel" | "forever" | { readonly file: string } }
  /** Ends the turn with this stop reason. */
  | { readonly stop: string }
  /** Ends the turn with an error. */
  | { readonly fail: string }
  /** Dies with this exit code. */
  | { readonly exit: number; readonly stderr?: string };

/** What the scripted agent does with some prompts. */
export interface ScriptedTurn {
  /** A regular expression for the prompt's text, matched without regard to case. Default: any prompt. */
  readonly when?: string;
  /** If set, the turn must be read-only, or must not be. */
  readonly readOnly?: boolean;
  readonly steps: readonly ScriptStep[];
}

/** Plain data, so that it can be a JSON file. */
export interface Script {
  /** The first that fits a prompt is played, as often as it fits. With none, it says that it has no script. */
  readonly turns: readonly ScriptedTurn[];
  /** Another `agentInfo.name`. No profile matches then, and it ignores that a turn is read-only. */
  readonly name?: string;
  /** It refuses to work until the client has called `authenticate`. */
  readonly signedOut?: boolean;
  /** The names of its slash commands. */
  readonly commands?: readonly string[];
  /** A file to which it adds each request, as a line of JSON: `{ pid, method, params }`. */
  readonly log?: string;
  /** A folder in which it keeps conversations, so that they can be listed and resumed. */
  readonly conversations?: string;
}
