/**
 * A scripted agent that speaks real ACP, for tests and demos that need no model.
 * @module @shijimi/acp/testing
 */
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { AgentStreams } from "../wire/process.ts";
import type { Script } from "./script.ts";

export type { Script, ScriptedTurn, ScriptStep } from "./script.ts";

/** The scripted agent, run in this process. Pass it to `AgentManager` as `agent`. */
export function scriptedAgent(script: Script): AgentStreams {
  return async (input, output) => {
    const { serve } = await import("./agent.ts");
    const { code, stderr } = await serve(script, input, output);
    if (stderr) throw new Error(stderr);
    return code;
  };
}

/** Writes `script` to `file` and gives the command that plays it. The file is read each time the agent starts. */
export function scriptedProgram(script: Script, file: string): { command: string; args: string[] } {
  writeFileSync(file, JSON.stringify(script, undefined, 2));
  return {
    command: process.execPath,
    args: [fileURLToPath(new URL("program.js", import.meta.url)), resolve(file)],
  };
}
