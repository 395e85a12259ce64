import { onTestFinished } from "vitest";
import { repository } from "../../../core/test/support/sandbox.ts";
import { stopDaemon } from "../../../shell-integration/test/support/daemon.ts";
import { newUser, shj, startEditor } from "../support/editor.ts";

/** The editor at 80×24 in a new repository, with a terminal at its first prompt. */
export async function startTerminal({
  files = { "a.txt": "text\n" },
  cwd = repository(files),
  ...options
} = {}) {
  const editor = await startEditor({ cwd, args: ["a.txt"], columns: 80, rows: 24, ...options });
  editor.press("Alt+T");
  await editor.see(/^\$( |$)/m);
  return Object.assign(editor, { cwd });
}

/** Runs a `:` command, from the terminal. */
export function command(editor, line) {
  editor.press("Alt+T", `:${line}`, "Enter");
}

/** `shj` for one user, whose daemon ends with the test. `json` gives the parsed result. */
export function commandLine(environment = newUser(), cwd = undefined) {
  onTestFinished(() => stopDaemon(environment));
  const run = (...args) => shj(args, { environment, cwd });
  const text = async (...args) => (await run(...args)).stdout.trimEnd();
  return { environment, run, text, json: async (...args) => JSON.parse(await text(...args, "--json")) };
}
