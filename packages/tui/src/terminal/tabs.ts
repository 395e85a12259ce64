import type { ActivityState } from "@shijimi/shell-integration";
import type { TerminalInfo } from "@shijimi/shell-integration/terminal";
import { lineWidth, shorten, shortenLine } from "../screen/cells.ts";
import { type Line, look, span, type Style, tabLabel } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";

const STATES: Record<Exclude<ActivityState, "unknown">, readonly [mark: string, style: Style]> = {
  running: ["◐", look.accent],
  waiting: ["?", { ...look.warning, bold: true }],
  done: ["●", look.success],
  failed: ["✗", look.error],
};
const MAX_NAME = 24;

/** A terminal's name, or that of the agent or program in it. */
export function titleOf({ name, program, activity, exit }: TerminalInfo): string {
  if (activity.agent) return activity.agent;
  return exit || program === name ? name : `${name}: ${program}`;
}

export interface Tab {
  readonly info: TerminalInfo;
  readonly current: boolean;
  readonly unread: boolean;
}

/** What is under the pointer in the tab bar: a terminal's id, or one of the buttons. */
export type TabTarget = { readonly id: string } | "new" | "menu";

function label({ info, current, unread }: Tab, index: number, focused: boolean): Line {
  const { state } = info.activity;
  const line = [tabLabel(`${index + 1} ${shorten(titleOf(info), MAX_NAME)}`, current, focused)];
  if (state !== "unknown")
    line.push(span(`${current && focused ? " " : ""}${STATES[state][0]} ${state} `, STATES[state][1]));
  else if (info.failure) line.push(span(`${current && focused ? " " : ""}✗ `, look.error));
  if (unread) line.push(span("• ", look.warning));
  return line;
}

/** Draws the bar, keeping the current tab in view, and returns what each of its columns leads to. */
export function drawTabs(
  bar: Surface,
  tabs: readonly Tab[],
  focused: boolean,
  status: Line,
): (TabTarget | undefined)[] {
  const targets: (TabTarget | undefined)[] = [];
  const labels = tabs.map((tab, index) => label(tab, index, focused));
  const buttons: [Line, TabTarget][] = [
    [[...(status.length > 0 ? [span(" "), ...status] : []), span(" + ", look.muted)], "new"],
    [[span(" … ", look.muted)], "menu"],
  ];
  const room = bar.width - lineWidth(buttons.flatMap(([line]) => line));
  const current = tabs.findIndex((tab) => tab.current);
  let first = 0;
  while (first < current && lineWidth(labels.slice(first, current + 1).flat()) > room) first++;
  bar.line(0, [], look.bar);
  let x = 0;
  const place = (line: Line, target: TabTarget): void => {
    bar.put(x, 0, line, look.bar);
    for (const end = x + lineWidth(line); x < end; x++) targets[x] = target;
  };
  for (let index = first; index < tabs.length && x < room; index++)
    place(shortenLine(labels[index]!, room - x), { id: tabs[index]!.info.id });
  x = Math.max(0, room);
  for (const [line, target] of buttons) place(line, target);
  targets.fill(undefined, Math.max(0, room), room + lineWidth(buttons[0]![0]) - " + ".length);
  return targets;
}
