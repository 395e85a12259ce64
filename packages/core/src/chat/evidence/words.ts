// Splits questions, paths and files into the same hashed words, straight from their bytes: a question
// passes over every tracked file, so no string is made of any of them.

/**
 * A `part` is a piece of an identifier (`Http` and `Server` in `HttpServer`) or one CJK character; a `name`
 * is a whole identifier, in any case style; a `pair` is two parts in a row. A name of one part is only a name.
 */
export type WordKind = "part" | "name" | "pair";

/** `start` and `end` are byte offsets. `previous` is the hash of the name before this word. */
export type WordVisitor = (
  hash: number,
  kind: WordKind,
  start: number,
  end: number,
  previous: number,
) => void;

/** A word is visited only if a filter holds a 1 at its {@link slot}. */
export const FILTER_SIZE = 2 ** 16;
const EVERY_WORD = new Uint8Array(FILTER_SIZE).fill(1);

const [GAP, JOINER, LOWER, UPPER, WIDE] = [0, 1, 2, 3, 4];
const CLASSES = Uint8Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte);
  if (byte >= 0xe0) return WIDE;
  if (byte >= 0x80 || /[a-z0-9]/.test(character)) return LOWER;
  if (/[A-Z]/.test(character)) return UPPER;
  return character === "_" ? JOINER : GAP;
});

// FNV-1a.
const SEED = 0x811c9dc5 | 0;
const PRIME = 0x01000193;
/** Keeps hashes within V8's small integers. */
const trim = (hash: number): number => (hash ^ (hash >>> 15)) & 0x3fffffff;

export const slot = (hash: number): number => hash & (FILTER_SIZE - 1);

/** Visits the words of `bytes` that pass `filter`, in order, and returns the number of parts in all. */
export function scanWords(bytes: Uint8Array, visit: WordVisitor, filter = EVERY_WORD): number {
  const { length } = bytes;
  let parts = 0;
  let lastName = 0;
  let lastPart = 0;
  let lastStart = 0;
  for (let at = 0; at < length;) {
    let kind = CLASSES[bytes[at]!]!;
    if (kind <= JOINER) {
      at++;
      continue;
    }
    const nameStart = at;
    let name = SEED;
    for (let more = true; more;) {
      const start = at;
      let part = SEED;
      // A part is one wide character, or capitals and then small letters. The last capital of a run
      // belongs to the next part, as in HTTPServer.
      if (kind === WIDE) at = Math.min(length, at + (bytes[at]! >= 0xf0 ? 4 : 3));
      else if (kind === UPPER) {
        do at++;
        while (at < length && CLASSES[bytes[at]!] === UPPER);
      }
      const givesBack =
        kind === UPPER && at - start > 1 && at < length && bytes[at]! >= 97 && bytes[at]! <= 122;
      if (givesBack) at--;
      for (let index = start; index < at; index++) {
        const byte = bytes[index]! | (kind === UPPER ? 0x20 : 0);
        part = Math.imul(part ^ byte, PRIME);
        name = Math.imul(name ^ byte, PRIME);
      }
      if (kind !== WIDE) {
        for (let byte; at < length && CLASSES[(byte = bytes[at]!)] === LOWER; at++) {
          part = Math.imul(part ^ byte, PRIME);
          name = Math.imul(name ^ byte, PRIME);
        }
      }
      const end = at;
      const wide = kind === WIDE;
      while (at < length && (kind = CLASSES[bytes[at]!]!) === JOINER) at++;
      more = !wide && at < length && (kind === LOWER || kind === UPPER);

      part = trim(part);
      if ((more || start !== nameStart) && filter[slot(part)]) visit(part, "part", start, end, lastName);
      const pair = trim(Math.imul(lastPart, PRIME) + part);
      if (parts++ > 0 && filter[slot(pair)]) visit(pair, "pair", lastStart, end, lastName);
      lastPart = part;
      lastStart = start;
      if (more) continue;
      name = trim(name);
      if (filter[slot(name)]) visit(name, "name", nameStart, end, lastName);
      lastName = name;
    }
  }
  return parts;
}

/** The hash of a single word or identifier. */
export function hashOf(word: string): number {
  let last = 0;
  scanWords(Buffer.from(word), (hash) => (last = hash));
  return last;
}

const hashes = (words: string): Set<number> => new Set(words.split(" ").map(hashOf));
const DEFINERS = hashes(
  "def class function func fn fun sub struct interface enum trait type module define macro",
);
const CALLERS = hashes(
  "return new await yield throw raise else in is not and or if while assert case of from",
);
const [TAB, NEWLINE, RETURN, SPACE, OPEN, CLOSE, STAR, BRACE] = Buffer.from("\t\n\r ()*{");
/** No signature is longer. It also keeps one enormous line from being searched once for each word. */
const SIGNATURE_BYTES = 240;

/** A guess, good for most languages, at whether the name from `start` to `end` is being defined. */
export function isDefinition(bytes: Uint8Array, start: number, end: number, previous: number): boolean {
  let before = start - 1;
  while (
    before >= 0 &&
    (bytes[before] === SPACE ||
      bytes[before] === TAB ||
      bytes[before] === STAR ||
      CLASSES[bytes[before]!] === JOINER)
  )
    before--;
  const startsLine = before < 0 || bytes[before] === NEWLINE;
  const followsWord = !startsLine && CLASSES[bytes[before]!]! >= LOWER;
  if (followsWord && DEFINERS.has(previous)) return true;
  if (bytes[end] !== OPEN) return false;
  if (followsWord ? CALLERS.has(previous) : !startsLine && bytes[before] !== CLOSE) return false;
  // `name(…) {`, with the brace on this line or opening the next.
  const limit = Math.min(bytes.length, end + SIGNATURE_BYTES);
  let depth = 0;
  for (let at = end; at < limit; at++) {
    if (bytes[at] === OPEN) depth++;
    else if (bytes[at] === CLOSE) depth--;
    else if (depth === 0 && bytes[at] === BRACE) return true;
    else if (depth === 0 && bytes[at] === NEWLINE) {
      while (at < limit && (bytes[at]! <= SPACE! || bytes[at] === RETURN)) at++;
      return bytes[at] === BRACE;
    }
  }
  return false;
}
