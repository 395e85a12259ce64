import { printable } from "@shijimi/core";
import { Command } from "commander";
import { version } from "../../package.json";
import { addAgentCommands } from "../agent/cli.ts";
import { addBridgeCommands } from "../bridge/cli.ts";
import { addChatCommands } from "../chat/cli.ts";
import { addRepositoryCommands } from "../repository/cli.ts";
import { addTerminalCommands } from "../terminal/cli.ts";

/** The whole command line. Each feature's `cli.ts` only declares; an action imports what it needs. */
export function createProgram(): Command {
  const program = new Command("shj")
    .description("The command line of shijimi.")
    .version(version)
    .configureOutput({ outputError: (text, write) => write(printable(text.replace(/^error:/, "shj:"))) })
    .showHelpAfterError("Add --help to see the usage.");
  const features = [
    addRepositoryCommands,
    addAgentCommands,
    addChatCommands,
    addBridgeCommands,
    addTerminalCommands,
  ];
  for (const addCommands of features) addCommands(program);
  program
    .command("doctor")
    .description("show what was found, and how to mend the rest")
    .option("--json", "print JSON")
    .action(async (options: { json?: boolean }) => (await import("./doctor.ts")).doctor(options));
  return program;
}
