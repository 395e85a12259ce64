import { commonSecrets, type Span } from "./patterns.ts";

/** What stands in place of a secret. */
export const SECRET_MASK = "[secret]";

/**
 * The first rule obeys a disable comment inside the text. The others hide a whole URL or key block,
 * where `commonSecrets` hides only the secret part.
 */
const UNWANTED = /-(?:filter-comments|basicauth|database-connection-string|privatekey)$/;

/** The part of secretlint's rule contract that is used. The preset does not ship the types that it names. */
interface Rule {
  readonly meta: { readonly id: string };
  create(context: object, options: object): { file?(source: { content: string; ext: string }): unknown };
}

/**
 * Runs secretlint's scanners directly. Its own runner keeps profiling marks for every call as
 * long as the process lives.
 */
async function vendorSecrets(text: string): Promise<Span[]> {
  // The scanners take no token that follows a letter, as one does after `\n` in JSON or in Japanese prose.
  const content = text.replace(/(?<=\\)[nrt]|[^\0-\x7f]/g, " ");
  const { rules } = await import("@secretlint/secretlint-rule-preset-recommend");
  const spans: Span[] = [];
  const context = {
    createTranslator: () => () => undefined,
    report: ({ range }: { range: Span }) => spans.push(range),
  };
  for (const rule of rules as Rule[]) {
    if (UNWANTED.test(rule.meta.id)) continue;
    await rule.create(context, {}).file?.({ content, ext: "" });
  }
  return spans;
}

const COLOUR = /\x1b\[[\d;:]{0,64}[mK]/g;
/** A scanner may stop inside a token. A full stop after it is not part of it. */
const TOKEN_END = /[^\w+/=.-]|\.(?!\w)|$/g;

/** Takes offsets in `text` without its colours, in rising order, to offsets in `text`. */
function throughColours(text: string): (offset: number, side: "start" | "end") => number {
  const colours = text.matchAll(COLOUR);
  let [next, skipped] = [colours.next().value, 0];
  return (offset, side) => {
    // The colours around a secret stay outside its mask.
    while (next && next.index - skipped < offset + Number(side === "start")) {
      skipped += next[0].length;
      next = colours.next().value;
    }
    return offset + skipped;
  };
}

/** Where the secrets are, in order and apart. */
async function findSecrets(text: string): Promise<Span[]> {
  const found = [...(await vendorSecrets(text)), ...commonSecrets(text)].sort((a, b) => a[0] - b[0]);
  const spans: [number, number][] = [];
  for (const [start, end] of found) {
    const last = spans.at(-1);
    if (last && end <= last[1]) continue;
    TOKEN_END.lastIndex = end;
    const whole = TOKEN_END.exec(text)!.index;
    if (last && start < last[1]) last[1] = whole;
    else spans.push([start, whole]);
  }
  return spans;
}

/**
 * Replaces each key, token and password in `text` with `[secret]`, coloured or not. Every line keeps its
 * number, and text with no secret comes back unchanged. Takes time in proportion to the text.
 */
export async function maskSecrets(text: string): Promise<string> {
  const place = throughColours(text);
  let masked = "";
  let done = 0;
  for (const span of await findSecrets(text.replace(COLOUR, ""))) {
    const [start, end] = [place(span[0], "start"), place(span[1], "end")];
    masked += text.slice(done, start) + SECRET_MASK + text.slice(start, end).replace(/[^\r\n]+/g, "");
    done = end;
  }
  return masked + text.slice(done);
}
