// The pickers behind `:agent mode`, `:agent sessions` and the like.
import type { AgentSession, Conversation } from "@shijimi/acp";
import { errorCode } from "@shijimi/core";
import type { App } from "../app/app.ts";
import { terminalPanel } from "../terminal/feature.ts";
import { type Choice, pick } from "../widgets/picker.ts";
import type { Agents } from "./agents.ts";

/** Starts the session's agent. False if the user gave up waiting. */
async function start(agents: Agents, session: AgentSession): Promise<boolean> {
  return (await agents.busy("Starting", (signal) => session.start({ signal }).then(() => true))) ?? false;
}

/** With no `id`, the user picks the setting too. */
export async function chooseSetting(app: App, agents: Agents, id: string): Promise<void> {
  const session = await agents.requireSession();
  if (!session || (session.settings.length === 0 && !(await start(agents, session)))) return;
  const settings = session.settings.filter((setting) => !id || setting.id === id);
  if (settings.length === 0) return app.say(`This agent offers no choice of ${id || "settings"}`);
  const all = settings.map((value) => ({ value, label: value.name, detail: value.value }));
  const setting = id ? settings[0] : await pick(app, { title: "Agent settings", choices: all });
  if (!setting) return;
  const asking = agents.manager?.profile?.askingModes;
  const choices = setting.choices.map((value) => {
    const mode =
      setting.id === "mode" && asking && (asking.includes(value.value) ? "asks first" : "may not ask");
    return {
      value,
      label: `${value.value === setting.value ? "●" : " "} ${value.name}`,
      detail: mode || value.description,
    };
  });
  const choice = await pick(app, { title: setting.name, choices });
  if (!choice) return;
  if (session.running) app.say(`${setting.name}: ${choice.name}, once this turn is over`);
  await session.choose(setting.id, choice.value);
  app.say(`${setting.name}: ${choice.name}`);
}

export async function chooseSession(app: App, agents: Agents): Promise<void> {
  const manager = await agents.require();
  if (!manager) return;
  const open = manager.sessions.map((session): Choice<AgentSession | Conversation> => {
    const state = session.requests.length > 0 ? "waits for you" : session.running ? "working" : "open";
    return {
      value: session,
      label: `${session === agents.session ? "●" : " "} ${session.title ?? "New conversation"}`,
      detail: state,
    };
  });
  const list = (signal: AbortSignal): Promise<Conversation[]> =>
    manager.conversations({ signal }).catch((error: unknown) => {
      if (errorCode(error) !== "cannot-list" && !signal.aborted) app.report(error);
      return [];
    });
  const past = (await agents.busy("Listing conversations", list)) ?? [];
  const closed = past.filter(({ id }) => !manager.sessions.some((session) => session.id === id));
  const choices = [
    ...open,
    ...closed.map((value) => ({
      value,
      label: `  ${value.title ?? value.id}`,
      detail: value.updatedAt?.slice(0, 10),
    })),
  ];
  if (choices.length === 0) return app.say("There are no conversations to go back to");
  const chosen = await pick(app, { title: "Conversations", choices });
  if (chosen && "entries" in chosen) agents.session = chosen;
  else if (chosen) await start(agents, agents.open(manager, chosen));
}

export async function newSession(app: App, agents: Agents): Promise<void> {
  const manager = await agents.require();
  if (manager && agents.session?.entries.length !== 0) agents.open(manager);
  if (manager) app.layout.showSide("Agent");
}

export async function closeSession(_app: App, agents: Agents): Promise<void> {
  const closing = agents.session?.close();
  agents.session = agents.manager?.sessions.at(-1);
  await closing;
}

export async function signIn(app: App, agents: Agents): Promise<void> {
  const manager = await agents.require();
  const methods = manager && (await agents.busy("Starting", (signal) => manager.signInMethods({ signal })));
  if (!manager || !methods) return;
  if (methods.length === 0)
    return app.say(
      `${manager.title} offers no way to sign in from here. Sign in with its own program.`,
      "warning",
    );
  const choices = methods.map((value) => ({ value, label: value.name, detail: value.description }));
  const method = await pick(app, { title: `Sign in to ${manager.title}`, choices });
  if (!method) return;
  if (method.terminal) {
    const { exitCode } = await (await terminalPanel(app)).run({ name: "sign in", ...method.terminal });
    if (exitCode !== 0) return app.say(`Signing in to ${manager.title} did not succeed`, "warning");
  } else if (
    !(await agents.busy("Signing in", (signal) => manager.signIn(method.id, { signal }).then(() => true)))
  ) {
    return;
  }
  app.say("Signed in; r in the agent panel runs the last request again");
}
