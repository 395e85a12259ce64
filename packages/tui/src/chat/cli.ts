import { type Command, Option } from "commander";
import type { AnswerOptions } from "./answer-command.ts";
import type { InitOptions } from "./init-command.ts";

export function addChatCommands(program: Command): void {
  const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
  program
    .command("chat")
    .description("answer a question about this repository, with checked citations")
    .argument("<question...>", "what to ask; - reads it from standard input")
    .option("--evidence", "call no model, and print what would be sent")
    .option("--pin <path>", "read this file first; may be repeated", collect)
    .option("--commit <revision>", "read this commit first; may be repeated", collect)
    .option("--model <name>", "agent, or a name from [chat.models]")
    .option("--json", "print JSON")
    .action(async (words: string[], options: AnswerOptions) =>
      (await import("./answer-command.ts")).answer(words, options),
    );
  program
    .command("init")
    .description("draft instructions, agents and hooks for coding assistants, and preview them")
    .addOption(
      new Option("--for <assistants...>", "whom to draft for").choices(["claude", "codex", "gemini"]),
    )
    .addOption(new Option("--kinds <kinds...>", "what to draft").choices(["instructions", "agents", "hooks"]))
    .option("--notes <text>", "what agents should know that the code does not tell")
    .option("--model <name>", "have this chat model write the instructions from the source")
    .option("--yes", "ask nothing, and write the files that do not exist yet")
    .option("--json", "print the drafts as JSON")
    .action(async (options: InitOptions) => (await import("./init-command.ts")).init(options));
}
