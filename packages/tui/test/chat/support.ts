import { onTestFinished } from "vitest";
import { modelServer } from "../../../core/test/support/chat.ts";
import { newUser } from "../support/editor.ts";

/** A user whose chat model, `local`, is a scripted server. `chat` is more lines for the `[chat]` table. */
export async function chatUser(replies, { chat = "", settings = "", environment = {} } = {}) {
  const server = await modelServer(...replies);
  onTestFinished(() => server.close());
  const local = `[chat.models.local]\napi = "openai"\nmodel = "scripted"\nurl = "${server.url}"\n`;
  return { server, environment: newUser({ settings: `[chat]\n${chat}\n${local}${settings}`, environment }) };
}
