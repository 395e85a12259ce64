import type { OscMessage, ProgramState } from "./osc/events.ts";

/** `unknown` is an open terminal that has said nothing. Silence never means `done`. */
export type ActivityState = "running" | "waiting" | "done" | "failed" | "unknown";

/** What the program in a terminal is doing, and how that is known. */
export interface Activity {
  readonly state: ActivityState;
  readonly reason: string;
  /** "Claude Code", "Codex", or the name that another program gave. */
  readonly agent?: string | undefined;
}

const FROM_PROGRAM: Record<ProgramState, ActivityState> = {
  working: "running",
  blocked: "waiting",
  done: "done",
  error: "failed",
  idle: "unknown",
  clear: "unknown",
};
const AGENTS = new Map([
  ["claude-code", "Claude Code"],
  ["claude", "Claude Code"],
  ["codex", "Codex"],
]);
/** When several parts of a program report, the first of these that any is in wins. */
const URGENCY: readonly ActivityState[] = ["waiting", "running", "failed", "done", "unknown"];
const MAX_REPORTS = 32;
const MAX_TEXT = 200;
const SILENT: Activity = { state: "unknown", reason: "nothing has been reported" };

const isOutcome = (state: ActivityState): boolean => state === "done" || state === "failed";

/** The OSC 7501 sequence by which a script reports `state` to its terminal. */
export function activitySequence(state: ActivityState): string {
  const word = Object.entries(FROM_PROGRAM).findLast(([, meaning]) => meaning === state)?.[0];
  if (!word)
    throw new RangeError(`The state "${state}" is not one of: running, waiting, done, failed, unknown`);
  return `\x1b]7501;state=${word}\x1b\\`;
}

function fromTitle(title: string, command: string): Activity | undefined {
  const started = AGENTS.get(/\b(claude|codex)\b/.exec(command)?.[1] ?? "");
  if (/^[◐◑] /.test(title))
    return { state: "running", reason: "its title shows a spinner", agent: "Claude Code" };
  if (title.startsWith("✳ "))
    return { state: "unknown", reason: "its title means idle or waiting", agent: "Claude Code" };
  if (/^\[ [!.] \] Action Required/.test(title))
    return { state: "waiting", reason: "its title asks for action", agent: "Codex" };
  if (/^[\u2801-\u28ff] /.test(title))
    return { state: "running", reason: "its title shows a spinner", agent: started ?? "Codex" };
  return undefined;
}

/** Works out a terminal's activity from its events. Explicit reports outrank title markers. */
export class ActivityTracker {
  readonly #reports = new Map<string, Activity>();
  #title: Activity | undefined;
  #command = "";

  get activity(): Activity {
    const reports = [...this.#reports.values()];
    const [report] = reports.sort((a, b) => URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state));
    return report ?? this.#title ?? SILENT;
  }

  /** Takes an event of `OscParser`, or of `CommandTracker`'s `osc`. Those that say nothing of activity are ignored. */
  handle(event: OscMessage): void {
    if (event.type === "title") this.#title = fromTitle(event.title, this.#command);
    else if (event.type === "command-line") this.#command = event.command;
    else if (event.type === "command-start") {
      this.#command = event.command ?? this.#command;
      this.#forget(({ state }) => isOutcome(state));
    } else if (event.type === "command-end") {
      // What was killed cannot take back its last word. Otherwise a script's report is meant to outlast it.
      const killed = (event.exitCode ?? 0) > 128;
      this.#forget(({ state, agent }) => (agent !== undefined || killed) && !isOutcome(state));
      this.#title = undefined;
      this.#command = "";
    } else if (event.type === "status") {
      const { state, id = "", app, kind, message } = event;
      if (state === "clear") {
        if (id) this.#reports.delete(id);
        else this.#reports.clear();
      } else if (this.#reports.has(id) || !id || this.#reports.size < MAX_REPORTS) {
        const agent = app && (AGENTS.get(app) ?? app.slice(0, MAX_TEXT));
        const detail = (message || kind)?.slice(0, MAX_TEXT);
        const said = `${agent ?? "a script"} reported ${state === "idle" ? state : FROM_PROGRAM[state]}`;
        this.#reports.set(id, {
          state: FROM_PROGRAM[state],
          reason: detail ? `${said}: ${detail}` : said,
          agent,
        });
      }
    }
  }

  #forget(stale: (report: Activity) => boolean): void {
    for (const [id, report] of this.#reports) if (stale(report)) this.#reports.delete(id);
  }
}
