// A model server on loopback that plays a script, so that real agents run with no account or network.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { FORMATS, offeredTools, type ToolUse, wantsJson } from "./wire-formats.ts";

/** One reply of the model: text, tool calls, both, or an HTTP error. */
export interface Step extends Partial<ToolUse> {
  /** An array is streamed piece by piece. */
  text?: string | string[];
  /** Several calls at once. */
  tools?: ToolUse[];
  /** Fail with this HTTP status. Agents retry, and each try takes a step. */
  status?: number;
  /** Hold the reply back until this settles. */
  after?: Promise<unknown>;
}

export interface ModelRequest {
  /** The JSON as sent: search it to learn whether something reached the model. */
  raw: string;
  path: string;
  tools: string[];
}

const SIDE_ANSWER =
  '{"title":"Scripted","next_speaker":"user","complexity_score":1,"complexity_reasoning":"-"}';

/** Speaks Anthropic Messages, Gemini and OpenAI Responses. With no step left it says "done". */
export class ScriptedModel {
  /** The steps not yet played. */
  steps: Step[] = [];
  /** The requests of the conversation. Each took a step. */
  readonly requests: ModelRequest[] = [];
  /** Requests for titles, routing and the like. They take no step. */
  readonly sideRequests: ModelRequest[] = [];
  /** Set this when the conversation itself offers no tools, which otherwise marks a side request. */
  toolless = false;
  readonly #server = createServer((request, response) => {
    this.#serve(request, response).catch(() => response.destroy());
  });

  static async open() {
    const model = new ScriptedModel();
    await once(model.#server.listen(0, "127.0.0.1"), "listening");
    return model;
  }

  get url() {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Everything that any request has held. */
  get seen() {
    return [...this.requests, ...this.sideRequests].map(({ raw }) => raw).join("\n");
  }

  /** Replaces the script. */
  play(...steps: Step[]) {
    this.steps = steps;
  }

  close() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  async #serve(request: IncomingMessage, response: ServerResponse) {
    const raw = await readText(request);
    const { pathname } = new URL(request.url, this.url);
    const json = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    const fail = (code, message) =>
      json(code, { type: "error", error: { type: "invalid_request_error", code, message } });
    if (/count_?tokens$/i.test(pathname)) return json(200, { input_tokens: 10, totalTokens: 10 });
    const format = FORMATS.find(({ path }) => path.test(pathname));
    if (!format || request.method !== "POST") return fail(404, "not scripted");

    const body = JSON.parse(raw);
    const tools = offeredTools(body);
    const streamed = body.stream || pathname.includes("streamGenerate");
    const main = streamed && !wantsJson(body) && (this.toolless || tools.length > 0);
    (main ? this.requests : this.sideRequests).push({ raw, path: pathname, tools });
    if (!streamed) return json(200, format.whole(SIDE_ANSWER, body.model));

    const id = this.requests.length + this.sideRequests.length;
    const step = main ? (this.steps.shift() ?? { text: "done" }) : { text: SIDE_ANSWER };
    await step.after;
    if (step.status) return fail(step.status, "scripted failure");
    const calls = step.tools ?? (step.tool ? [step as ToolUse] : []);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of format.stream({ id, pieces: [step.text ?? []].flat(), calls }, body.model)) {
      response.write(`${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  }
}
