import type { App } from "../app/app.ts";
import { ask } from "../widgets/ask.ts";

interface Box {
  readonly label: string;
  readonly initial: string;
  /** Stores the text so far, so that it outlasts a crash. Calls never overlap, and the last has the last text. */
  keep(text: string): Promise<unknown>;
}

/** Asks for the text of a comment, reply or summary. `done` is false after Esc. */
export async function compose(app: App, box: Box): Promise<{ text: string; done: boolean }> {
  const { label, initial } = box;
  let [typed, kept] = [initial, initial];
  let keeping: Promise<unknown> = Promise.resolve();
  const onChange = (text: string): void => {
    typed = text;
    // What cannot be stored now is reported when the text is used.
    keeping = keeping.then(() => kept !== typed && box.keep((kept = typed))).catch(() => undefined);
  };
  const answer = await ask(app, { label, multiline: true, initial, onChange });
  await keeping;
  return answer === undefined ? { text: typed, done: false } : { text: answer.trimEnd(), done: true };
}
