import { basename } from "node:path";
import type { CommandFailure } from "@shijimi/core";
import { Chat, type Exchange, type Pin, type Plan } from "@shijimi/core/chat";
import type { App } from "../app/app.ts";
import type { View } from "../app/view.ts";
import { editorHost } from "../editor/host.ts";
import { lineWidth, shorten } from "../screen/cells.ts";
import type { Key, Mouse } from "../screen/input.ts";
import { keyHints, type Line, look, type Span, span } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";
import { confirm } from "../widgets/confirm.ts";
import { TextInput } from "../widgets/text-input.ts";
import { type Pointed, TextView } from "../widgets/text-view.ts";
import { pinLabel } from "./describe.ts";
import { chooseModel, draftQuestion, messageMenu, openPin, pin, planButton } from "./dialogs.ts";
import { ImageHover } from "./image-hover.ts";
import { openLink } from "./links.ts";
import { modelFor } from "./model.ts";
import { chatSettingsOf, defaultModel } from "./options.ts";
import type { ButtonStyle } from "./plan-card.ts";
import { examples, exchangeItems, type Item, welcome } from "./thread.ts";

const INPUT_ROWS = 6;
const CHIP_WIDTH = 24;

/** Something to click under the thread. */
interface Chip {
  readonly span: Span;
  run(): unknown;
}

/** @throws ShijimiError `not-a-repository` or `git-missing`. */
export async function openPanel(app: App): Promise<ChatPanel> {
  const options = { root: app.root, host: editorHost(app), settings: chatSettingsOf(app.settings) };
  return new ChatPanel(app, await Chat.open(options));
}

/** The thread, chips for pins, the question being written, and a row of state. */
export class ChatPanel implements View {
  readonly app: App;
  readonly chat: Chat;
  readonly text: TextView;
  readonly input = new TextInput({ multiline: true, placeholder: "Ask a question" });
  typing = true;
  /** The model chosen in the tab, which stands over the settings. */
  chosenModel: string | undefined;
  readonly #hover: ImageHover;
  #items: Item[] | undefined;
  #width = 0;
  #textRows = 0;
  #targets: { x: number; y: number; chip: Chip }[] = [];
  #pressedText = false;

  constructor(app: App, chat: Chat) {
    this.app = app;
    this.chat = chat;
    this.text = new TextView(app, {
      name: "chat",
      follow: true,
      count: () => this.#thread.length,
      block: (index) => this.#thread[index]!.block,
      onClick: (pointed) => app.background(this.#click(pointed)),
    });
    this.#hover = new ImageHover(app, this.text);
    const changed = (): void => {
      this.#items = undefined;
      app.redraw();
    };
    chat.on("change", changed).on("plan", () => app.emit("workspace-changed"));
    chat.on("error", (error) => app.report(error));
    app.on("settings", () => {
      chat.settings = chatSettingsOf(app.settings);
      if (!app.settings.chat.enabled) chat.cancel();
      changed();
    });
    app.onQuit(() => chat.close());
  }

  get modelName(): string {
    return this.chosenModel ?? defaultModel(this.app.settings);
  }

  /** The newest plan that is in one of these states. No key runs a proposal that a later plan has passed over. */
  planIn(...states: Plan["state"][]): Plan | undefined {
    const plans = this.chat.exchanges.flatMap(({ plan }) => plan ?? []);
    return plans.findLast(
      (plan) => states.includes(plan.state) && (plan.state !== "proposed" || plan === plans.at(-1)),
    );
  }

  /** A git command that has just failed in a terminal. */
  get gitFailure(): CommandFailure | undefined {
    return this.app.suggestions.facts.failures?.findLast(({ command }) => /^\s*git\s/.test(command ?? ""));
  }

  get contexts(): string[] {
    return this.typing ? ["app"] : ["chat", "side", "menu", "app"];
  }

  get mode(): string {
    return this.typing ? "ASK" : "CHAT";
  }

  get hints(): Line {
    const { busy, exchanges, pins } = this.chat;
    const proposed = this.planIn("proposed");
    const stopped = this.planIn("failed");
    const hints: [shown: unknown, key: string, does: string][] = this.typing
      ? [
          [!busy, "Enter", "send"],
          [busy, "Ctrl+C", "cancel"],
          [true, "Esc", proposed ? "then y runs the plan" : "more keys"],
          [true, "Alt+Enter", "new line"],
          [true, "Tab", "editor"],
        ]
      : [
          [busy, "c", "cancel"],
          [proposed, "y", "run"],
          [proposed, "n", "dismiss"],
          [stopped?.conflicts.length, "r", "resolve"],
          [this.planIn("done", "failed"), "u", "undo plan"],
          [this.planIn("undone"), "U", "redo"],
          [true, "i", "ask"],
          [this.gitFailure ?? stopped, "w", "ask why"],
          [exchanges.length, "o", "links"],
          [exchanges.length, "m", "menu"],
          [true, "p", "pin"],
          [pins.length, "x", "unpin"],
          [true, "M", "model"],
          [true, "Esc", "editor"],
        ];
    return keyHints(...hints.flatMap(([shown, ...pair]) => (shown ? [pair] : [])));
  }

  /** Puts a text in the input, after whatever is there, for the user to send or not. */
  draft(text: string): void {
    this.input.text = [this.input.text, text].filter(Boolean).join("\n\n");
    this.typing = true;
  }

  /** A question that is not answered goes back into the input. */
  async send(): Promise<void> {
    const question = this.input.text.trim();
    if (!question) return;
    if (this.chat.busy) return this.app.say("Chat is still working. Ctrl+C cancels");
    this.chat.model = await modelFor(this.app, this.modelName);
    this.input.text = "";
    this.text.scrollToEnd();
    const asked = async (): Promise<void> => {
      let answered = false;
      try {
        answered = (await this.chat.ask(question)).state === "answered";
      } finally {
        if (!answered && !this.input.text) this.input.text = question;
      }
    };
    this.app.background(asked());
  }

  async clear(): Promise<void> {
    const undoable = this.planIn("running", "done", "failed");
    if (
      undoable &&
      !(await confirm(this.app, "Clear the thread?", "Its plans can then no longer be undone."))
    )
      return;
    await this.chat.clear();
    this.text.reset();
  }

  /** By halves of the view. */
  scroll(halves: number): void {
    this.text.scroll(halves * Math.max(1, this.text.height >> 1));
  }

  key(key: Key): void | Promise<void> {
    const { name } = key;
    if (
      !this.typing ||
      ((name === "Up" || name === "Down") && this.#recall(name === "Up" ? -1 : 1)) ||
      this.input.key(key)
    )
      return;
    if (name === "Enter") return this.send();
    if (name === "Tab") this.app.layout.focus("main");
    else if (name === "PageUp" || name === "PageDown") this.scroll(name === "PageUp" ? -1 : 1);
    else if (name === "Ctrl+C" && this.chat.busy) this.chat.cancel();
    else if (name === "Esc" || name === "Ctrl+C") this.typing = false;
  }

  paste(text: string): void {
    this.typing = true;
    this.input.paste(text);
  }

  mouse(event: Mouse): void {
    const { action, button, x, y } = event;
    if (action === "press") this.#pressedText = y < this.#textRows;
    if (action === "press" && button === "right") {
      const exchange = this.#thread[this.text.pointedAt(x, y)?.block ?? -1]?.exchange;
      this.app.background(messageMenu(this, exchange));
    } else if (this.#pressedText || action.startsWith("wheel")) this.text.mouse(event);
    else if (action === "press") {
      const chip = this.#targets.find(
        (at) => at.y === y && x >= at.x && x < at.x + lineWidth([at.chip.span]),
      )?.chip;
      if (chip) this.app.background((async () => await chip.run())());
      else this.typing = true;
    }
  }

  draw(surface: Surface, focused: boolean): void {
    const { width, height } = surface;
    if (width !== this.#width) [this.#width, this.#items] = [width, undefined];
    const chips = flow(this.#chips(width), width);
    const inputRows = Math.min(INPUT_ROWS, this.input.height(width - 2));
    const inputTop = height - inputRows;
    this.#textRows = Math.max(0, inputTop - 1 - chips.length);
    const thread = surface.area(0, 0, width, this.#textRows);
    this.text.draw(thread);
    this.#hover.draw(
      thread,
      this.chat.exchanges.some(({ text }) => text.includes("![")),
    );

    // The rule over the chips carries the model's name, and any approval mode but the default.
    const { approval } = this.app.settings.chat;
    const label = ` ${shorten(this.modelName, CHIP_WIDTH)}${approval === "ask" ? "" : `, ${approval}`} ▾ `;
    const model = { span: span(label, look.accent), run: () => chooseModel(this, "") };
    surface.line(this.#textRows, [span("─".repeat(width), look.muted)]);
    this.#targets = [
      { x: Math.max(0, width - 1 - lineWidth([model.span])), y: this.#textRows, chip: model },
      ...chips.flatMap((row, index) => row.map((placed) => ({ ...placed, y: this.#textRows + 1 + index }))),
    ];
    for (const { x, y, chip } of this.#targets) surface.put(x, y, [chip.span]);
    surface.put(0, inputTop, [span("> ", focused && this.typing ? look.accent : look.muted)]);
    this.input.draw(surface.area(2, inputTop), focused && this.typing);
  }

  get #thread(): Item[] {
    const { exchanges, settings } = this.chat;
    return (this.#items ??=
      exchanges.length > 0
        ? exchanges.flatMap((exchange) => exchangeItems(exchange, this.#width))
        : welcome(settings));
  }

  #chips(width: number): Chip[] {
    const name = (each: Pin): string => shorten(basename(pinLabel(each)), CHIP_WIDTH, "start");
    const open = openPin(this.app);
    const offered = open && !this.chat.pins.some((each) => pinLabel(each) === pinLabel(open));
    const failure = this.gitFailure;
    return [
      ...(failure
        ? [
            {
              span: span(`[Ask why ${shorten(failure.command!, width - 18)} failed]`, look.warning),
              run: () => draftQuestion(this),
            },
          ]
        : []),
      ...this.chat.pins.map((each) => ({
        span: span(`[${name(each)} ×]`, look.accent),
        run: () => this.chat.unpin(each),
      })),
      ...(offered ? [{ span: span(`[+ ${name(open)}]`, look.muted), run: () => pin(this, open) }] : []),
      { span: span("[+ …]", look.muted), run: () => pin(this, undefined) },
    ];
  }

  /** Steps through earlier questions, or in an empty thread the examples, unless the user has written their own. */
  #recall(by: number): boolean {
    const { exchanges, settings } = this.chat;
    const texts = [
      ...new Set(
        exchanges.length > 0 ? exchanges.map(({ question }) => question) : examples(settings).reverse(),
      ),
      "",
    ];
    const index = texts.indexOf(this.input.text);
    if (index >= 0) this.input.text = texts[index + by] ?? this.input.text;
    return index >= 0;
  }

  async #click({ block, style }: Pointed): Promise<void> {
    const exchange: Exchange | undefined = this.#thread[block]?.exchange;
    const { button, value } = (style ?? {}) as ButtonStyle;
    if (button === "example") this.draft(value!);
    else if (button && exchange?.plan) await planButton(this, button, exchange.plan);
    else if (style?.href !== undefined && exchange)
      await openLink(this.app, exchange, { href: style.href, image: style.image === true });
  }
}

/** Lays chips out in rows. */
function flow(chips: readonly Chip[], width: number): { x: number; chip: Chip }[][] {
  const rows: { x: number; chip: Chip }[][] = [[]];
  let x = 0;
  for (const chip of chips) {
    const cells = lineWidth([chip.span]);
    if (x > 0 && x + cells > width) {
      rows.push([]);
      x = 0;
    }
    rows.at(-1)!.push({ x, chip });
    x += cells + 1;
  }
  return rows;
}
