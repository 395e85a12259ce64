/**
 * What a terminal's output says: OSC events, commands and their failures, agents' activity, and how to start
 * a shell that reports them. No native code and no emulator.
 * @module @shijimi/shell-integration
 */
export { type Activity, activitySequence, type ActivityState, ActivityTracker } from "./activity.js";
export {
  defaultShell,
  type ShellLaunch,
  type ShellLaunchOptions,
  type Shell,
  shellInit,
  shellLaunch,
  SHELLS,
} from "./bootstrap.js";
export type { WindowSize } from "./commands/render-text.js";
export { findTestFailure } from "./commands/test-output.js";
export {
  type CommandRecord,
  CommandTracker,
  type CommandTrackerEvents,
  type CommandTrackerOptions,
  type TerminalFailure,
  type RunningCommand,
} from "./commands/tracker.js";
export { complete, type Completion, type CompletionRequest, type EditLine } from "./completion.js";
export { TerminalError, type Unsubscribe } from "./errors.js";
export { type Notice, notificationSequence, type TerminalNotification } from "./notifications.js";
export type { OscEvent, OscMessage, ProgramState } from "./osc/events.js";
export { OscParser } from "./osc/parser.js";
