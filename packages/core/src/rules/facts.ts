import type { Diagnostic } from "../host/host.ts";

/** The failure that stands in one terminal. A later success there clears it. */
export interface CommandFailure {
  readonly terminalId: string;
  /** Unknown when the shell does not report it. */
  readonly command?: string | undefined;
  /** Unknown while the command still runs, as in watch mode. */
  readonly exitCode?: number | undefined;
  readonly cwd?: string | undefined;
  /** As rendered, without escape sequences. */
  readonly output: string;
}

/** An investigation ended by proposing a fix. */
export interface ProposedFix {
  /** Differs for each investigation. */
  readonly id: string;
  readonly summary: string;
}

/** The checked-out branch. */
export interface BranchFact {
  readonly name: string;
  /** The branch that `origin/HEAD` names, else `main`, else `master`. */
  readonly defaultBranch: string;
  /** Commits here that the default branch lacks. */
  readonly ahead: number;
}

/** A check on a pull request that failed. */
export interface FailingCheck {
  readonly name: string;
  readonly url?: string;
}

/** The open pull request of the checked-out branch. */
export interface PullRequestFact {
  readonly number: number;
  readonly title: string;
  /** The commit at its head. */
  readonly head: string;
  readonly failingChecks: readonly FailingCheck[];
  /** The ids of the review threads not yet resolved. */
  readonly unresolvedThreads: readonly string[];
}

/** An agent in a terminal that the user is not looking at. */
export interface WaitingAgent {
  readonly terminalId: string;
  readonly name: string;
}

/** What the built-in rules look at. A missing fact is unknown, and suggests nothing. */
export interface Facts {
  readonly proposedFix?: ProposedFix | undefined;
  /** Files, relative to the root, that are unmerged or hold conflict markers. */
  readonly conflicts?: readonly string[] | undefined;
  /** At most one a terminal, newest first. */
  readonly failures?: readonly CommandFailure[] | undefined;
  readonly diagnostics?: readonly Diagnostic[] | undefined;
  readonly branch?: BranchFact | undefined;
  /** `null` means that GitHub was asked and there is none. */
  readonly pullRequest?: PullRequestFact | null | undefined;
  /** The number of the pull request that diff mode shows. */
  readonly reviewing?: number | undefined;
  readonly waitingAgents?: readonly WaitingAgent[] | undefined;
  /** What would run if the workspace were trusted, one line each. */
  readonly heldBack?: readonly string[] | undefined;
}
