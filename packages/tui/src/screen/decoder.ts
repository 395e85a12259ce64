import { PassThrough } from "node:stream";
import terminalKit from "terminal-kit";
import type { InputFrame } from "./framer.ts";
import { characterKey, type Input, type Mouse } from "./input.ts";

const RENAMED: Record<string, string> = { ESCAPE: "Esc", NUL: "Ctrl+Space", KP_ENTER: "Enter" };
/** Clicks on one cell this close together, in milliseconds, count up. */
const MULTI_CLICK_MS = 400;
const BACKGROUND = /^\x1b\]11;rgba?:(\w\w)\w*\/(\w\w)\w*\/(\w\w)/;

/** terminal-kit's `CTRL_PAGE_UP` as `Ctrl+PageUp`. */
function keyName(name: string): string {
  const words = name.split("_").map((word) => word.slice(0, 1) + word.slice(1).toLowerCase());
  return RENAMED[name] ?? words.join("+").replace("Page+", "Page");
}

/** A terminal that only reads. Making a palette, or mapping 256 colours to 16, would slow the start. */
function inputTerminal(stdin: PassThrough): terminalKit.Terminal {
  const sink = new PassThrough().resume();
  const options = { stdin, stdout: sink, stderr: sink, generic: "xterm-256color", appId: "xterm-256color" };
  const palette = Object.getOwnPropertyDescriptor(terminalKit, "Palette")!;
  Reflect.defineProperty(terminalKit, "Palette", { value: Object });
  try {
    return terminalKit.createTerminal(options as unknown as terminalKit.Terminal.CreateOptions);
  } finally {
    Reflect.defineProperty(terminalKit, "Palette", palette);
  }
}

interface KitMouse {
  readonly x: number;
  readonly y: number;
  readonly shift?: boolean;
  readonly alt?: boolean;
  readonly ctrl?: boolean;
}

/** Names keys and mouse reports with terminal-kit, which is safe only when given one whole frame at a time. */
export class Decoder {
  readonly #stream = new PassThrough();
  #decoded: Input | undefined;
  #raw = "";
  #press = { x: -1, y: -1, time: 0, clicks: 0, button: "left" as Mouse["button"] };

  constructor() {
    const terminal = inputTerminal(this.#stream);
    terminal.grabInput({});
    terminal.on(
      "key",
      (name: string) => (this.#decoded = { type: "key", name: keyName(name), raw: this.#raw }),
    );
    terminal.on(
      "mouse",
      (name: string, data: KitMouse) => (this.#decoded = this.#mouse(name, data) ?? this.#decoded),
    );
    terminal.on("terminal", (name: string) => {
      if (name.startsWith("FOCUS_")) this.#decoded = { type: "focus", focused: name === "FOCUS_IN" };
    });
  }

  /** `undefined` for a report that means nothing to the editor. */
  decode({ paste, text }: InputFrame): Input | undefined {
    if (paste) return { type: "paste", text: text.replace(/\r\n?/g, "\n") };
    if (text >= " " && text !== "\x7f") return characterKey(text);
    if (text.startsWith("\x1b]")) {
      const rgb = BACKGROUND.exec(text)?.slice(1);
      return (
        rgb && { type: "background", light: rgb.reduce((sum, hex) => sum + parseInt(hex, 16), 0) > 3 * 128 }
      );
    }
    const report = /^\x1b\[[<M]/.test(text);
    if (report && !/^\x1b\[(<\d+;\d+;\d+[Mm]|M[ -~]{3})$/.test(text)) return undefined;
    this.#raw = text;
    this.#decoded = report
      ? undefined
      : { type: "key", name: /^\x1b[!-~]$/.test(text) ? `Alt+${text[1]}` : "", raw: text };
    this.#stream.emit("data", Buffer.from(text));
    const decoded = this.#decoded;
    const alone = /^\x1b[^]$/u.test(text) ? this.decode({ paste, text: text.slice(1) }) : undefined;
    return decoded?.type === "key" && alone?.type === "key" ? { ...decoded, withoutAlt: alone } : decoded;
  }

  #mouse(name: string, { x, y, shift = false, alt = false, ctrl = false }: KitMouse): Input | undefined {
    if (name === "MOUSE_MOTION") return { type: "pointer", x: x - 1, y: y - 1 };
    const pressed = /^MOUSE_(LEFT|MIDDLE|RIGHT)_BUTTON_PRESSED$/.exec(name)?.[1]?.toLowerCase();
    if (pressed) {
      const last = this.#press;
      const time = performance.now();
      const again = last.x === x && last.y === y && time - last.time < MULTI_CLICK_MS;
      this.#press = {
        x,
        y,
        time,
        clicks: again ? (last.clicks % 3) + 1 : 1,
        button: pressed as Mouse["button"],
      };
    }
    const others: Record<string, Mouse["action"]> = {
      MOUSE_DRAG: "drag",
      MOUSE_WHEEL_UP: "wheel-up",
      MOUSE_WHEEL_DOWN: "wheel-down",
    };
    const action = pressed ? "press" : name.endsWith("_RELEASED") ? "release" : others[name];
    const { button, clicks } = this.#press;
    return action && { type: "mouse", action, button, clicks, x: x - 1, y: y - 1, shift, alt, ctrl };
  }
}
