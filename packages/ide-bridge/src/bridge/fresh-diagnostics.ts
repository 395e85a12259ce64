import { statSync } from "node:fs";
import { extname } from "node:path";
import type { EditorHost } from "@shijimi/core";
import { realPath } from "@shijimi/core/system";

/** Claude Code gives up on the call after two seconds. */
const MAX_WAIT_MS = 1200;
/** Servers often report syntax first and types a moment later. */
const QUIET_MS = 150;
/** Files asked about and not yet changed. One turn edits far fewer. */
const MAX_EXPECTED = 256;

function fingerprint(path: string): string {
  try {
    const { ino, mtimeMs, size } = statSync(path);
    return `${ino}:${mtimeMs}:${size}`;
  } catch {
    return "absent";
  }
}

/**
 * Claude Code asks for one file's problems, writes it, and at once asks for all. Answered at once, that
 * describes the old text, and the model chases errors that are gone. This holds the second answer until
 * the editor has read the file and its language server has spoken.
 */
export class FreshDiagnostics {
  readonly #host: EditorHost;
  readonly #expected = new Map<string, string>();
  /** Extensions of files that have had a report. For others there is no server to wait for. */
  readonly #served = new Set<string>();
  readonly #waiting = new Set<(path: string) => void>();

  constructor(host: EditorHost) {
    this.#host = host;
  }

  /** The host has new diagnostics for `path`. */
  reported(path: string): void {
    this.#served.add(extname(path));
    for (const listener of this.#waiting) listener(path);
  }

  /** `path` may be written next. */
  expect(path: string, hasProblems: boolean): void {
    if (hasProblems) this.#served.add(extname(path));
    if (this.#expected.size >= MAX_EXPECTED) this.#expected.clear();
    this.#expected.set(realPath(path), fingerprint(path));
  }

  /** Resolves when the expected files that did change are reloaded and checked, or time is up. */
  async settle(): Promise<void> {
    const changed = [...this.#expected].flatMap(([path, was]) => (fingerprint(path) === was ? [] : path));
    if (changed.length === 0) return;
    for (const path of changed) this.#expected.delete(path);
    const documents = await this.#host.documents();
    const stale = documents.filter(({ path, dirty }) => !dirty && changed.includes(realPath(path)));
    await Promise.all(stale.map(({ path }) => this.#refresh(path)));
  }

  async #refresh(path: string): Promise<void> {
    const checked = this.#served.has(extname(path)) ? this.#nextReport(path) : undefined;
    await this.#host.reload?.(path);
    await checked;
  }

  #nextReport(path: string): Promise<void> {
    return new Promise((resolve) => {
      let quiet: NodeJS.Timeout | undefined;
      const finish = (): void => {
        clearTimeout(limit);
        clearTimeout(quiet);
        this.#waiting.delete(listener);
        resolve();
      };
      const listener = (reported: string): void => {
        if (realPath(reported) !== realPath(path)) return;
        clearTimeout(quiet);
        quiet = setTimeout(finish, QUIET_MS).unref();
      };
      const limit = setTimeout(finish, MAX_WAIT_MS).unref();
      this.#waiting.add(listener);
    });
  }
}
