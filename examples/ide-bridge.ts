// The IDE bridge in a tool with no editor: Claude Code proposes changes, and you answer here.
// Run `node examples/ide-bridge.ts`, then `claude --ide --permission-mode default` in the same folder.
import { createInterface } from "node:readline/promises";
import { type EditorHost, printable } from "@shijimi/core";
import { IdeBridge } from "@shijimi/ide-bridge";

const terminal = createInterface({ input: process.stdin, output: process.stdout });
const host: EditorHost = {
  root: process.cwd(),
  documents: () => [],
  read: () => undefined,
  async proposeDiff({ path, text }, { signal }) {
    const question = printable(`${text}\nLet this be written to ${path}? [y/N] `);
    const answer = await terminal.question(question, { signal }).catch(() => "withdrawn");
    return answer === "y" ? { accepted: true, text } : { accepted: false };
  },
};

const bridge = await IdeBridge.open({ host, name: "Review desk" });
console.log(`Waiting for Claude Code on port ${bridge.port}. Ctrl+D ends.`);
terminal.on("close", () => void bridge.close());
