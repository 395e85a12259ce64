import { AgentManager } from "@shijimi/acp";
import { MemoryHost } from "@shijimi/core";
import { describe, onTestFinished } from "vitest";
import { claude } from "../../../acp/test/lab/agents.js";
import { ScriptedModel } from "../../../acp/test/lab/model.js";
import { keepsItsPromises } from "../../../core/test/support/chat-promises.js";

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
