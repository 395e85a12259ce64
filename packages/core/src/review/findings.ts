import { z } from "zod";

/** Each failed try reads on to the end of the reply, so their number bounds the time. */
const MAX_FAILED_TRIES = 100;

/** What a model says about a place. */
export interface Finding {
  readonly path: string;
  readonly line?: number | undefined;
  readonly endLine?: number | undefined;
  readonly body: string;
}

/** A line that makes no sense leaves a finding on the file. */
const line = z.coerce.number().int().positive().optional().catch(undefined);
const findingSchema = z.object({ path: z.string(), line, endLine: line, body: z.string().trim().min(1) });

/** The JSON value that starts at `start`, and its end. Raw line breaks in strings and trailing commas pass. */
function valueAt(text: string, start: number): { value: unknown; end: number } | undefined {
  let json = "";
  let depth = 0;
  const tokens = /"[^"\\]*(?:\\[^][^"\\]*)*"|[^"[\]{},]+|,(?:\s*[\]}])?|[^"]/y;
  tokens.lastIndex = start;
  for (let token: string | undefined; (token = tokens.exec(text)?.[0]);) {
    if (token.length > 1 && token.startsWith(",")) token = token.slice(-1);
    json += token.startsWith('"')
      ? token.replace(/[\0-\x1f]/g, (raw) => JSON.stringify(raw).slice(1, -1))
      : token;
    if (token === "{" || token === "[") depth++;
    else if ((token === "}" || token === "]") && --depth === 0) break;
  }
  try {
    return { value: JSON.parse(json), end: tokens.lastIndex };
  } catch {
    return undefined;
  }
}

/**
 * Finds the findings in a reply, whatever prose or fences surround them. `whole` is false unless it holds a
 * list that could be read to the last item; the findings that are intact are still given.
 */
export function parseFindings(reply: string): { findings: Finding[]; whole: boolean } {
  const findings: Finding[] = [];
  let [answered, broken, failures] = [false, false, 0];
  // An empty list counts only under its key or on a line of its own: prose about code is full of them.
  const starts = /\{(?=\s*"(?:findings|path|line|endLine|body)")|\[(?<="findings": ?\[)|^\[\s*\]$/gm;
  for (let start; failures < MAX_FAILED_TRIES && (start = starts.exec(reply));) {
    const found = valueAt(reply, start.index);
    if (!found) {
      broken = true;
      failures++;
      continue;
    }
    starts.lastIndex = found.end;
    answered = true;
    for (const item of [(found.value as { findings?: unknown }).findings ?? found.value].flat()) {
      const { data } = findingSchema.safeParse(item);
      if (data) findings.push(data);
      else broken = true;
    }
  }
  return { findings, whole: answered && !broken };
}
