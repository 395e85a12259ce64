import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { errorCode, errorMessage, ShijimiError } from "../../conventions.ts";
import { type Checkpoint, CheckpointStore } from "../../git/checkpoints/store.ts";
import { writeEdits } from "../../git/edits.ts";
import type { Abortable, Repository } from "../../git/repository.ts";
import { readStatus } from "../../git/status.ts";
import type { EditorHost } from "../../host/host.ts";
import { realPath } from "../../system/real-path.ts";
import type { CheckedPlan } from "./check.ts";
import { nameFiles, type RefPicture, type StepDiff, unsavedFiles } from "./forecast.ts";
import { type GitState, readGitState, restoreGitState } from "./git-state.ts";

/** Of a step's output, the last lines are kept: that is where a hook says what failed. */
const MAX_OUTPUT_LINES = 30;
/** Time for a cancelled step to finish whole. One that takes longer is waiting on a hook or a signing prompt. */
const GRACE_MS = 2000;
const PUBLISHING = ["push", "open-pr", "submit-stack"];

/** One row of a plan. All of it is worked out locally: none is the model's word for what it does. */
export interface PlanStep {
  /** The action, such as `commit` or `open-pr`. */
  readonly type: string;
  /** What it does. Any lines after the first are the message that it writes. */
  readonly text: string;
  readonly diffs: readonly StepDiff[];
  readonly pictures: readonly RefPicture[];
  readonly status: "pending" | "running" | "done" | "failed" | "skipped";
  /** Its result, such as a pull request's URL, or why it failed. */
  readonly output: string;
}

/** Options of {@link Plan.run}. */
export interface RunPlanOptions extends Abortable {
  /** The user has read {@link Plan.confirmations} and agreed. */
  readonly confirmed?: boolean;
}

/** A change that the model proposed and that passed its checks. */
export interface Plan {
  readonly title: string;
  /** `stale` means that it failed its second check, and wrote nothing. */
  readonly state: "proposed" | "dismissed" | "stale" | "running" | "done" | "failed" | "undone";
  readonly steps: readonly PlanStep[];
  /** What the user must be asked first: files to discard, a protected branch, the push checklist. */
  readonly confirmations: readonly string[];
  /** The approval mode lets it run unasked. */
  readonly automatic: boolean;
  /** Why it is stale. */
  readonly problem: string | undefined;
  /** The files that a failed step left in conflict. The merge or rebase stays under way, to be resolved. */
  readonly conflicts: readonly string[];
  /** What undoing it would do and what would stay, to put to the user. There are none while it cannot be undone. */
  readonly undoNotes: readonly string[] | undefined;
  /**
   * Checks the plan again, runs it up to the first failure, and has the model sum up. The outcome is `state`.
   * Aborting stops a step that reaches a remote, gives any other two seconds to finish, and skips the rest.
   * @throws ShijimiError `needs-confirmation`, `busy`, `closed` or `wrong-state`; or, having written nothing, a failure to take the checkpoint.
   */
  run(options?: RunPlanOptions): Promise<void>;
  /** Turns it down. Later questions know that it was not run. */
  dismiss(): void;
  /**
   * Puts back the branch, index, working tree, refs and stash.
   * @throws ShijimiError `repository-moved`, `undo-conflict` or `unsaved`, having changed nothing, if newer work is in the way.
   */
  undo(): Promise<void>;
  /** Undoes the undo. It throws as {@link Plan.undo} does. */
  redo(): Promise<void>;
}

/** What a plan needs of its thread. */
export interface PlanOwner {
  readonly repository: Repository;
  readonly host: EditorHost | undefined;
  check(source: unknown, deadline: AbortSignal): Promise<CheckedPlan>;
  /** Runs `work` while nothing else of the thread does. */
  alone(options: Abortable, work: (signal: AbortSignal) => Promise<void>): Promise<void>;
  changed(): void;
  settled(plan: Plan): void;
  summarise(plan: Plan, signal: AbortSignal): Promise<void>;
}

type Row = { -readonly [Key in keyof PlanStep]: PlanStep[Key] };

interface Journal {
  readonly store: CheckpointStore;
  readonly files: Checkpoint;
  readonly before: GitState;
  readonly after: GitState;
  /** Where it started, in words. */
  readonly origin: string;
}

/** What the user was shown of a plan, and so agreed to. */
const shown = ({ start, confirmations, steps }: CheckedPlan): unknown => [
  start,
  confirmations,
  steps.map(({ run, ...step }) => step),
];

function withGrace(signal: AbortSignal): AbortSignal {
  const late = new AbortController();
  signal.addEventListener("abort", () => setTimeout(() => late.abort(signal.reason), GRACE_MS).unref());
  return late.signal;
}

export class RunnablePlan implements Plan {
  readonly title: string;
  readonly steps: readonly Row[];
  readonly confirmations: readonly string[];
  readonly automatic: boolean;
  state: Plan["state"] = "proposed";
  problem: string | undefined;
  conflicts: readonly string[] = [];
  readonly #checked: CheckedPlan;
  readonly #owner: PlanOwner;
  #journal: Journal | undefined;

  constructor(checked: CheckedPlan, owner: PlanOwner) {
    this.#checked = checked;
    this.#owner = owner;
    this.title = checked.title;
    this.confirmations = checked.confirmations;
    this.automatic = checked.automatic;
    this.steps = checked.steps.map(({ type, text, diffs = [], pictures = [] }) => ({
      type,
      text,
      diffs,
      pictures,
      status: "pending",
      output: "",
    }));
  }

  get undoNotes(): string[] | undefined {
    if (!this.#journal || (this.state !== "done" && this.state !== "failed")) return undefined;
    const { origin, files } = this.#journal;
    const published = this.steps.some(
      ({ type, status }) => PUBLISHING.includes(type) && status !== "skipped",
    );
    return [
      `Back to ${origin}, with the index, files and refs as they were.`,
      ...(published ? ["Pushed commits and opened pull requests stay on the remote."] : []),
      ...(files.uncovered.length > 0 ? [`Not covered: ${nameFiles(files.uncovered)}.`] : []),
    ];
  }

  dismiss(): void {
    this.#expect("proposed");
    this.#become("dismissed");
  }

  async run(options: RunPlanOptions = {}): Promise<void> {
    this.#expect("proposed");
    if (this.confirmations.length > 0 && !options.confirmed)
      throw new ShijimiError("needs-confirmation", `Ask the user first. ${this.confirmations.join(" ")}`);
    options.signal?.throwIfAborted();
    const { repository } = this.#owner;
    await this.#owner.alone(options, async (signal) => {
      this.#become("running");
      try {
        const store = await CheckpointStore.open({ root: repository.root });
        const before = await readGitState(repository);
        const recording = await store.begin({ label: this.title });
        let files: Checkpoint;
        try {
          const fresh = await this.#recheck(withGrace(signal));
          if (!fresh) return this.#become("stale");
          await this.#perform(fresh, signal);
        } finally {
          files = await recording.end();
        }
        this.#journal = {
          store,
          files,
          before,
          after: await readGitState(repository),
          origin: await this.#name(before),
        };
        if (this.#outcome === "failed")
          this.conflicts = (await readStatus(repository, ["-uno"], {})).unmerged;
      } catch (error) {
        this.#become(this.steps[0]!.status === "pending" ? "proposed" : this.#outcome);
        throw error;
      }
      await this.#settle(this.#outcome);
      await this.#owner.summarise(this, signal);
    });
  }

  undo(): Promise<void> {
    return this.#travel(true);
  }

  redo(): Promise<void> {
    return this.#travel(false);
  }

  get #outcome(): "done" | "failed" {
    return this.steps.every(({ status }) => status === "done") ? "done" : "failed";
  }

  get #paths(): string[] {
    return this.#journal?.files.files.flatMap(({ path, oldPath }) => [path, oldPath ?? path]) ?? [];
  }

  #expect(...states: Plan["state"][]): void {
    if (!states.includes(this.state)) throw new ShijimiError("wrong-state", `The plan is ${this.state}.`);
  }

  #become(state: Plan["state"]): void {
    this.state = state;
    this.#owner.changed();
  }

  async #name({ branch, commit }: GitState): Promise<string> {
    const place = branch?.replace("refs/heads/", "") ?? "a detached HEAD";
    if (!commit) return `${place} before its first commit`;
    const { text } = await this.#owner.repository.run(["log", "-1", "--format=%h “%s”", commit], {
      paths: [],
    });
    return `${place} at ${text}`;
  }

  async #recheck(deadline: AbortSignal): Promise<CheckedPlan | undefined> {
    try {
      const fresh = await this.#owner.check(this.#checked.source, deadline);
      if (isDeepStrictEqual(shown(fresh), shown(this.#checked))) return fresh;
      this.problem = "The repository has changed since the plan was made.";
    } catch (error) {
      if (errorCode(error) !== "plan-refused") throw error;
      this.problem = errorMessage(error);
    }
    return undefined;
  }

  async #perform({ steps, edits }: CheckedPlan, signal: AbortSignal): Promise<void> {
    const fileRows = this.steps.filter((_row, index) => !steps[index]!.run);
    const batches = [
      { rows: fileRows, run: (): Promise<string | void> => writeEdits(this.#owner.repository.root, edits) },
      ...steps.flatMap(({ run }, index) => (run ? { rows: [this.steps[index]!], run } : [])),
    ];
    let stopped = false;
    for (const { rows, run } of batches) {
      const mark = (status: Row["status"], output = ""): void => {
        for (const row of rows) row.status = status;
        const lines = output
          .replace(/Rebasing \(\d+\/\d+\)\r/g, "")
          .split(/[\r\n]+/)
          .filter((line) => !line.startsWith("hint:"));
        if (rows.length > 0) rows.at(-1)!.output = lines.slice(-MAX_OUTPUT_LINES).join("\n");
        this.#owner.changed();
      };
      if (stopped || signal.aborted) {
        mark("skipped");
        continue;
      }
      mark("running");
      try {
        mark("done", (await run(signal)) ?? "");
      } catch (error) {
        mark("failed", errorMessage(error));
        stopped = true;
      }
    }
  }

  async #travel(back: boolean): Promise<void> {
    this.#expect(...(back ? (["done", "failed"] as const) : (["undone"] as const)));
    if (!this.#journal) throw new ShijimiError("wrong-state", "No checkpoint of the plan could be saved.");
    const { store, files, before, after } = this.#journal;
    const { repository, host } = this.#owner;
    await this.#owner.alone({}, async () => {
      const unsaved = (await unsavedFiles(repository.root, host)).find((path) => this.#paths.includes(path));
      if (unsaved) throw new ShijimiError("unsaved", `${unsaved} has unsaved edits. Save it first.`);
      await restoreGitState(repository, back ? after : before, back ? before : after, async (direction) => {
        if (files.files.length === 0) return;
        const { conflicts } = await (back === (direction === "forward")
          ? store.undo(files.id)
          : store.redo(files.id));
        if (conflicts.length > 0)
          throw new ShijimiError(
            "undo-conflict",
            `The same lines of ${nameFiles(conflicts)} have changed again. Nothing was changed.`,
          );
      });
      await this.#settle(back ? "undone" : this.#outcome);
    });
  }

  async #settle(state: Plan["state"]): Promise<void> {
    const { repository, host } = this.#owner;
    this.#become(state);
    this.#owner.settled(this);
    const changed = new Set(this.#paths.map((path) => realPath(join(repository.root, path))));
    for (const { path } of (await host?.documents()) ?? [])
      if (changed.has(realPath(path))) await host?.reload?.(path);
  }
}

/** What became of a plan, for the model. */
export function describeResult({ title, state, steps, conflicts, problem }: Plan): string {
  const outcome = {
    proposed: "has not been run",
    dismissed: "was dismissed by the user",
    stale: `was not run (${problem})`,
    running: "is running",
    done: "ran to the end",
    failed: "stopped early",
    undone: "ran, and the user then undid it",
  }[state];
  return [
    `The plan "${title}" ${outcome}:`,
    ...steps.map(
      ({ text, status, output }) => `- ${status}: ${text.split("\n", 2).join(" ")}${output && `\n${output}`}`,
    ),
    ...(state === "failed" && conflicts.length > 0
      ? [`Left in conflict, to be resolved: ${nameFiles(conflicts)}`]
      : []),
  ].join("\n");
}
