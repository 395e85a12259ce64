import { join } from "node:path";
import { scriptedProgram } from "@shijimi/acp/testing";
import { stringify } from "smol-toml";
import { readIfAny } from "../../../acp/test/support.ts";
import { repository, scratch } from "../../../core/test/support/sandbox.ts";
import { newUser, startEditor } from "../support/editor.ts";

export const EDIT = { edit: "a.txt", from: "one", to: "two" };

/** A repository, and a user whose agent plays one turn's steps or a whole script. */
export function withAgent(script, files = {}) {
  const cwd = repository({ "a.txt": "one\n", ...files });
  const log = join(scratch(), "log");
  const agent = scriptedProgram(
    { log, ...(Array.isArray(script) ? { turns: [{ steps: script }] } : script) },
    `${log}.json`,
  );
  return {
    cwd,
    agent,
    environment: newUser({ settings: stringify({ agent }) }),
    read: (name) => readIfAny(join(cwd, name)),
    requests: () =>
      (readIfAny(log) ?? "")
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
  };
}

/** The editor on a.txt, with the keyboard in the agent panel. */
export async function startPanel(place, options = {}) {
  const editor = await startEditor({ ...place, args: ["a.txt"], ...options });
  editor.press("Alt+I");
  await editor.see(" AGENT ");
  return Object.assign(editor, { ask: (prompt) => editor.press("i", prompt, "Enter") });
}
