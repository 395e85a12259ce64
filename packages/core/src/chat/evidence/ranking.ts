// Ranks every readable file against a question in one pass over their bytes, with no index.
import { mentionedFiles, type Mentions } from "./mentions.ts";
import type { Query } from "./query.ts";
import type { Sources } from "./sources.ts";

/** A file and how well it matches. Scores compare only within one ranking. */
interface RankedFile {
  readonly path: string;
  readonly score: number;
}

export interface Ranking {
  /** Best first. Files that match nothing are left out. */
  readonly files: RankedFile[];
  /** For each term of the query, what a use of it tells: more, the rarer it is. */
  readonly worth: Float64Array;
  readonly mentioned: Mentions;
}

/** Those that a bug report can trip were fitted on real ones. The signals in `SCALED` are first scaled so that the best file has 1. */
const WEIGHTS = {
  words: 0.7,
  pairs: 0.4,
  titleWords: 0.6,
  definitions: 0.4,
  fileName: 0.45,
  folders: 0.4,
  size: 0.2,
  churn: 0.4,
  definesSubject: 1.2,
  mentioned: 0.3,
  mentionedInTitle: 1.5,
  test: -1.1,
  prose: -0.9,
  sample: -0.7,
};
type Signals = Record<keyof typeof WEIGHTS, number>;
const SCALED = [
  "words",
  "pairs",
  "titleWords",
  "definitions",
  "fileName",
  "folders",
  "size",
  "churn",
] as const;

const RECENT_COMMITS = 500;
// BM25's two constants.
const SATURATION = 1.5;
const LENGTH_NORMALISATION = 0.75;

const TEST =
  /(?:^|\/)(?:tests?|testing|specs?|__tests__|testdata|fixtures|e2e)\/|(?:^|[/._-])(?:tests?|spec)[._][^/]*$|Tests?\.\w+$/;
const PROSE =
  /(?:^|\/)(?:docs?|\.github|changelog)\/|\.(?:mdx?|markdown|rst|txt|adoc|po|html|json|csv|xml|ya?ml|ipynb|log|cfg|toml|ini)$|(?:^|\/)[^/.]+$/i;
const SAMPLE =
  /^(?:build|out|target|gen)\/|(?:^|\/)(?:examples?|samples?|demos?|bench(?:es|marks?)?|vendor|third_party|deps|extern)\/|\.d\.ts$/;

/** Source comes before these kinds of file, unless the question is about them. */
const ASKS_FOR = {
  test: /\b(?:which|what|where|any|add|write)\b.{0,40}\b(?:tests?|tested|specs?)\b/i,
  prose:
    /\b(?:readme|documentation|documented|changelog|licen[cs]e|workflows?|contribut\w+)\b|\bhow (?:do|can|to)\b.{0,20}\b(?:install|build|run|release|deploy)\b/i,
  sample: /\b(?:which|what|where|any|add|write)\b.{0,40}\b(?:examples?|demos?|benchmarks?)\b/i,
};

function kindOf(path: string): keyof typeof ASKS_FOR | undefined {
  if (TEST.test(path)) return "test";
  if (PROSE.test(path)) return "prose";
  return SAMPLE.test(path) ? "sample" : undefined;
}

/** One file's uses of terms. Each entry holds a term's number, whether the file defines it, and a count. */
interface Uses {
  readonly path: string;
  readonly length: number;
  readonly entries: Uint32Array;
}
const [TERM_SHIFT, DEFINED, COUNT] = [20, 1 << 19, (1 << 19) - 1];

async function countUses(sources: Sources, query: Query): Promise<Uses[]> {
  const files: Uses[] = [];
  const tallies = new Uint32Array(query.terms.length);
  const seen = new Uint32Array(query.terms.length);
  let distinct = 0;
  const hit = (term: number, _offset: number, defines: boolean): void => {
    const tally = tallies[term]!;
    if (tally === 0) seen[distinct++] = term;
    tallies[term] = ((tally & COUNT) < COUNT ? tally + 1 : tally) | (defines ? DEFINED : 0);
  };
  await sources.scan(sources.paths, (path, bytes) => {
    const length = query.match(bytes, hit);
    const entries = seen.slice(0, distinct);
    for (; distinct > 0; distinct--) {
      const term = entries[distinct - 1]!;
      entries[distinct - 1] = (term << TERM_SHIFT) | tallies[term]!;
      tallies[term] = 0;
    }
    files.push({ path, length, entries });
  });
  return files;
}

/** How often each file changed lately: people ask most about what is being worked on. */
async function recentChanges({ repository, signal }: Sources): Promise<Map<string, number>> {
  const log = ["log", `-${RECENT_COMMITS}`, "--no-merges", "--no-renames", "--name-only", "--format=", "-z"];
  const counts = new Map<string, number>();
  for (const path of (await repository.run(log, { accept: "any", signal })).fields)
    counts.set(path, (counts.get(path) ?? 0) + 1);
  return counts;
}

async function signalsOf(
  sources: Sources,
  query: Query,
  mentioned: Mentions,
): Promise<{ files: { path: string; signals: Signals }[]; worth: Float64Array }> {
  const [uses, churn] = await Promise.all([countUses(sources, query), recentChanges(sources)]);
  const { terms } = query;
  const [users, definers, namers] = [0, 1, 2].map(() => new Uint32Array(terms.length)) as [
    Uint32Array,
    Uint32Array,
    Uint32Array,
  ];
  const inPaths = uses.map(({ path, entries }) => {
    for (const entry of entries) {
      users[entry >>> TERM_SHIFT]!++;
      if (entry & DEFINED) definers[entry >>> TERM_SHIFT]!++;
    }
    const bytes = Buffer.from(path.replace(/(?<=[^/])\.\w+$/, ""));
    const nameStart = bytes.lastIndexOf("/");
    const found = new Map<number, boolean>();
    query.match(bytes, (term, offset) => found.set(term, offset > nameStart));
    for (const term of found.keys()) namers[term]!++;
    return found;
  });
  const worthBy = (counts: Uint32Array): Float64Array =>
    Float64Array.from(
      terms,
      ({ weight }, term) =>
        weight * Math.log(1 + (uses.length - counts[term]! + 0.5) / (counts[term]! + 0.5)),
    );
  const [worth, definedWorth, namedWorth] = [worthBy(users), worthBy(definers), worthBy(namers)];
  const meanLength = uses.reduce((sum, { length }) => sum + length, 1) / uses.length;

  const files = uses.flatMap(({ path, length, entries }, index) => {
    if (entries.length === 0 && inPaths[index]!.size === 0 && !mentioned.has(path)) return [];
    const kind = kindOf(path);
    const signals: Signals = {
      words: 0,
      pairs: 0,
      titleWords: 0,
      definitions: 0,
      definesSubject: 0,
      fileName: 0,
      folders: 0,
      size: Math.log(1 + length),
      churn: Math.log(1 + (churn.get(path) ?? 0)),
      mentioned: mentioned.get(path)?.share ?? 0,
      mentionedInTitle: mentioned.get(path)?.titleShare ?? 0,
      test: 0,
      prose: 0,
      sample: 0,
    };
    if (kind && !ASKS_FOR[kind].test(query.title)) signals[kind] = 1;
    const damping = SATURATION * (1 - LENGTH_NORMALISATION + (LENGTH_NORMALISATION * length) / meanLength);
    for (const entry of entries) {
      const term = entry >>> TERM_SHIFT;
      const gain = (worth[term]! * (entry & COUNT)) / ((entry & COUNT) + damping);
      if (terms[term]!.pair) signals.pairs += gain;
      else signals.words += gain;
      if (terms[term]!.inTitle) signals.titleWords += gain;
      if (!(entry & DEFINED)) continue;
      signals.definitions += (worth[term]! * definedWorth[term]!) / definers[term]! ** 0.5;
      // A question of one line that names something is most likely about its definition.
      if (terms[term]!.compound && query.title === query.text)
        signals.definesSubject = Math.max(signals.definesSubject, 1 / definers[term]!);
    }
    for (const [term, inName] of inPaths[index]!) {
      if (inName) signals.fileName = Math.max(signals.fileName, worth[term]!);
      else signals.folders += namedWorth[term]!;
    }
    return { path, signals };
  });
  for (const name of SCALED) {
    const best = files.reduce((most, { signals }) => Math.max(most, signals[name]), Number.MIN_VALUE);
    for (const { signals } of files) signals[name] /= best;
  }
  return { files, worth };
}

export async function rank(sources: Sources, query: Query): Promise<Ranking> {
  const mentioned = mentionedFiles(sources.paths, query);
  const { files, worth } = await signalsOf(sources, query, mentioned);
  const weights = Object.entries(WEIGHTS) as [keyof Signals, number][];
  const scored = files.map(({ path, signals }) => ({
    path,
    score: weights.reduce((sum, [name, weight]) => sum + weight * signals[name], 0),
  }));
  return { files: scored.sort((a, b) => b.score - a.score), worth, mentioned };
}
