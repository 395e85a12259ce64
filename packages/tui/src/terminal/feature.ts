import type { Awaitable } from "@shijimi/core";
import type { App } from "../app/app.ts";
import { type Command, type Feature, lazy } from "../app/feature.ts";
import type { TerminalPanel } from "./panel.ts";
import type { Viewport } from "./viewport.ts";

/** The terminal panel. Its `run` opens a tab on a program and tells how that ended. */
export const terminalPanel = lazy(async (app) => (await import("./panel.ts")).TerminalPanel.open(app));

/** Pastes into the current terminal, starting one if need be, and gives it the keyboard. No line of the text runs. */
export async function pasteIntoTerminal(app: App, text: string): Promise<void> {
  await (await terminalPanel(app)).insert(text);
}

const onPanel =
  (act: (panel: TerminalPanel, argument: string) => Awaitable<unknown>): Command["run"] =>
  async (app, { argument }) =>
    act(await terminalPanel(app), argument);

/** Brings the current terminal's scrollback under the keyboard, then acts on it. */
const browsing = (act: (viewport: Viewport) => Awaitable<unknown>): Command["run"] =>
  onPanel(async (panel) => {
    const viewport = await panel.focus();
    await viewport.browse();
    await act(viewport);
  });

const hasTerminal = (app: App): boolean => terminalPanel.current(app)?.current !== undefined;

const commands: Command[] = [
  {
    title: "Go to the terminal, or leave it",
    names: ["term", "terminal"],
    keys: { global: ["Alt+T"], menu: ["Space t"] },
    run: onPanel((panel) => panel.toggle()),
  },
  {
    title: "New terminal",
    names: ["term new"],
    argument: "[shell]",
    keys: { terminal: ["Alt+N"], menu: ["Space T n"] },
    run: onPanel((panel, shell) => panel.create(shell ? { command: shell, args: [] } : {})),
  },
  {
    title: "Next terminal",
    names: ["term next"],
    keys: { terminal: ["Ctrl+PageDown"], menu: ["Space T l"] },
    available: hasTerminal,
    run: onPanel((panel) => panel.step(1)),
  },
  {
    title: "Previous terminal",
    names: ["term previous"],
    keys: { terminal: ["Ctrl+PageUp"], menu: ["Space T h"] },
    available: hasTerminal,
    run: onPanel((panel) => panel.step(-1)),
  },
  {
    title: "Close the terminal",
    names: ["term close"],
    keys: { menu: ["Space T x"], "terminal-ended": ["Enter"] },
    available: hasTerminal,
    run: onPanel((panel) => panel.closeCurrent()),
  },
  {
    title: "Hide the terminal panel",
    names: ["term hide"],
    keys: { menu: ["Space T q"] },
    available: (app) => terminalPanel.current(app)?.visible === true,
    run: onPanel((panel) => panel.hide()),
  },
  {
    title: "Maximise the terminal panel, or restore it",
    names: ["term maximise", "term zoom"],
    keys: { menu: ["Space T z"] },
    run: onPanel((panel) => panel.maximise()),
  },
  {
    title: "Show the terminal's command history",
    names: ["term history"],
    keys: { menu: ["Space T c"] },
    available: hasTerminal,
    run: async (app) => (await import("./history.ts")).showHistory(app, await terminalPanel(app)),
  },
  {
    title: "Show notifications",
    names: ["notifications"],
    keys: { menu: ["Space n"] },
    run: async (app) => (await import("./notifications.ts")).showNotifications(app, await terminalPanel(app)),
  },
  {
    title: "Reconnect the terminals",
    names: ["term reconnect"],
    keys: { menu: ["Space T r"], "terminal-offline": ["Enter"] },
    run: onPanel((panel) => panel.reconnect()),
  },
  {
    title: "Browse the terminal's scrollback",
    names: ["term scrollback"],
    keys: { "terminal-prompt": ["Shift+PageUp"], menu: ["Space T s"] },
    available: hasTerminal,
    run: browsing((viewport) => viewport.page(-1)),
  },
  {
    title: "Search the terminal",
    names: ["term search"],
    keys: { scrollback: ["/", "?"], menu: ["Space T /"] },
    available: hasTerminal,
    run: browsing((viewport) => viewport.search()),
  },
  { title: "Older match", keys: { scrollback: ["n"] }, run: browsing((viewport) => viewport.find(-1)) },
  { title: "Newer match", keys: { scrollback: ["N"] }, run: browsing((viewport) => viewport.find(1)) },
  {
    title: "Jump to the previous prompt",
    names: ["term prompt"],
    keys: { scrollback: ["["], menu: ["Space T ["] },
    available: hasTerminal,
    run: browsing((viewport) => viewport.jumpToPrompt(-1)),
  },
  {
    title: "Jump to the next prompt",
    keys: { scrollback: ["]"] },
    run: browsing((viewport) => viewport.jumpToPrompt(1)),
  },
  {
    title: "Oldest line",
    keys: { scrollback: ["g", "Home"] },
    run: browsing((viewport) => viewport.page(-Infinity)),
  },
  {
    title: "Back to the program",
    keys: { scrollback: ["q", "Esc", "Enter", "G", "End", "Ctrl+C"] },
    run: onPanel((panel) => panel.current?.follow()),
  },
];

export const terminalFeature: Feature = {
  title: "Terminals",
  commands,
  actions: {
    "agent-waiting": async (app, { data }) => (await terminalPanel(app)).goTo(data.terminalId),
  },
  async start(app) {
    const { daemonMayRun } = await import("./client.ts");
    if (daemonMayRun()) await (await terminalPanel(app)).restore();
  },
};
