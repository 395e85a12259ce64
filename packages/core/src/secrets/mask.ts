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
async function vendorSecrets(content: string): Promise<Span[]> {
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

/**
 * Replaces each key, token and password in `text` with `[secret]`. Every line keeps its
 * number, and text with no secret comes back unchanged. Takes time in proportion to the text.
 */
export async function maskSecrets(text: string): Promise<string> {
  const spans = [...(await vendorSecrets(text)), ...commonSecrets(text)].sort((a, b) => a[0] - b[0]);
  let masked = "";
  let done = 0;
  for (const [start, end] of spans) {
    if (start >= done) masked += text.slice(done, start) + SECRET_MASK;
    masked += text.slice(Math.max(start, done), end).replace(/[^\r\n]+/g, "");
    done = Math.max(done, end);
  }
  return masked + text.slice(done);
}
