import { stripControls } from "./commands/render-text.ts";

/** Notifications kept, over all terminals. */
export const NOTIFICATION_LIMIT = 200;
const MAX_TITLE = 240;
const MAX_BODY = 4000;

/** What a program sent, or a change of activity worth telling. Neither text holds a control character. */
export interface Notice {
  readonly kind: "message" | "waiting" | "done" | "failed";
  readonly title: string;
  readonly body: string;
}

/** A notice as the notification centre keeps it. */
export interface TerminalNotification extends Notice {
  readonly id: number;
  readonly terminalId: string;
  /** Milliseconds since the epoch. */
  readonly at: number;
  readonly read: boolean;
}

const oneLine = (text: string, limit: number): string =>
  stripControls(text.slice(0, limit).replace(/\s+/g, " ")).trim();

/** Makes outside text fit to keep and show. */
export function notice(kind: Notice["kind"], title: string, body: string): Notice {
  return { kind, title: oneLine(title, MAX_TITLE), body: oneLine(body, MAX_BODY) };
}

/** The OSC 777 sequence that asks a terminal to show a notification. The texts cannot break out of it. */
export function notificationSequence(title: string, body = ""): string {
  const safe = notice("message", title.replaceAll(";", ","), body);
  return `\x1b]777;notify;${safe.title};${safe.body}\x07`;
}
