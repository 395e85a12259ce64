import type { Field, FieldValue, QuestionRequest, UserRequest } from "@shijimi/acp";
import { plural } from "@shijimi/core";
import type { App } from "../app/app.ts";
import { wrapText } from "../app/status-line.ts";
import { diffCard } from "../diff/card.ts";
import { displayPath } from "../paths.ts";
import { keyHints, type Line, look, span, type Style } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";
import { ask } from "../widgets/ask.ts";
import { page } from "../widgets/pager.ts";
import { pick } from "../widgets/picker.ts";
import type { Agents } from "./agents.ts";
import { changedLines, describeCall } from "./calls.ts";

/** A `y` this soon after the card took the keyboard was meant for the editor. */
const STRAY_KEY_MS = 400;
/** No card is taller, so a huge request is not laid out whole. The pager shows all of it. */
const CARD = { rows: 200, characters: 20_000 };
const LINE_LOOKS: Record<string, Style> = { "- ": look.error, "+ ": look.success };
const HEADINGS = {
  permission: "Allow?",
  consent: "Read-only cannot be enforced",
  question: "The agent asks",
};

/** The value of one field. `null` leaves it out, and `undefined` gives up the whole answer. */
async function askField(
  app: App,
  { title, description, type, choices, required }: Field,
): Promise<FieldValue | null | undefined> {
  const label = description ?? title;
  const skip = required ? [] : [{ value: null, label: "(none of these)" }];
  const offered = choices.map(({ value, name, description: detail }) => ({ value, label: name, detail }));
  if (type === "boolean")
    return pick<boolean | null>(app, {
      title: label,
      choices: [{ value: true, label: "Yes" }, { value: false, label: "No" }, ...skip],
    });
  if (type === "list") {
    for (const taken = new Set<string>(); ;) {
      const marked = offered.map((choice) => ({
        ...choice,
        label: `${taken.has(choice.value) ? "[x]" : "[ ]"} ${choice.label}`,
      }));
      const value = await pick<string | null>(app, {
        title: label,
        choices: [...marked, { value: null, label: "(done)" }],
      });
      if (typeof value !== "string") return value === null ? [...taken] : undefined;
      if (!taken.delete(value)) taken.add(value);
    }
  }
  if (offered.length > 0) return pick<string | null>(app, { title: label, choices: [...offered, ...skip] });
  for (;;) {
    const text = await ask(app, { label: required ? label : `${title} (optional)`, multiline: true });
    if (text === undefined) return undefined;
    if (!text.trim() && !required) return null;
    if (text.trim() && (type === "text" || Number.isFinite(Number(text))))
      return type === "text" ? text : Number(text);
    app.say(type === "text" ? "This needs an answer" : "This needs a number", "warning");
  }
}

async function answer(app: App, question: QuestionRequest): Promise<void> {
  const values: Record<string, FieldValue> = {};
  for (const field of question.fields) {
    const value = await askField(app, field);
    if (value === undefined) return;
    if (value !== null) values[field.name] = value;
  }
  question.answer(values);
}

/** The oldest request of the conversation on show. Keys answer only a request that has been drawn. */
export class Card {
  readonly #app: App;
  readonly #agents: Agents;
  #drawn: { request: UserRequest; width: number; lines: Line[]; cut: boolean } | undefined;

  constructor(app: App, agents: Agents) {
    this.#app = app;
    this.#agents = agents;
  }

  get request(): UserRequest | undefined {
    return this.#agents.session?.requests[0];
  }

  get #seen(): UserRequest | undefined {
    return this.#drawn?.request === this.request ? this.request : undefined;
  }

  async accept(): Promise<void> {
    const request = this.#seen;
    if (Date.now() - this.#agents.tookKeyboardAt < STRAY_KEY_MS)
      return this.#app.say("The agent has just asked: y again allows it");
    if (request?.type === "question") await answer(this.#app, request);
    else request?.allow();
  }

  refuse(): void {
    this.#seen?.refuse();
  }

  async view(): Promise<void> {
    const { request } = this;
    if (!request) return;
    const blocks = [{ lines: this.#body(request, "whole") }];
    const key = await page(this.#app, {
      title: HEADINGS[request.type],
      blocks,
      answers: { y: "yes", n: "no" },
    });
    if (key === "n") request.refuse();
    else if (key === "y" && request === this.request) await this.accept();
  }

  /** The rows of the card, within `surface`'s size. `how` says how to reach its keys, if they are not live. */
  rows({ width, height }: Pick<Surface, "width" | "height">, how: string | undefined): Line[] {
    const { request } = this;
    if (!request) return [];
    if (this.#drawn?.request !== request || this.#drawn.width !== width) {
      const lines = this.#body(request, width);
      this.#drawn = { request, width, lines, cut: lines.length >= CARD.rows };
    }
    const { lines, cut } = this.#drawn;
    const room = Math.max(2, height - 2);
    const hidden = lines.length > room ? lines.length - room + 1 : 0;
    const rest = `… ${cut ? "more" : plural(hidden, "more line")}: v shows all`;
    const behind = (this.#agents.session?.requests.length ?? 1) - 1;
    const heading = `━ ${HEADINGS[request.type]} ${behind > 0 ? `(${behind} more) ` : ""}`.padEnd(width, "━");
    const yes = { permission: "allow once", consent: "send", question: "answer" }[request.type];
    return [
      [span(heading, { ...look.warning, bold: true })],
      ...(hidden > 0 ? [...lines.slice(0, room - 1), [span(rest, look.warning)]] : lines),
      [span(how ? `${how}, then ` : "", look.muted), ...keyHints(["y", yes], ["n", "refuse"])],
    ];
  }

  /** Wrapped to a width, or whole for the pager to wrap. */
  #body(request: UserRequest, width: number | "whole"): Line[] {
    const whole = width === "whole";
    const text = (content: string, style?: Style): Line[] =>
      !content
        ? []
        : whole
          ? [[span(content, style)]]
          : wrapText(content.slice(0, CARD.characters), width, style);
    if (request.type === "consent") return text(request.message);
    if (request.type === "question") {
      const choices = request.fields.flatMap((field) => field.choices.map(({ name }) => `• ${name}`));
      return [
        ...text(request.message),
        ...text(request.url ?? "", look.accent),
        ...text(choices.join("\n"), look.muted),
      ];
    }
    const { call } = request;
    const { root } = this.#app;
    const { title, detail, places } = describeCall(call, root);
    const diffs = whole
      ? changedLines(call, root).map((line) => [span(line, LINE_LOOKS[line.slice(0, 2)] ?? look.bold)])
      : call.diffs.flatMap(({ path, oldText, newText }) =>
          diffCard(
            { path: displayPath(root, path), before: oldText || undefined, after: newText },
            width,
            CARD.rows,
          ),
        );
    return [...text(title, look.bold), ...text(detail), ...text(places, look.muted), ...diffs];
  }
}
