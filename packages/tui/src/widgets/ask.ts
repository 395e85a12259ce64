import { textWidth } from "@shijimi/core";
import type { App } from "../app/app.ts";
import type { Key } from "../screen/input.ts";
import { keyHints, type Line, look, span } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";
import { BOX_COLUMNS, drawBox } from "./box.ts";
import { TextInput } from "./text-input.ts";

export interface Completion {
  /** The whole text after taking it. */
  readonly text: string;
  readonly line: Line;
}

export interface AskOptions {
  /** In front of the text, or the title of a multi-line box. */
  readonly label: string;
  readonly initial?: string;
  readonly multiline?: boolean;
  /** Listed above a single line; Tab takes each in turn. */
  complete?(text: string): readonly Completion[];
  /** Earlier answers, oldest first, which Up and Down bring back. The new answer is added. */
  readonly history?: string[];
  onChange?(text: string): void;
}

const BOX = { width: 72, least: 4 };
const COMPLETION_ROWS = 8;

/** Asks for text, on the bottom row or in a box. Esc gives `undefined`. */
export function ask(app: App, options: AskOptions): Promise<string | undefined> {
  const { label, multiline, history = [] } = options;
  const input = new TextInput({ multiline });
  input.text = options.initial ?? "";
  let completions = options.complete?.(input.text) ?? [];
  let taken = -1;
  let recalled = history.length;
  let draft = "";

  const drawBoxed = (screen: Surface, focused: boolean): void => {
    const width = Math.min(BOX.width, screen.width - BOX_COLUMNS);
    const hints = keyHints(["Enter", "done"], ["Alt+Enter", "new line"], ["Esc", "cancel"]);
    const height = Math.max(BOX.least, input.height(width));
    input.draw(drawBox(screen, { title: label, width, height, hints }), focused, look.popup);
  };
  const drawOnRow = (screen: Surface, focused: boolean): void => {
    const first = Math.max(0, taken - COMPLETION_ROWS + 1);
    const shown = completions.slice(first, first + COMPLETION_ROWS);
    shown.forEach(({ line }, index) => {
      const y = screen.height - 2 - shown.length + index;
      screen.line(y, [span(" "), ...line], first + index === taken ? look.chosen : look.popup);
    });
    // The prompt covers the message's own row.
    const message = app.statusLine.messageRows(screen.width);
    screen.area(0, screen.height - 1 - message.length).lines([...message, [span(label, look.accent)]]);
    input.draw(screen.area(textWidth(label), screen.height - 1), focused);
  };
  const changed = (): void => {
    [completions, taken] = [options.complete?.(input.text) ?? [], -1];
    options.onChange?.(input.text);
  };
  const recall = (by: number): void => {
    if (recalled === history.length) draft = input.text;
    recalled = Math.max(0, Math.min(recalled + by, history.length));
    input.text = history[recalled] ?? draft;
    changed();
  };

  return new Promise((resolve) => {
    const finish = (answer: string | undefined): void => {
      close();
      if (answer && answer !== history.at(-1)) history.push(answer);
      resolve(answer);
    };
    const key = (key: Key): void => {
      if (key.name === "Enter") return finish(input.text);
      if (key.name === "Esc" || key.name === "Ctrl+C") return finish(undefined);
      if (history.length > 0 && (key.name === "Up" || key.name === "Down"))
        return recall(key.name === "Up" ? -1 : 1);
      if ((key.name === "Tab" || key.name === "Shift+Tab") && completions.length > 0) {
        taken =
          (key.name === "Tab" ? taken + 1 : Math.max(taken, 0) - 1 + completions.length) % completions.length;
        input.text = completions[taken]!.text;
        if (completions.length === 1) changed();
      } else if (input.key(key)) changed();
    };
    const close = app.layout.openOverlay({
      contexts: [],
      draw: multiline ? drawBoxed : drawOnRow,
      key,
      paste(text) {
        input.paste(text);
        changed();
      },
    });
  });
}
