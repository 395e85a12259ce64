import { readFile } from "node:fs/promises";
import { type AgentCommand, findAgents } from "@shijimi/acp";
import { errorCode, errorMessage } from "@shijimi/core";
import { parse, stringify } from "smol-toml";
import { writeWhole } from "@shijimi/core/system";
import type { App } from "../app/app.ts";
import { userSettingsPath } from "../settings/read.ts";
import { pick } from "../widgets/picker.ts";
import { noAgent } from "./advice.ts";

/** Adds an `[agent]` table to the user's settings, leaving every byte before it alone. */
async function remember({ command, args }: AgentCommand): Promise<void> {
  const path = userSettingsPath();
  const before = await readFile(path).catch((error: unknown) => {
    if (errorCode(error) === "ENOENT") return Buffer.alloc(0);
    throw error;
  });
  const table = `${before.length > 0 ? "\n" : ""}${stringify({ agent: { command, args } })}`;
  const after = Buffer.concat([
    before,
    Buffer.from(before.includes("\r\n") ? table.replaceAll("\n", "\r\n") : table),
  ]);
  // It throws if the file is broken or has such a table already.
  parse(new TextDecoder().decode(after));
  await writeWhole(path, after);
}

/** Offers the known agents on PATH, or says how to get one. */
export async function chooseAgent(app: App): Promise<AgentCommand | undefined> {
  const found = findAgents().filter(({ path }) => path);
  if (found.length === 0) return void app.say(noAgent(), "warning");
  const choices = found.map(({ title, command, args, path }) => ({
    value: { command, args },
    label: title,
    detail: path,
  }));
  const agent = await pick(app, { title: "Choose your agent", choices });
  if (!agent) return undefined;
  await remember(agent).then(
    () => app.say(`Saved in ${userSettingsPath()}`),
    (error: unknown) =>
      app.say(`Not saved in ${userSettingsPath()}: ${errorMessage(error).split("\n")[0]}`, "warning"),
  );
  return agent;
}
