import type { Command } from "commander";

export function addRepositoryCommands(program: Command): void {
  program
    .command("suggest")
    .description("list the suggestions for this folder")
    .option("--json", "print JSON")
    .action(async (options: { json?: boolean }) => (await import("./suggest.ts")).printSuggestions(options));
}
