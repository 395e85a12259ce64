/** Ends a registration. Calling it again does nothing. */
export type Unsubscribe = () => void;

/** An operation could not be done. `code` is for programs; `message` names the cause for people. */
export class TerminalError extends Error {
  /** Stable, in kebab-case. */
  readonly code: string;
  override readonly name = "TerminalError";

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** Whether a system call failed with one of `codes`. */
export function failedWith(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException | undefined)?.code ?? "");
}
