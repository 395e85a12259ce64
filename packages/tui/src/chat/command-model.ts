import type { ChatModel } from "@shijimi/core/chat";
import type { Settings } from "../settings/schema.ts";
import { namedModel, noModel } from "./options.ts";

/** Lends a `shj` command a model, and ends the agent behind it afterwards. */
export async function withModel<T>(
  root: string,
  settings: Settings,
  name: string,
  use: (model: ChatModel) => Promise<T>,
): Promise<T> {
  const model = namedModel(settings, name);
  if (model) return use(model);
  const { command, args, environment } = settings.agent;
  if (!command) throw noModel();
  const { AgentManager } = await import("@shijimi/acp");
  await using manager = new AgentManager({
    host: { root, documents: () => [], read: () => undefined },
    agent: { command, args, environment },
  });
  return await use(manager.chatModel());
}
