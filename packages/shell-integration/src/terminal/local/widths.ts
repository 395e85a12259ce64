import type { IUnicodeVersionProvider } from "@xterm/headless";
import { eastAsianWidth } from "get-east-asian-width";

const ZERO_WIDTH = /[\p{Mn}\p{Me}\p{Cf}\u1160-\u11ff]/u;
const [JOINER, EMOJI_STYLE] = [0x200d, 0xfe0f];
/** What the cell so far is, as far as that decides whether the next character joins it. */
const [TEXT, EMOJI, JOINING, HALF_FLAG] = [0, 1, 2, 3];

/** For each code point met: 1 plus its width, plus 4 if it can be an emoji. */
const known = new Uint8Array(0x110000);

function describe(code: number): number {
  const character = String.fromCodePoint(code);
  const width = code >= 0x300 && ZERO_WIDTH.test(character) ? 0 : eastAsianWidth(code);
  return (known[code] = 1 + width + (/\p{Emoji}/u.test(character) ? 4 : 0));
}

/** xterm's packing of a character's properties. */
const pack = (kind: number, width: number, joins: boolean): number =>
  (kind << 3) | (width << 1) | Number(joins);
const wcwidth = (code: number): 0 | 1 | 2 => (((known[code] || describe(code)) & 3) - 1) as 0 | 1 | 2;

/**
 * Cell widths as current terminals and agents count them: an emoji sequence is one cell pair. xterm's own tables
 * stop at Unicode 11 and give each part of a sequence its own cells.
 */
export const widths: IUnicodeVersionProvider = {
  version: "current",
  wcwidth,
  charProperties(code, preceding) {
    if (code < 0x7f)
      return pack(code <= 0x39 && (code >= 0x30 || code === 0x23 || code === 0x2a) ? EMOJI : TEXT, 1, false);
    const [kind, widthSoFar] = [preceding >> 3, (preceding >> 1) & 3];
    const width = wcwidth(code);
    const isEmoji = known[code]! > 4;
    if (width === 0) {
      const next = kind !== EMOJI ? TEXT : code === JOINER ? JOINING : EMOJI;
      return pack(next, kind === EMOJI && code === EMOJI_STYLE ? 2 : widthSoFar, widthSoFar > 0);
    }
    if (code >= 0x1f1e6 && code <= 0x1f1ff)
      return kind === HALF_FLAG ? pack(TEXT, 2, true) : pack(HALF_FLAG, 1, false);
    const isSkinTone = code >= 0x1f3fb && code <= 0x1f3ff;
    if ((kind === JOINING && isEmoji) || (kind === EMOJI && isSkinTone && widthSoFar === 2))
      return pack(EMOJI, 2, true);
    return pack(isEmoji ? EMOJI : TEXT, width, false);
  },
};
