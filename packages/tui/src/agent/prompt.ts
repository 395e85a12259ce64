import type { App } from "../app/app.ts";
import { listFiles } from "../find/project.ts";
import { shorten } from "../screen/cells.ts";
import type { Key } from "../screen/input.ts";
import { type Line, look, span } from "../screen/style.ts";
import { TextInput } from "../widgets/text-input.ts";
import type { Agents } from "./agents.ts";

interface Completion {
  /** What replaces the word. */
  readonly text: string;
  readonly detail?: string | undefined;
}

const COMPLETION_ROWS = 6;
/** No path or command worth completing is longer. */
const WORD_CHARACTERS = 300;

/** The field in which the user writes to the agent: `@` completes files, and `/` the agent's commands. */
export class Prompt {
  readonly input = new TextInput({ multiline: true, placeholder: "@ for files, / for commands" });
  readonly #app: App;
  readonly #agents: Agents;
  readonly #history: string[] = [];
  #recalled = 0;
  #files: Promise<readonly string[]> | undefined;
  #completions: readonly Completion[] = [];
  #chosen = 0;

  constructor(app: App, agents: Agents) {
    this.#app = app;
    this.#agents = agents;
  }

  /** The `@…` or leading `/…` that ends at the caret. */
  get #word(): string | undefined {
    const { text, caret } = this.input;
    const before = text.slice(Math.max(0, caret - WORD_CHARACTERS), caret);
    return /^\/\S*$/.test(before) && before.length === caret ? before : /(?<=^|\s)@\S*$/.exec(before)?.[0];
  }

  /** Takes the text out, to be sent. */
  take(): string {
    const text = this.input.text.trim();
    if (text && text !== this.#history.at(-1)) this.#history.push(text);
    [this.input.text, this.#recalled, this.#files, this.#completions] = ["", 0, undefined, []];
    return text;
  }

  /** Returns whether it used the key. */
  key(key: Key): boolean {
    const count = this.#completions.length;
    const completion = this.#completions[this.#chosen];
    const word = this.#word ?? "";
    const step = { Down: 1, "Ctrl+N": 1, Up: -1, "Ctrl+P": -1 }[key.name];
    if (completion && step) {
      this.#chosen = (this.#chosen + step + count) % count;
    } else if (completion && (key.name === "Tab" || (key.name === "Enter" && completion.text !== word))) {
      this.input.replace(this.input.caret - word.length, this.input.caret, `${completion.text} `);
      this.#completions = [];
    } else if (completion && key.name === "Esc") {
      this.#completions = [];
    } else if (this.input.key(key)) {
      this.#completions = [];
      if (this.#word) this.#app.background(this.#complete(this.#word));
    } else if (step && this.input.text === (this.#recalled > 0 ? this.#history.at(-this.#recalled) : "")) {
      this.#recalled = Math.max(0, Math.min(this.#recalled - step, this.#history.length));
      this.input.text = this.#recalled > 0 ? this.#history.at(-this.#recalled)! : "";
    } else {
      return false;
    }
    return true;
  }

  completionRows(width: number): Line[] {
    const first = Math.max(0, this.#chosen - COMPLETION_ROWS + 1);
    return this.#completions.slice(first, first + COMPLETION_ROWS).map(({ text, detail }, index) => {
      const chosen = first + index === this.#chosen;
      const base = chosen ? look.chosen : look.popup;
      return [
        span(chosen ? "▸ " : "  ", { ...base, ...look.accent }),
        span(shorten(text, width - 2, "start"), base),
        span(`  ${detail ?? ""}`.padEnd(width), { ...base, ...look.muted }),
      ];
    });
  }

  async #complete(word: string): Promise<void> {
    const found = await (word.startsWith("/") ? this.#commands(word) : this.#paths(word.slice(1)));
    if (word === this.#word) [this.#completions, this.#chosen] = [found, 0];
  }

  async #commands(word: string): Promise<Completion[]> {
    const session = this.#agents.manager && (await this.#agents.requireSession());
    if (session?.commands.length === 0 && !session.running) {
      await session.start();
      // Agents send their commands a moment after the session has opened.
      if (session.commands.length === 0)
        session.off("change", this.#onCommands).on("change", this.#onCommands);
    }
    const all =
      session?.commands.map(({ name, description }) => ({ text: `/${name}`, detail: description })) ?? [];
    return all.filter(({ text }) => text.startsWith(word)).sort((a, b) => a.text.length - b.text.length);
  }

  readonly #onCommands = (): void => {
    const { session } = this.#agents;
    if (!session?.commands.length) return;
    session.off("change", this.#onCommands);
    if (this.#word?.startsWith("/")) this.#app.background(this.#complete(this.#word));
  };

  async #paths(query: string): Promise<Completion[]> {
    this.#files ??= listFiles(this.#app.root);
    const [files, { default: fuzzysort }] = await Promise.all([this.#files, import("fuzzysort")]);
    const best = query
      ? fuzzysort.go(query, files, { limit: 50 }).map(({ target }) => target)
      : files.slice(0, 50);
    return best.map((path) => ({ text: /\s/.test(path) ? `@"${path}"` : `@${path}` }));
  }
}
