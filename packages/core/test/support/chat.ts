// Scripted chat models: one in memory, and one behind real HTTP that speaks both API formats.
import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";

const block = (value) => `\`\`\`shijimi\n${JSON.stringify(value)}\n\`\`\``;
export const more = (request) => block({ more: request });
export const plan = (...steps) => `Here is a plan.\n\n${block({ plan: { title: "The plan", steps } })}`;

const pieces = (text: string) => text.match(/[^]{1,7}/gu) ?? [];

/** Gives each of `replies` in turn, and the last one for ever. */
export function scriptedModel(...replies) {
  return async function* () {
    yield* pieces(replies.length > 1 ? replies.shift() : replies[0]);
  };
}

const anthropic = (text) => [
  { type: "message_start", message: { id: "m", model: "m", role: "assistant", usage: { input_tokens: 1 } } },
  { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
  ...pieces(text).map((text) => ({
    type: "content_block_delta",
    index: 0,
    delta: { type: "text_delta", text },
  })),
  { type: "content_block_stop", index: 0 },
  { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 1 } },
  { type: "message_stop" },
];
const openai = (text) => [
  ...pieces(text).map((content) => ({ choices: [{ index: 0, delta: { content } }] })),
  { choices: [{ index: 0, delta: {}, finish_reason: "stop" }] },
];

/** A reply is text, `{ status }`, `{ text, then: "hang" | "end" }` for one that never finishes, or `{ text, after }`. */
export async function modelServer(...replies) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ body: await readText(request), headers: request.headers });
    const next = replies.length > 1 ? replies.shift() : replies[0];
    const { text = "", status, then, after } = typeof next === "string" ? { text: next } : next;
    if (status) {
      const error = {
        type: "error",
        message: `No: ${request.headers["x-api-key"] ?? request.headers.authorization}`,
      };
      return void response
        .writeHead(status, { "retry-after": "7" })
        .end(JSON.stringify({ type: "error", error }));
    }
    const events = (request.url.endsWith("/messages") ? anthropic : openai)(text).map(
      (event) => `data: ${JSON.stringify(event)}\n\n`,
    );
    const half = Math.floor(events.length * 0.6);
    response.writeHead(200, { "content-type": "text/event-stream" }).write(events.slice(0, half).join(""));
    await after;
    if (then !== "hang") response.end(then ? "" : events.slice(half).join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    requests,
    play: (...next) => void (replies = next),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
