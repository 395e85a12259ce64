/**
 * Repository chat: answers with checked citations, and plans that can be undone.
 * @module @shijimi/core/chat
 */
export { apiModel, type ApiModelOptions } from "./api-model.ts";
export {
  type Assistant,
  type AssistantDraft,
  type AssistantDrafts,
  type AssistantFileKind,
  type AssistantFilesOptions,
  draftAssistantFiles,
} from "./assistant-files.ts";
export { Chat, type ChatEvents, type ChatOptions, type EvidencePreview, type Exchange } from "./chat.ts";
export type { EvidenceFile } from "./evidence/evidence.ts";
export type { Exclusion } from "./evidence/exclusions.ts";
export type { LineRange, Pin, PinRefusal } from "./evidence/pins.ts";
export type { ChatModel, ModelMessage, ModelRequest } from "./model.ts";
export type { RefPicture, StepDiff } from "./plans/forecast.ts";
export type { Plan, PlanStep, RunPlanOptions } from "./plans/plan.ts";
export { type Citation, citedLine } from "./reply.ts";
export type {
  ActionKind,
  Approval,
  ChatSettings,
  RepositoryConventions,
  SettingsFile,
  TicketLink,
} from "./settings.ts";
