import { readdir } from "node:fs/promises";
import { errorCode, errorMessage } from "../../conventions.ts";
import type { FileEdit } from "../../git/edits.ts";
import type { Repository } from "../../git/repository.ts";
import { actionKinds, type Approval } from "../settings.ts";
import { type Action, ACTIONS, type ActionType, parsePlan, refuse } from "./actions.ts";
import { type FileAction, FileSteps } from "./file-steps.ts";
import { type CheckedStep, type Checks, Forecast, type PlanContext } from "./forecast.ts";
import { HISTORY_CHECKS } from "./history-steps.ts";
import { LOCAL_CHECKS } from "./local-steps.ts";
import { REMOTE_CHECKS } from "./remote-steps.ts";

type GitActionType = Exclude<ActionType, FileAction["type"]>;
const CHECKS: Checks<GitActionType> = { ...LOCAL_CHECKS, ...HISTORY_CHECKS, ...REMOTE_CHECKS };
const RUNS_UNASKED: Record<Approval, string[]> = {
  ask: [],
  "auto-safe": ["safe"],
  "auto-all": ["safe", "normal"],
};

export interface CheckedPlan {
  /** As the model wrote it, to be checked again before the first write. */
  readonly source: unknown;
  readonly title: string;
  /** The branch and commit that it was checked on. */
  readonly start: string;
  readonly steps: readonly (CheckedStep & { readonly type: ActionType })[];
  readonly edits: readonly FileEdit[];
  readonly confirmations: readonly string[];
  readonly automatic: boolean;
}

const isFileAction = (action: Action): action is FileAction => ACTIONS[action.type].kind === "files";

function checkGit<Type extends GitActionType>(
  action: Action<Type> & { type: Type },
  forecast: Forecast,
): CheckedStep | Promise<CheckedStep> {
  return CHECKS[action.type](action, forecast);
}

/** Whether git has a hook here, in its folder of hooks or in its settings. */
async function hasHooks(repository: Repository): Promise<boolean> {
  const [folder, configured] = await Promise.all([
    // An untrusted git is told of no hooks.
    repository.run(["rev-parse", "--path-format=absolute", "--git-path", "hooks"], { trusted: true }),
    repository.run(["config", "--get-regexp", String.raw`^hook\..*\.command$`], { accept: [0, 1] }),
  ]);
  const names = await readdir(folder.text).catch(() => []);
  return configured.text !== "" || names.some((name) => !name.includes("."));
}

/** Checks a plan against the repository as it is now, and writes nothing. Throws `plan-refused`. */
export async function checkPlan(source: unknown, context: PlanContext): Promise<CheckedPlan> {
  const kinds = actionKinds(context.settings);
  const { title, actions } = parsePlan(source, kinds);
  const forecast = await Forecast.of(context);
  const start = `${forecast.headName} ${forecast.head.commit}`;
  const files = new FileSteps(forecast);
  const steps: (CheckedStep & { type: ActionType })[] = [];
  for (const [index, action] of actions.entries()) {
    try {
      if (isFileAction(action) && steps.some(({ run }) => run)) refuse("steps on files must come first.");
      steps.push({
        type: action.type,
        ...(await (isFileAction(action) ? files.check(action) : checkGit(action, forecast))),
      });
    } catch (error) {
      if (errorCode(error) === undefined) throw error;
      refuse(`Step ${index + 1}: ${errorMessage(error)}`);
    }
  }
  files.finish();
  const { approval = "ask" } = context.settings;
  // A hook runs the project's own scripts, which this plan or an earlier one may have written unseen.
  const writesUnasked = approval === "auto-all" && kinds.includes("files");
  const runsUnseenCode =
    writesUnasked && !actions.every(isFileAction) && (await hasHooks(context.repository));
  const confirmations = [...forecast.confirmations];
  const automatic =
    confirmations.length === 0 &&
    !runsUnseenCode &&
    actions.every(({ type }) => RUNS_UNASKED[approval].includes(ACTIONS[type].risk));
  return { source, title, start, steps, edits: files.edits, confirmations, automatic };
}
