import type { AgentSession, Entry } from "@shijimi/acp";
import type { App } from "../app/app.ts";
import { FRAME_MS } from "../app/display.ts";
import { focusSide } from "../app/side-column.ts";
import { wrapText } from "../app/status-line.ts";
import type { View } from "../app/view.ts";
import { lineWidth, shorten } from "../screen/cells.ts";
import type { Key, Mouse } from "../screen/input.ts";
import { keyHints, type Line, look, span } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";
import { suggestionList } from "../suggestions/list.ts";
import type { Block } from "../widgets/blocks.ts";
import { TextView } from "../widgets/text-view.ts";
import type { Agents } from "./agents.ts";
import { Card } from "./card.ts";
import { entryBlock } from "./entries.ts";
import { Pacer } from "./pacer.ts";
import { Prompt } from "./prompt.ts";

const PROMPT_ROWS = 6;
const QUEUED_ROWS = 3;
const NO_SUGGESTIONS = "Suggestions appear here when a command fails or something else needs doing.\n\n";

/** The Agent tab: suggestions, the transcript, a card when the agent asks, the prompt and a row of state. */
export class AgentPanel implements View {
  readonly text: TextView;
  readonly card: Card;
  typing = false;
  readonly #app: App;
  readonly #agents: Agents;
  readonly #prompt: Prompt;
  readonly #pacer = new Pacer();
  /** A flood is laid out in frames of its own, so that a key's frame does not pay for it. */
  #nextStep: NodeJS.Timeout | undefined;
  readonly #blocks = new WeakMap<Entry, Block>();
  /** What the text view's block numbers refer to. */
  #shown: { session?: AgentSession | undefined; first?: number | undefined; running?: unknown } = {};
  /** The rows of the last frame at which the transcript starts and ends. */
  #textRows = { from: 0, to: 0 };

  constructor(app: App, agents: Agents) {
    this.#app = app;
    this.#agents = agents;
    this.card = new Card(app, agents);
    this.#prompt = new Prompt(app, agents);
    this.text = new TextView(app, {
      name: "the agent panel",
      follow: true,
      count: () => this.#entries.length,
      block: (index) => this.#block(index),
    });
  }

  get #entries(): readonly Entry[] {
    return this.#agents.session?.entries ?? [];
  }

  get contexts(): string[] {
    if (this.typing) return ["app"];
    // Enter must not start a suggestion for someone who thinks it answers the card.
    return ["agent", ...(this.card.request ? [] : ["suggestions"]), "side", "menu", "app"];
  }

  get mode(): string {
    return this.typing ? "ASK" : "AGENT";
  }

  get hints(): Line {
    const { session, last } = this.#agents;
    if (this.typing)
      return keyHints(
        ["Enter", session?.running ? "queue" : "send"],
        ["Alt+Enter", "new line"],
        ["Up", "earlier"],
        ["Esc", "leave"],
      );
    if (this.card.request)
      return keyHints(
        ["y", "yes"],
        ["n", "no"],
        ["v", "view all"],
        ["c", "cancel the turn"],
        ["Esc", "editor"],
      );
    const request = session && last.get(session);
    const error = request?.turn?.error;
    const suggested = this.#app.suggestions.suggestions.length > 0;
    const hints: [boolean | undefined | object, string, string][] = [
      [suggested, "Enter", "run"],
      [suggested, "x", "dismiss"],
      [session?.running ?? this.#agents.chore, "c", "cancel"],
      [error?.code === "signed-out", "L", "sign in"],
      [error && !request.options.once, "r", "retry"],
      [true, "i", "ask"],
      [session?.checkpoint, "d", "diff"],
      [session?.checkpoint, "u", "undo"],
      [true, "Esc", "editor"],
      [true, "m", "mode"],
      [true, "s", "sessions"],
    ];
    return keyHints(...hints.flatMap(([shown, ...pair]) => (shown ? [pair] : [])));
  }

  /** Opens the prompt or, given a text, sends that. */
  async write(text: string): Promise<void> {
    await focusSide(this.#app, "Agent");
    if (text) this.#send(text);
    else this.typing = true;
  }

  retry(): void {
    const { session, last } = this.#agents;
    const request = session && last.get(session);
    if (!request?.turn || request.options.once) return this.#app.say("There is no request to run again");
    if (this.#prompt.input.text === request.task.instructions) this.#prompt.take();
    if (request.task.title === request.task.instructions) this.#send(request.task.title);
    else this.#app.background(this.#agents.run(request.task, request.options));
  }

  /** By halves of the view. */
  scroll(halves: number): void {
    this.text.scroll(halves * Math.max(1, this.text.height >> 1));
  }

  key(key: Key): void {
    if (!this.typing || this.#prompt.key(key)) return;
    if (key.name === "Enter" && this.#prompt.input.text.trim()) this.#send(this.#prompt.take());
    else if (key.name === "Tab") this.#app.layout.focus("main");
    else if (key.name === "PageUp" || key.name === "PageDown")
      return this.scroll(key.name === "PageUp" ? -1 : 1);
    else if (key.name !== "Esc" && key.name !== "Ctrl+C") return;
    this.typing = false;
  }

  paste(text: string): void {
    this.typing = true;
    this.#prompt.input.paste(text);
  }

  mouse(event: Mouse): void {
    const { from, to } = this.#textRows;
    if (event.action === "press" && event.y < from) return suggestionList(this.#app).mouse(event);
    if (event.action === "press" && event.y >= to) this.typing = !this.card.request;
    else this.text.mouse({ ...event, y: event.y - from });
  }

  draw(surface: Surface, focused: boolean): void {
    const { width, height } = surface;
    const { session } = this.#agents;
    // Coming back to the panel must find its keys live. The draft stays.
    if (this.#app.layout.pane !== "side") this.typing = false;
    const now = { session, first: this.#entries[0]?.id, running: session?.running };
    if (now.session !== this.#shown.session || now.first !== this.#shown.first) {
      this.text.reset();
      this.#pacer.reset();
    } else if (now.running && now.running !== this.#shown.running) this.text.scrollToEnd();
    this.#shown = now;
    if (this.#pacer.advance(this.#entries.at(-1), now.running !== undefined, this.#nextStep !== undefined)) {
      this.#nextStep ??= setTimeout(() => {
        this.#nextStep = undefined;
        this.#app.paint();
      }, FRAME_MS);
    }

    const { input } = this.#prompt;
    const promptRows = this.typing ? Math.min(input.height(width - 2), PROMPT_ROWS) : input.text ? 1 : 0;
    const top = this.card.request ? 0 : suggestionList(this.#app).draw(surface, focused && !this.typing);
    const how = this.#app.layout.pane !== "side" ? "Alt+I" : this.typing ? "Esc" : undefined;
    const queued =
      session?.queued.slice(0, QUEUED_ROWS).map(({ title }) => [span(`○ queued: ${title}`, look.muted)]) ??
      [];
    const under = [...queued, ...(this.typing ? this.#prompt.completionRows(width) : [])];
    const room = height - top - 1 - promptRows - under.length;
    const above = [
      ...this.card.rows({ width, height: Math.max(room - 3, Math.min(room, 8)) }, how),
      ...under,
    ];
    const bottom = Math.max(top, height - 1 - promptRows - above.length);

    this.#textRows = { from: top, to: bottom };
    const middle = surface.area(0, top, width, bottom - top);
    if (this.#entries.length > 0) this.text.draw(middle);
    else {
      const introduction = `${top > 0 ? "" : NO_SUGGESTIONS}${how === "Alt+I" ? "Alt+I, then i, asks" : "Press i to ask"} your agent anything.`;
      middle.lines(wrapText(introduction, width - 1, look.muted));
    }
    surface.area(0, bottom).lines(above);
    if (promptRows > 0) {
      const field = surface.area(0, height - 1 - promptRows, width, promptRows);
      field.put(0, 0, [span("› ", this.typing ? look.title : look.muted)]);
      input.draw(field.area(2, 0), focused && this.typing, this.typing ? undefined : look.muted);
    }
    this.#drawState(surface.area(0, height - 1));
  }

  /** The agent, the guard in force, and at the right as much as fits of the model and its usage. */
  #drawState(row: Surface): void {
    const { manager, session, chore } = this.#agents;
    const { guard, usage, settings = [], running } = session ?? {};
    const sessions = manager?.sessions ?? [];
    const place =
      session && sessions.length > 1 ? ` ${sessions.indexOf(session) + 1}/${sessions.length}` : "";
    const state = chore?.title ?? guard?.summary ?? (running ? "starting" : manager ? "idle" : "");
    const name = shorten(
      `${manager?.title ?? "No agent yet"}${place}`,
      Math.max(8, row.width - state.length - 5),
    );
    const left = [
      span(running || chore ? "◐ " : "", look.accent),
      span(name),
      span(
        state && ` · ${state}`,
        !guard || chore ? look.muted : guard.by === "none" ? look.warning : look.success,
      ),
    ];
    const model = settings.find(({ id }) => id === "model");
    const { amount = 0, currency = "" } = usage?.cost ?? {};
    const cost = currency === "USD" ? `$${amount.toFixed(2)}` : `${amount.toFixed(2)} ${currency}`;
    const parts = [
      this.text.following ? "" : "↓ G",
      usage?.size ? `${Math.round((100 * usage.used) / usage.size)}%` : "",
      amount >= 0.005 ? cost : "",
      model?.choices.find(({ value }) => value === model.value)?.name ?? "",
    ].filter(Boolean);
    while (parts.length > 0 && lineWidth([...left, span(` ${parts.join(" · ")} `)]) >= row.width) parts.pop();
    row.line(0, left, look.bar);
    row.right(
      0,
      [span(`${parts.join(" · ")} `, look.muted)].filter(() => parts.length > 0),
      look.bar,
    );
  }

  #block(index: number): Block {
    const [entry, next] = [this.#pacer.shown(this.#entries[index]!), this.#entries[index + 1]];
    const block = this.#blocks.get(entry) ?? entryBlock(entry, this.#app.root);
    this.#blocks.set(entry, block);
    return { ...block, gap: next !== undefined && !(entry.type === "tool" && next.type === "tool") };
  }

  /** A prompt that failed goes back into an empty field. */
  #send(text: string): void {
    const { input } = this.#prompt;
    const restore = (): void => void (input.text ||= text);
    this.#app.background(
      this.#agents
        .run({ title: text, instructions: text })
        .then((turn) => (!turn || turn.outcome === "failed") && restore()),
    );
  }
}
