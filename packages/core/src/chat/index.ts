/**
 * Repository chat: answers with checked citations, and plans that can be undone.
 * @module @shijimi/core/chat
 */
export { apiModel, type ApiModelOptions } from "./api-model.js";
export {
  type Assistant,
  type AssistantDraft,
  type AssistantDrafts,
  type AssistantFileKind,
  type AssistantFilesOptions,
  draftAssistantFiles,
} from "./assistant-files.js";
export { Chat, type ChatEvents, type ChatOptions, type EvidencePreview, type Exchange } from "./chat.js";
export type { EvidenceFile } from "./evidence/evidence.js";
export type { Exclusion } from "./evidence/exclusions.js";
export type { LineRange, Pin, PinRefusal } from "./evidence/pins.js";
export type { ChatModel, ModelMessage, ModelRequest } from "./model.js";
export type { RefPicture, StepDiff } from "./plans/forecast.js";
export type { Plan, PlanStep, RunPlanOptions } from "./plans/plan.js";
export { type Citation, citedLine } from "./reply.js";
export type {
  ActionKind,
  Approval,
  ChatSettings,
  RepositoryConventions,
  SettingsFile,
  TicketLink,
} from "./settings.js";
