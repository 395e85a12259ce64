// Everything that reaches past xterm's public API is declared here. Its version is pinned, and tests cover each use.
import type { IBufferCell, Terminal as PublicXterm } from "@xterm/headless";

/** A cell, with the two words that hold all its colours and attributes. */
export type Cell = IBufferCell & { readonly fg: number; readonly bg: number };

/** The rows of one buffer, scrollback first. */
export interface Lines {
  readonly length: number;
  get(index: number): {
    isWrapped: boolean;
    loadCell(column: number, cell: Cell): Cell;
    getNoBgTrimmedLength(): number;
  };
  set(index: number, line: unknown): void;
  onTrim(listener: (count: number) => void): unknown;
}

interface Attributes {
  clone(): Attributes;
}

/** An xterm with the inner parts that are used. */
export type Xterm = PublicXterm & {
  /** Emulates at once. The public `write` waits for a timer, and cannot say where the cursor was at a given byte. */
  feed(bytes: Uint8Array): void;
  readonly _core: {
    registerCsiHandler(id: { final: string }, handler: (given: { params: Int32Array }) => boolean): unknown;
    readonly buffer: { readonly lines: Lines; readonly scrollTop: number; readonly scrollBottom: number };
    readonly buffers: { readonly normal: { readonly lines: Lines } };
    readonly coreService: {
      readonly isCursorHidden: boolean;
      readonly decPrivateModes: { readonly cursorStyle?: "block" | "underline" | "bar" };
    };
    readonly coreMouseService: {
      triggerMouseEvent(event: Record<string, number | boolean | undefined>): boolean;
    };
    readonly _inputHandler: {
      parse(data: Uint8Array): void;
      readonly _parser: { readonly currentState: number };
      /** The colours in force. */
      _curAttrData: Attributes;
    };
  };
};

/** Node gives a CommonJS module's exports as `default`; some bundlers and loaders give them directly. */
const exportsOf = <Exports>(module: { default?: Exports }): Exports => module.default ?? (module as Exports);

/** Loads xterm, and gives a function that makes one. */
export async function loadXterm(): Promise<(columns: number, rows: number, scrollback: number) => Xterm> {
  const [headless, { widths }] = await Promise.all([import("@xterm/headless"), import("./widths.ts")]);
  return (cols, rows, scrollback) => {
    const xterm = new (exportsOf(headless).Terminal)({
      cols,
      rows,
      scrollback,
      allowProposedApi: true,
      logLevel: "off",
    });
    xterm.unicode.register(widths);
    xterm.unicode.activeVersion = widths.version;
    return harden(xterm as Xterm);
  };
}

/** Sequences that xterm repeats as often as they say, which could be two billion times. */
const REPEATING = [..."bSTLMIZ"].map((final) => ({ final }));
const MAX_REPEATS = 10_000;

/** One program's odd output must not stall or end the process that holds every terminal. */
function harden(xterm: Xterm): Xterm {
  for (const id of REPEATING) {
    xterm._core.registerCsiHandler(id, ({ params }) => {
      params[0] = Math.min(params[0]!, MAX_REPEATS);
      return false;
    });
  }
  // Erasing above from the last cell, xterm 6.0 looks at the row below the last. It is all of the screen anyway.
  xterm._core.registerCsiHandler({ final: "J" }, ({ params }) => {
    const { cursorX, cursorY } = xterm.buffer.active;
    if (params[0] === 1 && cursorY === xterm.rows - 1 && cursorX >= xterm.cols - 1) params[0] = 2;
    return false;
  });
  // Rows carry no hyperlinks, and each one that xterm keeps slows every scroll.
  xterm.parser.registerOscHandler(8, () => true);
  xterm.feed = (bytes) => {
    try {
      xterm._core._inputHandler.parse(bytes);
    } catch {
      // A fault in xterm costs the rest of this chunk, and not the terminal.
    }
  };
  return xterm;
}
