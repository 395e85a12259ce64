/** A family of actions that is switched on or off as one. */
export type ActionKind = "files" | "git" | "remote";

/**
 * Which plans run without being asked: none; those that only stage, unstage, ignore, branch, tag or fetch;
 * or all that neither discard, delete nor publish anything. While files can be written unasked, a plan that would
 * run the repository's hooks asks too.
 */
export type Approval = "ask" | "auto-safe" | "auto-all";

/** Makes a link of `prefix` and a number, such as `APP-12`. In `url`, `{id}` stands for the number. */
export interface TicketLink {
  readonly prefix: string;
  readonly url: string;
}

/** What a repository says of itself. None of it can loosen a guard. */
export interface RepositoryConventions {
  /** Branches that a push asks about first, besides `main` and `master`. `*` stands for any text. */
  readonly protectedBranches?: readonly string[];
  /** Shown, and confirmed, before each push. */
  readonly checklist?: readonly string[];
  readonly tickets?: readonly TicketLink[];
}

/** The file in which a repository states its conventions, so that the model can edit it correctly. */
export interface SettingsFile {
  /** Relative to the root. A plan that edits it always asks. */
  readonly path: string;
  /** A JSON Schema of what it may hold. */
  readonly schema: object;
  /** What is wrong with this text, if anything. */
  readonly check: (text: string) => string | undefined;
}

/** How chat behaves. */
export interface ChatSettings {
  /** Read HEAD and nothing of the working tree. Default: false. */
  readonly committedOnly?: boolean;
  /** The kinds of action that the model is told of and may propose. Default: `["git"]`. */
  readonly actions?: readonly ActionKind[];
  /** Default: `ask`. */
  readonly approval?: Approval;
  readonly conventions?: RepositoryConventions;
  readonly settingsFile?: SettingsFile;
}

export const actionKinds = (settings: ChatSettings): readonly ActionKind[] => settings.actions ?? ["git"];

export function checkSettings(settings: ChatSettings): ChatSettings {
  const check = (name: string, value: string, known: readonly (Approval | ActionKind)[]): void => {
    if (!known.some((each) => each === value))
      throw new RangeError(`${name} must be one of ${known.join(", ")}, not ${value}`);
  };
  check("approval", settings.approval ?? "ask", ["ask", "auto-safe", "auto-all"]);
  for (const kind of actionKinds(settings)) check("An action", kind, ["files", "git", "remote"]);
  return settings;
}
