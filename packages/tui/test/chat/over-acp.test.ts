import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { AgentManager } from "@shijimi/acp";
import { scriptedProgram } from "@shijimi/acp/testing";
import { MemoryHost } from "@shijimi/core";
import { describe } from "vitest";
import { keepsItsPromises } from "../../../core/test/support/chat-promises.ts";
import { scratch } from "../../../core/test/support/sandbox.ts";

describe("over ACP, with the scripted agent", () => {
  keepsItsPromises((root, replies) => {
    const folder = scratch();
    const log = join(folder, "log");
    // Every call starts an agent of its own, so each is given the next reply as its script.
    async function* model(request, options) {
      const agent = scriptedProgram(
        { log, turns: [{ steps: [{ say: [...replies.shift()] }] }] },
        join(folder, "script.json"),
      );
      const manager = new AgentManager({ host: new MemoryHost({ root }), agent });
      try {
        yield* manager.chatModel()(request, options);
      } finally {
        await manager.close();
      }
    }
    return { model, received: () => (existsSync(log) ? readFileSync(log, "utf8") : "") };
  });
});
