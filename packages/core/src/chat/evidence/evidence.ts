import { z } from "zod";
import type { Repository } from "../../git/repository.ts";
import type { EditorHost } from "../../host/host.ts";
import { actionKinds, type ChatSettings } from "../settings.ts";
import { Document, Excerpts, rangesOf } from "./excerpts.ts";
import { EXCLUSION_WORDS } from "./exclusions.ts";
import { describeChanges, describeCommit, describeState, historyCommit } from "./history.ts";
import { commitName, type HeldPin, type LineRange, type PinRefusal, readPin } from "./pins.ts";
import { Query } from "./query.ts";
import { rank, type Ranking } from "./ranking.ts";
import { Sources } from "./sources.ts";

/** In characters. Each request for more has a budget of its own, so a full first round costs it nothing. */
const BUDGET = {
  first: 32_000,
  pins: 20_000,
  state: 8000,
  changes: 3000,
  earlier: 3000,
  readme: 1500,
  more: 24_000,
};
const EXCERPTED_FILES = 8;
/** The part of what is left that the next ranked file may take. */
const SHARE_OF_REST = 0.25;
/** Ranked files that are only named, for the model to ask for. */
const NAMED_FILES = 40;
const MAX_FOLDERS = 60;
const LISTED_FILES = 200;
const SEARCH = { excerpted: 6, named: 30, hitsPerFile: 3, context: 8 };
const CHANGES = "git:changes";

const lineNumber = z.int().min(1).optional();
export const moreSchema = z.strictObject({
  files: z
    .array(z.strictObject({ path: z.string().max(1000), start: lineNumber, end: lineNumber }))
    .max(8)
    .default([]),
  searches: z.array(z.string().min(2).max(120)).max(5).default([]),
  commits: z.array(z.string().max(200)).max(4).default([]),
});

/** A file of which the model is shown something. */
export interface EvidenceFile {
  readonly path: string;
  readonly pinned: boolean;
  readonly lines: readonly LineRange[];
}

export interface EvidenceOptions {
  readonly repository: Repository;
  readonly settings: ChatSettings;
  readonly host: EditorHost | undefined;
  readonly pins: readonly HeldPin[];
  /** What the last answer cited, which a follow-up question may be about. */
  readonly earlier: readonly { readonly path: string; readonly lines: LineRange }[];
  readonly signal: AbortSignal | undefined;
}

/** All that the model is shown for one question. */
export class Evidence {
  readonly #options: EvidenceOptions;
  readonly #sources: Sources;
  readonly #query: Query;
  readonly #ranking: Ranking;
  /** By name, in the order in which they were chosen. */
  readonly documents = new Map<string, Document>();
  readonly refusedPins: PinRefusal[] = [];
  readonly #pinned = new Set<string>();

  private constructor(options: EvidenceOptions, sources: Sources, query: Query, ranking: Ranking) {
    this.#options = options;
    this.#sources = sources;
    this.#query = query;
    this.#ranking = ranking;
  }

  /** Ranks the repository's files against a question, and gives the text of the first round. */
  static async gather(question: string, options: EvidenceOptions): Promise<[Evidence, string]> {
    const { repository, settings, signal } = options;
    const sources = await Sources.open(repository, { committedOnly: settings.committedOnly, signal });
    const query = new Query(question);
    const [state, changes, ranking] = await Promise.all([
      describeState(sources, actionKinds(settings).length > 0),
      describeChanges(sources),
      rank(sources, query),
    ]);
    const evidence = new Evidence(options, sources, query, ranking);
    return [evidence, await evidence.#firstRound(state, changes)];
  }

  /** Pins first, and then the best match first. */
  get files(): EvidenceFile[] {
    return [...this.documents.values()]
      .filter(({ name, shown }) => shown.size > 0 && !name.startsWith("git:"))
      .map(({ name, shown }) => ({ path: name, pinned: this.#pinned.has(name), lines: rangesOf(shown) }));
  }

  /** The text that answers the model's request for more. */
  async more({ files, searches, commits }: z.infer<typeof moreSchema>): Promise<string> {
    const excerpts = new Excerpts(BUDGET.more);
    let waiting = files.length + searches.length + commits.length;
    for (const { path, start, end } of files) {
      const share = excerpts.left / waiting--;
      const document = await this.#file(path.replace(/^\.\//, ""));
      if (typeof document === "string") excerpts.note(document);
      else if (start ?? end) excerpts.add(document, [{ start: start ?? 1, end: end ?? Infinity }], share);
      else this.#addBest(excerpts, document, share);
    }
    for (const name of commits) {
      const share = excerpts.left / waiting--;
      const commit = await historyCommit(this.#sources.repository, name);
      const document =
        commit && (await this.#keep(commitName(commit), await describeCommit(this.#sources, commit)));
      if (document) excerpts.add(document, [document.all], share);
      else excerpts.note(`There is no commit ${JSON.stringify(name)}.`);
    }
    for (const [literal, paths] of await this.#filesHolding(searches))
      await this.#addSearch(excerpts, literal, paths, excerpts.left / waiting--);
    return (await excerpts.render()) || "There is nothing there that you have not been shown.";
  }

  async #firstRound(state: string, changes: string): Promise<string> {
    const excerpts = new Excerpts(BUDGET.first);
    await this.#addPins(excerpts);
    const reserved = BUDGET.readme + (changes ? BUDGET.changes : 0);
    for (const { path, lines } of this.#options.earlier) {
      const document = await this.#file(path);
      if (typeof document !== "string")
        excerpts.add(
          document,
          [around(lines, SEARCH.context)],
          BUDGET.earlier / this.#options.earlier.length,
        );
    }
    const ranked = this.#ranking.files.map(({ path }) => path);
    for (const path of ranked.slice(0, EXCERPTED_FILES)) {
      const document = await this.#file(path);
      if (typeof document !== "string")
        this.#addBest(excerpts, document, (excerpts.left - reserved) * SHARE_OF_REST);
    }
    const paths = this.#sources.paths;
    const readme = await this.#file(paths.find((path) => /^readme(?:\.\w+)?$/i.test(path)) ?? "");
    if (typeof readme !== "string") excerpts.add(readme, [readme.all], BUDGET.readme);
    if (changes) {
      const document = await this.#keep(CHANGES, changes);
      excerpts.add(document, [document.all], excerpts.left);
    }
    excerpts.left += BUDGET.state;
    const status = await this.#keep("git:status", state);
    excerpts.add(status, [status.all], BUDGET.state);

    const named = ranked.slice(0, NAMED_FILES).filter((path) => !this.documents.get(path)?.shown.size);
    if (named.length > 0) excerpts.note(`Other files that match, best first: ${JSON.stringify(named)}`);
    const top = new Set(paths.map((path) => /^[^/]*\/?/.exec(path)![0]));
    excerpts.note(`Top of the repository: ${JSON.stringify([...top].slice(0, MAX_FOLDERS))}`);
    // A question in another language than the code's may match nothing, and then the model must choose.
    if (ranked.length < EXCERPTED_FILES) {
      const shallow = paths
        .map((path) => ({ path, depth: path.split("/").length }))
        .sort((a, b) => a.depth - b.depth);
      const listed = shallow.slice(0, LISTED_FILES).map(({ path }) => path);
      excerpts.note(`${listed.length} of its ${paths.length} files: ${JSON.stringify(listed)}`);
    }
    return excerpts.render();
  }

  async #addPins(excerpts: Excerpts): Promise<void> {
    const pinned: { document: Document; lines: LineRange | undefined }[] = [];
    for (const pin of this.#options.pins) {
      const read = await readPin(this.#sources, pin, this.#options.host);
      if ("reason" in read) this.refusedPins.push(read);
      else pinned.push({ document: await this.#keep(read.name, read.text), lines: read.lines });
    }
    if (pinned.length === 0) return;
    const labels = pinned.map(
      ({ document, lines }) => document.name + (lines ? `:${lines.start}-${lines.end}` : ""),
    );
    excerpts.note(`The user pinned these, and "this" may mean them: ${JSON.stringify(labels)}`);
    const floor = excerpts.left - BUDGET.pins;
    // The small ones go first, and leave what they do not need to the large ones.
    for (const [index, { document, lines }] of pinned
      .sort((a, b) => a.document.cost - b.document.cost)
      .entries()) {
      const share = (excerpts.left - floor) / (pinned.length - index);
      this.#pinned.add(document.name);
      if (lines) excerpts.add(document, [lines, around(lines, 2 * SEARCH.context)], share);
      else if (document.name.startsWith("git:")) excerpts.add(document, [document.all], share);
      else this.#addBest(excerpts, document, share);
    }
  }

  #addBest(excerpts: Excerpts, document: Document, share: number): void {
    const named = this.#ranking.mentioned.get(document.name)?.lines ?? [];
    const ranges = named.map((line) => around({ start: line, end: line }, SEARCH.context));
    excerpts.add(document, [...ranges, ...document.passages(this.#query, this.#ranking.worth)], share);
  }

  /** For each literal, the files whose text or path holds it, in the order of the ranking. */
  async #filesHolding(literals: readonly string[]): Promise<Map<string, string[]>> {
    const found = new Map(literals.map((literal): [string, string[]] => [literal.toLowerCase(), []]));
    if (found.size === 0) return found;
    const paths = new Set([...this.#ranking.files.map(({ path }) => path), ...this.#sources.paths]);
    await this.#sources.scan([...paths], (path, bytes) => {
      const text = `${path}\n${bytes.toString()}`.toLowerCase();
      for (const [literal, holders] of found) if (text.includes(literal)) holders.push(path);
    });
    return found;
  }

  /** Matches again on the masked text: a search must not tell whether a guess at a secret is right. */
  async #addSearch(
    excerpts: Excerpts,
    literal: string,
    paths: readonly string[],
    share: number,
  ): Promise<void> {
    const places: string[] = [];
    for (const path of paths.slice(0, SEARCH.named)) {
      const document = await this.#file(path);
      if (typeof document === "string") continue;
      const hits = document.lines.flatMap((line, index) =>
        line.toLowerCase().includes(literal) ? index + 1 : [],
      );
      if (hits.length === 0 && !path.toLowerCase().includes(literal)) continue;
      const lines = hits.slice(0, SEARCH.hitsPerFile).map((line) => ({ start: line, end: line }));
      if (places.length < SEARCH.excerpted) {
        const ranges = [...lines, ...lines.map((line) => around(line, SEARCH.context))];
        excerpts.add(document, ranges, share / Math.min(SEARCH.excerpted, paths.length));
      }
      places.push(hits.length > 0 ? `${path} (lines ${hits.slice(0, 10).join(", ")})` : path);
    }
    const rest = paths.length > SEARCH.named ? ", and in more files" : "";
    excerpts.note(
      `${JSON.stringify(literal)} is in ${places.length > 0 ? JSON.stringify(places) + rest : "no file"}.`,
    );
  }

  /** A file that may be read, or the reason why not. */
  async #file(path: string): Promise<Document | string> {
    const known = this.documents.get(path);
    if (known) return known;
    const file = await this.#sources.read(path);
    if ("text" in file) return this.#keep(path, file.text);
    return `${JSON.stringify(path)} ${EXCLUSION_WORDS[file.reason]}, and cannot be shown.`;
  }

  async #keep(name: string, text: string): Promise<Document> {
    const document = this.documents.get(name) ?? (await Document.of(name, text));
    this.documents.set(name, document);
    return document;
  }
}

const around = ({ start, end }: LineRange, lines: number): LineRange => ({
  start: start - lines,
  end: end + lines,
});
