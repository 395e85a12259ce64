/** A value, or a promise of one. */
export type Awaitable<T> = T | Promise<T>;

/** Ends a registration. Calling it again does nothing. */
export type Unsubscribe = () => void;

/** An operation could not be done. `code` is for programs; `message` names the cause for people. */
export class ShijimiError<Code extends string = string> extends Error {
  /** Stable, in kebab-case. */
  readonly code: Code;
  override readonly name: string = "ShijimiError";

  constructor(code: Code, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** The message of anything thrown. */
export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of anything thrown, ours or the system's (`ENOENT`), if it has one. */
export function errorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" ? code : undefined;
}
