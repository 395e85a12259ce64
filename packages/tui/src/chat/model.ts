import type { ChatModel } from "@shijimi/core/chat";
import { agentManager } from "../agent/feature.ts";
import type { App } from "../app/app.ts";
import { namedModel, noModel } from "./options.ts";

/** The model of that name. With no agent set up, asking for the agent offers those on PATH. */
export async function modelFor(app: App, name: string): Promise<ChatModel> {
  const model = namedModel(app.settings, name) ?? (await agentManager(app))?.chatModel();
  if (!model) throw noModel();
  return model;
}
