import type { AgentProfile } from "./profile.ts";

/** The agent of `@shijimi/acp/testing`. It is told its access, and skips the steps that this rules out. */
export const scripted: AgentProfile = {
  id: "scripted",
  title: "Scripted agent",
  agentName: "shijimi-scripted-agent",
  askingModes: ["ask"],
  toolless: true,
  launch: ({ access }) => ({ session: { _meta: { access } } }),
};
