import { FILTER_SIZE, hashOf, isDefinition, scanWords, slot } from "./words.ts";

/** Of a longer question, such as one with a whole log, the start and the end are used. */
const MAX_QUESTION_LENGTH = 24_000;
/** The weightiest terms are kept. Their numbers must fit in 12 bits. */
const MAX_TERMS = 2000;
/** The first line says what the rest is about. */
const TITLE_WEIGHT = 3;

const STOP_WORDS = new Set(
  `a about after all also an and any are as at be because been before but by can could did do does doesn don each
  for from had has have here how i if in into is isn it its just like me more my no not of on one only or other our
  out please s see seems should so some such t than thanks that the their them then there these they this to us was
  we were what when where which while who why will with would you your`.split(/\s+/),
);

/** A word of the question, with its other spellings. */
export interface Term {
  /** It is two words in a row. */
  readonly pair: boolean;
  /** It is an identifier of several words, or could be. */
  readonly compound: boolean;
  /** It grows with how often, and how prominently, the question uses the term. */
  readonly weight: number;
  /** It is in the question's first line. */
  readonly inTitle: boolean;
}

/** What a question asks a file to hold. */
export class Query {
  readonly terms: Term[] = [];
  readonly text: string;
  /** The first line. */
  readonly title: string;
  readonly #numbers = new Map<number, number>();
  readonly #filter = new Uint8Array(FILTER_SIZE);

  constructor(question: string) {
    const half = MAX_QUESTION_LENGTH / 2;
    const whole =
      question.length > 2 * half ? `${question.slice(0, half)}\n${question.slice(-half)}` : question;
    // Report forms carry their instructions in comments.
    const text = whole.replace(/<!--[^]{0,2000}?-->/g, "").trim();
    this.text = text;
    this.title = text.split("\n", 1)[0]!;
    for (const { uses, hashes, ...term } of termsIn(text).slice(0, MAX_TERMS)) {
      for (const hash of hashes) {
        if (!this.#numbers.has(hash)) this.#numbers.set(hash, this.terms.length);
        this.#filter[slot(hash)] = 1;
      }
      this.terms.push({ ...term, weight: Math.sqrt(uses) });
    }
  }

  /** Reports each use of a term in `bytes`, by its number, and returns their length in words. */
  match(bytes: Uint8Array, hit: (term: number, offset: number, defines: boolean) => void): number {
    return scanWords(
      bytes,
      (hash, kind, start, end, previous) => {
        const term = this.#numbers.get(hash);
        if (term !== undefined)
          hit(term, start, kind === "name" && isDefinition(bytes, start, end, previous));
      },
      this.#filter,
    );
  }
}

/** The forms that an English word may take in code. The first is the same for all of them. */
function spellings(word: string): string[] {
  const stem = word.replace(/(?<=[a-z]{3})(?:ies|ied|ing|ions?|ers?|ed|es|(?<![su])s|e|y)$/, "");
  if (!/^[a-z]{3,}$/.test(stem)) return [word];
  return [stem, word, ..."s e es ed ing er ers ion ions y ies ied".split(" ").map((ending) => stem + ending)];
}

interface Tally extends Omit<Term, "weight"> {
  readonly hashes: number[];
  uses: number;
}

function termsIn(text: string): Tally[] {
  const bytes = Buffer.from(text);
  const titleEnd = bytes.includes("\n") ? bytes.indexOf("\n") : bytes.length;
  const terms = new Map<number, Tally>();
  let lastPartEnd = -1;
  scanWords(bytes, (hash, kind, start, end) => {
    const word = bytes.toString("utf8", start, end).toLowerCase();
    const compound = kind === "name" && lastPartEnd === end;
    if (kind === "part") lastPartEnd = end;
    const pieces = word.split(/[^\p{L}\p{N}]+/u);
    if (word.includes("\n") || pieces.every((piece) => STOP_WORDS.has(piece) || /^\d*$/.test(piece))) return;
    const hashes = kind === "pair" || compound ? [hash] : spellings(word).map(hashOf);
    // Lower-casing changes the bytes of letters outside ASCII.
    if (!hashes.includes(hash)) hashes.push(hash);
    const term = terms.get(hashes[0]!) ?? {
      pair: kind === "pair",
      compound,
      inTitle: start < titleEnd,
      uses: 0,
      hashes,
    };
    term.uses += start < titleEnd ? TITLE_WEIGHT : 1;
    terms.set(hashes[0]!, term);
    // Someone who asks about "the retry delay" may mean `retryDelay`.
    if (kind !== "pair" || start >= titleEnd || !/^[a-z]+ [a-z]+$/.test(word)) return;
    const joined = hashOf(word.replace(" ", "_"));
    if (!terms.has(joined))
      terms.set(joined, { pair: false, compound: true, inTitle: true, uses: 1, hashes: [joined] });
  });
  return [...terms.values()].sort((a, b) => b.uses - a.uses);
}
