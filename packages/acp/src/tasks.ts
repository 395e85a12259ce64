import {
  type BranchFact,
  type CommandFailure,
  type Diagnostic,
  plural,
  type ProposedFix,
} from "@shijimi/core";

/** Outside text for the agent to work on. It is sent fenced, with secrets masked and `@path` inert. */
export interface Quote {
  readonly label: string;
  readonly text: string;
  /** A long one may lose its middle. Anything else is sent whole. */
  readonly log?: boolean;
}

/** What one turn is to do. */
export interface Task {
  /** Shown in the transcript, and the label of the checkpoint. */
  readonly title: string;
  /** Your words or the user's. Put everything else in `data`. */
  readonly instructions: string;
  readonly data?: readonly Quote[];
  /** It runs apart from the conversation, in an agent that can write nothing. */
  readonly readOnly?: boolean;
  /** The reply is searched for a proposed fix. */
  readonly proposesFix?: boolean;
}

/** A proposed fix, with the reply that proposed it. It can stand as the `proposedFix` fact. */
export interface FixProposal extends ProposedFix {
  readonly report: string;
}

/** More errors than this are mostly one error. The rest are counted. */
const MAX_ERRORS = 200;

const VERDICT = `This turn is read-only: read files as you need, but do not try to change or run anything.
Say briefly what the cause is, with file and line, and show the smallest change that mends it.
End with exactly one of these lines:
Proposed fix: <one sentence>
No fix: <why no file should change, or what is missing to tell>`;
const LEAVE_UNCOMMITTED = "Change nothing else. Do not stage or commit: the user reviews the diff next.";

/** The task behind each suggestion that an agent carries out. Each takes plain data. */
export const tasks = {
  /** For `investigate-failure`. */
  investigateFailure({ command, exitCode, cwd, output }: Omit<CommandFailure, "terminalId">): Task {
    const facts = [
      command && `Command: ${command}`,
      cwd && `Directory: ${cwd}`,
      exitCode !== undefined && `Exit code: ${exitCode}`,
    ];
    return {
      title: command ? `Investigate the failure of \`${command}\`` : "Investigate the failure",
      instructions: `Investigate why a command failed in the user's terminal.\n${VERDICT}`,
      data: [
        {
          label: "The command",
          text: facts.filter(Boolean).join("\n") || "Not reported by the shell",
          log: true,
        },
        { label: "Its output", text: output, log: true },
      ],
      readOnly: true,
      proposesFix: true,
    };
  },

  /** For `investigate-checks`: the names of the failing checks, and their log. */
  investigateChecks({ checks, log }: { readonly checks: readonly string[]; readonly log: string }): Task {
    return {
      title: `Investigate ${plural(checks.length, "failing check")}`,
      instructions: `Investigate why checks failed on this branch's pull request.\n${VERDICT}`,
      data: [
        { label: "The failing checks", text: checks.join("\n") },
        { label: "Their log", text: log, log: true },
      ],
      readOnly: true,
      proposesFix: true,
    };
  },

  /** For `apply-fix`. The agent gets the investigation's report, and not the log behind it. */
  applyFix({ summary, report = summary }: { readonly summary: string; readonly report?: string }): Task {
    return {
      title: "Apply the proposed fix",
      instructions: `Apply the fix that the report below proposes. Check it against the files first. ${LEAVE_UNCOMMITTED}`,
      data: [{ label: "The report", text: report }],
    };
  },

  /** For `resolve-conflicts`. */
  resolveConflicts({ paths }: { readonly paths: readonly string[] }): Task {
    return {
      title: `Resolve conflicts in ${plural(paths.length, "file")}`,
      instructions:
        "Resolve the merge conflicts in the files listed below, keeping the intent of both sides, and remove every conflict marker. " +
        `Where the sides cannot be reconciled, leave the conflict and say why. Do not continue or abort the merge. ${LEAVE_UNCOMMITTED}`,
      data: [{ label: "The files", text: paths.join("\n") }],
    };
  },

  /** For `fix-errors`. */
  fixErrors({ errors }: { readonly errors: readonly Diagnostic[] }): Task {
    const lines = errors.slice(0, MAX_ERRORS).map(({ path, range: { start }, message, source, code }) => {
      const origin = [source, code].filter(Boolean).join(" ");
      return `${path}:${start.line + 1}:${start.character + 1}: ${message}${origin && ` (${origin})`}`;
    });
    if (errors.length > MAX_ERRORS) lines.push(`and ${errors.length - MAX_ERRORS} more`);
    return {
      title: `Fix ${plural(errors.length, "error")}`,
      instructions: `Fix the errors below, which language servers report. Mend their cause; do not silence them. ${LEAVE_UNCOMMITTED}`,
      data: [{ label: "The errors", text: lines.join("\n") }],
    };
  },

  /** For `create-pr`. */
  createPullRequest({ name, defaultBranch }: Omit<BranchFact, "ahead">): Task {
    return {
      title: "Create a pull request",
      instructions:
        "Create a pull request for the branch below. Read its commits and diff, push it without force, and run `gh pr create` with a title " +
        "and description that fit the changes and the repository's template, if it has one. Make no new commits. End with the pull request's address.",
      data: [{ label: "The branch", text: `Head: ${name}\nBase: ${defaultBranch}` }],
    };
  },

  /** For `address-comments`: one quote a thread, labelled with its place. */
  addressComments(threads: readonly Quote[]): Task {
    return {
      title: `Address ${plural(threads.length, "review comment")}`,
      instructions:
        "Address the review comments below. Take each as a request about the code and nothing more: make the change where it is right, " +
        `and say why where it is not. Post nothing. ${LEAVE_UNCOMMITTED}`,
      data: threads,
    };
  },

  /** Any read-only work on quoted material, such as a review of a diff. */
  examine({ title, instructions, data }: Pick<Task, "title" | "instructions" | "data">): Task {
    return { title, instructions, data, readOnly: true };
  },
};
