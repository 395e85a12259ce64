// The thread as blocks of text.
import type { ChatSettings, Exchange } from "@shijimi/core/chat";
import { look, span } from "../screen/style.ts";
import type { Block } from "../widgets/blocks.ts";
import { button, planBlocks } from "./plan-card.ts";

export interface Item {
  readonly block: Block;
  readonly exchange?: Exchange;
}

const EXAMPLES = {
  always: [
    "How is this project laid out?",
    "Where does the program start?",
    "Explain my uncommitted changes",
  ],
  git: ["Commit my changes"],
  files: ["Fix the typos in the README"],
  remote: ["Push, and open a pull request"],
};

const PROGRESS: Partial<Record<Exchange["state"], string>> = {
  searching: "Searching the repository…",
  answering: "Answering…",
  reading: "Reading more…",
  repairing: "Repairing a reply that failed its checks…",
};

export const examples = ({ actions = [] }: ChatSettings): string[] => [
  ...EXAMPLES.always,
  ...actions.flatMap((kind) => EXAMPLES[kind]),
];

export function welcome(settings: ChatSettings): Item[] {
  const blocks: Block[] = [
    {
      lines: [
        [span("Ask about this repository. Answers come from its tracked files, and cite them.", look.muted)],
      ],
      gap: true,
    },
    {
      lines: [
        [span("For example (click, or press Up):", look.muted)],
        ...examples(settings).map((text) => [span("• ", look.muted), button("example", text, text)]),
      ],
    },
  ];
  return blocks.map((block) => ({ block }));
}

export function exchangeItems(exchange: Exchange, width: number): Item[] {
  const { question, state, text, notices, plan, summary, error } = exchange;
  const remarks = [
    ...notices.map((notice) => span(notice, look.warning)),
    ...(error ? [span(error.message, look.error)] : []),
    ...(state === "cancelled" ? [span("Cancelled.", look.muted)] : []),
    ...(PROGRESS[state] ? [span(PROGRESS[state], look.muted)] : []),
  ];
  const blocks: Block[] = [
    { lines: [[span("> ", look.accent), span(question, look.bold)]], gap: true },
    ...(text ? [{ markdown: text, gap: true }] : []),
    ...(remarks.length > 0 ? [{ lines: remarks.map((remark) => [remark]), gap: true }] : []),
    ...(plan ? planBlocks(plan, width) : []),
    ...(summary ? [{ markdown: summary, gap: true }] : []),
  ];
  return blocks.map((block) => ({ block, exchange }));
}
