import { type Command, Option } from "commander";
import type { AskOptions } from "./ask.ts";

export function addAgentCommands(program: Command): void {
  program
    .command("ask")
    .description("run one turn of your agent, and stream its reply")
    .argument("<prompt...>", "what to ask; - reads it from standard input")
    .addOption(new Option("--read-only", "let the agent write nothing").conflicts("yes"))
    .option("--yes", "allow whatever it asks for; without this or a terminal, all is refused")
    .option("--json", "print the outcome as JSON when the turn is over")
    .action(async (words: string[], options: AskOptions) => (await import("./ask.ts")).ask(words, options));
}
