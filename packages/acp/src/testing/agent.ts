import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import { scripted } from "../profiles/scripted.ts";
import type { Script } from "./script.ts";
import { play, type Stage } from "./steps.ts";

interface Session {
  readonly cwd: string;
  readonly access: unknown;
  readonly values: Record<string, string>;
  turn?: AbortController;
}

/** Like the real ones, it starts in a mode that does not ask. */
const SETTINGS = { mode: ["auto", "ask"], model: ["small", "large"] };
const NO_SCRIPT = [{ say: "I am a scripted agent, and my script has no answer to that." }];

function configOptions({ values }: Session): acp.SessionConfigOption[] {
  return Object.entries(SETTINGS).map(([id, choices]) => ({
    id,
    name: id === "mode" ? "Mode" : "Model",
    category: id,
    type: "select",
    currentValue: values[id]!,
    options: choices.map((value) => ({ value, name: value })),
  }));
}

function textOf(prompt: readonly acp.ContentBlock[]): string {
  return prompt
    .map((block) =>
      block.type === "text"
        ? block.text
        : block.type === "resource" && "text" in block.resource
          ? block.resource.text
          : "",
    )
    .join("\n");
}

/** Speaks ACP until `input` ends or the script says to die. */
export function serve(
  script: Script,
  input: Readable,
  output: Writable,
): Promise<{ code: number; stderr: string }> {
  const sessions = new Map<string, Session>();
  const { name = scripted.agentName, conversations: folder } = script;
  let signedIn = !script.signedOut;
  let ending = { code: 0, stderr: "" };
  if (folder) mkdirSync(folder, { recursive: true });

  const keep = (sessionId: string, update: object): void => {
    if (folder) appendFileSync(join(folder, sessionId), `${JSON.stringify(update)}\n`);
  };
  const kept = (sessionId: string): { content?: { text?: string } }[] =>
    readFileSync(join(folder!, basename(sessionId)), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line) as object);
  // Written directly, so that updates which the SDK does not know go out too, and quickly.
  const send = async (sessionId: string, update: object): Promise<void> => {
    const line = JSON.stringify({ jsonrpc: "2.0", method: "session/update", params: { sessionId, update } });
    if (!output.write(`${line}\n`)) await once(output, "drain");
  };
  const find = (sessionId: string): Session => {
    const session = sessions.get(sessionId);
    if (!session) throw acp.RequestError.sessionNotFound(sessionId);
    return session;
  };
  async function open(
    sessionId: string,
    { cwd, _meta }: Pick<acp.NewSessionRequest, "cwd" | "_meta">,
  ): Promise<acp.NewSessionResponse> {
    if (!signedIn) throw acp.RequestError.authRequired();
    const session = {
      cwd,
      access: _meta?.access,
      values: { mode: script.name ? "ask" : "auto", model: "small" },
    };
    sessions.set(sessionId, session);
    const availableCommands = script.commands?.map((command) => ({
      name: command,
      description: `The scripted /${command}`,
    }));
    if (availableCommands)
      await send(sessionId, { sessionUpdate: "available_commands_update", availableCommands });
    return { sessionId, configOptions: configOptions(session) };
  }

  const { readable, writable } = acp.ndJsonStream(
    Writable.toWeb(output),
    Readable.toWeb(input) as ReadableStream<Uint8Array>,
  );
  const logged = new TransformStream<acp.AnyMessage, acp.AnyMessage>({
    transform(message, controller) {
      if (script.log && "method" in message)
        appendFileSync(
          script.log,
          `${JSON.stringify({ pid: process.pid, method: message.method, params: message.params })}\n`,
        );
      controller.enqueue(message);
    },
  });
  const connection: acp.AgentConnection = acp
    .agent({ name })
    .onRequest("initialize", () => ({
      protocolVersion: acp.PROTOCOL_VERSION,
      agentInfo: { name, version: "1.0.0" },
      agentCapabilities: {
        promptCapabilities: { embeddedContext: true },
        ...(folder && { loadSession: true, sessionCapabilities: { list: {} } }),
      },
      authMethods: [{ id: "scripted", name: "Scripted sign-in" }],
    }))
    .onRequest("authenticate", () => void (signedIn = true))
    .onRequest("session/new", ({ params }) => open(randomUUID(), params))
    .onRequest("session/load", async ({ params }) => {
      for (const update of kept(params.sessionId)) await send(params.sessionId, update);
      return open(params.sessionId, params);
    })
    .onRequest("session/list", ({ params }) => ({
      sessions: readdirSync(folder!).map((sessionId) => ({
        sessionId,
        cwd: params.cwd ?? "",
        title: kept(sessionId)[0]?.content?.text,
      })),
    }))
    .onRequest("session/set_config_option", ({ params: { sessionId, configId, value } }) => {
      find(sessionId).values[configId] = String(value);
      return { configOptions: configOptions(find(sessionId)) };
    })
    .onNotification("session/cancel", ({ params }) => sessions.get(params.sessionId)?.turn?.abort())
    .onRequest("session/prompt", async ({ params: { sessionId, prompt }, client, signal: closed }) => {
      const session = find(sessionId);
      const text = textOf(prompt);
      const readOnly = session.access === "read-only" || session.access === "no-tools";
      const turn = script.turns.find(
        (each) => new RegExp(each.when ?? "", "i").test(text) && (each.readOnly ?? readOnly) === readOnly,
      );
      const cancel = (session.turn = new AbortController());
      closed.addEventListener("abort", () => cancel.abort());
      const stage: Stage = {
        sessionId,
        client,
        readOnly,
        cwd: session.cwd,
        asks: session.values.mode === "ask",
        signal: cancel.signal,
        update: (update) => (readOnly || keep(sessionId, update), send(sessionId, update)),
        noise: (noise) => output.write(noise),
        exit: (code, stderr) => ((ending = { code, stderr }), connection.close()),
      };
      if (!readOnly) keep(sessionId, { sessionUpdate: "user_message_chunk", content: prompt[0] });
      for (const step of turn?.steps ?? NO_SCRIPT) {
        const stopReason = cancel.signal.aborted ? "cancelled" : await play(stage, step);
        if (stopReason) return { stopReason: stopReason as acp.StopReason };
      }
      return { stopReason: cancel.signal.aborted ? "cancelled" : "end_turn" };
    })
    .connect({ readable: readable.pipeThrough(logged), writable });
  return connection.closed.then(() => ending);
}
