// An ACP agent that costs next to nothing, so that the client is what is measured. A prompt is a number of chunks.
import { createInterface } from "node:readline";

const WORDS = [
  "The ",
  "**quick** ",
  "check of ",
  "`value` ",
  "fails, ",
  "日本語も ",
  "as it should.",
  "\n\n- a point ",
  "and more ",
  "to say.\n\n",
];
const line = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
const chunk = (text) =>
  line({
    method: "session/update",
    params: {
      sessionId: "s",
      update: { sessionUpdate: "agent_message_chunk", content: { type: "text", text } },
    },
  });
const ROUND = WORDS.map(chunk).join("");
const results = {
  initialize: { protocolVersion: 1, agentCapabilities: {} },
  "session/new": { sessionId: "s" },
  "session/prompt": { stopReason: "end_turn" },
};

createInterface({ input: process.stdin }).on("line", (text) => {
  const { id, method, params } = JSON.parse(text);
  if (method === "session/prompt") {
    const count = Number(params.prompt[0].text);
    process.stdout.write(ROUND.repeat(count / WORDS.length) + chunk(`THE-END ${count}`));
  }
  if (id !== undefined)
    process.stdout.write(
      line(
        results[method] ? { id, result: results[method] } : { id, error: { code: -32601, message: method } },
      ),
    );
});
