import { isUtf8 } from "node:buffer";
import { join } from "node:path";
import { ancestors, type FileContent, type FileEdit, readContent, statIfAny } from "../../git/edits.ts";
import { SECRET_MASK } from "../../secrets/mask.ts";
import { EXCLUSION_WORDS, exclusionByContent, exclusionsByPath } from "../evidence/exclusions.ts";
import { type Action, MAX_FILE_BYTES, refuse } from "./actions.ts";
import type { CheckedStep, Forecast } from "./forecast.ts";

const MAX_BATCH_BYTES = 2 * 2 ** 20;
const BOM = "\ufeff";

export type FileAction = Action<"edit" | "create" | "replace" | "delete">;

const toLf = (text: string): string => text.replaceAll("\r\n", "\n");
/** Gives `text` the line endings of `model`. */
const endingsOf = (model: string, text: string): string =>
  /^[^\n]*\r\n/.test(model) ? toLf(text).replaceAll("\n", "\r\n") : text;

/** Splits and joins, so `$&` is only text, and every byte outside the match stays. */
function edited(text: string, { path, oldText, newText, all }: Action<"edit">): string {
  const spellings = [endingsOf(text, oldText), toLf(oldText), endingsOf("\r\n", oldText)];
  const pieces = spellings.map((old) => text.split(old)).find(({ length }) => length > 1);
  if (!pieces) refuse(`${path} does not hold oldText.`);
  if (pieces.length > 2 && !all)
    refuse(`${path} holds oldText ${pieces.length - 1} times. Give more of the text around it.`);
  if ((pieces.length - 1) * newText.length > MAX_FILE_BYTES) refuse(`${path} would be too large.`);
  return pieces.join(endingsOf(text, newText));
}

function textAfter(before: string, action: Exclude<FileAction, { type: "delete" }>): string {
  const written = action.type === "edit" ? action.newText : action.content;
  if (written.includes(SECRET_MASK) && !before.includes(SECRET_MASK))
    refuse(`${action.path} would get the mask in place of a secret.`);
  if (action.type === "edit") return edited(before, action);
  return (before.startsWith(BOM) && !written.startsWith(BOM) ? BOM : "") + endingsOf(before, written);
}

/** The file steps of one plan, which are written all or none. */
export class FileSteps {
  readonly #forecast: Forecast;
  readonly #edits = new Map<string, FileEdit>();

  constructor(forecast: Forecast) {
    this.#forecast = forecast;
  }

  get edits(): FileEdit[] {
    return [...this.#edits.values()].filter(({ from, to }) => from ?? to);
  }

  async check(action: FileAction): Promise<CheckedStep> {
    const { path, type } = action;
    const { documents, settings } = this.#forecast.context;
    const earlier = this.#edits.get(path);
    const from = earlier ? earlier.from : await this.#read(path, type === "create");
    const now = earlier ? earlier.to : from;
    if (type === "create" ? now : !now) refuse(`${path} ${now ? "exists already" : "does not exist"}.`);
    if (type === "replace" && from && !documents.get(path)?.seenWhole)
      refuse(`${path} was not shown whole and unmasked, so it can only be edited.`);

    const before = now?.bytes.toString() ?? "";
    const after = type === "delete" ? undefined : textAfter(before, action);
    if (now && after === before) refuse(`${path} would not change.`);
    const to: FileContent | undefined =
      after === undefined ? undefined : { mode: "file", ...from, bytes: Buffer.from(after) };
    if (to && to.bytes.length > MAX_FILE_BYTES)
      refuse(`${path} would be larger than ${MAX_FILE_BYTES / 1024} KiB.`);
    if (path.toLowerCase() === settings.settingsFile?.path.toLowerCase())
      this.#forecast.confirmations.add(`It changes the repository's settings, ${path}.`);

    this.#edits.set(path, { path, from, to });
    if (this.edits.reduce((sum, edit) => sum + (edit.to?.bytes.length ?? 0), 0) > MAX_BATCH_BYTES)
      refuse(`a plan may write at most ${MAX_BATCH_BYTES / 2 ** 20} MiB.`);
    if (from) this.#forecast.modified.add(path);
    else if (to) this.#forecast.untracked.add(path);
    else this.#forecast.untracked.delete(path);
    return {
      text: `${type[0]!.toUpperCase()}${type.slice(1)} ${path}`,
      diffs: [{ path, before: now && before, after }],
    };
  }

  /** Checks what holds only of the files as all the steps leave them. */
  finish(): void {
    const file = this.#forecast.context.settings.settingsFile;
    const written = file && this.#edits.get(file.path)?.to;
    const fault = written && file.check(written.bytes.toString());
    if (fault) refuse(`${file.path} would not be valid: ${fault}`);
  }

  async #read(path: string, creating: boolean): Promise<FileContent | undefined> {
    const { repository, documents } = this.#forecast.context;
    // Some file systems take ".git." and "git~1" for .git, and a colon for a drive or a stream.
    if (
      /[\\:]/.test(path) ||
      path.split("/").some((part) => /^(?:\.{0,2}|\.git[. ]*|git~\d)$/i.test(part.replace(/\p{Cf}/gu, "")))
    )
      refuse(`${path} is not a plain path inside the repository.`);
    const reason = (await exclusionsByPath(repository, [path])).get(path);
    if (reason) refuse(`${path} ${EXCLUSION_WORDS[reason]}.`);
    this.#forecast.requireSaved([path]);
    for (const folder of ancestors(path)) {
      const stats = await statIfAny(join(repository.root, folder));
      if (stats?.isDirectory() === false || this.#edits.get(folder)?.to) refuse(`${folder} is not a folder.`);
      if (await statIfAny(join(repository.root, folder, ".git")))
        refuse(`${path} belongs to another repository.`);
    }
    const stats = await statIfAny(join(repository.root, path));
    if (!stats) return undefined;
    if (stats.isSymbolicLink()) refuse(`${path} is a symbolic link.`);
    if (creating || !stats.isFile()) refuse(`${path} ${creating ? "exists already" : "is not a file"}.`);
    const document = documents.get(path);
    if (!document?.shown.size) refuse(`${path} has not been read.`);
    if (stats.size > MAX_FILE_BYTES) refuse(`${path} is larger than ${MAX_FILE_BYTES / 1024} KiB.`);
    if (!(stats.mode & 0o200)) refuse(`${path} is read-only.`);
    const content = await readContent(repository.root, path);
    if (!content || !isUtf8(content.bytes) || exclusionByContent(content.bytes))
      refuse(`${path} is not UTF-8 source text.`);
    if (toLf(new TextDecoder().decode(content.bytes)) !== document.original)
      refuse(`${path} has changed since it was read.`);
    return content;
  }
}

/** Adds patterns to the top `.gitignore`, whatever its encoding and line endings. */
export async function withPatterns(
  root: string,
  patterns: readonly string[],
): Promise<FileEdit & { to: FileContent }> {
  const from = await readContent(root, ".gitignore");
  if (from?.mode === "symlink") refuse(".gitignore is a symbolic link.");
  const text = from?.bytes.toString() ?? "";
  const present = new Set(toLf(text).split("\n"));
  const lines = [...new Set(patterns)].filter((pattern) => !present.has(pattern)).map((line) => `${line}\n`);
  if (lines.length > 0 && /[^\n]$/.test(text)) lines.unshift("\n");
  const bytes = Buffer.concat([from?.bytes ?? Buffer.alloc(0), Buffer.from(endingsOf(text, lines.join("")))]);
  return { path: ".gitignore", from, to: { mode: "file", ...from, bytes } };
}
