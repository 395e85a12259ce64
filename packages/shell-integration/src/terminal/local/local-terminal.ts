import { randomBytes } from "node:crypto";
import { win32 } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { IPty } from "node-pty";
import { ActivityTracker } from "../../activity.ts";
import { type CommandRecord, CommandTracker } from "../../commands/tracker.ts";
import { Emitter } from "../../emitter.ts";
import { TerminalError, type Unsubscribe } from "../../errors.ts";
import { notice } from "../../notifications.ts";
import type { OscEvent } from "../../osc/events.ts";
import { OscParser } from "../../osc/parser.ts";
import { linesOf, type Screen } from "../screen.ts";
import {
  checkSize,
  deliver,
  inputRefused,
  type Terminal,
  type TerminalEvents,
  type TerminalExit,
  type TerminalInfo,
  type TerminalInput,
  type TerminalOptions,
  toInput,
  type ViewOptions,
} from "../terminal.ts";
import { Emulator } from "./emulator.ts";
import { plan, type Plan } from "./launch.ts";
import { Pty } from "./pty.ts";
import { Watcher } from "./watcher.ts";
import { loadXterm, type Xterm } from "./xterm.ts";

/** How soon after output the foreground program, and the output of a failing watcher, are looked at again. */
const SURVEY_MS = 250;
/** How long a program has to leave after the hang-up. */
const HANG_UP_MS = 2000;
/** Of copies that come this close together, only the last is passed on. */
const COPY_MS = 100;
const MAX_TITLE = 500;

/** A terminal in this process. It ends with the process; for one that does not, use `TerminalClient`. */
export class LocalTerminal extends Emitter<TerminalEvents> implements Terminal {
  readonly #nonce: string;
  /** The name of the program that was started. */
  readonly #first: string;
  readonly #isShell: boolean;
  readonly #pty: Pty;
  readonly #emulator: Emulator;
  readonly #tracker: CommandTracker;
  readonly #activity = new ActivityTracker();
  readonly #watchers = new Set<Watcher>();
  readonly #exited: Promise<void>;
  #info: TerminalInfo;
  #survey: NodeJS.Timeout | undefined;
  #copy: string | undefined;
  #reportsCwd = false;
  /** The chunk being read, its offset in the stream, and how much of it the emulator has had. */
  #chunk: Buffer = Buffer.alloc(0);
  #offset = 0;
  #emulated = 0;

  private constructor(id: string, given: Plan, pty: IPty, xterm: Xterm) {
    super();
    const { nonce, cwd, columns, rows, workspace, shell } = given;
    const program = win32.basename(given.command);
    const { activity } = this.#activity;
    this.#info = {
      id,
      name: given.name ?? program,
      pid: pty.pid,
      workspace,
      shell,
      cwd,
      title: "",
      program,
      busy: false,
      activity,
    };
    this.#nonce = nonce;
    this.#first = program;
    this.#isShell = given.commandLine === undefined;
    this.#pty = new Pty(pty, (bytes) => this.#output(bytes));
    this.#emulator = new Emulator(xterm, given.theme, {
      toProgram: (bytes) => this.#pty.write(bytes),
      changed: () => this.#watchers.forEach((watcher) => watcher.changed()),
      copied: (text) => {
        if (this.#copy === undefined) setTimeout(() => this.#publishCopy(), COPY_MS);
        this.#copy = text;
      },
    });
    this.#tracker = new CommandTracker({ nonce, cwd, size: { columns, rows } })
      .on("osc", (event) => this.#osc(event))
      .on("start", ({ command = "" }) => {
        // bash itself names a command only when it has ended.
        this.#activity.handle({ type: "command-line", command });
        this.#update({ editing: undefined, busy: true });
      })
      .on("end", ({ output, ...record }) => {
        if (this.#isShell) this.#update({ program, busy: false });
        this.#publishFailure();
        this.emit("command", record);
      })
      .on("failure", () => this.#tracker.failing || this.#publishFailure())
      .on("error", (error) => this.emit("error", error));
    if (given.commandLine) this.#tracker.begin(given.commandLine);
    this.#exited = new Promise((resolve) => {
      pty.onExit(({ exitCode, signal }) => {
        this.#exit(signal ? { exitCode: 128 + signal, signal } : { exitCode });
        resolve();
      });
    });
  }

  /** Starts the program. Throws `no-program`, `no-directory` or `spawn-failed`. */
  static async open(options: TerminalOptions = {}): Promise<LocalTerminal> {
    const checked = plan(options);
    return (await LocalTerminal.starter())(checked);
  }

  /**
   * Loads node-pty and xterm, and gives a function that starts terminals.
   * @internal
   */
  static async starter(): Promise<(plan: Plan) => LocalTerminal> {
    const [{ spawn }, makeXterm] = await Promise.all([import("node-pty"), loadXterm()]);
    return (given) => {
      const { command, args, cwd, columns, rows } = given;
      const id = randomBytes(3).toString("hex");
      const env = { ...given.env, SHIJIMI_TERMINAL: id };
      // Whatever can fail comes before the program starts, so that none is left without an owner.
      checkSize(columns, rows);
      if (typeof command !== "string")
        throw new TypeError(`command must be a string, not ${String(command)}`);
      const xterm = makeXterm(columns, rows, given.scrollback);
      let pty: IPty;
      try {
        // "utf8" sets the pty's IUTF8 flag, so that Backspace takes a whole character. Output is then read as bytes.
        pty = spawn(command, args, { cwd, env, cols: columns, rows, encoding: "utf8" });
      } catch (cause) {
        throw new TerminalError("spawn-failed", `Cannot start ${command}: ${(cause as Error).message}`, {
          cause,
        });
      }
      return new LocalTerminal(id, given, pty, xterm);
    };
  }

  get info(): TerminalInfo {
    return this.#info;
  }

  send(input: TerminalInput | string): boolean {
    const checked = toInput(input);
    for (const watcher of this.#watchers) watcher.hurry();
    if (this.#info.exit || !this.#pty.open) return false;
    const sent = this.#emulator.send(checked);
    if (!sent) this.emit("error", inputRefused());
    return sent;
  }

  resize(columns: number, rows: number): void {
    checkSize(columns, rows);
    if (isDeepStrictEqual(this.#tracker.size, { columns, rows })) return;
    this.#tracker.size = { columns, rows };
    this.#emulator.resize(columns, rows);
    this.#pty.resize(columns, rows);
  }

  watch(listener: (screen: Screen) => unknown, { scrollback = false }: ViewOptions = {}): Unsubscribe {
    const watcher = new Watcher(this.#emulator, scrollback, (screen) => deliver(this, listener, screen));
    this.#watchers.add(watcher);
    return () => {
      watcher.stop();
      this.#watchers.delete(watcher);
    };
  }

  read({ scrollback = false }: ViewOptions = {}): Promise<string> {
    this.#emulator.flush();
    const lines = linesOf(this.#emulator.camera(scrollback)().rows);
    return Promise.resolve(
      lines
        .map(({ text }) => text)
        .join("\n")
        .trimEnd(),
    );
  }

  history(): Promise<readonly CommandRecord[]> {
    return Promise.resolve(this.#tracker.history);
  }

  nonce(): Promise<string> {
    return Promise.resolve(this.#nonce);
  }

  report(sequence: string): Promise<void> {
    for (const event of new OscParser().write(sequence))
      if (event.type === "status" || event.type === "notification") this.#osc(event);
    return Promise.resolve();
  }

  async close(): Promise<void> {
    if (!this.#info.exit) this.#pty.kill("SIGHUP");
    const timer = setTimeout(() => this.#pty.kill("SIGKILL"), HANG_UP_MS);
    await this.#exited;
    clearTimeout(timer);
    for (const watcher of this.#watchers) watcher.stop();
    this.#watchers.clear();
  }

  /** `close`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #output(bytes: Buffer): void {
    this.#chunk = bytes;
    this.#emulated = 0;
    this.#tracker.write(bytes);
    this.#emulateTo(bytes.length);
    this.#offset += bytes.length;
    this.#survey ??= setTimeout(() => this.#look(), SURVEY_MS);
  }

  #emulateTo(end: number): void {
    if (end > this.#emulated) this.#emulator.write(this.#chunk.subarray(this.#emulated, end));
    this.#emulated = end;
  }

  #look(): void {
    clearTimeout(this.#survey);
    this.#survey = undefined;
    if (this.#info.exit) return;
    const cwd = (this.#reportsCwd ? undefined : this.#pty.cwd) ?? this.#info.cwd;
    let program = this.#pty.program ?? this.#info.program;
    // The system names a pipeline by its first process, which may have ended, and a loop by the shell.
    const line = program === this.#first && this.#isShell ? this.#tracker.running?.command : undefined;
    if (line)
      program =
        /([^\s|/]+)(?:\s[^|]*)?$/.exec(line.replace(/^\s*exec\s/, "").slice(-MAX_TITLE))?.[1] ?? program;
    // The next program of a command line may start without a word, so look once more after each change.
    if (program !== this.#info.program) this.#survey = setTimeout(() => this.#look(), SURVEY_MS * 3).unref();
    this.#update({ program, cwd, busy: !this.#isShell || program !== this.#first });
    if (this.#tracker.failing) this.#publishFailure();
  }

  #osc(event: OscEvent): void {
    if (event.type === "prompt-start" || event.type === "status-query")
      this.#emulateTo(event.end - this.#offset);
    if (event.type === "prompt-start") this.#emulator.markPrompt();
    else if (event.type === "status-query") this.#pty.write(Buffer.from("\x1b]7501;?\x1b\\"));
    else if (event.type === "notification") this.emit("notice", notice("message", event.title, event.body));
    else if (event.type === "title") this.#update({ title: event.title.slice(0, MAX_TITLE) });
    else if (event.type === "cwd") {
      this.#reportsCwd = true;
      this.#update({ cwd: this.#tracker.cwd ?? this.#info.cwd });
    } else if (event.type === "search-path" && event.nonce === this.#nonce)
      this.#update({ searchPath: event.path });
    else if (event.type === "edit" && event.nonce === this.#nonce)
      this.#update({
        editing: event.text === undefined ? undefined : { text: event.text, cursor: event.cursor },
      });
    this.#activity.handle(event);
    const before = this.#info.activity.state;
    const { activity } = this.#activity;
    this.#update({ activity });
    const { state, agent = this.#info.name, reason } = activity;
    if (state === before || state === "running" || state === "unknown") return;
    const verb = { waiting: "is waiting for you", done: "is done", failed: "failed" }[state];
    this.emit("notice", notice(state, `${agent} ${verb}`, reason));
  }

  #publishCopy(): void {
    if (this.#copy !== undefined) this.emit("copy", this.#copy);
    this.#copy = undefined;
  }

  #publishFailure(): void {
    const { failure } = this.#tracker;
    this.#update({ failure: failure && { terminalId: this.#info.id, ...failure } });
  }

  #exit(exit: TerminalExit): void {
    this.#emulator.flush();
    this.#publishCopy();
    // A shell's own exit code is only that of its last command, which has been recorded already.
    this.#tracker.finish(this.#isShell ? undefined : exit.exitCode);
    this.#look();
    const reason = `it exited with code ${exit.exitCode}`;
    const activity = {
      ...this.#info.activity,
      state: exit.exitCode === 0 ? "done" : "failed",
      reason,
    } as const;
    this.#update({ exit, activity, editing: undefined, busy: false });
    this.emit("exit", exit);
  }

  #update(next: Partial<TerminalInfo>): void {
    const changed = Object.entries(next).filter(
      ([key, value]) => !isDeepStrictEqual(this.#info[key as keyof TerminalInfo], value),
    );
    if (changed.length === 0) return;
    this.#info = { ...this.#info, ...Object.fromEntries(changed) };
    this.emit("change", this.#info);
  }
}
