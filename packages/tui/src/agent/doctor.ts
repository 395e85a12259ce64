import { AgentManager, findAgents } from "@shijimi/acp";
import { errorCode, errorMessage } from "@shijimi/core";
import type { Examine, Finding } from "../cli/finding.ts";
import { userSettingsPath } from "../settings/read.ts";
import { agentAdvice, commandLine } from "./advice.ts";

/** An agent that is installed answers in a second or two. */
const ANSWER_MS = 20_000;

const READ_ONLY: Record<"profile" | "mount" | "none", Omit<Finding, "name">> = {
  profile: { status: "ok", detail: "its profile makes it ask first and keeps read-only turns from writing" },
  mount: {
    status: "ok",
    detail: "no profile: it asks as it sees fit; read-only turns run on a read-only mount",
  },
  none: {
    status: "absent",
    detail: "no profile and no read-only mount: you are asked before each read-only turn",
    fix: "Use Claude, Gemini or Codex or, on Linux, install bubblewrap",
  },
};

/** Greets the configured agent, which opens no session and sends no prompt. */
export const examineAgents: Examine = async ({ root, settings }) => {
  const { command, args, environment } = settings.agent;
  const found = findAgents().filter(({ path }) => path);
  const onPath = found.map(({ title, path }): Finding => ({ name: title, status: "ok", detail: path! }));
  if (!command)
    return [{ name: "agent", status: "absent", detail: "none is set up", fix: agentAdvice() }, ...onPath];

  const agent = { command, args, environment };
  await using manager = new AgentManager({
    host: { root, documents: () => [], read: () => undefined },
    agent,
  });
  const signal = AbortSignal.timeout(ANSWER_MS);
  try {
    const { version, readOnly } = await manager.greet({ signal });
    const detail = `${[manager.title, version ?? []].flat().join(" ")} (${commandLine(agent)})`;
    return [
      { name: "agent", status: "ok", detail },
      { name: "agent guard", ...READ_ONLY[readOnly] },
      ...onPath,
    ];
  } catch (error) {
    const detail = signal.aborted ? `${commandLine(agent)} did not answer in ACP` : errorMessage(error);
    const fix = `${errorCode(error) === "agent-missing" ? "Install it, or correct" : "Check"} [agent] in ${userSettingsPath()}`;
    return [{ name: "agent", status: "problem", detail, fix }, ...onPath];
  }
};
