/** Text by which to find a change, for sources that give no line number. Line endings are LF. */
export interface Landmark {
  /** What stands at the place: the old text before the edit, the new text after it. */
  readonly text: string;
  /** How many of its first lines are unchanged context. */
  readonly context?: number;
  /** `text` is whole lines, to be matched without regard to spaces at their ends. */
  readonly wholeLines?: boolean;
  /** With `wholeLines`: lines that come earlier, in order, such as the enclosing class and function. */
  readonly below?: readonly string[];
  /** A 0-based line at or just above the place. A match from there on is preferred. */
  readonly fromLine?: number;
  /** With `wholeLines`: the last match counts, not the first. */
  readonly last?: boolean;
}

/** One file that an agent is about to change, or has changed. */
export interface AgentEdit {
  /** Absolute. */
  readonly path: string;
  readonly phase: "before" | "after";
  /** The first changed line, 0-based, where the source knows it. */
  readonly line?: number;
  readonly landmark?: Landmark;
}

/** The fields of a JSON value; none if it is not an object. */
export function fields(value: unknown): Readonly<Record<string, unknown>> {
  return typeof value === "object" && value !== null ? (value as Record<string, unknown>) : {};
}

export function items(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

/** A JSON string with LF line endings; empty if the value is anything else. */
export function textOf(value: unknown): string {
  return typeof value === "string" ? value.replaceAll("\r\n", "\n") : "";
}

/** Both agents name their hook events alike. */
export function phaseOf(event: unknown): AgentEdit["phase"] | undefined {
  return event === "PreToolUse" ? "before" : event === "PostToolUse" ? "after" : undefined;
}
