import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode, errorMessage, plural, ShijimiError, textWidth } from "@shijimi/core";
import {
  activitySequence,
  type ActivityState,
  notificationSequence,
  type Shell,
  shellInit,
} from "@shijimi/shell-integration";
import {
  runDaemon,
  type Terminal,
  type TerminalClient,
  type TerminalInfo,
} from "@shijimi/shell-integration/terminal";
import { askYesNo, print, report, warn } from "../cli/output.ts";
import { workspaceRoot } from "../paths.ts";
import { baseOptions, openClient } from "./client.ts";
import { titleOf } from "./tabs.ts";

/** Agents take an Enter that comes with the text for part of a paste. In milliseconds. */
const ENTER_DELAY_MS = 150;

interface Json {
  readonly json?: boolean;
}

async function withClient<T>(use: (client: TerminalClient) => T | Promise<T>, socket?: string): Promise<T> {
  using client = await openClient(socket);
  client.on("error", (error) => errorCode(error) === "listener-failed" && warn(error.message));
  return await use(client);
}

/** `id` may also be a name that only one terminal has. */
function withTerminal(
  id: string,
  use: (terminal: Terminal, client: TerminalClient) => Promise<void>,
): Promise<void> {
  return withClient((client) => {
    const named = client.terminals.filter(({ info }) => info.name === id);
    const terminal =
      client.terminals.find(({ info }) => info.id === id) ?? (named.length === 1 ? named[0] : undefined);
    const problem =
      named.length > 1 ? `${named.length} terminals are named ${id}` : `There is no terminal ${id}`;
    if (!terminal) throw new ShijimiError("no-terminal", `${problem}. "shj term ls" lists their ids.`);
    return use(terminal, client);
  });
}

/** Acts on the terminal that this process runs in. Gives nothing outside one. */
async function inOwnTerminal<T>(use: (terminal: Terminal) => Promise<T>): Promise<{ result: T } | undefined> {
  const { SHIJIMI_TERMINAL: id, SHIJIMI_DAEMON_SOCKET: socket } = process.env;
  if (!id) return undefined;
  return withClient(async (client) => {
    const terminal = client.terminals.find(({ info }) => info.id === id);
    return terminal && { result: await use(terminal) };
  }, socket);
}

function table(infos: readonly TerminalInfo[]): string[] {
  const rows = infos.map((info) => [
    info.id,
    titleOf(info),
    info.exit ? `exited ${info.exit.exitCode}` : info.activity.state,
    info.cwd,
  ]);
  const widths = [0, 1, 2].map((column) => Math.max(...rows.map((row) => textWidth(row[column]!))));
  return rows.map((row) =>
    row
      .map((cell, column) => cell + " ".repeat(Math.max(0, (widths[column] ?? 0) - textWidth(cell))))
      .join("  "),
  );
}

export async function create(
  [command, ...args]: string[],
  options: Json & { cwd?: string; name?: string },
): Promise<void> {
  const { readSettings } = await import("../settings/read.ts");
  const workspace = workspaceRoot(options.cwd);
  const { settings, problems } = readSettings(workspace);
  problems.forEach(warn);
  const base = await baseOptions(settings.terminal, {}, (error) => warn(errorMessage(error)));
  const { cwd, name } = options;
  const { info } = await withClient((client) =>
    client.create({ ...base, ...(command && { command, args }), cwd, name, workspace }),
  );
  report(options, { id: info.id, pid: info.pid }, ({ id }) => [id]);
}

export async function list(options: Json): Promise<void> {
  const infos = await withClient((client) => client.terminals.map(({ info }) => info));
  const entries = infos.map(({ id, name, cwd, pid, activity, program, title, workspace, exit }) => {
    const { state, reason, agent } = activity;
    return {
      id,
      name,
      cwd,
      pid,
      activity: state,
      reason,
      agent,
      program,
      title,
      workspace,
      exitCode: exit?.exitCode,
    };
  });
  report(options, entries, () => table(infos));
}

export function send(id: string, text: string, { enter }: { enter?: boolean }): Promise<void> {
  return withTerminal(id, async (terminal) => {
    let refusal: Error | undefined;
    terminal.on("error", (error) => (refusal = error));
    const separate = enter && terminal.info.activity.agent !== undefined;
    if (!terminal.send(enter && !separate ? `${text}\r` : text))
      throw new ShijimiError("terminal-ended", `The program in terminal ${id} has ended.`);
    if (separate) terminal.send(await sleep(ENTER_DELAY_MS, "\r"));
    await terminal.nonce(); // An answer shows that the input has arrived.
    if (refusal) throw refusal;
  });
}

export function read(id: string, options: Json & { screen?: boolean }): Promise<void> {
  return withTerminal(id, async (terminal) => {
    report(options, { text: await terminal.read({ scrollback: !options.screen }) }, ({ text }) => [text]);
  });
}

export function history(id: string, options: Json): Promise<void> {
  return withTerminal(id, async (terminal) => {
    const records = (await terminal.history()).map(
      ({ command = null, exitCode = null, cwd = null, ...rest }) => {
        return { command, exitCode, cwd, ...rest };
      },
    );
    report(options, records, () =>
      records.map(
        ({ command, exitCode, failed }) =>
          `${failed ? "✗" : " "} ${String(exitCode ?? "?").padStart(3)}  ${command ?? "(not reported)"}`,
      ),
    );
  });
}

export function attach(id: string): Promise<void> {
  return withTerminal(id, async (terminal, client) => (await import("./attach.ts")).attach(terminal, client));
}

export function kill(id: string): Promise<void> {
  return withTerminal(id, (terminal) => terminal.close());
}

export function daemonStatus(options: Json): Promise<void> {
  return withClient(({ status, terminals }) => {
    report(options, { running: status !== undefined, ...status, terminals: terminals.length }, () => [
      status
        ? `Running as process ${status.pid} with ${plural(terminals.length, "terminal")}, on ${status.socket}`
        : "Not running. It starts with the first terminal.",
    ]);
  });
}

export function daemonStop({ yes }: { yes?: boolean }): Promise<void> {
  return withClient(async (client) => {
    if (!client.status) return print("Not running.");
    const live = client.terminals.map(({ info }) => info).filter(({ exit }) => !exit);
    table(live).forEach(print);
    if (
      live.length > 0 &&
      !yes &&
      !(await askYesNo(`End ${plural(live.length, "terminal")} and what runs there?`))
    )
      throw new ShijimiError("not-confirmed", "Nothing was stopped. Answer yes, or pass --yes.");
    await client.stopDaemon();
    print("Stopped.");
  });
}

export function daemonRun(): Promise<void> {
  return runDaemon();
}

/** Through the daemon, since a hook may have no controlling terminal; else straight to whatever terminal this is. */
async function tellTerminal(sequence: string): Promise<void> {
  if (await inOwnTerminal((terminal) => terminal.report(sequence))) return;
  try {
    writeFileSync(process.platform === "win32" ? "\\\\.\\CONOUT$" : "/dev/tty", sequence, { flag: "r+" });
  } catch (cause) {
    throw new ShijimiError(
      "no-terminal",
      "There is no terminal to report to. Run this from a program inside one.",
      { cause },
    );
  }
}

export function activity(state: ActivityState): Promise<void> {
  return tellTerminal(activitySequence(state));
}

export function notify(title: string, body: string | undefined): Promise<void> {
  return tellTerminal(notificationSequence(title, body));
}

export async function printShellInit(shell: Shell): Promise<void> {
  process.stdout.write(shellInit(shell, (await inOwnTerminal((terminal) => terminal.nonce()))?.result));
}
