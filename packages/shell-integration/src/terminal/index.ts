/**
 * Terminals: in this process, or in a daemon that outlives it. node-pty and xterm load only when one is started here.
 * @module @shijimi/shell-integration/terminal
 */
export {
  type LinkState,
  TerminalClient,
  type TerminalClientEvents,
  type TerminalClientOptions,
} from "./daemon/client.ts";
export { type DaemonOptions, runDaemon } from "./daemon/daemon.ts";
export { daemonSocket, type DaemonStatus } from "./daemon/protocol.ts";
export { LocalTerminal } from "./local/local-terminal.ts";
export {
  type CellStyle,
  type Color,
  type ScreenLine,
  linesOf,
  type ScreenRow,
  rowText,
  type ScreenRun,
  type Screen,
} from "./screen.ts";
export type {
  MouseInput,
  Terminal,
  TerminalEvents,
  TerminalExit,
  TerminalInfo,
  TerminalInput,
  TerminalOptions,
  ViewOptions,
} from "./terminal.ts";
