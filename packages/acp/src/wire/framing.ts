import type { Readable } from "node:stream";
import { setImmediate as nextTask } from "node:timers/promises";
import { ShijimiError } from "@shijimi/core";

/** A JSON-RPC 2.0 message, not yet looked into. */
export interface Message {
  readonly jsonrpc: "2.0";
  readonly id?: unknown;
  readonly method?: unknown;
  readonly params?: unknown;
}

/** Room for a replayed conversation's largest image. Past it the agent is given up. */
export const MAX_MESSAGE_CHARACTERS = 128 * 2 ** 20;
/** How many places in a line that is not JSON are tried as the start of a message. */
const RESCUE_TRIES = 8;
/** Reading gives way to other work, such as keys, at least this often. */
const SLICE_MS = 1;
/** How many lines pass between two looks at the clock. One read can hold hundreds. */
const BATCH_LINES = 64;

/** The message in a line. Noise printed without a newline ends up in front of one, and is dropped. */
function parseLine(line: string): Message | undefined {
  let start = line.indexOf("{");
  for (let tries = 0; start >= 0 && tries < RESCUE_TRIES; tries++, start = line.indexOf('{"', start + 1)) {
    try {
      const message = JSON.parse(line.slice(start)) as Partial<Message>;
      return message.jsonrpc === "2.0" ? (message as Message) : undefined;
    } catch {
      // Try the next brace.
    }
  }
  return undefined;
}

/**
 * The messages of a stream of lines, a batch at a time. The SDK's own reader would answer noise with an
 * error, and lose the message that follows it.
 */
export async function* readMessages(output: Readable): AsyncGenerator<Message[]> {
  let partial = "";
  let sliceStart = performance.now();
  for await (const text of output.setEncoding("utf8") as AsyncIterable<string>) {
    const lines = text.split("\n");
    lines[0] = partial + lines[0];
    if (lines[0].length > MAX_MESSAGE_CHARACTERS)
      throw new ShijimiError(
        "message-too-large",
        `sent a message of over ${MAX_MESSAGE_CHARACTERS / 2 ** 20} MiB`,
      );
    partial = lines.pop()!;
    for (let from = 0; from < lines.length; from += BATCH_LINES) {
      yield lines.slice(from, from + BATCH_LINES).flatMap((line) => parseLine(line) ?? []);
      if (performance.now() - sliceStart > SLICE_MS) {
        await nextTask();
        sliceStart = performance.now();
      }
    }
  }
  yield [parseLine(partial) ?? []].flat();
}
