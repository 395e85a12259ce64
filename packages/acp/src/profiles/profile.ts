import type { Awaitable } from "@shijimi/core";

/**
 * What an agent is started for.
 * - `ask`: it asks before every edit and command, whatever its own settings approve.
 * - `own`: the user chose another of its modes, so its own rules hold.
 * - `read-only`: it can write nothing.
 * - `no-tools`: it is a plain text model that sees only the prompt.
 */
export type Access = "ask" | "own" | "read-only" | "no-tools";

/** What a profile is told before its agent starts. */
export interface LaunchContext {
  readonly access: Access;
  /** The workspace's real path. */
  readonly root: string;
  /** When false, nothing that the repository supplies may run. Always false for `read-only` and `no-tools`. */
  readonly trusted: boolean;
  /** The user's home folder, as the agent will see it. */
  readonly home: string;
  /** The arguments that the user gave the agent. */
  readonly args: readonly string[];
  /** The environment that the agent would otherwise get. */
  readonly environment: Readonly<Record<string, string | undefined>>;
  /** A private, lasting folder for the profile's own files. It may not exist yet. */
  readonly folder: string;
}

/** How to start an agent so that it keeps to an {@link Access}. */
export interface AgentLaunch {
  /** Added to the user's arguments. */
  readonly args?: readonly string[];
  /** Laid over the environment. */
  readonly environment?: Readonly<Record<string, string>>;
  /** Written before it starts, by absolute path. */
  readonly files?: Readonly<Record<string, string>>;
  /** Added to the parameters of `session/new`, `session/load` and `session/resume`. */
  readonly session?: Readonly<Record<string, unknown>>;
  /** Tidies up once the agent's process has ended. What it throws is ignored. */
  readonly ended?: () => Awaitable<void>;
}

/**
 * What it takes to make one agent keep shijimi's promises. A profile is a claim: `launch` must hold
 * even when the agent's own settings approve everything, so test it against the real program.
 */
export interface AgentProfile {
  /** Also the name of its folder. */
  readonly id: string;
  readonly title: string;
  /** The `agentInfo.name` it reports. This, not its command, decides whether the profile applies. */
  readonly agentName: string;
  /** How it is usually started and installed. A command that matches `pattern` starts guarded at once. */
  readonly program?: {
    readonly command: string;
    readonly args: readonly string[];
    readonly pattern: RegExp;
    readonly install: string;
  };
  /** The modes in which it can be made to ask. Sessions start in the first. */
  readonly askingModes?: readonly string[];
  /** `launch` can give it `no-tools` access. */
  readonly toolless?: boolean;
  /** Whether `@path` in a prompt makes it read the file. If unsaid, quoted text is still made inert. */
  readonly expandsMentions?: boolean;
  /** It must not be offered `fs/read_text_file`. */
  readonly readsFromDisk?: boolean;
  /** A command outlives its cancelled turn, so the agent is restarted. */
  readonly cancelLeavesCommands?: boolean;
  /** Reply text that really reports a mode. The first group is its id. */
  readonly modeInText?: RegExp;
  /** The files and folders, relative to the root, that it ignores until the workspace is trusted. */
  readonly repositoryFiles?: readonly string[];
  /**
   * For an agent that obeys the repository before it has said who it is: variables that stop it. Every program
   * not yet known gets them in an untrusted workspace.
   */
  readonly distrust?: Readonly<Record<string, string>>;
  /** Called before each start. What it throws fails the turn, and nothing is started. */
  launch(context: LaunchContext): Awaitable<AgentLaunch>;
}
