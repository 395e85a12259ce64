import { plural } from "@shijimi/core";
import type { ChangedFile, ChangeSet, FileDiff } from "@shijimi/core/git";
import {
  type GitHub,
  type LineSpan,
  type PullRequest,
  Review,
  type Thread,
  type UnsentComment,
} from "@shijimi/core/review";
import type { App } from "../app/app.ts";
import { changesSince } from "../diff/open.ts";
import type { Note } from "../diff/rows.ts";
import type { DiffSource, DiffView } from "../diff/view.ts";
import { keyHints, type Line, look, span } from "../screen/style.ts";
import { commentCard, threadCard } from "./cards.ts";

/** What stands among the lines of a review. */
export type Remark = Thread | UnsentComment;

export const isThread = (remark: Remark): remark is Thread => "comments" in remark;

type LineMaps = Awaited<ReturnType<Review["lineMaps"]>>;

const HINTS = {
  line: keyHints(
    ["Space v c", "comment"],
    ["Space v", "submit…"],
    ["]n", "comments"],
    ["]f", "file"],
    ["q", "leave"],
  ),
  comment: keyHints(
    ["Enter", "edit"],
    ["x", "delete"],
    ["]n", "next"],
    ["Space v", "submit…"],
    ["q", "leave"],
  ),
  open: keyHints(["Enter", "reply"], ["x", "resolve"], ["]n", "next"], ["q", "leave"]),
  resolved: keyHints(["Enter", "reply"], ["x", "reopen"], ["]n", "next"], ["q", "leave"]),
};

/** One pull request in diff mode: its threads and unsent comments, placed on the lines of the working tree. */
export class ReviewSession implements DiffSource {
  readonly github: GitHub;
  review: Review;
  /** The user chose to see the files here, although they lack some of the pull request's commits. */
  readonly asTheyAre: boolean;
  readonly context = "review";
  view: DiffView | undefined;
  comments: readonly UnsentComment[] = [];
  readonly #app: App;
  readonly #maps = new WeakMap<FileDiff, LineMaps>();
  #byPath = new Map<string, Remark[]>();
  /** Counts the reads begun, so that a slow one cannot replace a newer one. */
  #reads = 0;
  #announced: string | undefined;
  /** When GitHub was asked for the newest state that has arrived. Answers can overtake one another. */
  #askedAt = 0;

  constructor(app: App, github: GitHub, review: Review, asTheyAre: boolean) {
    this.github = github;
    this.review = review;
    this.asTheyAre = asTheyAre;
    this.#app = app;
  }

  get pullRequest(): PullRequest {
    return this.review.pullRequest;
  }

  get title(): string {
    const { number, title, state } = this.pullRequest;
    const unsent = this.comments.length > 0 ? ` [${this.comments.length} unsent]` : "";
    const note = state !== "open" ? ` (${state})` : this.view?.changes.head ? " (not checked out)" : "";
    return `#${number}${note}${unsent} ${title}`;
  }

  get hints(): Line {
    const { remark } = this;
    return HINTS[!remark ? "line" : !isThread(remark) ? "comment" : remark.resolved ? "resolved" : "open"];
  }

  /** The thread or comment that the cursor is on. */
  get remark(): Remark | undefined {
    const place = this.view?.place;
    return place?.note && this.#byPath.get(place.path)?.find(({ id }) => id === place.note?.key);
  }

  /** Lines of the file on screen as the pull request counts them, or `undefined` if it lacks them. */
  async inPullRequest(lines: LineSpan): Promise<LineSpan | undefined> {
    const diff = this.view?.diff;
    return diff && (await this.#mapsOf(diff)).toHead.exact(lines);
  }

  async changes(): Promise<ChangeSet> {
    const { review } = this;
    const read = async (): Promise<ChangeSet> =>
      this.asTheyAre || (await review.isCheckedOut())
        ? changesSince(this.#app, review.mergeBase)
        : review.changes();
    // Another editor may have written comments.
    const [changes] = await Promise.all([read(), this.readComments()]);
    const load = async (file: ChangedFile): Promise<FileDiff> => {
      const diff = await changes.load(file);
      if (this.#byPath.has(file.path)) await this.#mapsOf(diff);
      return diff;
    };
    return { ...changes, load };
  }

  notes({ path }: ChangedFile, diff: FileDiff): Note[] {
    return (this.#byPath.get(path) ?? []).map((remark) => {
      const lines = remark.lines && this.#maps.get(diff)?.fromHead.nearest(remark.lines);
      const placed = { ...remark, lines };
      let drawn: { width: number; rows: Line[] } | undefined;
      const draw = (width: number): Line[] => {
        if (drawn?.width !== width)
          drawn = { width, rows: isThread(placed) ? threadCard(placed, width) : commentCard(placed, width) };
        return drawn.rows;
      };
      return { key: remark.id, side: lines?.side ?? "after", line: lines?.end, lines: draw };
    });
  }

  badge({ path }: ChangedFile): Line | undefined {
    const remarks = this.#byPath.get(path);
    if (!remarks) return undefined;
    const unsent = remarks.filter((remark) => !isThread(remark)).length;
    const open = remarks.filter((remark) => isThread(remark) && !remark.resolved).length;
    if (open + unsent === 0) return [span(" ✓", look.muted)];
    return [span(open ? ` ●${open}` : "", look.accent), span(unsent ? ` ✎${unsent}` : "", look.warning)];
  }

  onClose(): void {
    this.view = undefined;
    this.#app.suggestions.update({ reviewing: undefined });
    if (this.comments.length > 0)
      this.#app.say(`Kept for later: ${plural(this.comments.length, "unsent comment")}`);
  }

  async readComments(): Promise<void> {
    const read = ++this.#reads;
    const comments = await this.review.comments();
    if (read !== this.#reads) return;
    this.comments = comments;
    this.#byPath = Map.groupBy([...this.pullRequest.threads, ...comments], ({ path }) => path);
    const diff = this.view?.diff;
    if (diff && this.#byPath.has(diff.file.path)) await this.#mapsOf(diff);
    this.view?.updateNotes();
  }

  /** Takes on a newer state. It stays at its old head until the new one is checked out, and so can be seen. */
  async update(pullRequest: PullRequest, askedAt: number): Promise<void> {
    this.#askedAt = Math.max(this.#askedAt, askedAt);
    const review = await Review.open({ repository: this.github.repository, pullRequest });
    const here = await review.isCheckedOut();
    if (askedAt < this.#askedAt) return;
    const old = this.review;
    const moved = pullRequest.head !== old.pullRequest.head;
    if (moved && !here) {
      if (this.#announced !== (this.#announced = pullRequest.head))
        this.#app.say(
          `#${pullRequest.number} has new commits; :pr ${pullRequest.number} gets them`,
          "warning",
        );
      return;
    }
    this.review = review;
    await (moved || review.mergeBase !== old.mergeBase ? this.view?.refresh() : this.readComments());
  }

  async refresh(): Promise<void> {
    const askedAt = performance.now();
    await this.update(await this.github.refresh(this.pullRequest), askedAt);
  }

  /** Read only for a file that has remarks, or gets one. */
  async #mapsOf(diff: FileDiff): Promise<LineMaps> {
    const text = diff.kind === "text" ? diff.after?.bytes.toString() : undefined;
    const maps = this.#maps.get(diff) ?? (await this.review.lineMaps(diff.file.path, text ?? ""));
    this.#maps.set(diff, maps);
    return maps;
  }
}
