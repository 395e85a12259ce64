// A program in a real pty, seen on a headless terminal. Tests, benchmarks and the README's picture use it.
import { Unicode11Addon } from "@xterm/addon-unicode11";
import xterm from "@xterm/headless";
import pty from "node-pty";

const NAMED = {
  Enter: "\r",
  Esc: "\x1b",
  Tab: "\t",
  Space: " ",
  Backspace: "\x7f",
  Delete: "\x1b[3~",
  "Shift+Tab": "\x1b[Z",
  Up: "\x1b[A",
  Down: "\x1b[B",
  Right: "\x1b[C",
  Left: "\x1b[D",
  Home: "\x1b[H",
  End: "\x1b[F",
  PageUp: "\x1b[5~",
  PageDown: "\x1b[6~",
  F1: "\x1bOP",
  F2: "\x1bOQ",
  "Ctrl+Space": "\0",
  "Alt+Enter": "\x1b\r",
};

/** The bytes of a key named as in the command table. Anything else is sent as it is. */
function bytesOf(key) {
  const [, modifier, letter] = /^(Ctrl|Alt)\+(.)$/.exec(key) ?? [];
  if (modifier === "Ctrl") return String.fromCharCode(letter.charCodeAt(0) & 31);
  return modifier ? `\x1b${letter.toLowerCase()}` : Object.hasOwn(NAMED, key) ? NAMED[key] : key;
}

export class Screen {
  /** What the program put on the clipboard by OSC 52, newest last. */
  copies = [];
  #waiting = new Set();

  constructor(command, args, { cwd, environment, columns = 120, rows = 30 }) {
    this.terminal = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true });
    this.terminal.loadAddon(new Unicode11Addon());
    this.terminal.unicode.activeVersion = "11";
    this.terminal.parser.registerOscHandler(
      52,
      (data) => this.copies.push(Buffer.from(data.split(";")[1], "base64").toString()) > 0,
    );
    this.process = pty.spawn(command, args, {
      cwd,
      env: environment,
      cols: columns,
      rows,
      name: environment.TERM,
    });
    this.process.onData((data) => this.terminal.write(data, () => this.#waiting.forEach((check) => check())));
    this.terminal.onData((data) => this.process.write(data));
    this.running = true;
    /** Resolves to `{ exitCode, signal }` once the last output is on the screen. */
    this.exited = new Promise((resolve) =>
      this.process.onExit((exit) => {
        this.running = false;
        this.terminal.write("", () => resolve(exit));
      }),
    );
  }

  get lines() {
    const { active } = this.terminal.buffer;
    return Array.from(
      { length: this.terminal.rows },
      (_, y) =>
        active
          .getLine(active.baseY + y)
          ?.translateToString(true)
          .trimEnd() ?? "",
    );
  }

  get text() {
    return this.lines.join("\n");
  }

  get cursor() {
    const { cursorX: x, cursorY: y } = this.terminal.buffer.active;
    return { x, y };
  }

  /** Whether the modes that a full-screen program changes are as it found them. */
  get restored() {
    const { buffer, modes } = this.terminal;
    const { mouseTrackingMode, bracketedPasteMode, sendFocusMode, wraparoundMode } = modes;
    return (
      buffer.active.type === "normal" &&
      mouseTrackingMode === "none" &&
      !bracketedPasteMode &&
      !sendFocusMode &&
      wraparoundMode
    );
  }

  /** xterm's cell, for its colours and attributes. */
  cell(x, y) {
    const { active } = this.terminal.buffer;
    return active.getLine(active.baseY + y).getCell(x);
  }

  /** The cell where `text` first stands. */
  locate(text) {
    const y = this.lines.findIndex((line) => line.includes(text));
    if (y < 0) throw new Error(`"${text}" is not on the screen:\n${this.text}`);
    const { active } = this.terminal.buffer;
    const line = active.getLine(active.baseY + y);
    let x = 0;
    while (line.getCell(x).getWidth() === 0 || !line.translateToString(false, x).startsWith(text)) x++;
    return { x, y };
  }

  /** Sends keys (`"Alt+T"`, `"Enter"`) and text. A lone Esc takes effect a moment later, so wait for its effect. */
  press(...keys) {
    this.process.write(keys.map(bytesOf).join(""));
  }

  paste(text) {
    this.process.write(`\x1b[200~${text}\x1b[201~`);
  }

  /** One mouse report, at a 0-based cell. */
  mouse(action, { x, y }) {
    const code = {
      press: 0,
      release: 0,
      drag: 32,
      move: 35,
      "right-press": 2,
      "right-release": 2,
      "wheel-up": 64,
      "wheel-down": 65,
    }[action];
    this.process.write(`\x1b[<${code};${x + 1};${y + 1}${action.endsWith("release") ? "m" : "M"}`);
  }

  click(cell) {
    this.mouse("press", cell);
    this.mouse("release", cell);
  }

  drag(from, to) {
    this.mouse("press", from);
    this.mouse("drag", to);
    this.mouse("release", to);
  }

  resize(columns, rows) {
    this.terminal.resize(columns, rows);
    this.process.resize(columns, rows);
  }

  /** Waits until `condition` holds, looking after each piece of output. A time-out shows the screen. */
  until(condition, what = String(condition), timeout = 30_000) {
    const failure = new Error();
    return new Promise((resolve, reject) => {
      const settle = (finish) => {
        clearTimeout(timer);
        this.#waiting.delete(check);
        finish();
      };
      // Half of a frame is not a state that the user ever sees.
      const check = () => {
        try {
          if (!this.terminal.modes.synchronizedOutputMode && condition()) settle(resolve);
        } catch (error) {
          settle(() => reject(error));
        }
      };
      const timer = setTimeout(
        () => settle(() => reject(Object.assign(failure, { message: `Never saw ${what}:\n${this.text}` }))),
        timeout,
      );
      this.#waiting.add(check);
      check();
    });
  }

  #has(pattern) {
    return typeof pattern === "string" ? this.text.includes(pattern) : pattern.test(this.text);
  }

  see(pattern, timeout) {
    return this.until(() => this.#has(pattern), pattern, timeout);
  }

  gone(pattern, timeout) {
    return this.until(() => !this.#has(pattern), `the end of ${pattern}`, timeout);
  }

  /** Ends the program by a signal and waits for it. */
  kill(signal = "SIGTERM") {
    if (this.running) this.process.kill(signal);
    return this.exited;
  }
}
