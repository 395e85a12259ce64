import { execFileSync, spawn } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AgentManager } from "@shijimi/acp";
import { scriptedAgent, scriptedProgram } from "@shijimi/acp/testing";
import { MemoryHost } from "@shijimi/core";
import { onTestFinished } from "vitest";
import { repository, scratch } from "../../core/test/support/sandbox.ts";

export const readIfAny = (path) => (existsSync(path) ? readFileSync(path, "utf8") : undefined);

/** A manager and a session over real files. `answer` plays the user; `asked` is what they were shown. */
export function manage(root, agent, options = {}) {
  const host = new MemoryHost({ root, disk: { get: readIfAny, set: writeFileSync } });
  const manager = new AgentManager({ host, agent, ...options });
  onTestFinished(() => manager.close());
  const session = manager.session();
  const asked = [];
  let respond;
  session.on("request", (request) => (asked.push(request), respond?.(request)));
  return {
    root,
    host,
    manager,
    session,
    asked,
    answer: (how) => (respond = typeof how === "function" ? how : (request) => request[how]()),
    path: (name) => join(root, name),
    read: (name) => readIfAny(join(root, name)),
    notices: () => session.entries.flatMap((entry) => (entry.type === "notice" ? entry.text : [])),
    calls: () => session.entries.flatMap((entry) => (entry.type === "tool" ? entry.call : [])),
  };
}

/** The same with the scripted agent, given one turn's steps or a whole script. */
export function scripted(
  script,
  { files = { "a.txt": "one\n" }, root = repository(files), program = false, ...options } = {},
) {
  const log = join(scratch(), "log");
  const whole = { log, ...(Array.isArray(script) ? { turns: [{ steps: script }] } : script) };
  const agent = program ? scriptedProgram(whole, `${log}.json`) : scriptedAgent(whole);
  const received = (method) =>
    (readIfAny(log) ?? "")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line))
      .filter((message) => message.method === method);
  const prompts = () =>
    received("session/prompt").map(({ params }) =>
      params.prompt.map((block) => block.text ?? block.resource?.text ?? block.uri).join("\n"),
    );
  return { ...manage(root, agent, options), agent, received, prompts };
}

/** A zombie that nothing has reaped yet counts as gone. */
export function alive(pid) {
  try {
    process.kill(pid, 0);
    return !/\) Z /.test(readIfAny(`/proc/${pid}/stat`) ?? "");
  } catch {
    return false;
  }
}

export function descendants(pid) {
  const pairs = execFileSync("ps", ["-eo", "pid=,ppid="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/).map(Number));
  const below = (parent) => pairs.flatMap(([child, its]) => (its === parent ? [child, ...below(child)] : []));
  return below(pid);
}

const OWNER = `
  import { AgentManager } from "@shijimi/acp";
  const [root, agent] = JSON.parse(process.argv[1]);
  const host = { root, documents: () => [], read: () => undefined };
  await new AgentManager({ host, agent }).session().on("request", (request) => request.allow()).run("go");`;

/** A program that runs one turn of `agent` and allows everything. */
export function startOwner(root, agent) {
  const owner = spawn(process.execPath, ["--input-type=module", "-e", OWNER, JSON.stringify([root, agent])], {
    cwd: import.meta.dirname,
    stdio: "ignore",
  });
  onTestFinished(() => owner.kill("SIGKILL"));
  return owner;
}
