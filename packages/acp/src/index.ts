/**
 * Sessions with coding agents over the Agent Client Protocol that ask first, keep unsaved text and can be undone.
 * @module @shijimi/acp
 */
export type { Guard } from "./launcher.js";
export type { Choice, Setting } from "./link.js";
export {
  AgentManager,
  type AgentManagerEvents,
  type AgentManagerOptions,
  type Conversation,
  type SignInMethod,
} from "./manager.js";
export { builtInProfiles, findAgents, type KnownAgent } from "./profiles/built-in.js";
export type { Access, AgentProfile, AgentLaunch, LaunchContext } from "./profiles/profile.js";
export type { AgentSession, AgentSessionEvents, SlashCommand, Usage } from "./session.js";
export { type FixProposal, type Quote, type Task, tasks } from "./tasks.js";
export type { Entry, EntryContent, PlanEntry, ToolCall, ToolDiff, ToolLocation } from "./transcript.js";
export type {
  ConsentRequest,
  Field,
  FieldValue,
  PermissionRequest,
  QuestionRequest,
  UserRequest,
} from "./turn/requests.js";
export type { Turn } from "./turn/job.js";
export type { AgentCommand, AgentStreams } from "./wire/process.js";
