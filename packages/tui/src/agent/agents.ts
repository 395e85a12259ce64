import {
  type AgentCommand,
  AgentManager,
  type AgentSession,
  type Conversation,
  type FixProposal,
  type Task,
  type Turn,
} from "@shijimi/acp";
import { plural } from "@shijimi/core";
import type { App } from "../app/app.ts";
import { focusSide, sideView } from "../app/side-column.ts";

import { followAgent } from "../bridge/feature.ts";
import { showCheckpoint } from "../diff/open.ts";
import { editorHost } from "../editor/host.ts";
import { checkpointStore } from "../repository/feature.ts";
import { look, span } from "../screen/style.ts";
import { chooseAgent } from "./choose.ts";

export interface RunOptions {
  /** Open diff mode on what the turn changed. */
  readonly thenDiff?: boolean;
  readonly signal?: AbortSignal;
  /** The terminal whose failure is investigated. A fix stops being offered when that failure is gone. */
  readonly terminalId?: string;
  /** The fix that the task applies. It is offered again unless the turn runs to its end and changes something. */
  readonly applies?: Agents["fix"];
  /** The caller uses the result, so running the task again from the panel would be no use. */
  readonly once?: boolean;
}

/** The editor's agent and its conversations. The panel shows one of them. */
export class Agents {
  manager: AgentManager | undefined;
  session: AgentSession | undefined;
  /** What `apply-fix` would apply. */
  fix: (FixProposal & { terminalId?: string | undefined }) | undefined;
  /** The last request of each conversation and how it ended, for running it again. */
  readonly last = new WeakMap<AgentSession, { task: Task; options: RunOptions; turn?: Turn }>();
  /** When a request last took the keyboard, by `Date.now`. */
  tookKeyboardAt = 0;
  /** What the agent is doing outside a turn. Aborting it gives that up. */
  chore: { readonly title: string; readonly cancel: AbortController } | undefined;
  readonly #app: App;
  /** Chosen from PATH, for when the settings name none. */
  #chosen: AgentCommand | undefined;
  #configured = "";

  constructor(app: App) {
    this.#app = app;
    app.onQuit(() => this.manager?.close());
    app.suggestions.on("change", () => this.#dropStaleFix());
    app.statusLine.items.add(() => {
      const sessions = this.manager?.sessions ?? [];
      if (app.layout.pane === "side" && app.layout.sideTab === "Agent") return undefined;
      if (sessions.some(({ requests }) => requests.length > 0))
        return [span("Agent asks (Alt+I)", { ...look.warning, bold: true })];
      return sessions.some(({ running }) => running) ? [span("◐ agent", look.accent)] : undefined;
    });
    this.#configure();
  }

  /** Follows the settings, the trust and the repository's files. */
  async refresh(): Promise<void> {
    this.#configure();
    const { manager } = this;
    const held = (await manager?.heldBack()) ?? [];
    if (manager === this.manager) this.#app.holdBack("agent", this.#app.trusted ? [] : held);
  }

  async require(): Promise<AgentManager | undefined> {
    this.#configure();
    if (!this.manager) {
      this.#chosen = await chooseAgent(this.#app);
      await this.refresh();
    }
    return this.manager;
  }

  /** The conversation on show, made if need be. */
  async requireSession(): Promise<AgentSession | undefined> {
    const manager = await this.require();
    return manager && (this.session ?? this.open(manager));
  }

  /** Opens a conversation and shows it. */
  open(manager: AgentManager, resume?: Conversation): AgentSession {
    const app = this.#app;
    const session = manager.session({ resume });
    session.on("change", () => app.redraw()).on("error", (error) => app.report(error));
    session.on("request", () => app.background(this.#announce(session)));
    return (this.session = session);
  }

  async run(task: Task, options: RunOptions = {}): Promise<Turn | undefined> {
    const app = this.#app;
    const session = await this.requireSession();
    if (!session) return undefined;
    app.layout.showSide("Agent");
    const request = { task, options: { ...options, signal: undefined } };
    this.last.set(session, request);
    if (task.proposesFix || options.applies) this.offer(undefined);
    const turn = await session.run(task, { signal: options.signal });
    Object.assign(request, { turn });
    if (turn.proposedFix) this.offer({ ...turn.proposedFix, terminalId: options.terminalId });
    const { checkpoint } = turn;
    const changed = !checkpoint || checkpoint.files.length + checkpoint.uncovered.length > 0;
    if (options.applies && !this.fix && !(turn.outcome === "done" && changed)) this.offer(options.applies);
    const shown = app.layout.sideOpen && app.layout.sideTab === "Agent" && session === this.session;
    if (turn.error && !shown) app.report(turn.error);
    if (!task.readOnly) app.emit("workspace-changed");
    if (options.thenDiff && turn.outcome === "done" && checkpoint?.files.length)
      await showCheckpoint(app, checkpoint);
    return turn;
  }

  /** Whether this very task is running or queued. Then the user is told. */
  underWay({ title }: Task): boolean {
    const tasks = this.manager?.sessions.flatMap(({ running, queued }) => [running, ...queued]);
    const found = tasks?.some((task) => task?.title === title) ?? false;
    if (found) this.#app.say("The agent is already on it");
    return found;
  }

  offer(fix: Agents["fix"]): void {
    this.fix = fix;
    this.#app.suggestions.update({ proposedFix: fix });
  }

  /** Shows slow work in the panel's last row, where `c` cancels it. Gives `undefined` if the user did. */
  async busy<T>(title: string, work: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
    const chore = (this.chore = { title, cancel: new AbortController() });
    this.#app.layout.showSide("Agent");
    try {
      return await work(chore.cancel.signal);
    } catch (error) {
      if (chore.cancel.signal.aborted) return undefined;
      throw error;
    } finally {
      if (this.chore === chore) this.chore = undefined;
    }
  }

  cancel(): void {
    if (this.session?.running ?? this.session?.queued[0]) this.session?.cancel();
    else if (this.chore) this.chore.cancel.abort();
    else this.#app.say("No turn is running");
  }

  async stop(): Promise<void> {
    this.chore?.cancel.abort();
    await Promise.all(this.manager?.sessions.map((session) => session.stop()) ?? []);
    this.#app.say("The agent has stopped; the next request starts it again");
  }

  async showChanges(): Promise<void> {
    const checkpoint = this.session?.checkpoint;
    if (checkpoint) await showCheckpoint(this.#app, checkpoint, { passive: false });
    else this.#app.say("No turn has changed a file");
  }

  async takeBack(way: "undo" | "redo"): Promise<void> {
    if (!this.session) return this.#app.say(`There is no turn to ${way}`);
    const { files } = await this.session[way]();
    this.#app.emit("workspace-changed");
    const count = plural(files.length, "file");
    this.#app.say(
      way === "undo" ? `Undid the changes to ${count}; U puts them back` : `Put back the changes to ${count}`,
    );
  }

  #configure(): void {
    const app = this.#app;
    const { command, args, environment } = app.settings.agent;
    const agent = command ? { command, args, environment } : this.#chosen && { ...this.#chosen, environment };
    const key = JSON.stringify(agent) ?? "";
    if (key !== this.#configured) {
      this.#configured = key;
      app.background(this.manager?.close());
      this.session = undefined;
      this.manager =
        agent && new AgentManager({ host: editorHost(app), agent, checkpoints: () => checkpointStore(app) });
      this.manager
        ?.on("locations", ({ call }) => followAgent(app, call))
        .on("error", (error) => app.report(error));
    }
    if (this.manager) this.manager.trusted = app.trusted;
  }

  #dropStaleFix(): void {
    const id = this.fix?.terminalId;
    if (
      id !== undefined &&
      !this.#app.suggestions.facts.failures?.some(({ terminalId }) => terminalId === id)
    )
      this.offer(undefined);
  }

  /** Opens the panel on a request, and takes the keyboard only from someone who is not using it. */
  async #announce(session: AgentSession): Promise<void> {
    const app = this.#app;
    await sideView(app, "Agent");
    const inSide = app.layout.pane === "side";
    const atWork = app.typing || app.layout.pane === "bottom" || app.recentInput;
    const here = inSide && app.layout.sideTab === "Agent";
    if (session !== this.session) {
      if (atWork || this.session?.requests.length)
        return app.say("Another conversation waits for you (:agent sessions)", "warning");
      this.session = session;
    } else if (here) return;
    // Showing this tab would take the keyboard from the other one.
    if (atWork) return inSide ? undefined : app.layout.showSide("Agent");
    this.tookKeyboardAt = Date.now();
    await focusSide(app, "Agent");
  }
}
