import type { WriteStream } from "node:tty";
import {
  type Awaitable,
  type BuiltInRule,
  builtInRules,
  errorMessage,
  SuggestionEngine,
  type Unsubscribe,
} from "@shijimi/core";
import { EventEmitter } from "eventemitter3";
import { Editor } from "../editor/editor.ts";
import { look } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";
import type { Settings } from "../settings/schema.ts";
import { CommandTable } from "./command-table.ts";
import { Diagnostics } from "./diagnostics.ts";
import { Display } from "./display.ts";
import { Layout, MIN_WINDOW, STATUS_ROWS } from "./layout.ts";
import { StatusLine, type Tone, wrapText } from "./status-line.ts";

export interface AppEvents {
  /** The user pressed a key, pasted or clicked. It comes before the input is handled. */
  input: [];
  /** Files or git state may have changed: a save, or the end of a command, a turn or a plan. */
  "workspace-changed": [];
  "window-focus": [focused: boolean];
  /** The settings were read again. */
  settings: [];
  /** The user has trusted the workspace, or taken that back. */
  trust: [trusted: boolean];
  diagnostics: [path: string];
}

/** A warning or error outlasts keys for this long, in milliseconds, so that typing cannot hide it unread. */
const UNREAD_MS = 3000;
/** Someone who pressed a key this recently, in milliseconds, is still at work. */
const AT_WORK_MS = 1500;
/** Quitting waits no longer than this for features to close. */
const CLOSE_MS = 4000;

/** What the features share. It knows none of them. */
export class App extends EventEmitter<AppEvents> {
  /** The workspace, as a real path. */
  readonly root: string;
  readonly display: Display;
  readonly editor: Editor;
  readonly layout: Layout;
  readonly statusLine = new StatusLine();
  /** Publish facts with `suggestions.update`. */
  readonly suggestions = new SuggestionEngine<BuiltInRule>({ rules: builtInRules, facts: {} });
  readonly diagnostics = new Diagnostics((path) => this.emit("diagnostics", path));
  commands = new CommandTable([]);
  /** Read after the first frame, before any feature starts. */
  settings!: Settings;
  trusted = false;
  /** The outer terminal has the focus, as far as it tells. */
  windowFocused = true;
  /** When the user last pressed a key, pasted or clicked, by `Date.now`. */
  lastInputAt = 0;

  readonly #environment: Promise<Record<string, string>>[] = [];
  readonly #heldBack = new Map<string, readonly string[]>();
  readonly #closers = new Set<() => Awaitable<unknown>>();
  #keepMessageUntil = 0;
  #quitting = false;

  constructor(root: string, output: WriteStream) {
    super();
    this.root = root;
    this.display = new Display(output, (screen) => this.#draw(screen));
    this.editor = new Editor(this);
    this.layout = new Layout(this.editor.view, output.columns, () => this.redraw());
    this.suggestions.on("change", () => this.redraw()).on("error", (error) => this.report(error));
    this.on("diagnostics", () => this.redraw());
  }

  /** The user is writing text or answering a question, so the keyboard must stay where it is. */
  get typing(): boolean {
    return this.layout.overlay !== undefined || this.layout.focused.typing === true;
  }

  /** The user has just pressed a key, pasted or clicked, so more is likely on its way. */
  get recentInput(): boolean {
    return Date.now() - this.lastInputAt < AT_WORK_MS;
  }

  /** Asks for a frame. Input draws one by itself. */
  redraw(): void {
    this.display.request();
  }

  /** Draws now. */
  paint(): void {
    this.display.paint();
  }

  /** Shows a message under the status line until the next key. */
  say(text: string, tone: Tone = "info"): void {
    this.statusLine.message = { text, tone };
    this.#keepMessageUntil = tone === "info" ? 0 : Date.now() + UNREAD_MS;
    this.redraw();
  }

  report(error: unknown): void {
    this.say(errorMessage(error), "error");
  }

  /** Lets work run on. Its failure is shown, and its end drawn. */
  background(work: Awaitable<unknown>): void {
    Promise.resolve(work).then(
      () => this.redraw(),
      (error: unknown) => this.report(error),
    );
  }

  /** Called by the dispatcher. */
  noteInput(): void {
    this.lastInputAt = Date.now();
    if (this.lastInputAt >= this.#keepMessageUntil) this.statusLine.message = undefined;
    this.emit("input");
  }

  /** Adds variables for terminals. Call it at once in `start`, with a promise if they are not known yet. */
  addEnvironment(variables: Awaitable<Record<string, string>>): void {
    this.#environment.push(Promise.resolve(variables).catch((error: unknown) => (this.report(error), {})));
  }

  /** What the features add to a new terminal's environment. */
  async environment(): Promise<Record<string, string>> {
    return Object.assign({}, ...(await Promise.all(this.#environment))) as Record<string, string>;
  }

  /** Says what one feature would run if the workspace were trusted, one line each. */
  holdBack(feature: string, things: readonly string[]): void {
    this.#heldBack.set(feature, things);
    this.suggestions.update({ heldBack: [...this.#heldBack.values()].flat() });
  }

  /** Runs `close` when the editor ends, by a command, a signal or a crash. */
  onQuit(close: () => Awaitable<unknown>): Unsubscribe {
    this.#closers.add(close);
    return () => void this.#closers.delete(close);
  }

  /** Closes every feature and ends the process. It does not ask about unsaved text. */
  async quit(exitCode = 0): Promise<void> {
    if (this.#quitting) return;
    this.#quitting = true;
    this.display.stop();
    const closed = Promise.allSettled([...this.#closers].map(async (close) => await close()));
    await Promise.race([closed, new Promise((resolve) => setTimeout(resolve, CLOSE_MS))]);
    process.exit(exitCode);
  }

  #draw(screen: Surface): void {
    const { width, height } = MIN_WINDOW;
    this.layout.cramped = screen.width < width || screen.height < height;
    if (this.layout.cramped) {
      const notice = `Window too small: ${width}×${height} needed. Ctrl+Q quits.`;
      screen.lines([
        ...wrapText(notice, screen.width, look.warning),
        ...this.statusLine.messageRows(screen.width),
      ]);
    } else {
      const sideShown = this.layout.drawPanes(screen.area(0, 0, screen.width, screen.height - STATUS_ROWS));
      this.statusLine.draw(this, screen, sideShown);
    }
    this.layout.drawOverlays(screen);
  }
}
