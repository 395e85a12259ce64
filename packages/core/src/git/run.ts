import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { errorCode, ShijimiError } from "../conventions.ts";
import { checkFolder } from "../system/check-folder.ts";

/** Room for the paths of about a million files. */
const MAX_OUTPUT_BYTES = 128 * 2 ** 20;
/** Git's last words name the cause. */
const MAX_STDERR_LENGTH = 64 * 1024;

/** Set when git itself started us, as its editor or a hook. They would override `cwd`. */
const INHERITED =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX|DIFF_OPTS|\w+_PATHSPECS)$/;

/** The settings through which a read would start a program. */
const INERT_CONFIG = {
  "core.fsmonitor": "",
  "core.hooksPath": devNull,
  "diff.submodule": "short",
  "gc.auto": "0",
  "log.showSignature": "false",
  "maintenance.auto": "false",
  "status.submoduleSummary": "false",
};
const NO_DIFF_DRIVERS = ["--no-ext-diff", "--no-textconv"];
/** To see whether a submodule is dirty, git would run there under the submodule's own config. */
const NO_SUBMODULES = "--ignore-submodules=dirty";
const INERT_FLAGS: Readonly<Record<string, readonly string[]>> = {
  blame: ["--no-textconv"],
  diff: [...NO_DIFF_DRIVERS, NO_SUBMODULES],
  "diff-files": [NO_SUBMODULES],
  "diff-index": [NO_SUBMODULES],
  log: NO_DIFF_DRIVERS,
  show: NO_DIFF_DRIVERS,
  status: [NO_SUBMODULES],
};
/** Commands that never pass a file through a filter, and so need no look at the config first. */
const UNFILTERED =
  /^(check-\w+|commit-tree|config|diff-tree|for-each-ref|grep|init|log|ls-tree|merge-base|remote|rev-\w+|show|symbolic-ref)$/;

/** Options of {@link runGit}. */
export interface GitOptions {
  readonly cwd: string;
  /** Names of commits, branches or objects, placed after the arguments. One that starts with `-` is refused. */
  readonly revisions?: readonly string[];
  /** Placed last, after `--`. Always literal: `*` and `:(…)` mean nothing. */
  readonly paths?: readonly string[];
  readonly input?: string | Uint8Array;
  /** Laid over the inherited environment. */
  readonly environment?: Readonly<Record<string, string>>;
  /** Settings for this one run. */
  readonly config?: Readonly<Record<string, string>>;
  /** The exit codes that are an answer rather than a failure. Default: only 0. */
  readonly accept?: readonly number[] | "any";
  /** More output than this ends git and throws `output-too-large`. Default: 128 MiB. */
  readonly maxBytes?: number;
  /**
   * Lets hooks, the repository's filters and the network work as they do at a prompt. For what the user
   * asked for, such as a commit or a fetch. Without it, nothing that the repository names is run.
   */
  readonly trusted?: boolean;
  readonly signal?: AbortSignal | undefined;
}

/** What git printed. */
export interface GitResult {
  readonly exitCode: number;
  readonly stdout: Buffer;
  readonly stderr: string;
  /** The output as UTF-8, less one final newline. */
  readonly text: string;
  /** The NUL-terminated fields of `-z` output. */
  readonly fields: string[];
}

/**
 * Runs git with no shell, prompt or optional lock. `args` starts with the subcommand and holds only your
 * own words; outside text goes in `revisions`, `paths` or `input`.
 * @throws ShijimiError `no-directory`, `git-missing`, `git-failed`, `bad-revision` or `output-too-large`; the signal's reason.
 */
export function runGit(args: readonly string[], options: GitOptions): Promise<GitResult> {
  return runIn(undefined, args, options);
}

/** {@link runGit} where the git directory is known, which usually spares a run to look for filters. */
export async function runIn(
  gitDir: string | undefined,
  args: readonly string[],
  options: GitOptions,
): Promise<GitResult> {
  const [command = "", ...rest] = args;
  if (!/^[a-z]/.test(command)) throw new RangeError(`Expected a git subcommand first, not "${command}"`);
  checkFolder("cwd", options.cwd);
  const { revisions = [], paths, trusted } = options;
  const bad = revisions.find((name) => /^-|^$|\0/.test(name));
  if (bad !== undefined) throw new ShijimiError("bad-revision", `"${bad}" cannot name a commit or branch`);

  const plain = trusted || UNFILTERED.test(command) || (gitDir !== undefined && definesNoFilter(gitDir));
  const filters = plain ? [] : await repositoryFilters(options);
  const config: Record<string, string> = trusted ? {} : { ...INERT_CONFIG };
  for (const name of filters) {
    for (const step of ["clean", "smudge", "process"]) config[`filter.${name}.${step}`] = "";
    // Better to fail than to pass off a filter's stored form as the file.
    config[`filter.${name}.required`] = String(rest.includes("--filters"));
  }
  const flags = trusted ? [] : (INERT_FLAGS[command] ?? []);
  const words = [command, ...flags, ...rest, ...revisions, ...(paths ? ["--", ...paths] : [])];
  return execute(words, environmentFor(options, { ...config, ...options.config }), options);
}

/** A section's name cannot be quoted or escaped, so a config without these words neither has nor leads to a filter. */
function definesNoFilter(gitDir: string): boolean {
  if (["commondir", "config.worktree"].some((name) => existsSync(join(gitDir, name)))) return false;
  try {
    return !/filter|include/i.test(readFileSync(join(gitDir, "config"), "latin1"));
  } catch {
    return false;
  }
}

/** The filters that the repository's own config defines. The user's global ones, such as LFS, are theirs. */
async function repositoryFilters({ cwd, environment = {}, signal }: GitOptions): Promise<string[]> {
  const { fields } = await runGit(
    ["config", "-z", "--show-scope", "--name-only", "--get-regexp", String.raw`^filter\.`],
    { cwd, environment, signal, accept: [0, 1] },
  );
  return fields
    .filter((_key, index) => index % 2 === 1 && /^(local|worktree)$/.test(fields[index - 1] ?? ""))
    .map((key) => key.slice("filter.".length, key.lastIndexOf(".")));
}

function environmentFor(options: GitOptions, config: Record<string, string>): NodeJS.ProcessEnv {
  const environment: NodeJS.ProcessEnv = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !INHERITED.test(name))),
    GIT_EDITOR: ":",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_TERMINAL_PROMPT: "0",
    LANGUAGE: "en",
    ...(options.trusted && !options.paths ? {} : { GIT_LITERAL_PATHSPECS: "1" }),
    // A partial clone would fetch missing objects, through whatever transport its config names.
    ...(options.trusted ? {} : { GIT_ALLOW_PROTOCOL: "none", GIT_NO_LAZY_FETCH: "1" }),
    ...options.environment,
  };
  // Unlike `-c`, these take any key, even one with `=` in it.
  let count = Number(environment.GIT_CONFIG_COUNT) || 0;
  for (const [key, value] of Object.entries(config)) {
    environment[`GIT_CONFIG_KEY_${count}`] = key;
    environment[`GIT_CONFIG_VALUE_${count++}`] = value;
  }
  return { ...environment, GIT_CONFIG_COUNT: String(count) };
}

function execute(words: string[], env: NodeJS.ProcessEnv, options: GitOptions): Promise<GitResult> {
  const { cwd, input, accept = [0], maxBytes = MAX_OUTPUT_BYTES } = options;
  // Node prints a warning when more than ten runs listen to one signal.
  const signal = options.signal && AbortSignal.any([options.signal]);
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    // In a session of its own, ssh or gpg cannot write a prompt over the caller's screen.
    const detached = options.trusted === true && process.platform !== "win32";
    const child = spawn("git", words, { cwd, env, detached, windowsHide: true });
    const chunks: Buffer[] = [];
    let size = 0;
    let stderr = "";
    let failure: Error | undefined;
    const stop = (reason: Error): void => {
      failure ??= reason;
      try {
        // The whole group, so that a hook, ssh or gpg does not live on.
        if (detached && child.pid) process.kill(-child.pid);
        else child.kill();
      } catch {
        // It has ended already.
      }
      child.stdout.destroy();
      child.stderr.destroy();
    };
    const abort = (): void => stop(signal?.reason as Error);
    signal?.addEventListener("abort", abort, { once: true });

    child.on("error", (cause) => {
      if (errorCode(cause) === "ENOENT" && existsSync(cwd))
        failure = new ShijimiError("git-missing", "git is not on PATH. Install git 2.31 or later.");
      else failure ??= new ShijimiError("git-failed", `Cannot run git in ${cwd}: ${cause.message}`);
    });
    child.stdout.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      if ((size += chunk.length) > maxBytes)
        stop(new ShijimiError("output-too-large", `git ${words[0]} printed more than ${maxBytes} bytes`));
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-MAX_STDERR_LENGTH);
    });
    // Git may exit without reading its input; the exit code tells why.
    child.stdin.on("error", () => undefined).end(input);
    child.on("close", (exitCode, killedBy) => {
      signal?.removeEventListener("abort", abort);
      if (failure) return reject(failure);
      const stdout = Buffer.concat(chunks);
      if (exitCode === null || (accept !== "any" && !accept.includes(exitCode))) {
        const cause = stderr.trim() || stdout.toString("utf8", 0, 2000).trim();
        const message = `git ${words[0]} failed: ${cause || `it ended with ${exitCode ?? killedBy}`}`;
        return reject(new ShijimiError("git-failed", message));
      }
      resolve({
        exitCode,
        stdout,
        stderr,
        get text() {
          return stdout.toString().replace(/\n$/, "");
        },
        get fields() {
          return stdout.toString().split("\0").slice(0, -1);
        },
      });
    });
  });
}

/** Input for a command that reads `-z --stdin`. */
export function nulTerminated(fields: readonly string[]): string {
  return fields.map((field) => `${field}\0`).join("");
}
