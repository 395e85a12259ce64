/**
 * Following an agent's edits: a parser for each source, one follower, and the hook that feeds it.
 * @module @shijimi/ide-bridge/follow
 */
export { parseToolCall, type ToolCallLike } from "./acp.ts";
export { parseClaudeHook } from "./claude.ts";
export { parseCodexHook } from "./codex.ts";
export type { AgentEdit, Landmark } from "./edit.ts";
export { Follower, type FollowerEvents, type FollowerOptions } from "./follower.ts";
export {
  type HookAgent,
  type HookOptions,
  type HookReport,
  hookStatus,
  installHooks,
  uninstallHooks,
} from "./hooks.ts";
