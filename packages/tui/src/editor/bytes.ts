// A file's bytes as text and back, with no loss. A byte that is not UTF-8 is held as a lone
// surrogate (U+DC80 to U+DCFF), which no real text contains, and is drawn as the replacement mark.
import { isUtf8 } from "node:buffer";

const BOM = "\ufeff";
const HELD = 0xdc00;
const HELD_RUN = /([\udc80-\udcff]+)/u;

export interface FileText {
  /** Line endings are as in the file. */
  readonly text: string;
  readonly bom: boolean;
}

function decodeLine(latin1: string): string {
  const bytes = Buffer.from(latin1, "latin1");
  return isUtf8(bytes)
    ? bytes.toString()
    : latin1.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(HELD + byte.charCodeAt(0)));
}

export function decode(bytes: Buffer): FileText {
  const text = isUtf8(bytes)
    ? bytes.toString()
    : bytes.toString("latin1").split("\n").map(decodeLine).join("\n");
  const bom = text.startsWith(BOM);
  return { text: bom ? text.slice(1) : text, bom };
}

export function encode({ text, bom }: FileText): Buffer {
  // latin1 keeps the low byte of each unit, which is the byte that was held.
  const parts = ((bom ? BOM : "") + text).split(HELD_RUN);
  return Buffer.concat(parts.map((part, index) => Buffer.from(part, index % 2 ? "latin1" : "utf8")));
}
