import { exec } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import type { AgentContext, RequestPermissionResponse } from "@agentclientprotocol/sdk";
import { errorMessage } from "@shijimi/core";
import type { ScriptStep } from "./script.ts";

/** What the steps of one turn work with. */
export interface Stage {
  readonly sessionId: string;
  readonly cwd: string;
  readonly client: AgentContext;
  readonly asks: boolean;
  readonly readOnly: boolean;
  /** Aborts when the turn is cancelled. */
  readonly signal: AbortSignal;
  update(update: object): Promise<void>;
  noise(text: string): void;
  exit(code: number, stderr: string): void;
}

const OPTIONS = [
  { optionId: "always", kind: "allow_always", name: "Always" },
  { optionId: "once", kind: "allow_once", name: "Yes" },
  { optionId: "no", kind: "reject_once", name: "No" },
];
const FILE_POLL_MS = 20;

const say = (stage: Stage, text: string, sessionUpdate = "agent_message_chunk"): Promise<void> =>
  stage.update({ sessionUpdate, content: { type: "text", text } });

/** Announces a tool call, asks if it should, does the work and reports the result. */
async function useTool(
  stage: Stage,
  call: object,
  asks: boolean,
  work: () => Promise<string | void>,
): Promise<void> {
  const toolCallId = randomUUID();
  const report = (status: string, text?: string | void): Promise<void> =>
    stage.update({
      sessionUpdate: "tool_call_update",
      toolCallId,
      status,
      content: text ? [{ type: "content", content: { type: "text", text } }] : undefined,
    });
  await stage.update({ sessionUpdate: "tool_call", toolCallId, status: "pending", ...call });
  if (asks) {
    const params = { sessionId: stage.sessionId, toolCall: { toolCallId }, options: OPTIONS };
    const { outcome } = await stage.client.request<RequestPermissionResponse>(
      "session/request_permission",
      params,
    );
    if (outcome.outcome === "cancelled" || outcome.optionId === "no") return report("failed");
  }
  await report("in_progress");
  await work().then(
    (text) => report("completed", text),
    (error: unknown) => report("failed", errorMessage(error)),
  );
}

async function edit(stage: Stage, step: Extract<ScriptStep, { edit: string }>): Promise<void> {
  const { sessionId, client } = stage;
  const path = resolve(stage.cwd, step.edit);
  const oldText = await readFile(path, "utf8").catch(() => undefined);
  const at = step.from === undefined ? 0 : (oldText?.indexOf(step.from) ?? -1);
  const newText = step.from === undefined ? step.to : (oldText ?? "").replace(step.from, () => step.to);
  const line = (oldText ?? "").slice(0, Math.max(at, 0)).split("\n").length;
  const call = {
    title: `Edit ${step.edit}`,
    kind: "edit",
    locations: [{ path, line }],
    content: [{ type: "diff", path, oldText, newText }],
  };
  await useTool(stage, call, stage.asks && !step.unasked && at >= 0, async () => {
    if (at < 0) throw new Error(`The text to replace is not in ${step.edit}`);
    if (step.viaClient)
      return void (await client.request("fs/write_text_file", { sessionId, path, content: newText }));
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, newText);
  });
}

/** Plays one step. Gives a stop reason if it ends the turn. */
export async function play(stage: Stage, step: ScriptStep): Promise<string | void> {
  const { sessionId, client, cwd, signal } = stage;
  if ("say" in step) {
    for (let round = 0; round < (step.times ?? 1); round++) {
      for (const piece of [step.say].flat()) {
        if (signal.aborted) return;
        await say(stage, piece);
        if (step.pause) await sleep(step.pause);
      }
    }
  } else if ("think" in step) {
    await say(stage, step.think, "agent_thought_chunk");
  } else if ("read" in step) {
    const path = resolve(cwd, step.read);
    await useTool(
      stage,
      { title: `Read ${step.read}`, kind: "read", locations: [{ path }] },
      false,
      async () => {
        if (step.viaClient)
          await say(stage, (await client.request("fs/read_text_file", { sessionId, path })).content);
      },
    );
  } else if ("edit" in step) {
    if (!stage.readOnly) await edit(stage, step);
  } else if ("run" in step) {
    const call = { title: step.run, kind: "execute", rawInput: { command: step.run } };
    if (!stage.readOnly)
      await useTool(
        stage,
        call,
        stage.asks && !step.unasked,
        async () => (await promisify(exec)(step.run, { cwd, signal })).stdout,
      );
  } else if ("ask" in step) {
    const answer = { type: "string", title: "Answer", enum: step.choices };
    const requestedSchema = { type: "object", properties: { answer }, required: ["answer"] };
    const reply = await client.request<{ action: string; content?: { answer?: string } }>(
      "elicitation/create",
      { sessionId, mode: "form", message: step.ask, requestedSchema },
    );
    await say(stage, `Answer: ${reply.content?.answer ?? reply.action}`);
  } else if ("update" in step) {
    await stage.update(step.update);
  } else if ("noise" in step) {
    stage.noise(step.noise);
  } else if ("wait" in step) {
    if (step.wait === "forever") await new Promise(() => {});
    else if (step.wait === "cancel") await once(signal, "abort");
    else while (!signal.aborted && !existsSync(resolve(cwd, step.wait.file))) await sleep(FILE_POLL_MS);
  } else if ("stop" in step) {
    return step.stop;
  } else if ("fail" in step) {
    throw new Error(step.fail);
  } else if ("exit" in step) {
    stage.exit(step.exit, step.stderr ?? "");
    await new Promise(() => {});
  } else {
    throw new Error(`Not a step of a script: ${JSON.stringify(step)}`);
  }
}
