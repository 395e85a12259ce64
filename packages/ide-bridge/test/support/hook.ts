// The installed hook, run as agents run it, and the payloads they give it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { installHooks } from "@shijimi/ide-bridge/follow";

/** Installs the hook in the test's own home and returns its command line. */
export async function hookCommand() {
  const [{ path }] = await installHooks({ agents: ["claude"] });
  return JSON.parse(readFileSync(path, "utf8")).hooks.PostToolUse[0].hooks[0].command;
}

export async function runHook(command, payload, { shell = "sh", cwd = "/", env = {} } = {}) {
  const child = spawn(shell, ["-c", command], { cwd, env: { ...process.env, ...env } });
  child.stdin.end(typeof payload === "string" ? payload : JSON.stringify(payload));
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { code, output: stdout + stderr };
}

/** Claude Code's report that it changed 0-based `line` of a file. */
export const edited = (cwd, file_path, line) => ({
  session_id: "s",
  cwd,
  hook_event_name: "PostToolUse",
  tool_name: "Edit",
  tool_input: { file_path, old_string: "old", new_string: "new" },
  tool_response: { structuredPatch: [{ newStart: line + 1, lines: ["-old", "+new"] }] },
});
