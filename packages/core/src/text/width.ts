import { eastAsianWidth } from "get-east-asian-width";
import { splitGraphemes } from "unicode-segmenter/grapheme";

const PLAIN = /^[ -~]*$/;
const INVISIBLE = /^[\p{Mn}\p{Me}\p{Cf}]+$/u;
const EMOJI = /^\p{Regional_Indicator}|^\p{Emoji}.*[\ufe0f\u200d\p{Emoji_Modifier}]/u;

/** Whether every UTF-16 unit of `text` is one character of one cell. */
export function isPlainText(text: string): boolean {
  return PLAIN.test(text);
}

/** The user-perceived characters of `text`, one at a time, in linear time. */
export function graphemes(text: string): Iterable<string> {
  return splitGraphemes(text);
}

/** The terminal cells that one grapheme covers: 0, 1 or 2. A control counts as its visible stand-in. */
export function graphemeWidth(grapheme: string): number {
  const code = grapheme.codePointAt(0) ?? 0;
  if (code < 0x300 && grapheme.length === 1) return 1;
  if (grapheme.length > 1 && EMOJI.test(grapheme)) return 2;
  return INVISIBLE.test(grapheme) ? 0 : eastAsianWidth(code);
}

/** The terminal cells that one line of text covers. Expand tabs first. */
export function textWidth(text: string): number {
  if (isPlainText(text)) return text.length;
  let width = 0;
  for (const grapheme of graphemes(text)) width += graphemeWidth(grapheme);
  return width;
}
