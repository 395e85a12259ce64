/**
 * What a terminal's output says: OSC events, commands and their failures, agents' activity, and how to start
 * a shell that reports them. No native code and no emulator.
 * @module @shijimi/shell-integration
 */
export { type Activity, activitySequence, type ActivityState, ActivityTracker } from "./activity.ts";
export {
  defaultShell,
  type ShellLaunch,
  type ShellLaunchOptions,
  type Shell,
  shellInit,
  shellLaunch,
  SHELLS,
} from "./bootstrap.ts";
export type { WindowSize } from "./commands/render-text.ts";
export { findTestFailure } from "./commands/test-output.ts";
export {
  type CommandRecord,
  CommandTracker,
  type CommandTrackerEvents,
  type CommandTrackerOptions,
  type TerminalFailure,
  type RunningCommand,
} from "./commands/tracker.ts";
export { complete, type Completion, type CompletionRequest, type EditLine } from "./completion.ts";
export { TerminalError, type Unsubscribe } from "./errors.ts";
export { type Notice, notificationSequence, type TerminalNotification } from "./notifications.ts";
export type { OscEvent, OscMessage, ProgramState } from "./osc/events.ts";
export { OscParser } from "./osc/parser.ts";
