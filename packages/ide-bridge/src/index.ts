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
} from "./bridge/bridge.js";
export { callEditor, type CallEditorOptions } from "./control/call.js";
export type { ControlCommands, EditorStatus } from "./control/protocol.js";
export { findEditor, type FindEditorOptions, listEditors, type RunningEditor } from "./control/registry.js";
export { ControlServer, type ControlServerEvents, type ControlServerOptions } from "./control/server.js";
export { claudeFolder, type Environment } from "./paths.js";
