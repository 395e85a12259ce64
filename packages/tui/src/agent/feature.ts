import type { AgentManager, Task, Turn } from "@shijimi/acp";
import type { App } from "../app/app.ts";
import { type Command, type Feature, lazy } from "../app/feature.ts";
import { toggleSide } from "../app/side-column.ts";
import type { RunOptions } from "./agents.ts";
import type { AgentPanel } from "./panel.ts";

const agents = lazy(async (app) => new (await import("./agents.ts")).Agents(app));
const panel = lazy(async (app) => new (await import("./panel.ts")).AgentPanel(app, await agents(app)));
const dialogs = (): Promise<typeof import("./dialogs.ts")> => import("./dialogs.ts");
const actions = (): Promise<typeof import("./actions.ts")> => import("./actions.ts");

/** Runs a task in the Agent tab, after any queued there. `undefined` if there is no agent; the user has been told. */
export async function runInPanel(
  app: App,
  task: Task,
  options?: Pick<RunOptions, "thenDiff" | "signal">,
): Promise<Turn | undefined> {
  return (await agents(app)).run(task, { ...options, once: true });
}

/** The configured agent. With none it offers those on PATH, and gives `undefined` if none is chosen. */
export async function agentManager(app: App): Promise<AgentManager | undefined> {
  return (await agents(app)).require();
}

/** Has the agent resolve the conflicts in these files, as the suggestion does. */
export async function resolveConflicts(app: App, paths: readonly string[]): Promise<void> {
  return (await actions()).resolveConflicts(app, await agents(app), paths);
}

const inPanel =
  (work: (panel: AgentPanel, count: number) => unknown): Command["run"] =>
  async (app, { count }) =>
    work(await panel(app), count);

/** For what may have to start the agent. Keys wait only until it has begun. */
const dialog =
  (name: keyof Awaited<ReturnType<typeof dialogs>>, fixed?: string): Command["run"] =>
  async (app, { argument }) => {
    app.background((await dialogs())[name](app, await agents(app), fixed ?? argument));
  };

const waiting = (app: App): boolean => (agents.current(app)?.session?.requests.length ?? 0) > 0;

export const agentFeature: Feature = {
  title: "Agent",
  sideTab: { title: "Agent", load: panel },
  commands: [
    {
      title: "Go to the agent panel, or close it",
      names: ["agent"],
      keys: { global: ["Alt+I"], menu: ["Space i"] },
      run: (app) => toggleSide(app, "Agent"),
    },
    {
      title: "Write a prompt for the agent",
      names: ["agent ask"],
      argument: "[prompt]",
      keys: { agent: ["i"] },
      run: async (app, { argument }) => (await panel(app)).write(argument),
    },
    {
      title: "Allow once, or answer the question",
      keys: { agent: ["y"] },
      available: waiting,
      run: inPanel((view) => view.card.accept()),
    },
    {
      title: "Refuse",
      keys: { agent: ["n"] },
      available: waiting,
      run: inPanel((view) => view.card.refuse()),
    },
    {
      title: "View the whole request",
      keys: { agent: ["v"] },
      available: waiting,
      run: inPanel((view) => view.card.view()),
    },
    {
      title: "Cancel the agent's turn",
      names: ["agent cancel"],
      keys: { agent: ["c", "Ctrl+C"] },
      run: async (app) => (await agents(app)).cancel(),
    },
    {
      title: "End the agent",
      names: ["agent stop"],
      run: async (app) => app.background((await agents(app)).stop()),
    },
    {
      title: "Run the last request again",
      names: ["agent retry"],
      keys: { agent: ["r"] },
      run: inPanel((view) => view.retry()),
    },
    {
      title: "Show the last turn's changes",
      names: ["agent diff"],
      keys: { agent: ["d"] },
      run: async (app) => (await agents(app)).showChanges(),
    },
    {
      title: "Undo the last turn's changes",
      names: ["agent undo"],
      keys: { agent: ["u"] },
      run: async (app) => (await agents(app)).takeBack("undo"),
    },
    {
      title: "Redo the undone turn's changes",
      names: ["agent redo"],
      keys: { agent: ["U"] },
      run: async (app) => (await agents(app)).takeBack("redo"),
    },
    {
      title: "Scroll the transcript up",
      keys: { agent: ["Ctrl+U", "PageUp"] },
      run: inPanel((view, count) => view.scroll(-count)),
    },
    {
      title: "Scroll the transcript down",
      keys: { agent: ["Ctrl+D", "PageDown"] },
      run: inPanel((view, count) => view.scroll(count)),
    },
    {
      title: "Go to the start of the transcript",
      keys: { agent: ["g g", "Home"] },
      run: inPanel((view) => view.text.scrollTo(0)),
    },
    {
      title: "Go to the end of the transcript",
      keys: { agent: ["G", "g e", "End"] },
      run: inPanel((view) => view.text.scrollToEnd()),
    },
    {
      title: "Choose the agent's mode",
      names: ["agent mode"],
      keys: { agent: ["m"] },
      run: dialog("chooseSetting", "mode"),
    },
    {
      title: "Choose the agent's model",
      names: ["agent model"],
      keys: { agent: ["M"] },
      run: dialog("chooseSetting", "model"),
    },
    {
      title: "Change another of the agent's settings",
      names: ["agent set"],
      run: dialog("chooseSetting", ""),
    },
    {
      title: "Switch to another conversation, open or past",
      names: ["agent sessions", "agent resume"],
      keys: { agent: ["s"] },
      run: dialog("chooseSession"),
    },
    {
      title: "Start a new conversation",
      names: ["agent new"],
      keys: { agent: ["N"] },
      run: dialog("newSession"),
    },
    { title: "Close this conversation", names: ["agent close"], run: dialog("closeSession") },
    { title: "Sign the agent in", names: ["agent login"], keys: { agent: ["L"] }, run: dialog("signIn") },
  ],
  actions: {
    "investigate-failure": async (app, { data }) =>
      (await actions()).investigateFailure(await agents(app), data),
    "apply-fix": async (app) => (await actions()).applyFix(await agents(app)),
    "resolve-conflicts": (app, { data }) => resolveConflicts(app, data.paths),
    "fix-errors": async (app, { data }) => (await actions()).fixErrors(app, await agents(app), data.errors),
  },
  async start(app) {
    const refresh = async (): Promise<void> => {
      if (app.settings.agent.command || agents.current(app)) await (await agents(app)).refresh();
    };
    for (const event of ["settings", "trust", "workspace-changed"] as const)
      app.on(event, () => app.background(refresh()));
    await refresh();
  },
};
