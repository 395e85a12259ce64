import { execFile, type ExecFileException } from "node:child_process";
import { ShijimiError } from "../conventions.ts";
import { checkFolder } from "../system/check-folder.ts";

/** GitHub gives up on a request after ten seconds; the rest is for slow links and large logs. */
const TIME_LIMIT_MS = 120_000;
/** Far above any answer but a runaway job's log. */
const OUTPUT_LIMIT = 128 * 2 ** 20;
/** What `gh` exits with when nobody is signed in. */
const EXIT_SIGNED_OUT = 4;

/** Keeps `gh` and its git from asking on the terminal, decorating output or looking at another repository. */
const PLAIN = {
  GH_PROMPT_DISABLED: "1",
  GIT_TERMINAL_PROMPT: "0",
  SSH_ASKPASS_REQUIRE: "force",
  GH_NO_UPDATE_NOTIFIER: "1",
  GH_FORCE_TTY: undefined,
  GH_DEBUG: "0",
  GH_REPO: undefined,
  CLICOLOR_FORCE: undefined,
  NO_COLOR: "1",
};

/** Options of {@link gh}. */
export interface GhOptions {
  /** `gh` finds the repository from this folder's remotes. */
  readonly cwd: string;
  /** Written to its standard input. Pass outside text here or as `--flag=value`, never as a bare argument. */
  readonly input?: string;
  /** Laid over the inherited environment. */
  readonly environment?: Readonly<Record<string, string>>;
  readonly signal?: AbortSignal | undefined;
}

/** Why `gh` gave no answer. */
export type GhErrorCode = "gh-missing" | "gh-signed-out" | "gh-not-github" | "gh-offline" | "gh-failed";

/** A run of `gh` that failed. */
export class GhError extends ShijimiError<GhErrorCode> {
  /** What it printed. `gh api` prints GitHub's answer even when that is an error. */
  readonly stdout: string;

  constructor(code: GhErrorCode, message: string, stdout = "") {
    super(code, message);
    this.stdout = stdout;
  }
}

function explain(error: ExecFileException, stdout: string, stderr: string): GhError {
  const said = stderr.trim().replace(/^gh: /, "") || error.message;
  if (error.code === "ENOENT") {
    return new GhError(
      "gh-missing",
      "The GitHub CLI (gh) is not on PATH. Install it from https://cli.github.com",
    );
  }
  if (error.code === EXIT_SIGNED_OUT || /HTTP 401/.test(said)) {
    return new GhError("gh-signed-out", "gh is not signed in to GitHub. Run `gh auth login`");
  }
  if (/no git remotes|none of the git remotes|not a git repository/i.test(said)) {
    return new GhError("gh-not-github", "This folder has no git remote on a GitHub host that gh knows");
  }
  if (error.killed && typeof error.code !== "string") {
    return new GhError("gh-offline", `GitHub did not answer within ${TIME_LIMIT_MS / 1000} seconds`);
  }
  if (/^(error connecting to|(Get|Post) "https?:)/.test(said)) {
    return new GhError("gh-offline", `GitHub cannot be reached: ${said}`);
  }
  return new GhError("gh-failed", `gh failed: ${said}`, stdout);
}

/** Runs the GitHub CLI, which never gets to ask a question, and returns what it printed. Throws {@link GhError}. */
export function gh(args: readonly string[], { cwd, input, environment, signal }: GhOptions): Promise<string> {
  const options = {
    cwd,
    signal,
    env: { ...process.env, ...PLAIN, ...environment },
    timeout: TIME_LIMIT_MS,
    maxBuffer: OUTPUT_LIMIT,
  };
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    checkFolder("cwd", cwd);
    const child = execFile("gh", args, options, (error, stdout, stderr) => {
      if (!error) resolve(stdout);
      else reject(signal?.aborted ? (signal.reason as Error) : explain(error, stdout, stderr));
    });
    // It may exit before it reads; the exit code then says why.
    child.stdin?.on("error", () => {}).end(input);
  });
}
