// The twin of the emitter in @shijimi/core, on which this package does not depend.
import { EventEmitter } from "eventemitter3";
import { TerminalError } from "./errors.ts";

export function listenerFailed(name: string, cause: unknown): TerminalError {
  const why = cause instanceof Error ? cause.message : String(cause);
  return new TerminalError("listener-failed", `A listener of "${name}" failed: ${why}`, { cause });
}

/**
 * Typed events. A listener that throws or rejects stops neither the other listeners nor the sender: it is
 * reported by the `error` event, as `listener-failed`.
 */
export class Emitter<Events extends { error: [error: Error] }> extends EventEmitter<Events> {
  /** Calls `listener` at each such event, until `off`. */
  declare on: <Name extends EventEmitter.EventNames<Events>>(
    name: Name,
    listener: EventEmitter.EventListener<Events, Name>,
  ) => this;
  /** Calls `listener` at the next such event. */
  declare once: <Name extends EventEmitter.EventNames<Events>>(
    name: Name,
    listener: EventEmitter.EventListener<Events, Name>,
  ) => this;

  /** False if no listener took the event without throwing. */
  override emit<Name extends EventEmitter.EventNames<Events>>(
    name: Name,
    ...args: EventEmitter.EventArgs<Events, Name>
  ): boolean {
    const fail = (cause: unknown): void => {
      if (name === "error") return;
      (this as EventEmitter).emit("error", listenerFailed(String(name), cause));
    };
    let taken = false;
    for (const listener of this.listeners(name)) {
      // Removes it only if it was added by `once`.
      this.removeListener(name, listener, undefined, true);
      try {
        const result: unknown = Reflect.apply(listener, this, args);
        if (result instanceof Promise) result.catch(fail);
        taken = true;
      } catch (error) {
        fail(error);
      }
    }
    return taken;
  }
}
