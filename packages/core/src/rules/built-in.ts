import { plural } from "../text/plural.ts";
import type { CommandFailure, Facts } from "./facts.ts";
import { defineRule, type SuggestionOf } from "./rule.ts";

/** How many names a reason spells out. */
const NAMED = 3;

function list(names: readonly string[]): string {
  const rest = names.length - NAMED;
  return names.slice(0, NAMED).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

function describeFailure({ command, exitCode }: CommandFailure): string {
  const subject = command ? `\`${command}\`` : "A command";
  return exitCode ? `${subject} exited with ${exitCode}` : `${subject} reported failing tests`;
}

/** The rules that shijimi ships, highest priority first. */
export const builtInRules = [
  defineRule("apply-fix", ({ proposedFix: fix }: Facts) => {
    if (!fix) return undefined;
    return { title: "Apply the proposed fix?", reason: fix.summary, key: fix.id, data: fix };
  }),

  defineRule("resolve-conflicts", ({ conflicts: paths }: Facts) => {
    if (!paths?.length) return undefined;
    return { title: "Resolve conflicts?", reason: `Conflicts in ${list(paths)}`, data: { paths } };
  }),

  // Keyed by terminal alone, so a dismissal outlasts further failures there.
  defineRule("investigate-failure", ({ failures }: Facts) =>
    failures?.map((failure) => ({
      title: "Investigate the failure?",
      reason: describeFailure(failure),
      key: failure.terminalId,
      data: failure,
    })),
  ),

  defineRule("fix-errors", ({ diagnostics }: Facts) => {
    const errors = diagnostics?.filter(({ severity }) => severity === "error");
    if (!errors?.length) return undefined;
    const files = new Set(errors.map(({ path }) => path)).size;
    return {
      title: `Fix ${plural(errors.length, "error")}?`,
      reason: `Language servers report errors in ${plural(files, "file")}`,
      data: { errors },
    };
  }),

  defineRule("create-pr", ({ branch, pullRequest }: Facts) => {
    if (!branch?.ahead || pullRequest !== null) return undefined;
    return {
      title: "Create a pull request?",
      reason: `${branch.name} is ${plural(branch.ahead, "commit")} ahead of ${branch.defaultBranch}`,
      key: branch.name,
      data: branch,
    };
  }),

  defineRule("review-pr", ({ pullRequest: pr, reviewing }: Facts) => {
    if (!pr || reviewing === pr.number) return undefined;
    const reason = `#${pr.number} is open: ${pr.title}`;
    return { title: "Switch to review mode?", reason, key: `${pr.number}`, data: pr };
  }),

  defineRule("ai-review", ({ reviewing: number }: Facts) => {
    if (number === undefined) return undefined;
    const reason = `Diff mode shows #${number}`;
    return { title: "Have AI review this PR?", reason, key: `${number}`, data: { number } };
  }),

  defineRule("investigate-checks", ({ pullRequest: pr }: Facts) => {
    if (!pr?.failingChecks.length) return undefined;
    const reason = `Failing on #${pr.number}: ${list(pr.failingChecks.map(({ name }) => name))}`;
    return { title: "Investigate failing checks?", reason, key: pr.head, data: pr };
  }),

  defineRule("address-comments", ({ pullRequest: pr }: Facts) => {
    const count = pr?.unresolvedThreads.length;
    if (!count) return undefined;
    return {
      title: `Address ${plural(count, "review comment")}?`,
      reason: `#${pr.number} has ${plural(count, "unresolved thread")}`,
      key: `${pr.number}`,
      data: pr,
    };
  }),

  defineRule("agent-waiting", ({ waitingAgents }: Facts) =>
    waitingAgents?.map((agent) => ({
      title: `${agent.name} is waiting for you`,
      reason: "It needs input in another terminal",
      key: agent.terminalId,
      data: agent,
    })),
  ),

  defineRule("trust-workspace", ({ heldBack }: Facts) => {
    if (!heldBack?.length) return undefined;
    return { title: "Trust this workspace?", reason: `Held back: ${list(heldBack)}`, data: { heldBack } };
  }),
] as const;

/** One of {@link builtInRules}. */
export type BuiltInRule = (typeof builtInRules)[number];

/** A suggestion of a built-in rule. Narrow on `id` to get its `data`. */
export type BuiltInSuggestion = SuggestionOf<BuiltInRule>;
