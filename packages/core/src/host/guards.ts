// What the libraries do about a host that is incomplete, throws, or never answers.
import { type Awaitable, errorMessage, ShijimiError } from "../conventions.ts";
import type { EditorHost } from "./host.ts";

/** Time for a host to answer once the work that asked is cancelled, so that it can still reload what changed. */
const GRACE_MS = 1000;

export function checkAbsolute(name: string, path: unknown): void {
  if (typeof path !== "string") throw new TypeError(`${name} must be a path, not ${String(path)}`);
  if (!/^(?:[a-z]:)?[\\/]/i.test(path)) throw new RangeError(`${name} must be absolute, not "${path}"`);
}

/** Throws `TypeError` unless `host` has the required members, and `RangeError` if its root is relative. */
export function checkHost(host: EditorHost): void {
  if (!host) throw new TypeError(`host must be an EditorHost, not ${String(host)}`);
  checkAbsolute("host.root", host.root);
  for (const name of ["documents", "read"] as const)
    if (typeof host[name] !== "function") throw new TypeError(`host.${name} must be a function`);
}

/**
 * A host's files, for work that can be cancelled. Calls throw `host-failed` where the host throws, and
 * `host-silent` if it has not answered a second after the signal of the work under way has aborted.
 */
export function guardHost(host: EditorHost, signalNow: () => AbortSignal): EditorHost {
  async function ask<T>(call: () => Awaitable<T>): Promise<T> {
    const signal = signalNow();
    let timer: ReturnType<typeof setTimeout> | undefined;
    let giveUp!: () => void;
    const silence = new Promise<never>((_, reject) => {
      const fail = (): void => reject(new ShijimiError("host-silent", "The editor does not answer."));
      giveUp = () => (timer = setTimeout(fail, GRACE_MS));
    });
    if (signal.aborted) giveUp();
    else signal.addEventListener("abort", giveUp);
    try {
      return await Promise.race([call(), silence]);
    } catch (cause) {
      if (cause instanceof ShijimiError) throw cause;
      throw new ShijimiError("host-failed", errorMessage(cause), { cause });
    } finally {
      signal.removeEventListener("abort", giveUp);
      clearTimeout(timer);
    }
  }
  return {
    root: host.root,
    documents: () => ask(() => host.documents()),
    read: (path) => ask(() => host.read(path)),
    reload: (path) => ask(() => host.reload?.(path)),
    subscribe: host.subscribe?.bind(host),
  };
}
