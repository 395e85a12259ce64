/**
 * The host contract, suggestion rules and selection-copy. No I/O: it runs in a browser.
 * @module @shijimi/core
 */
export { type Awaitable, errorCode, errorMessage, ShijimiError, type Unsubscribe } from "./conventions.js";
export { Emitter } from "./emitter.js";
export { checkHost, guardHost } from "./host/guards.js";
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
} from "./host/host.js";
export { type Disk, MemoryHost, type MemoryHostOptions, type PendingDiff } from "./host/memory-host.js";
export { offsetAt, positionAt } from "./host/positions.js";
export { type BuiltInRule, builtInRules, type BuiltInSuggestion } from "./rules/built-in.js";
export {
  SuggestionEngine,
  type SuggestionEngineEvents,
  type SuggestionEngineOptions,
} from "./rules/engine.js";
export type {
  BranchFact,
  CommandFailure,
  Facts,
  FailingCheck,
  ProposedFix,
  PullRequestFact,
  WaitingAgent,
} from "./rules/facts.js";
export {
  defineRule,
  type FactsOf,
  type Offer,
  type Rule,
  suggest,
  type Suggestion,
  type SuggestionOf,
} from "./rules/rule.js";
export { plural } from "./text/plural.js";
export { printable } from "./text/printable.js";
export { graphemes, graphemeWidth, isPlainText, textWidth } from "./text/width.js";
export { codeBlock, type EditorContext, formatContext } from "./host/context.js";
export { DragSelection, type Hit, type TextSource } from "./selection/drag.js";
export type { MarkdownParagraph, MarkdownStyle } from "./selection/markdown-paragraphs.js";
export { MarkdownText } from "./selection/markdown.js";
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
} from "./selection/wrap.js";
