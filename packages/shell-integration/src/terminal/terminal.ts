import type { Activity } from "../activity.ts";
import type { ShellLaunchOptions, Shell } from "../bootstrap.ts";
import type { CommandRecord, TerminalFailure } from "../commands/tracker.ts";
import type { EditLine } from "../completion.ts";
import { type Emitter, listenerFailed } from "../emitter.ts";
import { TerminalError, type Unsubscribe } from "../errors.ts";
import type { Notice } from "../notifications.ts";
import type { Screen } from "./screen.ts";

/** How to start a terminal. With no `command` it runs the user's shell. */
export interface TerminalOptions extends ShellLaunchOptions {
  /** Default: this process's. */
  readonly cwd?: string | undefined;
  /** Default: the program's name. */
  readonly name?: string | undefined;
  /** The project it belongs to, by which an editor finds its terminals again. */
  readonly workspace?: string | undefined;
  /** Default 120. */
  readonly columns?: number | undefined;
  /** Default 32. */
  readonly rows?: number | undefined;
  /** Rows kept above the screen. Default 5,000. */
  readonly scrollback?: number | undefined;
  /** What programs that ask for the colours are told. Default `dark`. */
  readonly theme?: "dark" | "light" | undefined;
}

/** How a program ended. After a signal, `exitCode` is 128 plus its number, as in a shell. */
export interface TerminalExit {
  readonly exitCode: number;
  readonly signal?: number | undefined;
}

/** What is known of a terminal. A member that has not changed stays the same object. */
export interface TerminalInfo {
  readonly id: string;
  readonly name: string;
  readonly pid: number;
  readonly workspace?: string | undefined;
  /** The shell whose integration was switched on at the start. */
  readonly shell?: Shell | undefined;
  readonly cwd: string;
  /** As the program set it: outside text. */
  readonly title: string;
  /** The name of the program in the foreground. */
  readonly program: string;
  /** Ending the terminal now would end more than an idle shell. */
  readonly busy: boolean;
  readonly activity: Activity;
  readonly failure?: (TerminalFailure & { readonly terminalId: string }) | undefined;
  /** Present at a zsh prompt. */
  readonly editing?: EditLine | undefined;
  /** zsh's `PATH`. */
  readonly searchPath?: string | undefined;
  readonly exit?: TerminalExit | undefined;
}

/** Events of a {@link Terminal}. The last `change` comes before `exit`. */
export interface TerminalEvents {
  /** {@link Terminal.info} is new. */
  change: [info: TerminalInfo];
  /** A command has ended. {@link Terminal.info} already tells of it, and {@link Terminal.history} has its output. */
  command: [record: Omit<CommandRecord, "output">];
  notice: [notice: Notice];
  /** The program asks, by OSC 52, for this to go on the clipboard. Do so only if the user is working in it. */
  copy: [text: string];
  /**
   * `listener-failed`, or `input-refused`: with the input just sent, more than 16 MiB would be waiting for the
   * program, so none of it was sent.
   */
  error: [error: TerminalError];
  /** The program has ended and all its output has been read. */
  exit: [exit: TerminalExit];
}

/** A mouse event at a 0-based cell of the live screen. */
export interface MouseInput {
  readonly action: "press" | "release" | "move";
  readonly button: "left" | "middle" | "right" | "none" | "wheel-up" | "wheel-down";
  readonly column: number;
  readonly row: number;
  readonly shift?: boolean;
  readonly alt?: boolean;
  readonly ctrl?: boolean;
}

/** What can be sent to the program. Each kind is encoded as the program's current modes ask. */
export type TerminalInput =
  /** Exactly these characters. */
  | { readonly type: "text"; readonly text: string }
  /** What a terminal in its default modes sends for one key. */
  | { readonly type: "key"; readonly sequence: string }
  /** Control characters are dropped. With `inert`, no line of it can run: without bracketed paste, lines are joined. */
  | { readonly type: "paste"; readonly text: string; readonly inert?: boolean }
  | ({ readonly type: "mouse" } & MouseInput)
  | { readonly type: "focus"; readonly focused: boolean };

/** Options of {@link Terminal.watch} and {@link Terminal.read}. */
export interface ViewOptions {
  /** Include the rows above the screen. */
  readonly scrollback?: boolean | undefined;
}

/** A program on a pty, with its screen and its commands. The same in this process and in the daemon. */
export interface Terminal extends Emitter<TerminalEvents> {
  readonly info: TerminalInfo;
  /** Returns false if the input was refused, because the program has ended or the link is down. It is never queued. See also the `error` event. */
  send(input: TerminalInput | string): boolean;
  /** Sets the size in cells, and tells the program. Scrollback is wrapped again. */
  resize(columns: number, rows: number): void;
  /**
   * Calls `listener` with the screen soon, and again after changes, at most once a frame. If it returns a
   * promise, the next call waits for that and brings the newest screen. The program is never held up.
   */
  watch(listener: (screen: Screen) => unknown, options?: ViewOptions): Unsubscribe;
  /** The screen as text, with soft wraps joined. */
  read(options?: ViewOptions): Promise<string>;
  /** The last 40 commands, oldest first. */
  history(): Promise<readonly CommandRecord[]>;
  /** For `shellInit`, so that the marks of a shell started by hand in this terminal are believed. */
  nonce(): Promise<string>;
  /** Acts on an `activitySequence` or a `notificationSequence` as if the program had printed it. */
  report(sequence: string): Promise<void>;
  /** Hangs up on the program, kills it if it stays, and frees the terminal. Read its screen and history first. */
  close(): Promise<void>;
  /** `close`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void>;
}

/** Input held for a program that is not reading, in bytes. */
export const MAX_PENDING_INPUT = 16 * 1024 * 1024;

export const inputRefused = (): TerminalError =>
  new TerminalError("input-refused", "Not sent: a terminal holds at most 16 MiB of unread input.");

export function toInput(input: TerminalInput | string): TerminalInput {
  if (typeof input === "string") return { type: "text", text: input };
  if (typeof input?.type !== "string") throw new TypeError("input must be a string, or have a type");
  return input;
}

/** Shows a screen to a listener of `watch`, and settles when it is done, however it fares. */
export async function deliver(
  terminal: Terminal,
  listener: (screen: Screen) => unknown,
  screen: Screen,
): Promise<void> {
  try {
    await listener(screen);
  } catch (error) {
    terminal.emit("error", listenerFailed("watch", error));
  }
}

/** Far beyond any display; a cell takes 12 bytes. */
const MAX_SIDE = 2000;

/** Throws unless `value` is a whole number in range. */
export function checkRange(name: string, value: number, least: number, most = MAX_SIDE): void {
  if (!Number.isInteger(value) || value < least || value > most)
    throw new RangeError(`${name} must be a whole number from ${least} to ${most}, not ${value}`);
}

/** Throws unless a terminal can have this size. */
export function checkSize(columns: number, rows: number): void {
  checkRange("columns", columns, 2);
  checkRange("rows", rows, 1);
}
