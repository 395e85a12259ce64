import { addAbortListener } from "node:events";
import { errorCode, errorMessage, type ShijimiError } from "@shijimi/core";
import type { Guard, Launcher } from "./launcher.ts";
import { Link, type Setting } from "./link.ts";
import type { Client } from "./wire/connection.ts";

export interface LinksListener {
  changed(): void;
  notice(level: "info" | "warning" | "error", text: string): void;
}

/**
 * The agent processes of one session: the one that holds its conversation, replaced when it dies or its
 * guard no longer fits, and one for the length of each read-only turn.
 */
export class Links {
  readonly launcher: Launcher;
  readonly client: Client;
  readonly listener: LinksListener;
  /** The agent's id of the conversation, once something has been said in it. */
  conversation: string | undefined;
  /** The conversation was resumed, and its history has not been shown yet. */
  replayPending: boolean;
  #main: Link | undefined;
  #aside: Link | undefined;
  #prompting: Link | undefined;
  readonly #chosen = new Map<string, string>();

  constructor(launcher: Launcher, client: Client, resume: string | undefined, listener: LinksListener) {
    this.launcher = launcher;
    this.client = client;
    this.listener = listener;
    this.conversation = resume;
    this.replayPending = resume !== undefined;
  }

  get started(): boolean {
    return this.#main?.open ?? false;
  }

  get guard(): Guard | undefined {
    const guard = (this.#aside ?? this.#main)?.agent.guard;
    return guard?.access === "own"
      ? { ...guard, summary: `${this.#chosen.get("mode")}: may not ask` }
      : guard;
  }

  get settings(): Setting[] {
    return this.#main?.settings ?? [];
  }

  /** The conversation's agent, in the mode and under the guard that should hold now. */
  async main(signal: AbortSignal): Promise<Link> {
    const mode = this.#chosen.get("mode");
    const access = mode === undefined || this.launcher.profile?.askingModes?.includes(mode) ? "ask" : "own";
    const old = this.#main;
    if (
      old &&
      !(old.open && old.agent.guard.access === access && old.agent.trusted === this.launcher.trusted)
    )
      await this.drop(old);
    if (!this.#main) {
      const earlier =
        this.conversation === undefined ? undefined : { id: this.conversation, replay: this.replayPending };
      const link = await Link.open(this.launcher, { access, client: this.client, signal, earlier });
      this.#main = link;
      this.replayPending = false;
      void link.agent.connection.lost.then((error) => this.#lose(link, error));
      if (earlier && earlier.id !== link.id) {
        this.conversation = undefined;
        this.listener.notice(
          "info",
          `${this.launcher.title} has started anew, and does not remember the conversation so far.`,
        );
      }
    }
    return this.#settle(this.#main, mode, signal);
  }

  /** A new agent that can write nothing. */
  async aside(signal: AbortSignal): Promise<Link> {
    this.#aside = await Link.open(this.launcher, { access: "read-only", client: this.client, signal });
    return this.#settle(this.#aside, undefined, signal);
  }

  async prompt(link: Link, blocks: readonly object[]): Promise<string> {
    this.#prompting = link;
    const before = this.conversation;
    if (link === this.#main) this.conversation = link.id;
    try {
      const stopReason = await link.prompt(blocks);
      // An approved plan moves the agent from one asking mode to another.
      const mode = link.settings.find(({ id }) => id === "mode")?.value ?? "";
      if (link.agent.guard.access === "ask" && link.agent.profile?.askingModes?.includes(mode))
        this.#chosen.set("mode", mode);
      return stopReason;
    } catch (error) {
      if (errorCode(error) === "signed-out") this.conversation = before;
      // The turn reports the death.
      if (!link.open) await this.drop(link);

      throw error;
    } finally {
      this.#prompting = undefined;
    }
  }

  async choose(id: string, value: string, signal: AbortSignal): Promise<void> {
    await (await this.main(signal)).set(id, value);
    this.#chosen.set(id, value);
    await this.main(signal);
  }

  async drop(link: Link): Promise<void> {
    if (link === this.#main) this.#main = undefined;
    if (link === this.#aside) this.#aside = undefined;
    this.listener.changed();
    await link.close();
  }

  async close(): Promise<void> {
    await Promise.all([this.#main, this.#aside].flatMap((link) => (link ? this.drop(link) : [])));
  }

  /** Agents start in modes that do not ask, and lose their mode with each restart. */
  async #settle(link: Link, chosenMode: string | undefined, signal: AbortSignal): Promise<Link> {
    using _listener = addAbortListener(signal, () => void this.drop(link));
    try {
      const mode = chosenMode ?? link.agent.profile?.askingModes?.[0];
      if (mode) await link.set("mode", mode);
      for (const [id, value] of this.#chosen) {
        if (id === "mode") continue;
        await link.set(id, value).catch((error: unknown) => {
          if (!link.open) throw error;
          this.#chosen.delete(id);
          this.listener.notice("warning", errorMessage(error));
        });
      }
      this.listener.changed();
      return link;
    } catch (error) {
      if (link.open) this.#chosen.delete("mode");
      await this.drop(link);
      throw error;
    }
  }

  #lose(link: Link, error: ShijimiError): void {
    if (link !== this.#main || link === this.#prompting) return;
    this.#main = undefined;
    this.listener.notice("error", error.message);
  }
}
