import {
  type ChildProcess,
  type ChildProcessWithoutNullStreams,
  spawn as spawnPlain,
} from "node:child_process";
import { PassThrough, type Readable, type Writable } from "node:stream";
import { errorMessage } from "@shijimi/core";
import { spawn } from "cross-spawn";

/** An agent that is a program. */
export interface AgentCommand {
  readonly command: string;
  readonly args?: readonly string[] | undefined;
  /** Laid over the inherited environment. */
  readonly environment?: Readonly<Record<string, string>> | undefined;
}

/**
 * An agent that is not a program of ours to start. It reads ACP from `input` and writes it to `output`, and
 * must settle, with an exit code, soon after `input` ends. A profile's arguments and environment cannot reach it.
 */
export type AgentStreams = (input: Readable, output: Writable) => Promise<number>;

/** How a program ended. */
export interface Exit {
  /** "exited with code 3" */
  readonly how: string;
  /** The end of its standard error. */
  readonly stderr: string;
}

/** A running program. */
export interface RunningProgram {
  readonly input: Writable;
  readonly output: Readable;
  readonly exited: Promise<Exit>;
  /** Ends it and everything in its process group. */
  end(): Promise<Exit>;
}

/** Enough for a stack trace. */
const STDERR_TAIL_CHARACTERS = 2000;
/** After its input closes, an agent has this long to leave by itself, and then until it is killed. */
const TERMINATE_AFTER_MS = 400;
const KILL_AFTER_MS = 3000;
/** A descendant outside the group may hold the pipes open for ever. */
const DRAIN_MS = 500;
const HAS_GROUPS = process.platform !== "win32";

/** Its input ends only when we die, however we die. Then it ends the group named by `$1`. */
const WATCHDOG = 'read -r _; sleep 1; kill -s TERM -- "-$1" && sleep 2 && kill -s KILL -- "-$1"';

const notStarted = (error: unknown): string => `could not be started (${errorMessage(error)})`;

function signalGroup(child: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (HAS_GROUPS) process.kill(-child.pid!, signal);
    else child.kill(signal);
  } catch {
    // Nothing is left in it.
  }
}

function watch(pid: number): ChildProcess {
  const args = ["-c", WATCHDOG, "shijimi-watchdog", String(pid)];
  return spawnPlain("/bin/sh", args, { cwd: "/", detached: true, stdio: ["pipe", "ignore", "ignore"] }).on(
    "error",
    () => {},
  );
}

/** Starts a program in a process group of its own. One that cannot be started counts as having exited. */
export function startProgram(
  [command = "", ...args]: readonly string[],
  { cwd, environment }: { cwd: string; environment: NodeJS.ProcessEnv },
): RunningProgram {
  let child: ChildProcessWithoutNullStreams;
  try {
    child = spawn(command, args, { cwd, env: environment, detached: HAS_GROUPS, windowsHide: true });
  } catch (error) {
    const exited = Promise.resolve({ how: notStarted(error), stderr: "" });
    return { input: new PassThrough().resume(), output: new PassThrough().end(), exited, end: () => exited };
  }
  const { stdin: input, stdout: output } = child;
  const watchdog = HAS_GROUPS && child.pid ? watch(child.pid) : undefined;
  const timers: NodeJS.Timeout[] = [];
  let running = true;
  let stderr = "";
  input.on("error", () => {});
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-STDERR_TAIL_CHARACTERS);
  });

  const exited = new Promise<Exit>((resolve) => {
    const finish = (how: string): void => {
      running = false;
      timers.forEach(clearTimeout);
      resolve({ how, stderr: stderr.trim() });
    };
    child.on("error", (error) => finish(notStarted(error)));
    child.on("exit", (code, signal) => {
      const how = signal ? `was ended by ${signal}` : `exited with code ${code}`;
      running = false;
      timers.forEach(clearTimeout);
      signalGroup(child, "SIGKILL");
      watchdog?.kill("SIGKILL");
      child.on("close", () => finish(how));
      timers.push(setTimeout(() => [output, child.stderr].forEach((pipe) => pipe.destroy()), DRAIN_MS));
    });
  });

  function end(): Promise<Exit> {
    if (running && timers.length === 0) {
      input.end();
      timers.push(setTimeout(signalGroup, TERMINATE_AFTER_MS, child, "SIGTERM"));
      timers.push(setTimeout(signalGroup, KILL_AFTER_MS, child, "SIGKILL"));
    }
    return exited;
  }
  return { input, output, exited, end };
}

/** Joins an agent that runs in this process. */
export function startStreams(serve: AgentStreams): RunningProgram {
  const [input, output] = [new PassThrough(), new PassThrough()];
  for (const pipe of [input, output]) pipe.on("error", () => {});
  const exited = serve(input, output)
    .then(
      (code) => ({ how: `exited with code ${code}`, stderr: "" }),
      (error: unknown) => ({ how: "failed", stderr: errorMessage(error) }),
    )
    .finally(() => output.end());
  return { input, output, exited, end: () => (input.end(), exited) };
}
