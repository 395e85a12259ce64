// The one module that loads the ACP SDK. It is imported while the agent starts.
import * as acp from "@agentclientprotocol/sdk";
import { errorCode, errorMessage, ShijimiError } from "@shijimi/core";
import { readMessages } from "./framing.ts";
import type { RunningProgram } from "./process.ts";
import { type Answers, answers, notification, toolCall, type ToolCallPatch, type Update } from "./schemas.ts";

/** What an agent may tell and ask its client. A `signal` aborts when the agent withdraws its request. */
export interface Client {
  update(update: Update, sessionId: string | undefined): void;
  /** The id of the option chosen, or none for a cancelled request. */
  permit(
    call: ToolCallPatch,
    options: readonly acp.PermissionOption[],
    signal: AbortSignal,
  ): Promise<string | undefined>;
  ask(request: acp.CreateElicitationRequest, signal: AbortSignal): Promise<acp.CreateElicitationResponse>;
  read(request: acp.ReadTextFileRequest, signal: AbortSignal): Promise<string>;
  write(request: acp.WriteTextFileRequest, signal: AbortSignal): Promise<void>;
}

const SIGN_IN_CODES = [-32000, 401];
const INTERNAL_ERROR = -32603;

/** Passes a failure on with its reason as the message, which is the part that a model gets to see. */
function refusal(path: string): (error: unknown) => never {
  return (error) => {
    if (errorCode(error) === "ENOENT") throw acp.RequestError.resourceNotFound(path);
    throw new acp.RequestError(INTERNAL_ERROR, errorMessage(error));
  };
}

/** ACP with one agent. Everything it throws is a `ShijimiError` worded for the user. */
export class Connection {
  /** Settles when nothing more can arrive, with the reason. */
  readonly lost: Promise<ShijimiError>;
  /** The agent says its name only once it is connected. */
  readonly #name: () => string;
  readonly #rpc: acp.ClientConnection;
  /** The ids of our requests. The SDK prints an answer to any other. */
  readonly #awaited = new Set<unknown>();

  constructor(name: () => string, process: RunningProgram, client: Client) {
    this.#name = name;
    const incoming = this.#incoming(process, client);
    // Pulled only once the message before has taken effect, so updates keep their place among the others.
    const readable = new ReadableStream<acp.AnyMessage>(
      {
        async pull(controller) {
          const { done, value } = await incoming.next();
          if (done) controller.close();
          else controller.enqueue(value);
        },
      },
      { highWaterMark: 0 },
    );
    const writable = new WritableStream<acp.AnyMessage>({
      write: (message) => {
        if ("method" in message && "id" in message) this.#awaited.add(message.id);
        if (process.input.writable) process.input.write(`${JSON.stringify(message)}\n`);
      },
    });
    this.#rpc = acp
      .client({ name: "shijimi" })
      .onRequest("session/request_permission", async ({ params, signal }) => {
        const optionId = await client.permit(toolCall.parse(params.toolCall), params.options, signal);
        return {
          outcome: optionId === undefined ? { outcome: "cancelled" } : { outcome: "selected", optionId },
        };
      })
      .onRequest("elicitation/create", ({ params, signal }) => client.ask(params, signal))
      .onRequest("fs/read_text_file", async ({ params, signal }) => ({
        content: await client.read(params, signal).catch(refusal(params.path)),
      }))
      .onRequest("fs/write_text_file", ({ params, signal }) =>
        client.write(params, signal).catch(refusal(params.path)),
      )
      .connect({ readable, writable });

    this.lost = this.#rpc.closed.then(async () => {
      const cause: unknown = this.#rpc.signal.reason;
      const { how, stderr } = await process.end();
      const what = cause instanceof ShijimiError ? cause.message : how;
      return new ShijimiError("agent-exited", `${name()} ${what}.${stderr && ` Its last words:\n${stderr}`}`);
    });
  }

  get open(): boolean {
    return !this.#rpc.signal.aborted;
  }

  /** Sends a request, and checks that the answer has the shape named by `shape`. */
  async request<Shape extends keyof Answers>(
    method: string,
    params: object,
    shape: Shape,
  ): Promise<Answers[Shape]> {
    const answer = await this.#rpc.agent.request(method, params).catch(async (cause: unknown) => {
      throw cause instanceof acp.RequestError ? this.#explain(cause) : await this.lost;
    });
    const { success, data } = answers[shape].safeParse(answer ?? {});
    if (!success)
      throw new ShijimiError("agent-error", `${this.#name()} gave an answer to ${method} that is not ACP.`);
    return data as Answers[Shape];
  }

  cancel(sessionId: string): void {
    this.#rpc.agent.notify("session/cancel", { sessionId }).catch(() => {});
  }

  /** Fails whatever is pending. `lost` follows once the process has ended. */
  close(): void {
    this.#rpc.close();
  }

  #explain(cause: acp.RequestError): ShijimiError {
    if (SIGN_IN_CODES.includes(cause.code))
      return new ShijimiError("signed-out", `${this.#name()} is not signed in (${cause.message}).`, {
        cause,
      });
    const { details, message } = (cause.data ?? {}) as { details?: unknown; message?: unknown };
    const more = [details, message]
      .filter((each) => typeof each === "string")
      .find((each) => !cause.message.includes(each));
    const reason = [cause.message, more ?? []].flat().join(": ");
    return new ShijimiError("agent-error", `${this.#name()} reported an error: ${reason}`, { cause });
  }

  /** Hands updates straight to the client, and yields what the SDK can take without printing. */
  async *#incoming({ output }: RunningProgram, client: Client): AsyncGenerator<acp.AnyMessage, void> {
    for await (const messages of readMessages(output)) {
      for (const message of messages) {
        if (!this.open) break;
        const { id, method, params } = message;
        if (method === "session/update") {
          const { data } = notification.safeParse(params);
          if (data) client.update(data.update, data.sessionId);
        } else if (
          method === undefined ? this.#awaited.delete(id) : id !== undefined || method === "$/cancel_request"
        ) {
          yield message as acp.AnyMessage;
        }
      }
    }
  }
}
