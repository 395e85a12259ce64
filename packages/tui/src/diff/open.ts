// How other features open diff mode. It loads at first use, so importing this costs nothing.
import type { ChangeSet, Checkpoint } from "@shijimi/core/git";
import type { App } from "../app/app.ts";
import { diffMode } from "./feature.ts";
import type { DiffSource, DiffView } from "./view.ts";

export interface ShowOptions {
  /** The file or folder to start at: absolute, or from the root. */
  readonly path?: string | undefined;
  /**
   * The user did not ask just now. The keyboard is not taken from a terminal or from someone typing, and a
   * user at work in the editor is only told.
   */
  readonly passive?: boolean;
}

/** Opens diff mode on any source, in place of the one that is open. */
export async function showDiff(
  app: App,
  source: DiffSource,
  options: Pick<ShowOptions, "path"> = {},
): Promise<DiffView> {
  return (await diffMode(app)).show(source, options);
}

/** Opens diff mode on the changes since HEAD, or since `base`. */
export async function showChanges(
  app: App,
  options: ShowOptions & { readonly base?: string } = {},
): Promise<void> {
  await (await diffMode(app)).showCommit(options.base, options);
}

/** Opens diff mode on what one turn changed. Passive unless told otherwise. */
export async function showCheckpoint(
  app: App,
  checkpoint: Checkpoint,
  options: ShowOptions = {},
): Promise<void> {
  await (await diffMode(app)).showCheckpoint(checkpoint, { passive: true, ...options });
}

/** What differs between a commit and the working tree, for {@link DiffSource.changes}. */
export async function changesSince(app: App, base: string | undefined): Promise<ChangeSet> {
  const { Repository, workingChanges } = await import("@shijimi/core/git");
  return workingChanges(await Repository.open({ root: app.root }), { base, trusted: app.trusted });
}
