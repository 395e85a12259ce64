import { isAbsolute, join, relative, sep } from "node:path";
import { errorMessage, plural, ShijimiError } from "@shijimi/core";
import type { ChangedFile, ChangeSet, FileDiff } from "@shijimi/core/git";
import type { App } from "../app/app.ts";
import { wrapText } from "../app/status-line.ts";
import type { View } from "../app/view.ts";
import type { Mouse } from "../screen/input.ts";
import { keyHints, type Line, look, span } from "../screen/style.ts";
import { contains, type Rect, type Surface } from "../screen/surface.ts";
import { pick } from "../widgets/picker.ts";
import { describeDiff, readableText } from "./describe.ts";
import { drawFileList, drawTitle, fileHeading, type FileRow } from "./file-list.ts";
import { countSpans } from "./painter.ts";
import { DiffPane, type Preferences } from "./pane.ts";
import type { Note, Side } from "./rows.ts";

/** From this width the file list stands beside the diff; below it, above. */
const SIDEBAR_FROM = 120;
const MAX_LIST_ROWS = 5;

/** What diff mode shows, and what another feature adds to it. */
export interface DiffSource {
  readonly title: string;
  /** Asked again whenever the files may have changed. */
  changes(): Promise<ChangeSet>;
  /** A key context that comes before `diff`. */
  readonly context?: string;
  readonly hints?: Line;
  /** What to draw among a file's lines. Call {@link DiffView.updateNotes} when the answer changes. */
  notes?(file: ChangedFile, diff: FileDiff): readonly Note[];
  /** A mark in the file list. */
  badge?(file: ChangedFile): Line | undefined;
  onClose?(): void;
}

/** Where the cursor or selection is. */
export interface DiffPlace {
  /** Relative to the root. */
  readonly path: string;
  readonly side: Side;
  /** 1-based and inclusive. Unknown when the cursor is on no line. */
  readonly start: number | undefined;
  readonly end: number | undefined;
  readonly note: Note | undefined;
}

/** The file on screen: its diff, or why that could not be read. */
interface Shown {
  readonly file: ChangedFile;
  readonly diff?: FileDiff;
  readonly pane?: DiffPane;
  readonly remarks: readonly string[];
}

const HINTS = keyHints(
  ["]c", "hunk"],
  ["]f", "file"],
  ["x", "revert"],
  ["u", "undo"],
  ["Enter", "edit"],
  ["s", "split"],
  ["q", "leave"],
);

/** Diff mode: a list of changed files, and one of them at a time. */
export class DiffView implements View {
  readonly source: DiffSource;
  readonly close: () => void;
  readonly mode = "DIFF";
  readonly wide = true;
  readonly contexts: readonly string[];
  readonly #app: App;
  readonly #preferences: Preferences;
  #changes: ChangeSet;
  #index = 0;
  #shown: Shown | undefined;
  /** Counts the loads begun, so that a slow one cannot replace a newer one. */
  #loads = 0;
  #refreshing: Promise<void> = Promise.resolve();
  #queued: Promise<void> | undefined;
  #list: (Rect & { readonly first: number }) | undefined;
  #body: Rect | undefined;
  #dragging = false;
  #stale = false;
  #inTerminal = false;

  constructor(app: App, source: DiffSource, changes: ChangeSet, preferences: Preferences, close: () => void) {
    this.source = source;
    this.close = close;
    this.#app = app;
    this.#preferences = preferences;
    this.#changes = changes;
    this.contexts = [...(source.context ? [source.context] : []), "diff", "diff-lines", "menu", "app"];
  }

  get hints(): Line {
    return this.source.hints ?? HINTS;
  }

  get changes(): ChangeSet {
    return this.#changes;
  }

  get files(): readonly ChangedFile[] {
    return this.#changes.files;
  }

  get diff(): FileDiff | undefined {
    return this.#shown?.diff;
  }

  get pane(): DiffPane | undefined {
    return this.#shown?.pane;
  }

  get place(): DiffPlace | undefined {
    if (!this.#shown) return undefined;
    const { file, pane } = this.#shown;
    const { side, lines } = pane?.selectedLines ?? { side: "after", lines: [] };
    const [start, end] = lines.length > 0 ? [lines[0]! + 1, lines.at(-1)! + 1] : [];
    return {
      path: file.path,
      side,
      start,
      end,
      note: pane?.row?.kind === "note" ? pane.row.note : undefined,
    };
  }

  absolute(path: string): string {
    return join(this.#changes.root, path);
  }

  /** Refuses where the lines on screen are a commit's, and not those of the files here. */
  requireFiles(): void {
    if (this.#changes.head)
      throw new ShijimiError(
        "not-checked-out",
        "These changes are not checked out, so they can only be read",
      );
  }

  /** Shows a file, given by an absolute path or one from the root. Returns whether it is one of the changed. */
  async showFile(path: string): Promise<boolean> {
    const name = (isAbsolute(path) ? relative(this.#changes.root, path) : path).replaceAll(sep, "/");
    const index = this.files.findIndex(
      (file) => file.path === name || file.oldPath === name || file.path.startsWith(name && `${name}/`),
    );
    if (index >= 0) await this.showIndex(index);
    return index >= 0;
  }

  async showIndex(index: number): Promise<void> {
    this.#index = Math.max(0, Math.min(index, this.files.length - 1));
    const file = this.files[this.#index];
    const load = ++this.#loads;
    const shown = file && (await this.#load(file));
    if (load !== this.#loads) return;
    const earlier = this.#shown?.file.path === file?.path ? this.#shown?.pane : undefined;
    this.#shown = shown;
    this.updateNotes();
    if (earlier) shown?.pane?.resume(earlier);
  }

  async moveFile(by: number): Promise<void> {
    const index = Math.max(0, Math.min(this.#index + by, this.files.length - 1));
    if (index !== this.#index) await this.showIndex(index);
    else this.#app.say(`This is the ${by > 0 ? "last" : "first"} file`);
  }

  /** Goes `by` hunks or notes on, or back if negative, into other files if need be. */
  async jump(by: number, kind: "changed" | "note"): Promise<void> {
    const direction = by > 0 ? 1 : -1;
    const hasAny = (file: ChangedFile): boolean => kind === "changed" || !!this.source.badge?.(file)?.length;
    for (let left = Math.abs(by); left > 0; left--) {
      if (this.pane?.jump(direction, kind)) continue;
      let index = this.#index + direction;
      while (this.files[index] && !hasAny(this.files[index]!)) index += direction;
      if (!this.files[index])
        return this.#app.say(`No ${by > 0 ? "later" : "earlier"} ${kind === "note" ? "comment" : "change"}`);
      await this.showIndex(index);
      this.pane?.toEnd(by > 0 ? "first" : "last", kind);
    }
  }

  async chooseFile(): Promise<void> {
    const choices = this.files.map(({ path, status }) => ({ value: path, label: path, detail: status }));
    const path = await pick(this.#app, { title: "Changed files", choices, cut: "start" });
    if (path !== undefined) await this.showFile(path);
  }

  /** The files may have changed. They are read again when next shown. */
  invalidate(): void {
    this.#stale = !this.#queued;
    this.#app.redraw();
  }

  updateNotes(): void {
    const { file, diff, pane } = this.#shown ?? {};
    if (file && diff) pane?.setNotes(this.source.notes?.(file, diff) ?? []);
    this.#app.redraw();
  }

  /** Reads the files again and keeps the user's place. Calls made meanwhile share the next read. */
  refresh(): Promise<void> {
    this.#queued ??= this.#refreshing.then(async () => {
      this.#queued = undefined;
      this.#stale = false;
      const changes = await this.source.changes();
      const path = this.files[this.#index]?.path;
      this.#changes = changes;
      const index = this.files.findIndex((file) => file.path === path);
      await this.showIndex(index >= 0 ? index : this.#index);
    });
    this.#refreshing = this.#queued.catch(() => undefined);
    return this.#queued;
  }

  draw(surface: Surface, focused: boolean): void {
    // A program that is still running there, such as an agent, may have written files.
    const inTerminal = this.#app.layout.pane === "bottom";
    this.#stale ||= this.#inTerminal && !inTerminal;
    this.#inTerminal = inTerminal;
    if (this.#stale && !this.#queued) this.#app.background(this.refresh());
    const { files } = this;
    const sum = (side: "added" | "removed"): number => files.reduce((total, file) => total + file[side], 0);
    const place =
      files.length > 1 ? `${this.#index + 1} of ${files.length} files` : plural(files.length, "file");
    drawTitle(
      surface,
      this.source.title,
      [span(place, look.muted), ...countSpans({ added: sum("added"), removed: sum("removed") })],
      focused,
    );

    const body = this.#drawList(surface.area(0, 1));
    this.#body = undefined;
    if (!this.#shown) return body.line(1, [span("  No changes.", look.muted)]);
    const { file, pane, remarks } = this.#shown;
    const dirty =
      !this.#changes.head &&
      this.#app.editor.buffers.some((buffer) => buffer.path === this.absolute(file.path) && buffer.dirty);
    const head = [
      ...remarks.flatMap((remark) => wrapText(remark, body.width - 1, look.muted)),
      ...(dirty
        ? wrapText("This file has unsaved edits, which are not shown.", body.width - 1, look.warning)
        : []),
    ];
    body.line(0, fileHeading(this.#rowOf(file), body.width));
    head.forEach((line, y) => body.line(y + 1, [span(" "), ...line]));
    const lines = body.area(0, head.length + 1);
    pane?.draw(lines, focused);
    this.#body = within(lines, surface);
  }

  async mouse(event: Mouse): Promise<void> {
    const { action, x, y } = event;
    const [list, body] = [this.#list, this.#body];
    const inBody = body !== undefined && contains(body, x, y);
    if (action === "press") this.#dragging = inBody;
    if (body && (action === "drag" ? this.#dragging : inBody)) {
      this.pane?.mouse({ ...event, x: x - body.x, y: y - body.y });
    } else if (list && contains(list, x, y)) {
      if (action === "press" && this.files[list.first + y - list.y])
        await this.showIndex(list.first + y - list.y);
      else if (action.startsWith("wheel")) await this.moveFile(action === "wheel-up" ? -1 : 1);
    }
  }

  /** Leaves diff mode for the file, at the cursor's line. */
  edit(): void {
    const { file, diff, pane } = this.#shown ?? {};
    if (!file) return;
    this.requireFiles();
    if (file.status === "deleted") return this.#app.say(`${file.path} is deleted; x brings it back`);
    if (diff?.kind === "binary" || diff?.kind === "submodule")
      return this.#app.say(`${file.path} is not a text file`);
    const start = { line: pane?.row?.after ?? 0, character: 0 };
    this.#app.editor.reveal({ path: this.absolute(file.path), range: { start, end: start } });
    this.close();
  }

  async #load(file: ChangedFile): Promise<Shown> {
    try {
      const diff = await this.#changes.load(file);
      const pane = new DiffPane(file.path, readableText(diff), this.#preferences, () => this.#app.redraw());
      return { file, diff, pane, remarks: describeDiff(diff) };
    } catch (error) {
      const cure =
        /filter/.test(errorMessage(error)) && !this.#app.trusted
          ? [":trust lets this repository's filters run."]
          : [];
      return { file, remarks: [errorMessage(error), ...cure] };
    }
  }

  #rowOf(file: ChangedFile): FileRow {
    return { file, badge: this.source.badge?.(file) };
  }

  /** Returns what is left for the file. */
  #drawList(surface: Surface): Surface {
    const count = this.files.length;
    const beside = surface.width >= SIDEBAR_FROM;
    const rows = Math.min(count, MAX_LIST_ROWS, Math.floor(surface.height / 5));
    this.#list = undefined;
    if (count < 2 || (!beside && rows < 2)) return surface;
    const area = beside
      ? surface.area(0, 0, Math.min(48, Math.floor(surface.width * 0.3)))
      : surface.area(0, 0, surface.width, rows);
    const first = drawFileList(area, count, this.#index, (index) => this.#rowOf(this.files[index]!));
    this.#list = { x: 0, y: 1, width: area.width, height: area.height, first };
    if (!beside) return surface.area(0, rows);
    for (let y = 0; y < surface.height; y++) surface.put(area.width, y, [span("│", look.muted)]);
    return surface.area(area.width + 1, 0);
  }
}

function within({ x, y, width, height }: Rect, outer: Rect): Rect {
  return { x: x - outer.x, y: y - outer.y, width, height };
}
