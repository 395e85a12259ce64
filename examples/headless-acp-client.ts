// A headless ACP client: investigates a failure, then applies the fix, allowing only edits to one file.
// `node examples/headless-acp-client.ts` plays a scripted agent in a throwaway folder.
// Add a command, such as `claude-agent-acp`, to use a real one.
import { mkdtempDisposableSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AgentManager, tasks } from "@shijimi/acp";
import { scriptedAgent } from "@shijimi/acp/testing";
import { MemoryHost, printable } from "@shijimi/core";

using folder = mkdtempDisposableSync(join(tmpdir(), "acp-example-"));
const root = folder.path;
writeFileSync(join(root, "add.js"), "export const add = (a, b) => a - b;\n");

const scripted = scriptedAgent({
  turns: [
    { readOnly: true, steps: [{ say: "add.js subtracts.\nProposed fix: make it add.\n" }] },
    { steps: [{ edit: "add.js", from: "a - b", to: "a + b" }, { run: "rm add.js" }] },
  ],
});
const [command, ...args] = process.argv.slice(2);
await using manager = new AgentManager({
  host: new MemoryHost({ root }),
  agent: command ? { command, args } : scripted,
});
const session = manager.session();
session.on("text", (text) => process.stdout.write(printable(text)));
session.on("request", (request) => {
  if (request.type !== "permission") return request.refuse();
  const { kind, title, diffs } = request.call;
  const allowed = kind === "edit" && diffs.length > 0 && diffs.every(({ path }) => path.endsWith("/add.js"));
  console.log(`${allowed ? "Allowed" : "Refused"}: ${printable(title)}`);
  if (allowed) request.allow();
  else request.refuse();
});

const failure = { command: "npm test", exitCode: 1, output: "add(1, 2): expected 3, got -1" };
const { proposedFix, error } = await session.run(tasks.investigateFailure(failure));
if (error) console.error(error.message);
if (proposedFix) await session.run(tasks.applyFix(proposedFix));
if (session.checkpoint) {
  console.log(`Now: ${readFileSync(join(root, "add.js"), "utf8").trim()}`);
  await session.undo();
  console.log(`Undone: ${readFileSync(join(root, "add.js"), "utf8").trim()}`);
}
