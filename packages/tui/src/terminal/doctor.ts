import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { errorMessage, plural } from "@shijimi/core";
import { shellLaunch, SHELLS } from "@shijimi/shell-integration";
import which from "which";
import type { Examine, Finding } from "../cli/finding.ts";
import type { Settings } from "../settings/schema.ts";
import { openClient } from "./client.ts";

async function examineShell({ shell, args }: Settings["terminal"]): Promise<Finding> {
  const launch = shellLaunch({ command: shell, args });
  const path = await which(launch.command, { nothrow: true });
  const name = "shell";
  if (!path)
    return {
      name,
      status: "problem",
      detail: `${launch.command} was not found`,
      fix: "Set SHELL, or `shell` under [terminal].",
    };
  if (launch.shell) return { name, status: "ok", detail: `${path}, with integration` };
  const fix =
    process.env.SHIJIMI_SHELL_INTEGRATION === "0"
      ? "Unset SHIJIMI_SHELL_INTEGRATION."
      : args.length > 0
        ? 'Remove `args` under [terminal], or see "shj shell-init --help".'
        : `Set \`shell\` under [terminal] to one of: ${SHELLS.join(", ")}.`;
  return { name, status: "absent", detail: `${path}, without integration: exit codes are not seen`, fix };
}

async function examinePty(): Promise<Finding[]> {
  try {
    await import("node-pty");
    return [];
  } catch (error) {
    const detail = `node-pty does not load: ${errorMessage(error).split("\n")[0]}`;
    return [{ name: "terminals", status: "problem", detail, fix: "Install shijimi again on this machine." }];
  }
}

async function examineDaemon(): Promise<Finding> {
  const client = await openClient();
  const { status, terminals } = client;
  client.close();
  const detail = status
    ? `process ${status.pid}, ${plural(terminals.length, "terminal")}, ${status.socket}`
    : "not running; it starts with the first terminal";
  return { name: "daemon", status: "ok", detail };
}

/** Above this many milliseconds, a typist's Esc and the next letter reach the editor as one Alt key. */
const MAX_ESCAPE_TIME = 50;

async function examineTmux(): Promise<Finding[]> {
  if (!process.env.TMUX) return [];
  const shown = await promisify(execFile)("tmux", ["show-options", "-sv", "escape-time"], {
    timeout: 5000,
  }).catch(() => undefined);
  if (!shown) return [];
  const time = Number(shown.stdout);
  const [name, detail] = ["tmux", `escape-time is ${time} ms`];
  if (time <= MAX_ESCAPE_TIME) return [{ name, status: "ok", detail }];
  const fix = 'Add "set -s escape-time 10" to ~/.tmux.conf.';
  return [{ name, status: "absent", detail: `${detail}, so a quick Esc, i arrives as Alt+I`, fix }];
}

export const examineTerminals: Examine = async ({ settings }) =>
  (await Promise.all([examineShell(settings.terminal), examinePty(), examineDaemon(), examineTmux()])).flat();
