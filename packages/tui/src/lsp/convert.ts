// Between the editor's values and the protocol's. Both count UTF-16 units.
import { fileURLToPath, pathToFileURL } from "node:url";
import type { ChangeSet, Line, Text } from "@codemirror/state";
import type { Diagnostic, Position, Range } from "@shijimi/core";
import type * as lsp from "vscode-languageserver-protocol";

/** A file with more has one fault many times over. Errors are kept first. */
const MAX_DIAGNOSTICS = 20_000;
const SEVERITIES = ["error", "warning", "info", "hint"] as const;

/** A place that a server points to. */
export interface Place {
  readonly path: string;
  readonly range: Range;
}

export const uriOf = (path: string): string => pathToFileURL(path).href;

/** `undefined` for what is not a local file. */
export function pathOf(uri: string): string | undefined {
  try {
    return fileURLToPath(uri);
  } catch {
    return undefined;
  }
}

/**
 * A server breaks lines at more than LF, and has no position inside a CRLF. So it gets LF endings, and a space
 * for any other break, and then every position agrees with the editor's.
 */
export const wireText = (text: Text): string =>
  text
    .toString()
    .replace(/\r(?=\n|$)/g, "")
    .replace(/[\r\u2028\u2029]/g, " ");

/** The lines that changed, last first, so that each is in terms of the text `before`. */
export function contentChanges(
  before: Text,
  changes: ChangeSet,
  after: Text,
): lsp.TextDocumentContentChangeEvent[] {
  const runs: { first: Line; last: Line; from: number; to: number }[] = [];
  changes.iterChangedRanges((fromBefore, toBefore, fromAfter, toAfter) => {
    const joined = (runs.at(-1)?.last.to ?? -1) >= fromBefore ? runs.pop() : undefined;
    runs.push({
      first: joined?.first ?? before.lineAt(fromBefore),
      last: before.lineAt(toBefore),
      from: joined?.from ?? after.lineAt(fromAfter).from,
      to: after.lineAt(toAfter).to,
    });
  });
  return runs.reverse().map(({ first, last, from, to }) => ({
    range: {
      start: { line: first.number - 1, character: 0 },
      end: { line: last.number - 1, character: last.length - (last.text.endsWith("\r") ? 1 : 0) },
    },
    text: wireText(after.slice(from, to)),
  }));
}

function toRange(range: Partial<lsp.Range> | undefined): Range {
  const count = (value: unknown): number => (Number.isInteger(value) ? Math.max(value as number, 0) : 0);
  const position = (at?: lsp.Position): Position => ({
    line: count(at?.line),
    character: count(at?.character),
  });
  return { start: position(range?.start), end: position(range?.end ?? range?.start) };
}

function plain(content: lsp.MarkupContent | lsp.MarkedString): string {
  return typeof content === "string" ? content : String(content?.value ?? "");
}

export function toDiagnostics(path: string, items: readonly lsp.Diagnostic[]): Diagnostic[] {
  const severity = (item: lsp.Diagnostic): number => item.severity ?? 1;
  const all = items.filter(Boolean);
  const kept =
    all.length > MAX_DIAGNOSTICS
      ? all.sort((a, b) => severity(a) - severity(b)).slice(0, MAX_DIAGNOSTICS)
      : all;
  return kept.map((item) => ({
    path,
    range: toRange(item.range),
    severity: SEVERITIES[severity(item) - 1] ?? "error",
    message: plain(item.message),
    ...(item.source ? { source: String(item.source) } : {}),
    ...(item.code === undefined || item.code === null ? {} : { code: String(item.code) }),
  }));
}

/** As Markdown. */
export function hoverText(hover: lsp.Hover | null): string {
  const fenced = (language: string, code: string): string => `~~~~~~${language}\n${code}\n~~~~~~`;
  return [hover?.contents ?? []]
    .flat()
    .map((part) => {
      if (typeof part === "string" || part.value.trim() === "") return plain(part);
      if ("language" in part) return fenced(part.language, part.value);
      return part.kind === "plaintext" ? fenced("", part.value) : part.value;
    })
    .join("\n\n")
    .trim();
}

export function toPlaces(found: lsp.Definition | lsp.DefinitionLink[] | null): Place[] {
  return [found ?? []].flat().flatMap((place) => {
    const [uri, range] =
      "uri" in place ? [place.uri, place.range] : [place.targetUri, place.targetSelectionRange];
    const path = pathOf(uri);
    return path === undefined ? [] : { path, range: toRange(range) };
  });
}
