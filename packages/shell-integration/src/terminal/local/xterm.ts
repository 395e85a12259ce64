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

/** An xterm with the inner parts that are used. */
export type Xterm = PublicXterm & {
  readonly _core: {
    /** The public `write` waits for a timer, and cannot say where the cursor was at a given byte. */
    writeSync(data: Uint8Array | string): void;
    readonly buffer: { readonly lines: Lines; readonly scrollTop: number; readonly scrollBottom: number };
    readonly buffers: { readonly normal: { readonly lines: Lines } };
    readonly coreService: {
      readonly isCursorHidden: boolean;
      readonly decPrivateModes: { readonly cursorStyle?: "block" | "underline" | "bar" };
    };
    readonly coreMouseService: {
      triggerMouseEvent(event: Record<string, number | boolean | undefined>): boolean;
    };
    readonly _inputHandler: { readonly _parser: { readonly currentState: number } };
  };
};

/** Node gives a CommonJS module's exports as `default`; some bundlers and loaders give them directly. */
const exportsOf = <Exports>(module: { default?: Exports }): Exports => module.default ?? (module as Exports);

/** Loads xterm, and gives a function that makes one. */
export async function loadXterm(): Promise<(columns: number, rows: number, scrollback: number) => Xterm> {
  const [headless, unicode] = await Promise.all([
    import("@xterm/headless"),
    import("@xterm/addon-unicode11"),
  ]);
  return (cols, rows, scrollback) => {
    const xterm = new (exportsOf(headless).Terminal)({
      cols,
      rows,
      scrollback,
      allowProposedApi: true,
      logLevel: "off",
    });
    xterm.loadAddon(new (exportsOf(unicode).Unicode11Addon)());
    xterm.unicode.activeVersion = "11";
    return xterm as Xterm;
  };
}
