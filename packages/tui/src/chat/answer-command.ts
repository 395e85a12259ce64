// `shj chat`. It only answers, so the model is told of no action and of no untracked file.
import { resolve } from "node:path";
import { text as readAll } from "node:stream/consumers";
import { printable, ShijimiError } from "@shijimi/core";
import { Chat, type Exchange } from "@shijimi/core/chat";
import { print, report, warn } from "../cli/output.ts";
import { workspaceRoot } from "../paths.ts";
import { requireSettings } from "../settings/read.ts";
import { withModel } from "./command-model.ts";
import { citationLabel, requestParts } from "./describe.ts";
import { chatSettingsOf, defaultModel } from "./options.ts";

const INTERRUPTED = 130;

export interface AnswerOptions {
  evidence?: boolean;
  pin?: string[];
  commit?: string[];
  model?: string;
  json?: boolean;
}

/** With each citation as `[path:line]`, which a terminal can open. */
function plainText({ text, citations }: Exchange): string {
  return citations.reduce(
    (plain, each) => plain.replaceAll(each.link, () => `[${citationLabel(each)}]`),
    text,
  );
}

/** Prints an answer line by line as it comes, and gives a way to print the rest. */
function stream(chat: Chat): () => void {
  let printed = "";
  const show = (text: string): void => {
    if (!text.startsWith(printed)) {
      print("\n(The model takes that back.)\n");
      printed = "";
    }
    process.stdout.write(printable(text.slice(printed.length)));
    printed = text;
  };
  chat.on("change", () => {
    const text = plainText(chat.exchanges[0]!);
    if (text.includes("\n")) show(text.slice(0, text.lastIndexOf("\n") + 1));
  });
  return () => show(`${plainText(chat.exchanges[0]!)}\n`);
}

export async function answer(words: readonly string[], options: AnswerOptions): Promise<void> {
  const root = workspaceRoot();
  const settings = requireSettings(root);
  const piped = words.includes("-") ? await readAll(process.stdin) : "";
  const question = `${words.filter((word) => word !== "-").join(" ")}\n${piped}`.trim();
  const chat = await Chat.open({ root, settings: { ...chatSettingsOf(settings), actions: [] } });
  const pins = [
    ...(options.pin ?? []).map((path) => ({ path: resolve(path) })),
    ...(options.commit ?? []).map((commit) => ({ commit })),
  ];
  for (const pin of pins) {
    const refusal = await chat.pin(pin);
    if (refusal) throw new ShijimiError("pin-refused", refusal.message);
  }
  if (options.evidence) {
    return report(options, await chat.preview(question), ({ request }) =>
      requestParts(request).map(({ role, content }) => `--- ${role}\n${content}\n`),
    );
  }

  // A pipe gets only the final answer, since what has been printed cannot be repaired.
  const finish = process.stdout.isTTY && !options.json ? stream(chat) : undefined;
  const stop = new AbortController();
  process.once("SIGINT", () => stop.abort());
  const exchange = await withModel(root, settings, options.model ?? defaultModel(settings), (model) => {
    chat.model = model;
    return chat.ask(question, { signal: stop.signal });
  });
  const { state, error, text, citations, notices } = exchange;
  if (error) throw error;
  if (state === "cancelled") return void (process.exitCode = INTERRUPTED);
  if (finish) finish();
  else report(options, { answer: text, citations, notices }, () => [plainText(exchange)]);
  if (!options.json) notices.forEach(warn);
}
