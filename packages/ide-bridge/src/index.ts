/**
 * Claude Code's IDE bridge and the control socket, for any `EditorHost`.
 * @module @shijimi/ide-bridge
 */
export {
  IdeBridge,
  type IdeBridgeEvents,
  type IdeBridgeOptions,
  type IdeClient,
  type Mention,
} from "./bridge/bridge.ts";
export { callEditor, type CallEditorOptions } from "./control/call.ts";
export type { ControlCommands, EditorStatus } from "./control/protocol.ts";
export { findEditor, type FindEditorOptions, listEditors, type RunningEditor } from "./control/registry.ts";
export { ControlServer, type ControlServerEvents, type ControlServerOptions } from "./control/server.ts";
export { claudeFolder, type Environment } from "./paths.ts";
