import { AgentManager } from "@shijimi/acp";
import { MemoryHost } from "@shijimi/core";
import { describe, onTestFinished } from "vitest";
import { claude } from "../../../acp/test/lab/agents.ts";
import { ScriptedModel } from "../../../acp/test/lab/model.ts";
import { keepsItsPromises } from "../../../core/test/support/chat-promises.ts";

describe("over ACP, with the real claude-agent-acp", () => {
  keepsItsPromises(async (root, replies) => {
    const model = await ScriptedModel.open();
    model.toolless = true;
    model.play(...replies.map((text) => ({ text })));
    const manager = new AgentManager({ host: new MemoryHost({ root }), agent: claude.acp({ model, root }) });
    onTestFinished(async () => {
      await manager.close();
      model.close();
    });
    return { model: manager.chatModel(), received: () => model.seen };
  });
});
