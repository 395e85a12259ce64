import { plural } from "@shijimi/core";
import type { Plan, PlanStep, RefPicture } from "@shijimi/core/chat";
import { diffCard } from "../diff/card.ts";
import { type Line, look, type Span, span, type Style } from "../screen/style.ts";
import type { Block } from "../widgets/blocks.ts";

const DIFF_ROWS = 12;
const DIFFS_A_STEP = 3;

/** What a click on a span does. */
export type Button = "run" | "dismiss" | "diff" | "undo" | "redo" | "resolve" | "draft" | "example";
export type ButtonStyle = Style & { readonly button?: Button; readonly value?: string };

export function button(name: Button, text: string, value?: string): Span {
  const style: ButtonStyle = { ...look.accent, button: name, value };
  return span(text, style);
}

/** The room inside `page`. */
export const pagerWidth = (): number => Math.min(110, process.stdout.columns - 8);

const MARKS: Record<PlanStep["status"], Span> = {
  pending: span("○ ", look.muted),
  running: span("◐ ", look.accent),
  done: span("● ", look.success),
  failed: span("✗ ", look.error),
  skipped: span("- ", look.muted),
};

/** Commits on a line that runs from one ref into another. Those that the plan has yet to make are hollow. */
function pictureLines({ from, to, commits, total }: RefPicture): Line[] {
  const row = (...spans: Span[]): Line => [span("  "), ...spans];
  const rest = total - commits.length;
  return [
    row(span("╭ ", look.muted), span(from, look.bold)),
    ...commits.map(({ id, subject }) =>
      row(span(id ? "● " : "○ ", look.accent), span(`${id ?? "new"} `, look.muted), span(subject)),
    ),
    ...(rest > 0 || total === 0
      ? [row(span(`┆ ${total > 0 ? plural(rest, "more commit") : "no new commit"}`, look.muted))]
      : []),
    row(span("╰▶ ", look.muted), span(to, look.bold)),
  ];
}

const drawn = new WeakMap<PlanStep, { width: number; lines: Line[] }>();

/** A step's diffs and pictures, which never change. */
function figures(step: PlanStep, width: number): Line[] {
  if (drawn.get(step)?.width !== width) {
    const hidden = step.diffs.length - DIFFS_A_STEP;
    const lines = [
      ...step.diffs.slice(0, DIFFS_A_STEP).flatMap((diff) => diffCard(diff, width, DIFF_ROWS)),
      ...(hidden > 0 ? [[span(`… ${plural(hidden, "more file")}`, look.muted)]] : []),
      ...step.pictures.flatMap(pictureLines),
    ];
    drawn.set(step, { width, lines });
  }
  return drawn.get(step)!.lines;
}

function stepBlocks(step: PlanStep, width: number): Block[] {
  const { text, status, output } = step;
  const [first = "", ...message] = text.split("\n");
  const note = status === "skipped" ? [span(" (skipped)", look.muted)] : [];
  const lines = figures(step, width);
  return [
    {
      lines: [
        [MARKS[status], span(first), ...note],
        ...message.map((line) => [span(`  ${line}`, { italic: true })]),
      ],
    },
    ...(lines.length > 0 ? [{ lines, clip: true }] : []),
    ...(output
      ? [{ lines: [[span(output.replace(/^/gm, "  "), status === "failed" ? look.error : look.muted)]] }]
      : []),
  ];
}

function footer(plan: Plan): Line {
  const { state, problem, conflicts, steps, undoNotes } = plan;
  const buttons = (...pairs: [Button, string][]): Span[] =>
    pairs.flatMap(([name, text]) => [button(name, `[${text}]`), span(" ")]);
  const undo = undoNotes ? buttons(["undo", "Undo plan"]) : [];
  switch (state) {
    case "proposed":
      return [
        ...buttons(["run", "Run"], ["dismiss", "Dismiss"]),
        ...(steps.some(({ diffs }) => diffs.length > 0) ? buttons(["diff", "Diffs"]) : []),
      ];
    case "running":
      return [span("Running…", look.accent)];
    case "done":
      return [span("Done. ", look.success), ...undo];
    case "failed":
      return [
        span("Stopped. ", look.error),
        ...buttons(conflicts.length > 0 ? ["resolve", "Resolve conflicts"] : ["draft", "Ask why"]),
        ...undo,
      ];
    case "undone":
      return [span("Undone. ", look.muted), ...buttons(["redo", "Redo"])];
    case "stale":
      return [span(`Not run. ${problem}`, look.warning)];
    case "dismissed":
      return [span("Dismissed.", look.muted)];
  }
}

/** A plan's card: one row a step, and what can be done with it. */
export function planBlocks(plan: Plan, width: number): Block[] {
  const warnings =
    plan.state === "proposed" ? plan.confirmations.map((text) => [span(`! ${text}`, look.warning)]) : [];
  return [
    { lines: [[span("Plan: ", look.muted), span(plan.title, look.bold)]] },
    ...plan.steps.flatMap((step) => stepBlocks(step, width)),
    { lines: [...warnings, footer(plan)], gap: true },
  ];
}
