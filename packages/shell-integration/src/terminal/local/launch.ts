import { statSync } from "node:fs";
import { resolve } from "node:path";
import which from "which";
import { type ShellLaunch, shellLaunch } from "../../bootstrap.ts";
import { TerminalError } from "../../errors.ts";
import { checkRange, checkSize, type TerminalOptions } from "../terminal.ts";

const MAX_SCROLLBACK = 100_000;
/** What describes the outer terminal, and would mislead programs about this one. */
const OUTER =
  /^(?:TMUX|TMUX_PANE|STY|WINDOW|WINDOWID|TERMCAP|COLUMNS|LINES|TERM_(?:PROGRAM_VERSION|SESSION_ID)|VTE_VERSION|WT_SESSION|LC_TERMINAL.*|(?:KITTY|GHOSTTY|WEZTERM|ITERM|ALACRITTY|KONSOLE)_.*|ZELLIJ.*)$/;

/** Everything needed to start a terminal, with nothing left to the process that starts it. */
export interface Plan extends ShellLaunch {
  readonly cwd: string;
  readonly name: string | undefined;
  readonly workspace: string | undefined;
  readonly columns: number;
  readonly rows: number;
  readonly scrollback: number;
  readonly theme: "dark" | "light";
  /** The command line, when a program other than a shell was asked for. */
  readonly commandLine: string | undefined;
}

const quote = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** Checks options and fills in the defaults. A daemon's client does this itself, so its own scripts and environment count. */
export function plan(options: TerminalOptions): Plan {
  const { name, workspace, columns = 120, rows = 32, scrollback = 5000, theme = "dark" } = options;
  checkSize(columns, rows);
  if (options.args !== undefined && !Array.isArray(options.args))
    throw new TypeError("args must be an array of strings");
  checkRange("scrollback", scrollback, 0, MAX_SCROLLBACK);
  const cwd = resolve(options.cwd ?? ".");
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new TerminalError("no-directory", `Cannot start a terminal in ${cwd}: there is no such folder.`);
  const launch = shellLaunch(options);
  const path = launch.env.PATH ?? launch.env.Path;
  const command = which.sync(/[\\/]/.test(launch.command) ? resolve(cwd, launch.command) : launch.command, {
    nothrow: true,
    path,
  });
  if (!command)
    throw new TerminalError(
      "no-program",
      `Cannot start ${launch.command}: there is no such program. Check its name and PATH.`,
    );
  const inherited = Object.entries(launch.env).filter(
    ([key, value]) => value !== undefined && !OUTER.test(key),
  );
  const env = {
    ...Object.fromEntries(inherited),
    TERM: "xterm-256color",
    COLORTERM: "truecolor",
    TERM_PROGRAM: "shijimi",
  };
  const isShell =
    !options.args?.length && (!options.command || /(?:sh|shell|nu|cmd|wsl)[\d.]*(?:\.exe)?$/i.test(command));
  const commandLine = isShell ? undefined : [launch.command, ...launch.args].map(quote).join(" ");
  return { ...launch, command, env, cwd, name, workspace, columns, rows, scrollback, theme, commandLine };
}
