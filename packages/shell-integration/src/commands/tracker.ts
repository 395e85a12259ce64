import { hostname } from "node:os";
import { Emitter } from "../emitter.ts";
import type { TerminalError } from "../errors.ts";
import type { OscEvent } from "../osc/events.ts";
import { ByteStream, OscParser } from "../osc/parser.ts";
import { Capture } from "./capture.ts";
import { renderText, type WindowSize } from "./render-text.ts";
import { onlyShowsText, TestScanner } from "./test-output.ts";

/** Finished commands kept for each terminal. */
const HISTORY_LIMIT = 40;
/** Ctrl+C, Ctrl+Z (on Linux, then macOS) and Ctrl+C on Windows: the user's doing, so no failure. */
const INTERRUPTED = [130, 148, 146, -1073741510, 3221225786];
/** How `git log` ends when its pager is left before the last page. */
const BROKEN_PIPE = 141;
/** Echoed input kept for shells that do not send the command's text. */
const MAX_ECHO = 64 * 1024;

/** A command that has started. */
export interface RunningCommand {
  /** Unknown when the shell neither sends it nor marks where typing starts. */
  readonly command?: string | undefined;
  readonly cwd?: string | undefined;
  /** Milliseconds since the epoch. */
  readonly startedAt: number;
}

/** A command that has ended. */
export interface CommandRecord extends RunningCommand {
  readonly exitCode?: number | undefined;
  /** As rendered: the first 128 KiB and the last 32 KiB. */
  readonly output: string;
  /** It exited non-zero, other than by Ctrl+C or Ctrl+Z, or a test runner in it reported failures. */
  readonly failed: boolean;
  /** The shell itself sent `command`, with the nonce. Show any other text to the user before running it. */
  readonly verified: boolean;
  readonly endedAt: number;
}

/** The failure that stands in a terminal. There is no `exitCode` while the command runs, as in watch mode. */
export interface TerminalFailure {
  readonly command?: string | undefined;
  readonly exitCode?: number | undefined;
  readonly cwd?: string | undefined;
  readonly output: string;
}

/** Options of {@link CommandTracker}. */
export interface CommandTrackerOptions {
  /** From `shellLaunch`. Once a mark has carried it, marks without it are ignored. */
  readonly nonce?: string | undefined;
  /** The directory until the shell reports one. */
  readonly cwd?: string | undefined;
  readonly size?: WindowSize | undefined;
}

/** For each sequence, `osc` comes first, then what follows from it. */
export interface CommandTrackerEvents {
  /** A sequence that is believed. Marks that lack the nonce are left out. */
  osc: [event: OscEvent];
  start: [command: RunningCommand];
  end: [record: CommandRecord];
  /** {@link CommandTracker.failure} was raised, replaced or cleared. */
  failure: [];
  /** A listener threw. */
  error: [error: TerminalError];
}

interface OpenCommand extends RunningCommand {
  command?: string | undefined;
  verified: boolean;
}

/** Turns a shell's output into command records, and keeps the failure that stands. It needs no emulator. */
export class CommandTracker extends Emitter<CommandTrackerEvents> {
  /** Keep it up to date, so that redrawn output renders rightly. */
  size: WindowSize | undefined;
  readonly #parser = new OscParser();
  readonly #stream = new ByteStream();
  readonly #nonce: string | undefined;
  #history: readonly CommandRecord[] = [];
  #cwd: string | undefined;
  #offset = 0;
  #nonceSeen = false;
  #startSeen = false;
  #endSeen = false;
  #atPrompt = false;
  #open: OpenCommand | undefined;
  #announced: { command: string; verified: boolean } | undefined;
  /** The prompt and what was typed at it, raw, and where in it typing began. */
  #echo = "";
  #inputAt: number | undefined;
  #capture = new Capture();
  #scanner: TestScanner | undefined = new TestScanner(true);
  #failure: TerminalFailure | undefined;

  constructor({ nonce, cwd, size }: CommandTrackerOptions = {}) {
    super();
    this.#nonce = nonce;
    this.#cwd = cwd;
    this.size = size;
  }

  /** The last 40 commands, oldest first. */
  get history(): readonly CommandRecord[] {
    return this.#history;
  }

  get running(): RunningCommand | undefined {
    return this.#open;
  }

  get cwd(): string | undefined {
    return this.#cwd;
  }

  /** Whether the failure that stands comes from output that may still grow. */
  get failing(): boolean {
    return this.#scanner?.failure !== undefined;
  }

  /** A later success clears it. While {@link failing}, each read renders the output so far. */
  get failure(): TerminalFailure | undefined {
    if (!this.failing) return this.#failure;
    return { command: this.#open?.command, cwd: this.#cwd, output: this.#capture.text(this.size) };
  }

  /** Takes the next output, split anywhere. */
  write(chunk: Uint8Array | string): void {
    const bytes = this.#stream.bytes(chunk);
    let at = 0;
    for (const event of this.#parser.write(bytes)) {
      const end = event.end - this.#offset;
      this.#text(bytes.toString("latin1", at, end));
      at = end;
      this.#handle(event);
    }
    this.#text(bytes.toString("latin1", at));
    this.#offset += bytes.length;
  }

  /** Opens a record by hand, for a program that runs without a shell. */
  begin(command: string): void {
    this.#start({ command, verified: true });
  }

  /** Ends the open record, if there is one, because the program has exited. */
  finish(exitCode?: number): void {
    if (this.#open) this.#end(this.#open, exitCode, this.#capture.text(this.size));
  }

  #text(raw: string): void {
    if (this.#atPrompt && this.#echo.length < MAX_ECHO) this.#echo += raw;
    if (this.#atPrompt && this.#startSeen) return;
    this.#capture.add(raw);
    const before = this.#scanner?.failure;
    this.#scanner?.add(raw);
    if (this.#scanner?.failure === before) return;
    this.#failure = undefined;
    this.emit("failure");
  }

  #handle(event: OscEvent): void {
    const verified = "nonce" in event && event.nonce !== undefined && event.nonce === this.#nonce;
    const isMark = "nonce" in event || event.type === "cwd";
    this.#nonceSeen ||= verified;
    if (isMark && !verified && this.#nonceSeen) return;
    if (event.type === "cwd" && [undefined, "localhost", hostname()].includes(event.host))
      this.#cwd = event.path;
    this.emit("osc", event);
    switch (event.type) {
      case "prompt-start":
        this.finish();
        this.#atPrompt = true;
        this.#echo = "";
        this.#inputAt = this.#announced = undefined;
        break;
      case "input-start":
        if (this.#open) break;
        this.#atPrompt = true;
        this.#inputAt = this.#echo.length;
        break;
      case "command-line":
        if (this.#open) Object.assign(this.#open, { command: event.command, verified });
        else this.#announced = { command: event.command, verified };
        break;
      case "command-start":
        this.#startSeen = true;
        this.#start(event.command ? { command: event.command, verified } : this.#announced);
        break;
      case "command-end":
        if (this.#open) this.finish(event.exitCode);
        else if (!this.#startSeen) this.#endUnannounced(event.exitCode);
        // A script that repeats its status at every prompt opens with a bare end, to say that it marks starts.
        this.#startSeen ||= verified && event.exitCode === undefined;
        this.#endSeen = true;
        break;
    }
  }

  /** What was typed after the prompt and anything printed since, read from the echo. */
  #typed(): string | undefined {
    if (this.#inputAt === undefined) return undefined;
    const decode = (raw: string): string => Buffer.from(raw, "latin1").toString();
    const prompt = renderText(`${decode(this.#echo.slice(0, this.#inputAt))}|`, this.size).slice(0, -1);
    const shown = renderText(decode(this.#echo), this.size);
    return shown.startsWith(prompt.trimEnd()) ? shown.slice(prompt.length).trim() : undefined;
  }

  #start(given: { command: string; verified: boolean } | undefined): void {
    const command = given?.command ?? (this.#typed() || undefined);
    // Two integrations in one shell both announce the same command.
    if (this.#open && (command === undefined || command === this.#open.command)) return;
    this.finish();
    this.#open = { command, verified: given?.verified ?? false, cwd: this.#cwd, startedAt: Date.now() };
    // The successor of a shell that is replaced may know no nonce. If it sends no marks, it is one long command.
    const replacing = /^\s*exec\s+[^\s<>\d{]/.test(command ?? "");
    if (replacing) this.#nonceSeen = this.#startSeen = this.#endSeen = false;
    this.#restart(command && onlyShowsText(command) ? undefined : new TestScanner(replacing));
    this.emit("start", this.#open);
  }

  /** A shell that marks no start repeats its last status at every prompt, so decide whether anything ran. */
  #endUnannounced(exitCode: number | undefined): void {
    const shown = this.#capture.text(this.size);
    const typed = this.#typed();
    const [first = "", ...rest] = (typed ?? shown).split("\n");
    const barePrompt = typed === undefined && rest.length === 0 && /(?:^|[$#%>❯])$/.test(first);
    const repeated = exitCode === (this.#history.at(-1)?.exitCode ?? 0) || exitCode === 130;
    const startUp = !this.#endSeen && !this.#atPrompt && !exitCode;
    const cancelled = rest.length === 0 && first.endsWith("^C");
    if (exitCode === undefined || startUp || cancelled || typed === "" || (barePrompt && repeated))
      return this.#restart(new TestScanner(true));
    const command = typed === undefined ? undefined : first;
    const output = command ? shown.slice(shown.indexOf(command) + command.length + 1) : shown;
    const open = { command, verified: false, ...this.#announced, cwd: this.#cwd, startedAt: Date.now() };
    this.#end(open, exitCode, output);
  }

  #end(open: OpenCommand, exitCode: number | undefined, output: string): void {
    const shows = !!open.command && onlyShowsText(open.command);
    const interrupted = INTERRUPTED.includes(exitCode ?? 0) || (shows && exitCode === BROKEN_PIPE);
    const failed = (this.failing && !shows) || (!!exitCode && !interrupted);
    const record = { ...open, exitCode, output, failed, endedAt: Date.now() };
    const changes = failed || this.failing || (exitCode === 0 && this.#failure !== undefined);
    this.#history = [...this.#history.slice(1 - HISTORY_LIMIT), record];
    this.#open = this.#scanner = undefined;
    this.#restart(new TestScanner(true));
    if (changes)
      this.#failure = failed ? { command: open.command, exitCode, cwd: open.cwd, output } : undefined;
    this.emit("end", record);
    if (changes) this.emit("failure");
  }

  #restart(scanner: TestScanner | undefined): void {
    this.#failure = this.failure;
    this.#scanner = scanner;
    this.#capture = new Capture();
    this.#atPrompt = false;
    this.#echo = "";
    this.#inputAt = this.#announced = undefined;
  }
}
