import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect, it, onTestFinished } from "vitest";
import { repository } from "../../../core/test/support/sandbox.ts";
import { claude, codex, gemini } from "./agents.ts";
import { ScriptedModel } from "./model.ts";

it.each([
  [claude, "claude", ["-p", "hello"]],
  [gemini, "gemini", ["--model", "gemini-2.5-pro", "-p", "hello"]],
  [codex, "codex", ["exec", "hello"]],
])("the scripted model drives $1", async (agent, command, args) => {
  const model = await ScriptedModel.open();
  onTestFinished(() => model.close());
  const root = repository({ "a.txt": "ON-DISK\n" });
  model.play(agent.read(`${root}/a.txt`), { text: ["All ", "read."] });
  const env = { ...process.env, ...agent.acp({ model, root }).environment };
  const child = spawn(command, args, { cwd: root, env, stdio: ["ignore", "pipe", "ignore"] });
  const [output] = await Promise.all([text(child.stdout), once(child, "close")]);
  expect(output).toContain("All read.");
  expect(model.requests.at(-1).raw).toContain("ON-DISK");
});
