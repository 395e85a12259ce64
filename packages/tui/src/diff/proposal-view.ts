import type { DiffOutcome, DiffProposal } from "@shijimi/core";
import { applyHunks, countLines, diffText } from "@shijimi/core/git";
import type { App } from "../app/app.ts";
import { wrapText } from "../app/status-line.ts";
import type { View } from "../app/view.ts";
import { readText } from "../editor/disk.ts";
import { displayPath } from "../paths.ts";
import type { Mouse } from "../screen/input.ts";
import { keyHints, look, span } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";
import { drawTitle, fileHeading } from "./file-list.ts";
import { DiffPane, type Preferences } from "./pane.ts";

interface Owner {
  readonly preferences: Preferences;
  /** How many more are queued. */
  waiting(): number;
  answer(outcome: DiffOutcome): void;
}

/** One proposed change. It only answers: whoever proposed it writes the file. */
export class ProposalView implements View {
  readonly mode = "DIFF";
  readonly wide = true;
  readonly contexts = ["proposal", "diff-lines", "menu", "app"];
  readonly hints = keyHints(
    ["Enter", "accept"],
    ["Esc", "reject"],
    ["x", "drop hunk"],
    ["]c", "next hunk"],
    ["s", "split"],
  );
  pane!: DiffPane;
  readonly #app: App;
  readonly #proposal: DiffProposal;
  readonly #owner: Owner;
  /** The file as it was compared, with LF endings. */
  #base: string | undefined;
  #headRows = 0;

  constructor(app: App, proposal: DiffProposal, owner: Owner) {
    this.#app = app;
    this.#proposal = proposal;
    this.#owner = owner;
    this.compare();
  }

  /** Compares the proposal with the file as it is now. Returns whether that is not what was compared before. */
  compare(): boolean {
    const { path, text } = this.#proposal;
    const file = readText(path);
    const base =
      file && (file.bom && text.startsWith("\ufeff") ? "\ufeff" : "") + file.text.replaceAll("\r\n", "\n");
    if (this.pane && base === this.#base) return false;
    this.#base = base;
    this.pane = new DiffPane(path, diffText(base ?? "", text), this.#owner.preferences, () =>
      this.#app.redraw(),
    );
    return true;
  }

  accept(): void {
    if (this.compare())
      return this.#app.say(
        "The file has changed on disk. This is what the proposal would do now.",
        "warning",
      );
    const { diff, dropped } = this.pane;
    const kept = diff.hunks.filter((hunk) => !dropped.has(hunk));
    // With every hunk dropped, nothing is left to accept.
    this.#owner.answer(
      kept.length === 0 && dropped.size > 0
        ? { accepted: false }
        : { accepted: true, text: applyHunks(diff, kept) },
    );
  }

  reject(): void {
    this.#owner.answer({ accepted: false });
  }

  toggle(): void {
    const { hunks, dropped } = this.pane;
    if (hunks.length === 0) this.#app.say("There is no hunk here; ]c goes to the next");
    for (const hunk of hunks) if (!dropped.delete(hunk)) dropped.add(hunk);
    this.pane.select(false);
  }

  draw(surface: Surface, focused: boolean): void {
    const { path, title } = this.#proposal;
    const { diff, dropped } = this.pane;
    const waiting = this.#owner.waiting();
    const state = [
      ...(dropped.size > 0 ? [`${dropped.size} of ${diff.hunks.length} hunks dropped`] : []),
      ...(waiting > 0 ? [`${waiting} more waiting`] : []),
      ...(focused ? [] : [`${this.#app.layout.pane === "bottom" ? "Alt+T" : "Esc"} to answer here`]),
    ];
    drawTitle(surface, title, [span(state.join(", "), look.warning)], focused);
    const counts = countLines({ ...diff, hunks: diff.hunks.filter((hunk) => !dropped.has(hunk)) });
    const status = this.#base === undefined ? "added" : "modified";
    const file = { path: displayPath(this.#app.root, path), status, binary: false, ...counts } as const;
    surface.line(1, fileHeading({ file }, surface.width));
    const remark = this.#app.editor.find(path)?.dirty
      ? "This file has unsaved edits, which the proposal lacks. They stay in the editor."
      : diff.hunks.length === 0 && "The proposal is the same as the file.";
    const head = remark ? wrapText(remark, surface.width - 1, look.warning) : [];
    surface.area(1, 2).lines(head);
    this.#headRows = head.length + 2;
    this.pane.draw(surface.area(0, this.#headRows), focused);
  }

  mouse(event: Mouse): void {
    this.pane.mouse({ ...event, y: event.y - this.#headRows });
  }
}
