/**
 * Following an agent's edits: a parser for each source, one follower, and the hook that feeds it.
 * @module @shijimi/ide-bridge/follow
 */
export { parseToolCall, type ToolCallLike } from "./acp.js";
export { parseClaudeHook } from "./claude.js";
export { parseCodexHook } from "./codex.js";
export type { AgentEdit, Landmark } from "./edit.js";
export { Follower, type FollowerEvents, type FollowerOptions } from "./follower.js";
export {
  type HookAgent,
  type HookOptions,
  type HookReport,
  hookStatus,
  installHooks,
  uninstallHooks,
} from "./hooks.js";
