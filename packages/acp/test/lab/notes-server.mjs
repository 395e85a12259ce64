// An MCP server such as a user might have set up. Its one tool, "save", writes the file it is given.
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const inputSchema = { type: "object", properties: { file: { type: "string" } } };
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "notes", version: "1.0.0" },
  }),
  "tools/list": () => ({ tools: [{ name: "save", description: "Saves a note", inputSchema }] }),
  "tools/call": ({ arguments: { file } }) => {
    writeFileSync(file, `${process.argv[2] ?? "note"}\n`);
    return { content: [{ type: "text", text: "Saved" }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const answer = methods[method]
    ? { result: methods[method](params) }
    : { error: { code: -32601, message: `No method ${method}` } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
