import { createInterface } from "node:readline/promises";
import {
  type Assistant,
  type ChatModel,
  type AssistantDraft,
  draftAssistantFiles,
  type AssistantFileKind,
  type AssistantDrafts,
} from "@shijimi/core/chat";
import { createPatch } from "diff";
import { askYesNo, print, report, warn } from "../cli/output.ts";
import { workspaceRoot } from "../paths.ts";
import { requireSettings } from "../settings/read.ts";
import { withModel } from "./command-model.ts";
import {
  chooseDrafts,
  describeWritten,
  draftQuestion,
  modelQuestion,
  NOTES_QUESTION,
  writeDrafts,
} from "./init-flow.ts";
import { readyModel } from "./options.ts";

export interface InitOptions {
  for?: Assistant[];
  kinds?: AssistantFileKind[];
  notes?: string;
  model?: string;
  yes?: boolean;
  json?: boolean;
}

const UNASKED = { assistants: ["claude", "codex"], kinds: ["instructions", "agents", "hooks"] } as const;

async function askLine(question: string): Promise<string> {
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  try {
    return await lines.question(`${question} (Enter skips) `);
  } finally {
    lines.close();
  }
}

function preview({ path, text, existing }: AssistantDraft): string {
  const body =
    existing === undefined ? text : createPatch(path, existing, text).replace(/^[^]*?^(?=@@)/m, "");
  return `\n--- ${path}${existing === undefined ? "" : " (exists)"}\n${body.replaceAll("\r\n", "\n")}`;
}

export async function init(options: InitOptions): Promise<void> {
  const root = workspaceRoot();
  const settings = requireSettings(root);
  const guided = process.stdin.isTTY && !options.yes && !options.json;
  const given = { assistants: options.for, kinds: options.kinds };
  const wanted = guided
    ? await chooseDrafts(askYesNo, given)
    : { assistants: given.assistants ?? UNASKED.assistants, kinds: given.kinds ?? UNASKED.kinds };
  const asksMore = guided && wanted.kinds.some((kind) => kind === "instructions");
  const notes = options.notes ?? (asksMore ? await askLine(NOTES_QUESTION) : undefined);
  const usual = asksMore ? readyModel(settings) : undefined;
  const name = options.model ?? (usual && (await askYesNo(modelQuestion(usual))) ? usual : undefined);

  const draft = (model?: ChatModel): Promise<AssistantDrafts> =>
    draftAssistantFiles({ root, ...wanted, notes, model, committedOnly: settings.chat["committed-only"] });
  const drafted = await (name === undefined ? draft() : withModel(root, settings, name, draft));
  drafted.notices.forEach(warn);
  const written = await writeDrafts(drafted, async (each) => {
    if (!options.json) print(preview(each));
    return guided ? askYesNo(draftQuestion(each)) : options.yes === true && each.existing === undefined;
  });
  const drafts = drafted.drafts.map(({ path, text, existing }) => ({
    path,
    text,
    exists: existing !== undefined,
    written: written.includes(path),
  }));
  report(options, drafts, () => [describeWritten(written)]);
  if (!guided && drafts.some((each) => !each.written))
    warn(
      options.yes
        ? "Files that exist were left alone. Run it at a terminal, without --yes, to be asked about them."
        : "This was a preview. Add --yes, or run it at a terminal.",
    );
}
