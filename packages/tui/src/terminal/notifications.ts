import { notificationSequence, type TerminalNotification } from "@shijimi/shell-integration";
import type { App } from "../app/app.ts";
import { pick } from "../widgets/picker.ts";
import type { TerminalPanel } from "./panel.ts";

/** A noisy program gets no more than one desktop notification in this many milliseconds. */
const OUTER_INTERVAL_MS = 500;
let passedOnAt = 0;

const textOf = ({ kind, title, body }: TerminalNotification): string =>
  kind === "message" ? [title, body].filter(Boolean).join(": ") : title;

export const clock = (at: number): string => new Date(at).toTimeString().slice(0, 5);

/** Tells the user of a notification: through the outer terminal if the window is unfocused, else under the status line. */
export function announce(app: App, notification: TerminalNotification, attendedId: string | undefined): void {
  if (notification.terminalId !== attendedId || notification.kind === "message")
    app.say(textOf(notification));
  if (app.windowFocused || Date.now() - passedOnAt < OUTER_INTERVAL_MS) return;
  passedOnAt = Date.now();
  const { TERM_PROGRAM, KITTY_WINDOW_ID, TMUX } = process.env;
  // The name in front keeps a text such as "4;1" from being read as another OSC 9 command.
  const sequence =
    TERM_PROGRAM === "iTerm.app" || KITTY_WINDOW_ID
      ? `\x1b]9;shijimi: ${textOf(notification)}\x07`
      : notificationSequence(notification.title, notification.body);
  app.display.write(TMUX ? `\x1bPtmux;\x1b${sequence}\x1b\\\x07` : sequence);
}

/** The notification centre, newest first. Taking one goes to its terminal, which clears that terminal's mark. */
export async function showNotifications(app: App, panel: TerminalPanel): Promise<void> {
  const { client, notifications } = panel;
  if (notifications.length === 0) return app.say("No notifications");
  const names = new Map(client.terminals.map(({ info }) => [info.id, info.name]));
  const markAll = (): void =>
    new Set(notifications.map(({ terminalId }) => terminalId)).forEach((id) => client.markRead(id));
  const choices = [
    ...notifications.toReversed().map((one) => ({
      value: () => panel.goTo(one.terminalId),
      label: `${one.read ? " " : "•"} ${textOf(one)}`,
      detail: `${names.get(one.terminalId) ?? "closed"}  ${clock(one.at)}`,
    })),
    { value: markAll, label: "  Mark all as read" },
    { value: () => client.clearRead(), label: "  Clear those read" },
  ];
  (await pick(app, { title: "Notifications", choices }))?.();
}
