import { spawn } from "node:child_process";
import { addAbortListener, once } from "node:events";
import { rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { convertProcessSignalToExitCode } from "node:util";
import { errorCode, errorMessage, formatContext, ShijimiError } from "@shijimi/core";
import { IdeBridge, type Mention } from "../bridge/bridge.ts";
import { privateFolder } from "../control/registry.ts";
import { ControlServer, type ControlServerOptions } from "../control/server.ts";
import { Follower } from "../follow/follower.ts";
import type { Environment } from "../paths.ts";
import { NeovimHost } from "./host.ts";

/** Options of {@link runNeovim}. */
export interface RunNeovimOptions {
  /** The workspace. */
  readonly root: string;
  /** Passed on as they are. */
  readonly args?: readonly string[];
  /** `nvim` unless given. */
  readonly command?: string;
  /** `process.env` unless given. */
  readonly environment?: Environment;
  /** Sends Neovim SIGTERM, on which it keeps unsaved text in its swap files. */
  readonly signal?: AbortSignal;
}

/** Neovim calls us, so there is no waiting for its socket, and `--listen` stays the user's. */
const CALL_BACK =
  "lua pcall(vim.fn.sockconnect, 'pipe', vim.env.SHIJIMI_NVIM, { rpc = true }); vim.env.SHIJIMI_NVIM = nil";

/** `:ShijimiSend`: the context of these lines, whatever is selected by now. */
function contextOf(host: NeovimHost, path: string, firstLine: number, lastLine: number): Promise<Mention> {
  const range = { start: { line: firstLine, character: 0 }, end: { line: lastLine + 1, character: 0 } };
  return formatContext({
    root: host.root,
    documents: () => host.documents(),
    read: (file) => host.read(file),
    diagnostics: (file) => host.diagnostics(file),
    selection: () => ({ path, range, text: "" }),
  });
}

/** Starts what serves Neovim. A part that cannot start is reported there, and the rest goes on. */
async function serve(host: NeovimHost, environment: Environment): Promise<(IdeBridge | ControlServer)[]> {
  const report = (error: unknown): undefined =>
    void host.say(`shijimi: ${errorMessage(error)}`).catch(() => {});
  const options = { host, name: "Neovim", environment };
  const follower = new Follower({ host });
  const bridge = await IdeBridge.open(options).catch(report);
  const showDiff: ControlServerOptions["showDiff"] = async (request) => {
    const { Repository, workingChanges } = await import("@shijimi/core/git");
    await host.showChanges(await workingChanges(await Repository.open({ root: host.root })), request);
  };
  const showFile: ControlServerOptions["showFile"] = async (target) => {
    await host.reveal(target);
    await host.leaveChanges();
  };
  const control = await ControlServer.open({ ...options, follower, bridge, showFile, showDiff }).catch(
    report,
  );
  const showStatus = (): void =>
    void host.setStatus(`${bridge?.label ?? ""} ${follower.label}`.trim()).catch(report);
  const send = async (context: Mention): Promise<void> => {
    if (!(await bridge?.mention(context))) report("Claude Code is not connected. Run /ide in it");
  };

  host.on("error", report);
  follower.on("change", showStatus).on("error", report);
  bridge?.on("clients", showStatus).on("error", report);
  control?.on("error", report);
  host.on("toggleFollow", () => (follower.enabled = !follower.enabled));
  host.on(
    "send",
    (...lines) =>
      void contextOf(host, ...lines)
        .then(send)
        .catch(report),
  );
  showStatus();
  host.addCommands().catch(report);
  return [bridge, control].filter((part) => part !== undefined);
}

/**
 * Runs the user's Neovim on this process's terminal, with the IDE bridge, the control socket and
 * following. Resolves with its exit code. Throws `neovim-missing` if it cannot be started.
 */
export async function runNeovim(options: RunNeovimOptions): Promise<number> {
  const { root, args = [], command = "nvim", environment = process.env, signal } = options;
  const address = join(privateFolder(environment), `nvim-${process.pid}.rpc`);
  const listener = createServer();
  const socket = once(listener, "connection").then(([connection]) => {
    listener.close();
    return connection as Socket;
  });
  const host = new NeovimHost({ root, socket });
  let parts: (IdeBridge | ControlServer)[] = [];
  try {
    rmSync(address, { force: true });
    await once(listener.listen(address), "listening");
    parts = await serve(host, environment);

    const env = { ...environment, SHIJIMI_NVIM: address };
    for (const { variables } of parts) Object.assign(env, variables);
    const child = spawn(command, ["--cmd", CALL_BACK, ...args], { env, stdio: "inherit" });
    using _listener = signal && addAbortListener(signal, () => child.kill("SIGTERM"));
    const [code, killedBy] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    return code ?? convertProcessSignalToExitCode(killedBy);
  } catch (cause) {
    if (errorCode(cause) !== "ENOENT") throw cause;
    throw new ShijimiError("neovim-missing", `${command} is not on PATH. Install Neovim 0.10 or later`, {
      cause,
    });
  } finally {
    listener.close();
    host.close();
    await Promise.all(parts.map((part) => part.close()));
  }
}
