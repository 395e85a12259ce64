/**
 * The host contract, suggestion rules and selection-copy. No I/O: it runs in a browser.
 * @module @shijimi/core
 */
export { type Awaitable, errorCode, errorMessage, ShijimiError, type Unsubscribe } from "./conventions.ts";
export { Emitter } from "./emitter.ts";
export { checkHost, guardHost } from "./host/guards.ts";
export type {
  Diagnostic,
  DiffOutcome,
  DiffProposal,
  EditorHost,
  EditorSelection,
  HostEvent,
  OpenDocument,
  Position,
  Range,
  RevealTarget,
} from "./host/host.ts";
export { type Disk, MemoryHost, type MemoryHostOptions, type PendingDiff } from "./host/memory-host.ts";
export { offsetAt, positionAt } from "./host/positions.ts";
export { type BuiltInRule, builtInRules, type BuiltInSuggestion } from "./rules/built-in.ts";
export {
  SuggestionEngine,
  type SuggestionEngineEvents,
  type SuggestionEngineOptions,
} from "./rules/engine.ts";
export type {
  BranchFact,
  CommandFailure,
  Facts,
  FailingCheck,
  ProposedFix,
  PullRequestFact,
  WaitingAgent,
} from "./rules/facts.ts";
export {
  defineRule,
  type FactsOf,
  type Offer,
  type Rule,
  suggest,
  type Suggestion,
  type SuggestionOf,
} from "./rules/rule.ts";
export { plural } from "./text/plural.ts";
export { printable } from "./text/printable.ts";
export { graphemes, graphemeWidth, isPlainText, textWidth } from "./text/width.ts";
export { codeBlock, type EditorContext, formatContext } from "./host/context.ts";
export { DragSelection, type Hit, type TextSource } from "./selection/drag.ts";
export type { MarkdownParagraph, MarkdownStyle } from "./selection/markdown-paragraphs.ts";
export { MarkdownText } from "./selection/markdown.ts";
export {
  type Extent,
  extentAt,
  type Paragraph,
  type Piece,
  pieceAt,
  plainParagraphs,
  restyle,
  type Row,
  wrap,
} from "./selection/wrap.ts";
