import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { errorMessage, ShijimiError } from "@shijimi/core";
import { type ControlCommands, PROTOCOL_VERSION, type Reply } from "./protocol.ts";

/** Options of {@link callEditor}. */
export interface CallEditorOptions {
  /** From {@link findEditor}. */
  readonly socket: string;
  /** Ten seconds unless given: a suspended editor accepts the connection and never answers. */
  readonly signal?: AbortSignal;
}

const TIMEOUT_MS = 10_000;

/** Runs one command in a running editor. Throws `no-answer`, the editor's own error, or the signal's reason. */
export async function callEditor<Name extends keyof ControlCommands>(
  command: Name,
  input: ControlCommands[Name]["input"],
  { socket, signal = AbortSignal.timeout(TIMEOUT_MS) }: CallEditorOptions,
): Promise<ControlCommands[Name]["result"]> {
  if (typeof socket !== "string") throw new TypeError(`socket must be a path, not ${String(socket)}`);
  let reply: Reply;
  try {
    const connection = connect({ path: socket, signal });
    connection.write(`${JSON.stringify({ version: PROTOCOL_VERSION, command, input })}\n`);
    reply = JSON.parse(await text(connection)) as Reply;
  } catch (cause) {
    if (signal.aborted && (signal.reason as Error | undefined)?.name !== "TimeoutError") throw signal.reason;
    const why = signal.aborted ? "Is it suspended, or waiting at a prompt?" : errorMessage(cause);
    throw new ShijimiError("no-answer", `The editor at ${socket} did not answer. ${why}`, { cause });
  }
  if ("error" in reply) throw new ShijimiError(reply.error.code, reply.error.message);
  return reply.result as ControlCommands[Name]["result"];
}
