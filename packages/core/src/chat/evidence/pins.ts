import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { statIfAny } from "../../git/edits.ts";
import type { Repository } from "../../git/repository.ts";
import { diffSequences } from "../../git/sequence-diff.ts";
import type { EditorHost } from "../../host/host.ts";
import { isWithin, realPath } from "../../system/real-path.ts";
import { isSecretPath } from "../../secrets/paths.ts";
import { type Exclusion, EXCLUSION_WORDS, exclusionByContent, exclusionByName } from "./exclusions.ts";
import { describeCommit, historyCommit } from "./history.ts";
import { MAX_SOURCE_BYTES, readInto, type Sources } from "./sources.ts";

export const MAX_PINS = 8;
const MAX_OUTSIDE_BYTES = 512_000;

/** Lines of a file: 1-based, and both ends are included. */
export interface LineRange {
  readonly start: number;
  readonly end: number;
}

/**
 * Something to read first. A path is absolute, or relative to the root. `lines` are those that the user sees when
 * pinning, unsaved edits included, and the pin stays on their text when it moves.
 */
export type Pin = { readonly path: string; readonly lines?: LineRange } | { readonly commit: string };

/** Why a pin cannot be read. */
export interface PinRefusal {
  readonly reason: Exclusion | "no-such-commit" | "no-such-lines" | "too-many";
  readonly message: string;
}

/** A located pin, and the text whose lines it counts. */
export interface HeldPin {
  readonly pin: Pin;
  readonly counted?: string | undefined;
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

/** The editor's text of a file, which it may have opened through a link. */
async function readOpen(host: EditorHost | undefined, real: string): Promise<string | undefined> {
  const open = (await host?.documents())?.filter(({ path }) => realPath(path) === real);
  return host?.read((open?.find(({ dirty }) => dirty) ?? open?.[0])?.path ?? real);
}

export async function holdPin(root: string, pin: Pin, host: EditorHost | undefined): Promise<HeldPin> {
  if (!("path" in pin && pin.lines)) return { pin };
  const path = resolve(root, pin.path);
  const unsaved = await readOpen(host, path);
  if (unsaved !== undefined) return { pin, counted: unsaved };
  const bytes = readInto(Buffer.allocUnsafe(MAX_SOURCE_BYTES + 1), path);
  return { pin, counted: typeof bytes === "string" ? undefined : new TextDecoder().decode(bytes) };
}

/** Where `lines` of one text are in another. A changed line stands for what took its place. */
function movedLines(lines: LineRange, from: string, to: string): LineRange | undefined {
  let { start, end } = lines;
  for (const hunk of diffSequences(from.split(/\r?\n/), to.split(/\r?\n/))) {
    const [oldEnd, newEnd] = [hunk.beforeStart + hunk.beforeCount, hunk.afterStart + hunk.afterCount];
    if (lines.start > hunk.beforeStart)
      start = lines.start > oldEnd ? lines.start - oldEnd + newEnd : hunk.afterStart + 1;
    if (lines.end > hunk.beforeStart) end = Math.max(0, lines.end - oldEnd) + newEnd;
  }
  return start <= end ? { start, end } : undefined;
}

/** The text of a pin, secrets and all, under the name that the model knows it by, and its lines in that text. */
export async function readPin(
  sources: Sources,
  { pin, counted }: HeldPin,
  host: EditorHost | undefined,
): Promise<{ name: string; text: string; lines?: LineRange } | PinRefusal> {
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
  const committed = sources.committedOnly && !isAbsolute(path);
  // The user pinned what they see.
  const text = (committed ? undefined : await readOpen(host, absolute)) ?? file.text;
  if (!pin.lines) return { name: path, text };
  const lines = movedLines(pin.lines, counted ?? text, text);
  if (lines) return { name: path, text, lines };
  const why = committed ? "are not committed" : "have been deleted";
  return { reason: "no-such-lines", message: `The pinned lines of ${path} ${why}, so they are not sent` };
}

function readOutside(path: string): { text: string } | { reason: Exclusion } {
  const bytes = exclusionByName(path) ?? readInto(Buffer.alloc(MAX_OUTSIDE_BYTES + 1), path);
  if (typeof bytes === "string") return { reason: bytes };
  const reason = exclusionByContent(bytes);
  return reason ? { reason } : { text: new TextDecoder().decode(bytes) };
}

export const commitName = (commit: string): string => `git:${commit.slice(0, 10)}`;
