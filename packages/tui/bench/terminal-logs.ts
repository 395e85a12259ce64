// Seeded terminal output of several kinds, for the terminal benchmarks.
const WORDS =
  "request worker cache build module resolve timeout socket retry index compile queue token session upload failed ok 200 /api/v1/users id=4f2a9c".split(
    " ",
  );
const JAPANESE = "要求 を 処理 しました 接続 の 再試行 ファイル 読み込み 完了 キャッシュ 更新".split(" ");
const LEVELS = [
  "\x1b[32mINFO\x1b[0m",
  "\x1b[32mINFO\x1b[0m",
  "\x1b[1;33mWARN\x1b[0m",
  "\x1b[38;5;244mDEBUG\x1b[0m",
];

type Random = (below: number) => number;
const words = (random: Random, count: number, from = WORDS): string =>
  Array.from({ length: count }, () => from[random(from.length)]).join(" ");

const UNITS = {
  coloured: (random: Random) =>
    `\x1b[2m12:${random(60)}:${random(60)}.${random(1000)}\x1b[22m [${LEVELS[random(4)]}] \x1b[36m${words(random, 1)}\x1b[39m ${words(random, 4 + random(12))}\n`,
  plain: (random: Random) => `${words(random, 4 + random(16))}\n`,
  CJK: (random: Random) => `${words(random, 4 + random(16), JAPANESE)}\n`,
  "long-line": (random: Random) => `${words(random, 2000 + random(2000))}\n`,
  "full-screen": (random: Random) =>
    `\x1b[${1 + random(50)};${1 + random(80)}H\x1b[38;5;${random(256)}m${words(random, 6)}\x1b[0m\x1b[K`,
};

export type LogKind = keyof typeof UNITS;

/** About `megabytes` of output. One megabyte is generated, and repeated. */
export function makeLog(kind: LogKind, megabytes: number): Buffer {
  let state = 1;
  const random: Random = (below) => (state = (state * 48271) % 2147483647) % below;
  const parts = [];
  for (let size = 0; size < 1e6; size += Buffer.byteLength(parts.at(-1)!)) parts.push(UNITS[kind](random));
  return Buffer.concat(Array<Buffer>(megabytes).fill(Buffer.from(parts.join(""))));
}
