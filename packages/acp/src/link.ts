import { addAbortListener } from "node:events";
import { errorCode, ShijimiError } from "@shijimi/core";
import type { Launcher, Started } from "./launcher.ts";
import type { Access } from "./profiles/profile.ts";
import type { Client } from "./wire/connection.ts";
import type { Answers, Update } from "./wire/schemas.ts";

/** One value of a {@link Setting}. */
export interface Choice {
  readonly value: string;
  readonly name: string;
  readonly description?: string | undefined;
}

/** Something the agent lets the user choose. The ids `mode` and `model` mean the same for every agent. */
export interface Setting {
  readonly id: string;
  readonly name: string;
  readonly value: string;
  readonly choices: readonly Choice[];
}

/** A setting, with the request that changes it. */
interface WiredSetting extends Setting {
  readonly request: (value: string) => [method: string, params: object];
}

function readSettings({ configOptions = [], modes, models }: Answers["session"]): WiredSetting[] {
  const settings: WiredSetting[] = [];
  if (modes) {
    const choices = modes.availableModes.map(({ id, ...rest }) => ({ value: id, ...rest }));
    const request: WiredSetting["request"] = (modeId) => ["session/set_mode", { modeId }];
    settings.push({ id: "mode", name: "Mode", value: modes.currentModeId, choices, request });
  }
  if (models) {
    const choices = models.availableModels.map(({ modelId, ...rest }) => ({ value: modelId, ...rest }));
    const request: WiredSetting["request"] = (modelId) => ["session/set_model", { modelId }];
    settings.push({ id: "model", name: "Model", value: models.currentModelId, choices, request });
  }
  const first = (category: string): unknown => configOptions.find((option) => option.category === category);
  for (const option of configOptions) {
    const id = ["mode", "model"].find((category) => first(category) === option) ?? option.id;
    const request: WiredSetting["request"] = (value) => [
      "session/set_config_option",
      { configId: option.id, value },
    ];
    settings.push({
      id,
      name: option.name,
      value: option.currentValue,
      choices: option.options.flat(),
      request,
    });
  }
  return settings;
}

export interface LinkOptions {
  readonly access: Access;
  readonly client: Client;
  /** Ends the agent if it aborts before the link is open. */
  readonly signal: AbortSignal;
  /** A conversation to go on with, if the agent still has it. With `replay`, its history is sent again. */
  readonly earlier?: { readonly id: string; readonly replay: boolean } | undefined;
}

/** One agent process holding one session, so that a crash or a guard never reaches into another. */
export class Link {
  /** Empty until the session is open. */
  id = "";
  agent!: Started;
  /** The unsaved text of each file as the agent last got it, or `undefined` if there was room only for its name. */
  readonly sent = new Map<string, string | undefined>();
  readonly #settings = new Map<string, WiredSetting>();
  readonly #life = new AbortController();
  #muted = false;

  static async open(launcher: Launcher, { access, client, signal, earlier }: LinkOptions): Promise<Link> {
    const link = new Link();
    const close = (): void => link.#life.abort();
    signal.throwIfAborted();
    using _listener = addAbortListener(signal, close);
    try {
      const update: Client["update"] = (update, id) => link.#receive(update, id, client);
      link.agent = await launcher.start(access, { ...client, update }, link.#life.signal);
      await link.#begin(earlier).catch(async (error: unknown) => {
        if (errorCode(error) !== "signed-out" || !launcher.signedInBy) throw error;
        await link.agent.connection.request("authenticate", { methodId: launcher.signedInBy }, "anything");
        await link.#begin(earlier);
      });
      return link;
    } catch (error) {
      close();
      throw error;
    }
  }

  get open(): boolean {
    return this.agent.connection.open;
  }

  get settings(): Setting[] {
    return [...this.#settings.values()].map(({ request, ...setting }) => setting);
  }

  /** Changes a setting, unless it has that value already. */
  async set(id: string, value: string): Promise<void> {
    const setting = this.#settings.get(id);
    if (!setting?.choices.some((choice) => choice.value === value))
      throw new ShijimiError(
        "no-such-choice",
        `The agent offers no ${setting?.name.toLowerCase() ?? id} "${value}".`,
      );
    if (setting.value === value) return;
    const [method, params] = setting.request(value);
    const answer = await this.agent.connection.request(method, { sessionId: this.id, ...params }, "session");
    this.#note(id, value);
    this.#learn(answer);
  }

  /** Gives the stop reason. */
  async prompt(prompt: readonly object[]): Promise<string> {
    return (await this.agent.connection.request("session/prompt", { sessionId: this.id, prompt }, "prompt"))
      .stopReason;
  }

  /** Settles when the process has ended. */
  async close(): Promise<void> {
    this.#life.abort();
    await this.agent.connection.lost;
  }

  async #begin(earlier: LinkOptions["earlier"]): Promise<void> {
    const { connection, session, hello } = this.agent;
    const { loadSession, sessionCapabilities } = hello.agentCapabilities ?? {};
    const resumes = sessionCapabilities?.resume && !(earlier?.replay && loadSession);
    if (earlier && (resumes || loadSession)) {
      this.#muted = !earlier.replay;
      try {
        const params = { ...session, sessionId: earlier.id };
        this.#learn(await connection.request(resumes ? "session/resume" : "session/load", params, "session"));
        this.id = earlier.id;
        return;
      } catch (error) {
        if (earlier.replay || errorCode(error) !== "agent-error") throw error;
      } finally {
        this.#muted = false;
      }
    }
    const answer = await connection.request("session/new", session, "session");
    if (!answer.sessionId) throw new ShijimiError("agent-error", "The agent opened a session without an id.");
    this.id = answer.sessionId;
    this.#learn(answer);
  }

  #receive(update: Update, sessionId: string | undefined, client: Client): void {
    if (this.id && sessionId && sessionId !== this.id) return;
    if (update.sessionUpdate === "agent_message_chunk" && this.agent?.profile?.modeInText) {
      const currentModeId = this.agent.profile.modeInText.exec(update.content.text ?? "")?.[1];
      if (currentModeId) update = { sessionUpdate: "current_mode_update", currentModeId };
    }
    if (update.sessionUpdate === "current_mode_update") this.#note("mode", update.currentModeId);
    if (update.sessionUpdate === "config_option_update") this.#learn(update);
    if (!this.#muted || update.sessionUpdate === "available_commands_update")
      client.update(update, sessionId);
  }

  #learn(answer: Answers["session"]): void {
    for (const setting of readSettings(answer)) this.#settings.set(setting.id, setting);
  }

  #note(id: string, value: string): void {
    const setting = this.#settings.get(id);
    if (setting) this.#settings.set(id, { ...setting, value });
  }
}
