import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join, win32 } from "node:path";
import { fileURLToPath } from "node:url";
import which from "which";

/** The shells that have an integration script. */
export const SHELLS = ["zsh", "bash", "fish", "pwsh"] as const;

/** One of {@link SHELLS}. `pwsh` also stands for Windows PowerShell. */
export type Shell = (typeof SHELLS)[number];

/** Options of {@link shellLaunch}. */
export interface ShellLaunchOptions {
  /** The program. Default: {@link defaultShell}. */
  readonly command?: string | undefined;
  /** With any argument the program starts as given, without integration. */
  readonly args?: readonly string[] | undefined;
  /** The whole environment. Default: this process's. */
  readonly env?: NodeJS.ProcessEnv | undefined;
}

/** What to spawn on a pty. */
export interface ShellLaunch {
  readonly command: string;
  readonly args: string[];
  readonly env: NodeJS.ProcessEnv;
  /** The shell whose integration is switched on, if any. */
  readonly shell: Shell | undefined;
  /** For `CommandTracker`. */
  readonly nonce: string;
}

const scripts = (): string => fileURLToPath(new URL("../shell/", import.meta.url));
const script = (shell: Shell): string => join(scripts(), `integration.${shell === "pwsh" ? "ps1" : shell}`);

/** `$SHELL`, else the account's shell. On Windows, PowerShell 7 if it is installed, else Windows PowerShell. */
export function defaultShell(
  env: NodeJS.ProcessEnv = process.env,
  platform: string = process.platform,
): string {
  if (platform === "win32")
    return which.sync("pwsh.exe", { nothrow: true, path: env.PATH ?? env.Path }) ?? "powershell.exe";
  try {
    return env.SHELL || userInfo().shell || "/bin/sh";
  } catch {
    return "/bin/sh"; // The user id has no account, as in many containers.
  }
}

/** Which of {@link SHELLS} a program is, going by its name. */
export function shellOf(command: string): Shell | undefined {
  const name = /^([a-z]+)[-\d.]*(?:-preview)?(?:\.exe)?$/.exec(win32.basename(command).toLowerCase())?.[1];
  return SHELLS.find((shell) => shell === (name === "powershell" ? "pwsh" : name));
}

/**
 * How to start a shell so that it reports its commands. No file of the user's is changed.
 * `SHIJIMI_SHELL_INTEGRATION=0` in the environment turns it off.
 */
export function shellLaunch({
  env = process.env,
  command = defaultShell(env),
  args = [],
}: ShellLaunchOptions = {}): ShellLaunch {
  const nonce = randomBytes(12).toString("hex");
  const shell = args.length > 0 || env.SHIJIMI_SHELL_INTEGRATION === "0" ? undefined : shellOf(command);
  const launch = (shellArgs: string[], added: NodeJS.ProcessEnv = {}): ShellLaunch => {
    return { command, args: shellArgs, env: { ...env, SHIJIMI_NONCE: nonce, ...added }, shell, nonce };
  };
  switch (shell) {
    case undefined:
      return { command, args: [...args], env, shell, nonce };
    case "zsh":
      return launch([], {
        ZDOTDIR: join(scripts(), "zsh"),
        ...(env.ZDOTDIR !== undefined && { SHIJIMI_ZDOTDIR: env.ZDOTDIR }),
      });
    case "bash":
      return launch(["--rcfile", join(scripts(), "start.bash")]);
    case "fish":
      return launch(["--init-command", `source '${script(shell).replace(/['\\]/g, "\\$&")}'`]);
    case "pwsh":
      // Run as text, because Windows' default execution policy refuses script files.
      return launch(
        ["-NoLogo", "-NoExit", "-Command", "Invoke-Expression ([IO.File]::ReadAllText($env:SHIJIMI_SCRIPT))"],
        {
          SHIJIMI_SCRIPT: script(shell),
        },
      );
  }
}

/** The integration as text, for a shell that is already open to evaluate. Loading it twice is harmless. */
export function shellInit(shell: Shell, nonce = ""): string {
  if (!SHELLS.includes(shell))
    throw new RangeError(`The shell "${shell}" is not one of: ${SHELLS.join(", ")}`);
  if (!/^\w*$/.test(nonce)) throw new RangeError(`A nonce is letters and digits, not "${nonce}"`);
  const assignment = {
    zsh: "SHIJIMI_NONCE=",
    bash: "SHIJIMI_NONCE=",
    fish: "set -g SHIJIMI_NONCE ",
    pwsh: "$env:SHIJIMI_NONCE = ",
  };
  return (nonce && `${assignment[shell]}'${nonce}'\n`) + readFileSync(script(shell), "utf8");
}
