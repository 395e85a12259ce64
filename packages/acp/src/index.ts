/**
 * Sessions with coding agents over the Agent Client Protocol that ask first, keep unsaved text and can be undone.
 * @module @shijimi/acp
 */
export type { Guard } from "./launcher.ts";
export type { Choice, Setting } from "./link.ts";
export {
  AgentManager,
  type AgentManagerEvents,
  type AgentManagerOptions,
  type Conversation,
  type SignInMethod,
} from "./manager.ts";
export { builtInProfiles, findAgents, type KnownAgent } from "./profiles/built-in.ts";
export type { Access, AgentProfile, AgentLaunch, LaunchContext } from "./profiles/profile.ts";
export type { AgentSession, AgentSessionEvents, SlashCommand, Usage } from "./session.ts";
export { type FixProposal, type Quote, type Task, tasks } from "./tasks.ts";
export type { Entry, EntryContent, PlanEntry, ToolCall, ToolDiff, ToolLocation } from "./transcript.ts";
export type {
  ConsentRequest,
  Field,
  FieldValue,
  PermissionRequest,
  QuestionRequest,
  UserRequest,
} from "./turn/requests.ts";
export type { Turn } from "./turn/job.ts";
export type { AgentCommand, AgentStreams } from "./wire/process.ts";
