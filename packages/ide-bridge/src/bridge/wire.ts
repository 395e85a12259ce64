// The host's values as Claude Code spells them.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { unescape } from "node:querystring";
import type { Diagnostic, EditorSelection, Range } from "@shijimi/core";

const SCHEME = "file://";
const SEVERITIES = { error: "Error", warning: "Warning", info: "Information", hint: "Hint" } as const;

/** Not percent-encoded: Claude Code silently drops the diagnostics of an encoded URI. */
export function uriOf(path: string): string {
  return SCHEME + path;
}

/** The absolute path that a client means by a path, a raw URI or a properly encoded one. */
export function pathOf(root: string, name: string): string {
  if (!name.startsWith(SCHEME)) return resolve(root, name);
  const raw = resolve(root, name.slice(SCHEME.length));
  const decoded = unescape(raw);
  return decoded !== raw && !existsSync(raw) && existsSync(decoded) ? decoded : raw;
}

export function isEmpty({ start, end }: Range): boolean {
  return start.line === end.line && start.character === end.character;
}

export function wireSelection({ path, range, text }: EditorSelection): Record<string, unknown> {
  return { text, filePath: path, fileUrl: uriOf(path), selection: { ...range, isEmpty: isEmpty(range) } };
}

/** Grouped by file. `asked` is listed even when it has none. */
export function wireDiagnostics(diagnostics: readonly Diagnostic[], asked?: string): unknown[] {
  const files = new Map<string, unknown[]>(asked === undefined ? [] : [[asked, []]]);
  for (const { path, message, severity, range, source, code } of diagnostics) {
    const list = files.getOrInsert(asked ?? path, []);
    list.push({ message, severity: SEVERITIES[severity], range, source, code });
  }
  return [...files].map(([path, list]) => ({ uri: uriOf(path), diagnostics: list }));
}
