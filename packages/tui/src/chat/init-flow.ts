// The steps of `shj init`, whichever front end asks the questions.
import { plural } from "@shijimi/core";
import type {
  Assistant,
  AssistantDraft,
  AssistantFileKind,
  AssistantFilesOptions,
  AssistantDrafts,
} from "@shijimi/core/chat";

const ASSISTANTS: Record<Assistant, string> = {
  claude: "Draft for Claude Code?",
  gemini: "Draft for Gemini CLI?",
  codex: "Draft for Codex, and others that read AGENTS.md?",
};
const CLAUDE_KINDS: Partial<Record<AssistantFileKind, string>> = {
  agents: "Draft a reviewer agent for Claude Code?",
  hooks: "Draft a hook that runs the project's check before Claude Code ends a turn?",
};
export const NOTES_QUESTION = "What should agents know that the code does not tell?";
export const modelQuestion = (name: string): string =>
  `Have the chat model (${name}) write the instructions? It is sent excerpts of tracked files.`;

async function chosen<Key extends string>(
  questions: Partial<Record<Key, string>>,
  agree: (question: string) => Promise<boolean>,
): Promise<Key[]> {
  const keys: Key[] = [];
  for (const [key, question] of Object.entries(questions) as [Key, string][])
    if (await agree(question)) keys.push(key);
  return keys;
}

/** Asks for whatever is not `given`. */
export async function chooseDrafts(
  agree: (question: string) => Promise<boolean>,
  given: Partial<Pick<AssistantFilesOptions, "assistants" | "kinds">> = {},
): Promise<Pick<AssistantFilesOptions, "assistants" | "kinds">> {
  const assistants = given.assistants ?? (await chosen(ASSISTANTS, agree));
  if (assistants.length === 0) return { assistants, kinds: [] };
  const kinds = given.kinds ?? [
    "instructions" as const,
    ...(await chosen(assistants.includes("claude") ? CLAUDE_KINDS : {}, agree)),
  ];
  return { assistants, kinds };
}

export const draftQuestion = ({ path, existing }: AssistantDraft): string =>
  `${existing === undefined ? "Write" : "Overwrite"} ${path}?`;

/** Offers each draft, and writes those taken. */
export async function writeDrafts(
  drafted: AssistantDrafts,
  take: (draft: AssistantDraft) => Promise<boolean>,
): Promise<string[]> {
  const taken: AssistantDraft[] = [];
  for (const draft of drafted.drafts) if (await take(draft)) taken.push(draft);
  await drafted.write(taken);
  return taken.map(({ path }) => path);
}

export const describeWritten = (paths: readonly string[]): string =>
  paths.length > 0 ? `Wrote ${plural(paths.length, "file")}: ${paths.join(", ")}` : "Nothing was written";
