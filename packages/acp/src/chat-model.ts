import { Readable } from "node:stream";
import { ShijimiError } from "@shijimi/core";
import type { ChatModel, ModelRequest } from "@shijimi/core/chat";
import type { Launcher } from "./launcher.ts";
import { Link } from "./link.ts";
import { inert } from "./turn/prompt.ts";
import type { Client } from "./wire/connection.ts";

/** A client that gives an agent nothing and hears nothing. */
export const CLOSED_CLIENT: Client = {
  update: () => {},
  permit: () => Promise.resolve(undefined),
  ask: () => Promise.resolve({ action: "decline" }),
  read: () => Promise.reject(new Error("Files are not available")),
  write: () => Promise.reject(new Error("Files are not available")),
};

/** ACP takes one message a turn, and no earlier replies. */
function flatten({ system, messages }: ModelRequest): string {
  const turns = messages.map(({ role, content }) => `<${role}>\n${content}\n</${role}>`);
  return [
    `<instructions>\n${system}\n</instructions>`,
    ...turns,
    "Write only the assistant's next message, without tags.",
  ].join("\n\n");
}

/** Each call gets an agent of its own, so nothing is carried over. */
export function chatModel(launcher: Launcher, closing: AbortSignal): ChatModel {
  return async function* (request, { signal: given } = {}) {
    const signal = AbortSignal.any([closing, given ?? closing]);
    const pieces = new Readable({ objectMode: true, read() {}, signal }).on("error", () => {});
    const update: Client["update"] = (update) => {
      if (update.sessionUpdate === "agent_message_chunk" && update.content.text)
        pieces.push(update.content.text);
    };
    const link = await Link.open(launcher, {
      access: "no-tools",
      client: { ...CLOSED_CLIENT, update },
      signal,
    });
    try {
      // A profile that says its agent expands mentions also turns that off here; the excerpts must stay exact.
      const text =
        link.agent.profile?.expandsMentions === undefined ? inert(flatten(request)) : flatten(request);
      link.prompt([{ type: "text", text }]).then(
        (stopReason) =>
          stopReason === "end_turn"
            ? pieces.push(null)
            : pieces.destroy(
                new ShijimiError("model-stopped", `${launcher.title} stopped early: ${stopReason}.`),
              ),
        (error: Error) => pieces.destroy(error),
      );
      yield* pieces as AsyncIterable<string>;
    } catch (error) {
      signal.throwIfAborted();
      throw error;
    } finally {
      void link.close();
    }
  };
}
