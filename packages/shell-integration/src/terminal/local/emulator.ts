import type { IMarker } from "@xterm/headless";
import type { ScreenRow, Screen } from "../screen.ts";
import type { MouseInput, TerminalInput } from "../terminal.ts";
import { CRLF, PlainDetector, shorten } from "./flood.ts";
import { readRow, sameRow } from "./rows.ts";
import type { Cell, Lines, Xterm } from "./xterm.ts";

/** Output is a flood once this much has come within the window. It is shown as soon as it pauses. */
const FLOOD_BYTES = 64 * 1024;
const FLOOD_WINDOW_MS = 50;
const FLOOD_PAUSE_MS = 25;
/** After this long a silence, the scrollback is filled in. */
const FLOOD_END_MS = 150;
/** A flood is first held back this long, to gather more than the scrollback holds. Then it is glimpsed this often. */
const FLOOD_HOLD_MS = 200;
const GLIMPSE_MS = 100;
const MAX_HELD_BYTES = 32 * 1024 * 1024;
/** Prompts that can be jumped to. Each costs a little on every scrolled line. */
const MAX_PROMPTS = 200;
/** With no line end in this much, nothing can be left out, and holding more would only make one long stall. */
const MAX_LINE_BYTES = 256 * 1024;
const NOTHING: Buffer = Buffer.alloc(0);
/** All but tab and line ends. In pasted text they could end the paste and type commands. */
const CONTROLS = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/g;
const MOUSE_BUTTONS = { left: 0, middle: 1, right: 2, none: 3, "wheel-up": 4, "wheel-down": 4 };
const MOUSE_ACTIONS = { release: 0, press: 1, move: 32 };
const WHEEL_ROWS = 3;
const COLORS = { light: "rgb:ffff/ffff/ffff", dark: "rgb:0000/0000/0000" };

/** What an emulator tells its owner. */
export interface EmulatorHooks {
  /** Bytes for the program: input, and answers to its queries. */
  toProgram(bytes: Buffer): boolean;
  changed(): void;
  /** The program asks for this to go on the clipboard. */
  copied(text: string): void;
}

/** The one emulator of a terminal: output in; pictures, answers and encoded input out. */
export class Emulator {
  readonly #xterm: Xterm;
  readonly #hooks: EmulatorHooks;
  readonly #detector = new PlainDetector();
  #prompts: IMarker[] = [];
  /** One buffer that is used again and again, since holding the chunks themselves keeps the collector busy. */
  #held = NOTHING;
  #heldBytes = 0;
  #heldAt = 0;
  #unbroken = 0;
  #glimpsed = false;
  #burst = 0;
  #burstAt = 0;
  #lastOutputAt = 0;
  #pause: NodeJS.Timeout | undefined;
  #normal: Lines | undefined;
  /** Rows, and whole lines, that have left the top of the normal buffer. */
  #lostRows = 0;
  #lostLines = 0;
  #epoch = 0;
  /** Changes whenever a row of scrollback may differ from when it was read. */
  #layout = 0;
  #resizing = false;

  constructor(xterm: Xterm, theme: "dark" | "light", hooks: EmulatorHooks) {
    this.#xterm = xterm;
    this.#hooks = hooks;
    xterm.onData((text) => hooks.toProgram(Buffer.from(text)));
    xterm.onBinary((text) => hooks.toProgram(Buffer.from(text, "latin1")));
    const answers = { 10: COLORS[theme === "dark" ? "light" : "dark"], 11: COLORS[theme] };
    for (const [number, color] of Object.entries(answers)) {
      xterm.parser.registerOscHandler(Number(number), (body) => {
        return body === "?" && hooks.toProgram(Buffer.from(`\x1b]${number};${color}\x1b\\`));
      });
    }
    // A request to read the clipboard has "?" for its text, so it does not match and is never answered.
    xterm.parser.registerOscHandler(52, (body) => {
      const encoded = /^(?:[pq\d]*[cs]\w*)?;([\w+/=]+)$/.exec(body)?.[1] ?? "";
      const text = Buffer.from(encoded, "base64").toString().replace(CONTROLS, "");
      if (text) hooks.copied(text);
      return true;
    });
    xterm.buffer.onBufferChange(() => this.#replaced());
    this.#replaced();
  }

  /** The program is in the middle of a drawing that it wants shown whole. */
  get drawing(): boolean {
    return this.#xterm.modes.synchronizedOutputMode;
  }

  write(bytes: Buffer): void {
    const now = performance.now();
    if (this.#heldBytes === 0 && now - this.#burstAt > FLOOD_WINDOW_MS)
      [this.#burst, this.#burstAt] = [0, now];
    this.#burst += bytes.length;
    this.#lastOutputAt = now;
    if (this.#detector.isPlain(bytes) && this.#burst > FLOOD_BYTES) {
      if (this.#heldBytes === 0) this.#heldAt = now;
      this.#hold(bytes);
      this.#pause ??= setTimeout(() => this.#checkPause(), FLOOD_PAUSE_MS);
      this.#unbroken = bytes.includes(CRLF) ? 0 : this.#unbroken + bytes.length;
      if (this.#unbroken > MAX_LINE_BYTES || this.#heldBytes > MAX_HELD_BYTES) this.flush();
      else if (now - this.#heldAt > (this.#glimpsed ? GLIMPSE_MS : FLOOD_HOLD_MS)) this.#release(true);
    } else {
      this.flush();
      this.#xterm.feed(bytes);
      this.#hooks.changed();
    }
  }

  /** Emulates whatever is held back. */
  flush(): void {
    this.#release(false);
  }

  /**
   * With `screenOnly`, and enough held to fill the scrollback, it emulates just a screenful. The rest stays held:
   * emulated later, it replaces every row, so this glimpse leaves no trace.
   */
  #release(screenOnly: boolean): void {
    if (this.#heldBytes === 0) return;
    const plain = this.#held.subarray(0, this.#heldBytes);
    const { _core: core, rows, cols, options, modes } = this.#xterm;
    const wrapAt = modes.wraparoundMode ? cols : undefined;
    // Up to the first line end it may finish a sequence that began before. After a glimpse it starts with one.
    const lineEnd = Math.max(0, plain.indexOf(CRLF));
    this.#xterm.feed(plain.subarray(0, lineEnd));
    const rest = plain.subarray(lineEnd);
    const scrollsAway = core.buffer.scrollTop === 0 && core.buffer.scrollBottom === rows - 1;
    const outsideSequence = core._inputHandler._parser.currentState === 0;
    const cut =
      scrollsAway && outsideSequence ? shorten(rest, options.scrollback! + 2 * rows, wrapAt) : undefined;
    if (cut) this.#xterm.feed(cut[0]);
    const end = cut?.[1] ?? rest;
    if (screenOnly && (cut || this.#glimpsed)) {
      const style = core._inputHandler._curAttrData.clone();
      const whole = end.subarray(0, end.lastIndexOf(CRLF) + 2);
      for (const part of shorten(whole, 2 * rows, wrapAt) ?? [whole]) this.#xterm.feed(part);
      core._inputHandler._curAttrData = style;
      [this.#heldBytes, this.#glimpsed] = [end.copy(this.#held), true];
    } else {
      this.#xterm.feed(end);
      [this.#heldBytes, this.#glimpsed] = [0, false];
    }
    this.#heldAt = performance.now();
    if (plain.length > FLOOD_BYTES) this.#burstAt = this.#heldAt;
    this.#hooks.changed();
  }

  /** Notes that a prompt starts at the cursor. */
  markPrompt(): void {
    this.flush();
    const marker = this.#xterm.buffer.active.type === "normal" && this.#xterm.registerMarker();
    this.#prompts = this.#prompts.filter(({ isDisposed }) => !isDisposed);
    if (marker && this.#prompts.push(marker) > MAX_PROMPTS) this.#prompts.shift()?.dispose();
  }

  resize(columns: number, rows: number): void {
    this.flush();
    const { normal } = this.#xterm.buffer;
    const cursorLine = (): number => countLines(this.#normal!, normal.baseY + normal.cursorY);
    const before = cursorLine();
    this.#resizing = true;
    this.#xterm.resize(columns, rows);
    this.#resizing = false;
    this.#lostLines += before - cursorLine();
    this.#layout++;
    this.#hooks.changed();
  }

  send(input: TerminalInput): boolean {
    const { modes } = this.#xterm;
    const type = (text: string): boolean => this.#hooks.toProgram(Buffer.from(text));
    switch (input.type) {
      case "text":
        return type(input.text);
      case "key":
        return type(
          modes.applicationCursorKeysMode
            ? input.sequence.replace(/^\x1b\[([A-DHF])$/, "\x1bO$1")
            : input.sequence,
        );
      case "paste": {
        const text = input.text.replace(/\r?\n/g, "\r").replace(CONTROLS, "");
        if (modes.bracketedPasteMode) return type(`\x1b[200~${text}\x1b[201~`);
        return type(input.inert ? text.replace(/[\r\t]/g, " ") : text);
      }
      case "focus":
        return type(modes.sendFocusMode ? (input.focused ? "\x1b[I" : "\x1b[O") : "");
      case "mouse":
        this.#mouse(input);
        return true;
    }
  }

  /** A function that takes pictures, reading again only the rows that may have changed since its last one. */
  camera(scrollback: boolean): () => Screen {
    let last = { rows: [] as ScreenRow[], first: 0, live: 0, layout: -1 };
    return () => {
      if (scrollback && this.#glimpsed) this.flush();
      const { _core: core, cols: columns, rows: height, buffer, modes } = this.#xterm;
      const { baseY, cursorX, cursorY, type } = buffer.active;
      const { lines } = core.buffer;
      const alternate = type === "alternate";
      const lost = alternate ? 0 : this.#lostRows;
      const cell = buffer.active.getNullCell() as Cell;
      const prompts = new Set(alternate ? [] : this.#prompts.map(({ line }) => line));
      const from = scrollback ? 0 : baseY;
      const rows: ScreenRow[] = [];
      for (let index = from; index < baseY + height; index++) {
        const known = last.layout === this.#layout ? last.rows[lost + index - last.first] : undefined;
        const row =
          known && lost + index < last.live
            ? known
            : readRow(lines, index, columns, cell, prompts.has(index));
        rows.push(known && (known === row || sameRow(known, row)) ? known : row);
      }
      last = { rows, first: lost + from, live: lost + baseY, layout: this.#layout };
      const { isCursorHidden, decPrivateModes } = core.coreService;
      return {
        columns,
        height,
        rows,
        firstLine: alternate ? 0 : this.#lostLines + countLines(lines, from),
        epoch: this.#epoch,
        cursor: {
          row: cursorY,
          column: Math.min(cursorX, columns - 1),
          visible: !isCursorHidden,
          shape: decPrivateModes.cursorStyle ?? "block",
        },
        alternate,
        mouse: modes.mouseTrackingMode !== "none",
      };
    };
  }

  #hold(bytes: Buffer): void {
    const needed = this.#heldBytes + bytes.length;
    if (needed > this.#held.length) {
      const larger = Buffer.allocUnsafeSlow(needed * 2);
      this.#held.copy(larger, 0, 0, this.#heldBytes);
      this.#held = larger;
    }
    this.#heldBytes += bytes.copy(this.#held, this.#heldBytes);
  }

  #checkPause(): void {
    // Timers run before reads, so after a busy spell a pause is believed only once the pty has been read again.
    setImmediate(() => {
      const quiet = performance.now() - this.#lastOutputAt;
      if (quiet >= FLOOD_END_MS) this.flush();
      else if (quiet >= FLOOD_PAUSE_MS && this.#heldAt <= this.#lastOutputAt) this.#release(true);
      if (this.#heldBytes > 0) this.#pause?.refresh();
      else [this.#pause, this.#held] = [undefined, NOTHING];
    });
  }

  #mouse({ action, button, column, row, shift, alt, ctrl }: MouseInput): void {
    const wheel = ["wheel-up", "wheel-down"].indexOf(button);
    if (this.#xterm.modes.mouseTrackingMode !== "none") {
      const event = { col: column, row, x: column, y: row, button: MOUSE_BUTTONS[button], shift, alt, ctrl };
      this.#xterm._core.coreMouseService.triggerMouseEvent({
        ...event,
        action: wheel < 0 ? MOUSE_ACTIONS[action] : wheel,
      });
    } else if (wheel >= 0 && this.#xterm.buffer.active.type === "alternate") {
      // As in other terminals, so that the wheel scrolls a pager.
      for (let count = 0; count < WHEEL_ROWS; count++)
        this.send({ type: "key", sequence: wheel ? "\x1b[B" : "\x1b[A" });
    }
  }

  /** The other buffer has become active, or a reset has made new ones. */
  #replaced(): void {
    this.#epoch++;
    this.#layout++;
    const { lines } = this.#xterm._core.buffers.normal;
    if (lines === this.#normal) return;
    this.#normal = lines;
    this.#prompts = [];
    // Narrowing with full scrollback, xterm 6.0 stores overflow at negative indexes, which wrap round onto the screen.
    const set = lines.set.bind(lines);
    lines.set = (index, line) => void (index >= 0 && set(index, line));
    lines.onTrim((count) => {
      this.#lostRows += count;
      if (this.#resizing) return;
      if (count > 1) this.#epoch++;
      else if (!lines.get(0).isWrapped) this.#lostLines++;
    });
  }
}

/** The number of lines that end above row `index`. */
function countLines(lines: Lines, index: number): number {
  let count = 0;
  for (let row = 1; row <= index; row++) if (!lines.get(row).isWrapped) count++;
  return count;
}
