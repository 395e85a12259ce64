// How each vendor's HTTP API spells a reply. Every function gives the events of one streamed response.

export interface ToolUse {
  tool: string;
  /** A string makes a freeform call, which only the Responses API has. */
  input: unknown;
}

export interface Reply {
  /** Unique on the server. */
  id: number;
  pieces: string[];
  calls: ToolUse[];
}

function anthropic({ id, pieces, calls }: Reply, model: string) {
  const text = {
    block: { type: "text", text: "" },
    deltas: pieces.map((text) => ({ type: "text_delta", text })),
  };
  const uses = calls.map(({ tool, input }, index) => ({
    block: { type: "tool_use", id: `toolu_${id}_${index}`, name: tool, input: {} },
    deltas: [{ type: "input_json_delta", partial_json: JSON.stringify(input) }],
  }));
  const usage = { input_tokens: 10, output_tokens: 5 };
  return [
    {
      type: "message_start",
      message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage },
    },
    ...[...(pieces.length > 0 ? [text] : []), ...uses].flatMap(({ block, deltas }, index) => [
      { type: "content_block_start", index, content_block: block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason: calls.length > 0 ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

function gemini({ pieces, calls }: Reply) {
  const chunks = pieces.map((text): object[] => [{ text }]);
  if (calls.length > 0)
    chunks.push(calls.map(({ tool, input }) => ({ functionCall: { name: tool, args: input } })));
  return chunks.map((parts, index) => ({
    candidates: [
      { content: { role: "model", parts }, ...(index === chunks.length - 1 && { finishReason: "STOP" }) },
    ],
    usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 15 },
  }));
}

function responses({ id, pieces, calls }: Reply) {
  const message = { type: "message", id: `msg_${id}`, role: "assistant", content: [] };
  const text = [
    { type: "response.output_item.added", item: message },
    ...pieces.map((delta) => ({ type: "response.output_text.delta", delta })),
    {
      type: "response.output_item.done",
      item: { ...message, content: [{ type: "output_text", text: pieces.join("") }] },
    },
  ];
  const uses = calls.map(({ tool, input }, index) => ({
    type: "response.output_item.done",
    item: {
      call_id: `call_${id}_${index}`,
      name: tool,
      ...(typeof input === "string"
        ? { type: "custom_tool_call", input }
        : { type: "function_call", arguments: JSON.stringify(input) }),
    },
  }));
  const usage = { input_tokens: 10, output_tokens: 5, total_tokens: 15 };
  return [
    { type: "response.created", response: { id: `resp_${id}` } },
    ...(pieces.length > 0 ? text : []),
    ...uses,
    { type: "response.completed", response: { id: `resp_${id}`, usage } },
  ];
}

/** `whole` is the body of a reply that is not streamed, which only side requests ask for. */
export const FORMATS = [
  {
    path: /\/v1\/messages$/,
    stream: anthropic,
    whole: (text: string, model: string) => ({
      ...anthropic({ id: 0, pieces: [], calls: [] }, model)[0].message,
      content: [{ type: "text", text }],
      stop_reason: "end_turn",
    }),
  },
  {
    path: /generateContent$/i,
    stream: gemini,
    whole: (text: string) => gemini({ id: 0, pieces: [text], calls: [] })[0],
  },
  { path: /\/v1\/responses$/, stream: responses, whole: () => ({}) },
];

function names(tool): string[] {
  return (tool.functionDeclarations ?? tool.tools)?.flatMap(names) ?? [tool.name ?? tool.type];
}

/** The names of the tools that a request offers. Codex lists them inside `input`. */
export function offeredTools(body): string[] {
  const inInput = Array.isArray(body.input) ? body.input.flatMap((item) => item.tools ?? []) : [];
  return [...(body.tools ?? []), ...inInput].flatMap(names).filter(Boolean);
}

/** Whether a request wants structured output, as those for titles and routing do. */
export function wantsJson(body): boolean {
  return Boolean(
    body.output_config?.format ??
    body.text?.format ??
    body.generationConfig?.responseMimeType === "application/json",
  );
}
