// The loop of one question: evidence, at most two requests for more, and one chance to repair a bad reply.
import { addAbortListener } from "node:events";
import { z } from "zod";
import { errorCode, errorMessage, ShijimiError } from "../conventions.ts";
import { plural } from "../text/plural.ts";
import { type Evidence, moreSchema } from "./evidence/evidence.ts";
import type { ChatModel, ModelRequest } from "./model.ts";
import { Reply } from "./reply.ts";
import type { TicketLink } from "./settings.ts";

const MAX_REQUESTS_FOR_MORE = 2;
/** Room for the largest plan, written as JSON. */
const MAX_REPLY_LENGTH = 4 * 2 ** 20;

/** Feeds a model's reply to `read`, and returns as soon as `signal` aborts, even if the model does not. */
export async function streamReply(
  model: ChatModel,
  request: ModelRequest,
  signal: AbortSignal | undefined,
  read: (piece: string) => void,
): Promise<void> {
  signal?.throwIfAborted();
  const stream = async (): Promise<void> => {
    let length = 0;
    for await (const piece of model(request, { signal })) {
      if (signal?.aborted) return;
      if ((length += piece.length) > MAX_REPLY_LENGTH)
        throw new ShijimiError(
          "model-runaway",
          `The model's reply went past ${MAX_REPLY_LENGTH} characters.`,
        );
      read(piece);
    }
  };
  const aborted = Promise.withResolvers<Event>();
  using _listener = signal && addAbortListener(signal, aborted.resolve);
  await Promise.race([stream(), aborted.promise]);
  signal?.throwIfAborted();
}

export interface AnswerOptions<Proposal> {
  readonly question: string;
  readonly request: ModelRequest;
  readonly evidence: Evidence;
  readonly tickets: readonly TicketLink[] | undefined;
  /** Makes one call, streaming into `reply`. */
  readonly call: (request: ModelRequest, reply: Reply) => Promise<void>;
  /** Throws `plan-refused`. */
  readonly checkPlan: (plan: unknown) => Promise<Proposal>;
  readonly progress: (activity: "reading" | "repairing") => void;
}

const blockSchema = z.strictObject({ more: moreSchema.optional(), plan: z.unknown().optional() });

function parseBlock({ blocks }: Reply): z.infer<typeof blockSchema> | string {
  if (blocks.length > 1) return "A reply may hold only one shijimi block.";
  try {
    const parsed = blockSchema.safeParse(JSON.parse(blocks[0] ?? "{}"));
    return parsed.data ?? `The shijimi block is not valid: ${z.prettifyError(parsed.error)}`;
  } catch (error) {
    return `The shijimi block is not JSON: ${errorMessage(error)}`;
  }
}

/** `notices` tell the user what was still wrong after the repair. */
export async function answer<Proposal>(
  options: AnswerOptions<Proposal>,
): Promise<{ reply: Reply; plan: Proposal | undefined; notices: string[] }> {
  const { evidence, question, tickets } = options;
  let { request } = options;
  let requests = 0;
  let repaired = false;
  for (;;) {
    const reply = new Reply(evidence.documents, question, tickets);
    await options.call(request, reply);
    const respond = (content: string): void => {
      const said = { role: "assistant", content: reply.raw.trim() || "(nothing)" } as const;
      request = { ...request, messages: [...request.messages, said, { role: "user", content }] };
    };
    const block = parseBlock(reply);
    if (typeof block !== "string" && block.more) {
      if (++requests > MAX_REQUESTS_FOR_MORE + 1)
        throw new ShijimiError(
          "no-answer",
          "The model kept asking for more and never answered. Pin the files that matter, or narrow the question.",
        );
      options.progress("reading");
      if (requests > MAX_REQUESTS_FOR_MORE)
        respond("Refused: you have asked for more twice. Answer now from what you have.");
      else
        respond(
          `${await evidence.more(block.more)}\n\n${requests < MAX_REQUESTS_FOR_MORE ? "Answer, or ask once more." : "Answer now."}`,
        );
      continue;
    }

    const faults = typeof block === "string" ? [block] : [];
    let plan: Proposal | undefined;
    if (typeof block !== "string" && block.plan !== undefined) {
      try {
        plan = await options.checkPlan(block.plan);
      } catch (error) {
        if (errorCode(error) !== "plan-refused") throw error;
        faults.push(`The plan was refused. ${errorMessage(error)}`);
      }
    }
    const uncited = reply.citations.length === 0 && reply.blocks.length === 0;
    const problems = [...reply.problems.slice(0, 20), ...faults];
    if (uncited && !reply.sourceless)
      problems.push("The reply has no valid citation, and does not end with [[none]].");
    if (problems.length > 0 && !repaired) {
      repaired = true;
      options.progress("repairing");
      respond(
        `Your reply was not accepted:\n${problems.map((line) => `- ${line}`).join("\n")}\n\nWrite the whole reply again, corrected. Do not mention this message.`,
      );
      continue;
    }
    if (!reply.text && reply.blocks.length === 0)
      throw new ShijimiError("no-answer", "The model's reply was empty.");
    const { length } = reply.problems;
    if (length > 0)
      faults.push(
        `${plural(length, "citation")} did not match the sources. What rested on ${length > 1 ? "them" : "it"} is unverified.`,
      );
    else if (uncited) faults.push("This answer cites no source.");
    return { reply, plan, notices: faults };
  }
}
