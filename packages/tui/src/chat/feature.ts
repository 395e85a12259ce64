import { errorMessage } from "@shijimi/core";
import type { Plan } from "@shijimi/core/chat";
import type { App } from "../app/app.ts";
import { type Command, type Feature, type Invocation, lazy } from "../app/feature.ts";
import { focusSide, toggleSide } from "../app/side-column.ts";
import { wrapText } from "../app/status-line.ts";
import type { View } from "../app/view.ts";
import { keyHints, look } from "../screen/style.ts";
import type { ChatPanel } from "./panel.ts";
import type { Button } from "./plan-card.ts";

type Dialogs = typeof import("./dialogs.ts");

const chatPanel = lazy(async (app) => (await import("./panel.ts")).openPanel(app));
const enabled = (app: App): boolean => app.settings.chat.enabled;

/** The Chat tab or, until there is a repository, the reason why there can be none. */
function view(app: App): Promise<View> {
  return chatPanel(app).catch((error: unknown): View => {
    app.once("workspace-changed", () =>
      app.background(view(app).then((next) => app.layout.sideViews.set("Chat", next))),
    );
    return {
      contexts: ["side", "menu", "app"],
      mode: "CHAT",
      hints: keyHints(["Esc", "editor"]),
      draw: (surface) => surface.lines(wrapText(errorMessage(error), surface.width, look.muted)),
    };
  });
}

/** Opens the tab and works in it. Outside a repository the tab only says why it cannot. */
function inTab(
  work: (panel: ChatPanel, dialogs: Dialogs, invocation: Invocation) => unknown,
): Command["run"] {
  return async (app, invocation) => {
    await focusSide(app, "Chat");
    const panel = chatPanel.current(app);
    return panel && work(panel, await import("./dialogs.ts"), invocation);
  };
}

function onPlan(button: Button, ...states: Plan["state"][]): Command["run"] {
  return inTab((panel, { planButton }) => {
    const plan = panel.planIn(...states);
    return plan ? planButton(panel, button, plan) : panel.app.say(`There is no plan to ${button}`);
  });
}

const write = inTab((panel, _dialogs, { argument }) => {
  panel.draft(argument);
  return argument && panel.send();
});

const commands: Command[] = [
  {
    title: "Go to the repository chat, or close it",
    names: ["chat"],
    keys: { menu: ["Space m"] },
    run: (app, invocation) =>
      app.layout.focused === app.layout.sideViews.get("Chat")
        ? toggleSide(app, "Chat")
        : write(app, { ...invocation, argument: "" }),
  },
  {
    title: "Ask the chat a question",
    names: ["chat ask"],
    argument: "[question]",
    keys: { chat: ["i", "Enter"] },
    run: write,
  },
  {
    title: "Cancel the chat's answer or plan",
    names: ["chat cancel"],
    keys: { chat: ["c", "Ctrl+C"] },
    run: inTab(({ chat }) => chat.cancel()),
  },
  {
    title: "Run the chat's plan",
    names: ["chat run"],
    keys: { chat: ["y"] },
    run: onPlan("run", "proposed"),
  },
  {
    title: "Dismiss the chat's plan",
    names: ["chat dismiss"],
    keys: { chat: ["n"] },
    run: onPlan("dismiss", "proposed"),
  },
  {
    title: "Show the plan's diffs in full",
    names: ["chat diff"],
    keys: { chat: ["d"] },
    run: onPlan("diff", "proposed", "done", "failed"),
  },
  { title: "Undo plan", names: ["chat undo"], keys: { chat: ["u"] }, run: onPlan("undo", "done", "failed") },
  {
    title: "Redo the undone plan",
    names: ["chat redo"],
    keys: { chat: ["U"] },
    run: onPlan("redo", "undone"),
  },
  {
    title: "Have the agent resolve the plan's conflicts",
    names: ["chat resolve"],
    keys: { chat: ["r"] },
    run: onPlan("resolve", "failed"),
  },
  {
    title: "Draft a question about the failed git operation",
    names: ["chat why"],
    keys: { chat: ["w"] },
    run: inTab((panel, { draftQuestion }) => draftQuestion(panel)),
  },
  {
    title: "Pin a file, selection or commit to the chat",
    names: ["chat pin"],
    argument: "[path]",
    keys: { chat: ["p"] },
    run: inTab((panel, { pin, pathPin }, { argument }) =>
      pin(panel, argument ? pathPin(panel.app, argument) : undefined),
    ),
  },
  {
    title: "Remove a pin",
    names: ["chat unpin"],
    keys: { chat: ["x"] },
    run: inTab((panel, { unpin }) => unpin(panel)),
  },
  {
    title: "Choose the chat's model",
    names: ["chat model"],
    argument: "[name]",
    keys: { chat: ["M"] },
    run: inTab((panel, { chooseModel }, { argument }) => chooseModel(panel, argument)),
  },
  {
    title: "Open a citation, link or image",
    names: ["chat open"],
    keys: { chat: ["o"] },
    run: inTab((panel, { pickLink }) => pickLink(panel)),
  },
  {
    title: "Open the last message's menu",
    names: ["chat menu"],
    keys: { chat: ["m"] },
    run: inTab((panel, { messageMenu }) => messageMenu(panel)),
  },
  {
    title: "Show what was sent to the model",
    names: ["chat sent"],
    keys: { chat: ["s"] },
    run: inTab((panel, { showSent }) => showSent(panel)),
  },
  {
    title: "Clear the thread and its pins",
    names: ["chat clear"],
    keys: { chat: ["N"] },
    run: inTab((panel) => panel.clear()),
  },
  {
    title: "Scroll the thread up",
    keys: { chat: ["k", "Up"] },
    run: inTab(({ text }, _dialogs, { count }) => text.scroll(-count)),
  },
  {
    title: "Scroll the thread down",
    keys: { chat: ["j", "Down"] },
    run: inTab(({ text }, _dialogs, { count }) => text.scroll(count)),
  },
  {
    title: "Scroll the thread up by half",
    keys: { chat: ["Ctrl+U", "PageUp"] },
    run: inTab((panel) => panel.scroll(-1)),
  },
  {
    title: "Scroll the thread down by half",
    keys: { chat: ["Ctrl+D", "PageDown"] },
    run: inTab((panel) => panel.scroll(1)),
  },
  {
    title: "Go to the start of the thread",
    keys: { chat: ["g g", "Home"] },
    run: inTab(({ text }) => text.scrollTo(0)),
  },
  {
    title: "Go to the end of the thread",
    keys: { chat: ["G", "g e", "End"] },
    run: inTab(({ text }) => text.scrollToEnd()),
  },
];

export const chatFeature: Feature = {
  title: "Chat",
  sideTab: { title: "Chat", load: view },
  commands: [
    ...commands.map((command) => ({ ...command, available: enabled })),
    {
      title: "Draft assistant files for this repository",
      names: ["init"],
      run: async (app) => (await import("./init-dialog.ts")).initDialog(app),
    },
  ],
  start(app) {
    const showTab = (): void => {
      app.layout.sideTabs = enabled(app) ? ["Agent", "Chat"] : ["Agent"];
      if (!enabled(app)) app.layout.sideTab = "Agent";
    };
    app.on("settings", showTab);
    showTab();
  },
};
