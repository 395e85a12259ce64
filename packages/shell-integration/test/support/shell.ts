// Real shells on a pty, in a throwaway home.
import { join } from "node:path";
import { LocalTerminal } from "@shijimi/shell-integration/terminal";
import { expect, onTestFinished } from "vitest";
import { scratch } from "../../../core/test/support/sandbox.ts";

export const RC_FILES = {
  ".bashrc": "PS1='> '\n",
  ".zshrc": "PS1='> '\n",
  ".config/fish/config.fish": "set fish_greeting\nfunction fish_prompt; echo -n '> '; end\n",
  ".config/powershell/profile.ps1": "function prompt { '> ' }\n",
  // Keeps fish from reading every manual page at its first start.
  ".local/share/fish/generated_completions/.keep": "",
  ".cache/fish/generated_completions/.keep": "",
};

export const PROMPT = /[>\]#$%]$/;

export function homeOptions(files = {}, env = {}) {
  const home = scratch({ ...RC_FILES, ...files });
  const quiet = {
    POWERSHELL_TELEMETRY_OPTOUT: "1",
    POWERSHELL_UPDATECHECK: "Off",
    DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1",
  };
  return { cwd: home, env: { ...process.env, HOME: home, TMPDIR: join(home), ...quiet, ...env } };
}

export async function open(options) {
  const terminal = await LocalTerminal.open(options);
  onTestFinished(() => terminal.close());
  return terminal;
}

/** A shell at its first prompt. */
export async function shell(command, files = {}, env = {}) {
  const terminal = await open({ command, ...homeOptions(files, env) });
  await expect.poll(() => terminal.read()).toMatch(PROMPT);
  return terminal;
}

/** Types a line, and gives its record once the next prompt is there. */
export async function run(terminal, line) {
  const ended = new Promise((resolve) => terminal.once("command", resolve));
  terminal.send(`${line}\r`);
  await ended;
  await expect.poll(() => terminal.read()).toMatch(PROMPT);
  return (await terminal.history()).at(-1);
}

export const exited = (terminal) =>
  terminal.info.exit ?? new Promise((resolve) => terminal.once("exit", resolve));

/** The newest screen, kept up to date. */
export function screenOf(terminal, options) {
  const seen = { screen: undefined };
  onTestFinished(terminal.watch((screen) => void (seen.screen = screen), options));
  return seen;
}
