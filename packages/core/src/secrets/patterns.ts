// What secretlint leaves out and real logs and settings hold. No pattern can be made to rescan its
// input: each repetition is bounded, or cannot fail once it has begun.

/** Offsets into a text; the end is exclusive. */
export type Span = readonly [start: number, end: number];

/** A token starts a word, or follows a `\n` that is spelled out, as in JSON. */
const token = ({ source }: RegExp): RegExp => new RegExp(String.raw`(?<![\w-](?<!\\[nrt]))` + source, "dg");

/** In each, the first group is the secret. */
const SHAPES = [
  /:\/\/[^\s:/@]{0,128}:(?![$<{*]|%(?![\dA-F]{2}))([^\s/]{1,256})@/dg,
  /authorization["']?[ \t]{0,8}[:=,][ \t]{0,8}["']?(?:bearer|basic|token|apikey) ([\w.~+/=-]{8,})/dgi,
  /\bbearer (?=[a-z._-]{0,64}\d)([\w.~+/=-]{16,})/dgi,
  /\b(?:set-)?cookie: (?=[\w.-]{1,64}=)([^\r\n"']{8,})/dgi,
  /\bcurl [^\n]{0,200}?(?:-u|--user) ["']?[^\s:]{1,64}:(?!\$)([^\s"']+)/dg,
  /--(?:password|token|api-key|secret) (?=[a-z_-]{0,64}\d)([^\s"'$<]{6,})/dgi,
  // A name and its value apart: a call such as `define` or `getenv`, a container's `env` list, a Dockerfile.
  /\(["'][A-Z\d_]{0,64}(?:PASSWORD|SECRET|SECRET_KEY|API_KEY|TOKEN)["'], {0,4}["'](?![$<{])([^\s"']{4,256})["'] ?\)/dg,
  /name: ["']?[A-Z\d_]{0,64}(?:PASSWORD|SECRET|SECRET_KEY|API_KEY|TOKEN)["']?\r?\n[ \t+-]{1,64}value: ["']?(?![$<{])([^\s"']{4,})/dg,
  /\bENV [A-Z\d_]{0,64}(?:PASSWORD|SECRET|SECRET_KEY|API_KEY|TOKEN) {1,8}["']?(?![$<{])([^\s"']{4,})/dg,
  // Any other key, if it looks random: most names that end so are of a cache's or a table's key.
  /[A-Z]_KEY["']? ?[=:] ?["']?(?:base64:)?(?=[a-zA-Z+/]{0,64}\d)([A-Za-z0-9+/]{24,}=*)(?![\w(.])/dg,
  /<(?:password|secret|token|apikey)>([^<$\n]{4,256})</dgi,
  /[?&](?:sig|signature|x-amz-signature|key)=([\w%+/=-]{20,})/dgi,
  token(/(eyJ[\w-]{8,4096}\.eyJ[\w-]{8,8192}\.[\w-]*)/),
  token(
    /((?:sk-|[sr]k_(?:live|test)_|whsec_|gl(?:pat|rt)-|gh[pousr]_|hf_|gsk_|xai-|pypi-|dop_v1_|ya29\.)(?=[a-zA-Z_-]{0,64}\d)[\w-]{20,})/,
  ),
  /(?<!\w(?<!\\[nrt]))(AIza[\w-]{35}|A[KS]IA[A-Z0-9]{16}\b|AGE-SECRET-KEY-1[A-Z0-9]{58})/dg,
  // A line from the middle of a key, as a diff shows it: with no BEGIN above.
  /^[ \t+-]{0,16}(?=.{0,63}[g-z])(?=.{0,63}[G-Z])(?=.{0,63}\d)([A-Za-z0-9+/]{63,76})\r?$/dgm,
];

const ASSIGNMENT =
  /(pass(?:word|wd|phrase)|(?<=[a-z0-9][_.-])(?:pass|pwd)|secret(?:[_-]?key(?:_base)?)?|(?:api|access|private|signing|encryption|master|license|account|auth)[_-]?key|token|credentials?|_auth)(?:_?\d{1,2})?\\?["']?\]?((?:\??: ?&?(?:'static )?(?:Final|Optional|Secret)?\[?str(?:ing)?\]?(?:\?| \| None)?| string)?[ \t]{0,16}(?::=|=>|=(?!=)|:(?!:))[ \t]{0,16})(?:\\?"([^"\n]{0,4096}?)\\?"|'([^'\n]{0,4096})'|([^\s"'`]+))/dgi;
/** Names that programs also give to harmless things, so the value must look random as well. */
const WEAK_NAME = /^(?:token|credentials?|pass|pwd|_auth)$/i;
const STAND_IN =
  /^(?:\$[{(a-z_]|<.*>|\{.*\}|\[.*\]|\(.*\)|[<{[(*]+\W*$|[{]{2}|<[%a-z-]+$|%[s(]|#\{|(?:true|false|null|nil|none|undefined|yes|no|str|string|bytes|any|required|optional|await|new)\W*$)/i;
/** Unquoted, these start code or YAML syntax. In quotes or a variable, they start a password. */
const SYNTAX = /^[<{[(*&!|>]/;
const CODE = /^[\w.$@:?-]*[([<]|^[a-z_$@][\w$]*(?:(?:\??\.|->|::)[a-z_$][\w$]*)+\W*$|^[\w$]+[,;)}]+$/i;
const REPEATS_NAME = /^[a-z _.-]*(?:password|secret|key|token)[a-z _.-]*\W*$/i;
const looksRandom = (value: string): boolean =>
  value.length >= 12 && !value.includes(" ") && /\d/.test(value) && /[a-z]/i.test(value);

function* assignments(text: string): Generator<Span> {
  for (const match of text.matchAll(ASSIGNMENT)) {
    const group = [3, 4, 5].find((index) => match[index] !== undefined)!;
    const [name, sign, value] = [match[1]!, match[2]!, match[group]!.slice(0, 256)];
    if (value.length < 4 || STAND_IN.test(value)) continue;
    // NAME=value, as in an environment, is never code.
    const variable = sign === "=" && name === name.toUpperCase();
    if (!variable) {
      if (WEAK_NAME.test(name) && !looksRandom(value)) continue;
      if (REPEATS_NAME.test(value)) continue;
      if (group === 5 && SYNTAX.test(value)) continue;
      if (group === 5 && CODE.test(value) && !(sign === "=" && /^\w*\d\w*;$/.test(value))) continue;
    }
    yield match.indices![group]!;
  }
}

/** A private key is at most about 13 KB; one cut short has no END line. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,32}PRIVATE KEY[A-Z ]{0,8}-----((?:(?!-----(?:END|BEGIN))[^]){0,16384})/dg;
const KEY_DATA = /[A-Za-z0-9/][A-Za-z0-9+/=]{39,}|[A-Za-z0-9/][A-Za-z0-9+/=]{1,38}(?=(?:\\[rn]|\W){0,32}$)/g;

function* privateKeys(text: string): Generator<Span> {
  for (const key of text.matchAll(PRIVATE_KEY)) {
    const [start] = key.indices![1]!;
    const runs = [...key[1]!.matchAll(KEY_DATA)];
    if (!runs.some(([run]) => run.length >= 40)) continue;
    for (const run of runs) yield [start + run.index, start + run.index + run[0].length];
  }
}

/** Where `text` holds a secret of a common shape, in no order. */
export function* commonSecrets(text: string): Generator<Span> {
  for (const shape of SHAPES) for (const match of text.matchAll(shape)) yield match.indices![1]!;
  yield* assignments(text);
  yield* privateKeys(text);
}
