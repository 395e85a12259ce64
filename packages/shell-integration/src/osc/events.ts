/** What a program says it is doing, in the words of OSC 7501. */
export type ProgramState = "idle" | "working" | "blocked" | "done" | "error" | "clear";

/** The meaning of one OSC sequence. A `nonce` is whatever the sender put there, unchecked. */
export type OscMessage =
  /** OSC 133 or 633 `A`. Continuation and right prompts give no event. */
  | { readonly type: "prompt-start"; readonly nonce?: string | undefined }
  /** `B`: what follows is the line being typed. */
  | { readonly type: "input-start"; readonly nonce?: string | undefined }
  /** `C`: what follows is output. */
  | {
      readonly type: "command-start";
      readonly command?: string | undefined;
      readonly nonce?: string | undefined;
    }
  /** `D`. */
  | {
      readonly type: "command-end";
      readonly exitCode?: number | undefined;
      readonly nonce?: string | undefined;
    }
  /** The text of the command about to start (633 `E`), or of the one about to be reported as ended (bash). */
  | { readonly type: "command-line"; readonly command: string; readonly nonce?: string | undefined }
  /** OSC 7, 633 `P;Cwd`, 1337 `CurrentDir` or 9;9. */
  | {
      readonly type: "cwd";
      readonly path: string;
      readonly host?: string | undefined;
      readonly nonce?: string | undefined;
    }
  /** The line being edited at a zsh prompt. `cursor` is a UTF-16 offset; no `text` means no such line. */
  | {
      readonly type: "edit";
      readonly text?: string;
      readonly cursor: number;
      readonly nonce?: string | undefined;
    }
  /** The shell's `PATH`, sent when it changes. */
  | { readonly type: "search-path"; readonly path: string; readonly nonce?: string | undefined }
  /** OSC 1337 `SetUserVar`. */
  | { readonly type: "user-variable"; readonly name: string; readonly value: string }
  /** OSC 1337 `RemoteHost`. */
  | { readonly type: "remote-host"; readonly host: string }
  /** OSC 9, 99 or 777. */
  | { readonly type: "notification"; readonly title: string; readonly body: string }
  /** OSC 9;4. `percent` is 0 to 100. */
  | {
      readonly type: "progress";
      readonly state: "clear" | "value" | "error" | "busy" | "paused";
      readonly percent?: number | undefined;
    }
  /** OSC 7501. `id` names a part of the program that has a state of its own. */
  | {
      readonly type: "status";
      readonly state: ProgramState;
      readonly id?: string | undefined;
      readonly app?: string | undefined;
      readonly kind?: string | undefined;
      readonly message?: string | undefined;
    }
  /** A program asks whether OSC 7501 is understood. Answer by sending the same sequence back. */
  | { readonly type: "status-query" }
  /** OSC 0 or 2. */
  | { readonly type: "title"; readonly title: string };

/** A message and its place: UTF-8 byte offsets from the start of the stream, `end` exclusive. */
export type OscEvent = OscMessage & { readonly start: number; readonly end: number };
