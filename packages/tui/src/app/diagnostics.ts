import type { Diagnostic } from "@shijimi/core";

/** The problems that language servers report. The gutter, the rules and the host all read it. */
export class Diagnostics {
  readonly #files = new Map<string, readonly Diagnostic[]>();
  readonly #changed: (path: string) => void;

  constructor(changed: (path: string) => void) {
    this.#changed = changed;
  }

  /** One file's, in order of position, or every file's. */
  get(path?: string): readonly Diagnostic[] {
    return path === undefined ? [...this.#files.values()].flat() : (this.#files.get(path) ?? []);
  }

  /** Replaces one file's. */
  set(path: string, diagnostics: readonly Diagnostic[]): void {
    const byPosition = ({ range: { start: a } }: Diagnostic, { range: { start: b } }: Diagnostic): number =>
      a.line - b.line || a.character - b.character;
    if (diagnostics.length > 0) this.#files.set(path, diagnostics.toSorted(byPosition));
    else this.#files.delete(path);
    this.#changed(path);
  }
}
