import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { statIfAny } from "../../git/edits.js";
import type { Repository } from "../../git/repository.js";
import type { EditorHost } from "../../host/host.js";
import { isWithin, realPath } from "../../system/real-path.js";
import { isSecretPath } from "../../secrets/paths.js";
import { type Exclusion, EXCLUSION_WORDS, exclusionByContent, exclusionByName } from "./exclusions.js";
import { describeCommit, historyCommit } from "./history.js";
import { readInto, type Sources } from "./sources.js";

export const MAX_PINS = 8;
const MAX_OUTSIDE_BYTES = 512_000;

/** Lines of a file: 1-based, and both ends are included. */
export interface LineRange {
  readonly start: number;
  readonly end: number;
}

/** Something to read first. A path is absolute, or relative to the root. */
export type Pin = { readonly path: string; readonly lines?: LineRange } | { readonly commit: string };

/** Why a pin cannot be read. */
export interface PinRefusal {
  readonly reason: Exclusion | "no-such-commit" | "too-many";
  readonly message: string;
}

/** The path within `root`, with `/`, if it is there. */
export function within(root: string, path: string): string | undefined {
  return isWithin(root, path) ? relative(root, path).split(sep).join("/") : undefined;
}

const refuse = (path: string, reason: Exclusion, detail = ""): PinRefusal => ({
  reason,
  message: `${path} ${EXCLUSION_WORDS[reason]}${detail}, so it is not sent`,
});

/** The pin in its one true spelling: a full commit id, a path relative to the root, or a real path outside it. */
export async function locatePin(repository: Repository, pin: Pin): Promise<Pin | PinRefusal> {
  if ("commit" in pin) {
    const commit = await historyCommit(repository, pin.commit);
    return commit
      ? { commit }
      : { reason: "no-such-commit", message: `No branch or tag has a commit ${pin.commit}` };
  }
  const { root } = repository;
  const given = resolve(root, pin.path);
  if (isSecretPath(within(root, given) ?? given)) return refuse(pin.path, "secret");
  const real = realPath(given);
  const inner = within(root, real);
  if (inner !== undefined) return { ...pin, path: inner || "." };
  for (let folder = given; folder !== dirname(folder); folder = dirname(folder)) {
    if (realPath(folder) === root) return refuse(pin.path, "symlink");
  }
  return { ...pin, path: real };
}

/** The text of a located pin, secrets and all, under the name that the model knows it by. */
export async function readPin(
  sources: Sources,
  pin: Pin,
  host: EditorHost | undefined,
): Promise<{ name: string; text: string } | PinRefusal> {
  if ("commit" in pin)
    return { name: commitName(pin.commit), text: await describeCommit(sources, pin.commit) };
  const { path } = pin;
  const absolute = resolve(sources.repository.root, path);
  const file = isAbsolute(path) ? readOutside(path) : await sources.read(path);
  if ("reason" in file) {
    const { reason } = file;
    if (reason === "untracked" || reason === "missing") {
      const stats = await statIfAny(absolute).catch(() => undefined);
      if (!stats?.isFile()) return refuse(path, "missing", stats ? " (it is not a file)" : " (no such file)");
    }
    return refuse(path, reason, reason === "too-large" && isAbsolute(path) ? " (over 512 KB)" : "");
  }
  // The user pinned what they see, and a selection's line numbers are those of the unsaved text.
  const unsaved = sources.committedOnly && !isAbsolute(path) ? undefined : await host?.read(absolute);
  return { name: path, text: unsaved ?? file.text };
}

function readOutside(path: string): { text: string } | { reason: Exclusion } {
  const bytes = exclusionByName(path) ?? readInto(Buffer.alloc(MAX_OUTSIDE_BYTES + 1), path);
  if (typeof bytes === "string") return { reason: bytes };
  const reason = exclusionByContent(bytes);
  return reason ? { reason } : { text: new TextDecoder().decode(bytes) };
}

export const commitName = (commit: string): string => `git:${commit.slice(0, 10)}`;
