// Turns the user's settings into what the chat library takes.
import { errorMessage, ShijimiError } from "@shijimi/core";
import { apiModel, type ChatModel, type ChatSettings } from "@shijimi/core/chat";
import { parse } from "smol-toml";
import * as z from "zod/mini";
import { userSettingsPath } from "../settings/read.ts";
import { projectSchema, type Settings } from "../settings/schema.ts";

/** The name of the configured agent among the models. */
export const AGENT = "agent";

export const modelNames = ({ chat }: Settings): string[] => [
  ...new Set([...Object.keys(chat.models), AGENT]),
];
export const defaultModel = (settings: Settings): string => settings.chat.model ?? modelNames(settings)[0]!;

/** The default model, if chat is on and it is set up. */
export function readyModel(settings: Settings): string | undefined {
  const name = defaultModel(settings);
  return settings.chat.enabled && (name !== AGENT || settings.agent.command) ? name : undefined;
}

/** The API model of that name, or nothing for the agent. */
export function namedModel(settings: Settings, name: string): ChatModel | undefined {
  if (!settings.chat.enabled)
    throw new ShijimiError("chat-off", `Chat is turned off in ${userSettingsPath()}`);
  if (!modelNames(settings).includes(name))
    throw new ShijimiError(
      "no-model",
      `There is no model "${name}". There are: ${modelNames(settings).join(", ")}`,
    );
  const model = settings.chat.models[name];
  return model && apiModel({ ...model, keyVariable: model["key-variable"], timeout: model.timeout * 1000 });
}

export const noModel = (): ShijimiError =>
  new ShijimiError(
    "no-model",
    `Chat has no model. Set up [agent] or [chat.models.NAME] in ${userSettingsPath()}`,
  );

function checkProjectFile(text: string): string | undefined {
  try {
    const { error } = projectSchema.safeParse(parse(text));
    return error && z.prettifyError(error);
  } catch (error) {
    return errorMessage(error).split("\n")[0];
  }
}

export function chatSettingsOf({ chat, repository }: Settings): ChatSettings {
  return {
    committedOnly: chat["committed-only"],
    actions: chat.actions,
    approval: chat.approval,
    conventions: { ...repository, protectedBranches: repository["protected-branches"] },
    settingsFile: {
      path: ".shijimi/config.toml",
      schema: z.toJSONSchema(projectSchema, { io: "input" }),
      check: checkProjectFile,
    },
  };
}
