/** One message of a conversation with a model. */
export interface ModelMessage {
  readonly role: "user" | "assistant";
  readonly content: string;
}

/** Everything a model is told in one call. It keeps nothing between calls. */
export interface ModelRequest {
  readonly system: string;
  /** Oldest first, taking turns; the first and the last are the user's. */
  readonly messages: readonly ModelMessage[];
}

/**
 * A text model with no tools: it yields its reply in pieces. It throws a `ShijimiError` that names
 * the cause when it cannot answer, and ends promptly, by returning or throwing, once `signal` aborts.
 */
export type ChatModel = (
  request: ModelRequest,
  options: { readonly signal?: AbortSignal },
) => AsyncIterable<string>;
