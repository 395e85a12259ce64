/** What was thrown, as the `Error` that an `error` event carries. */
export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}
