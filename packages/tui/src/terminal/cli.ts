import type { Command } from "commander";
import type * as Actions from "./cli-actions.ts";

/** An action that loads its work when it runs. */
const action =
  (name: keyof typeof Actions) =>
  async (...args: unknown[]): Promise<void> =>
    ((await import("./cli-actions.ts"))[name] as (...given: unknown[]) => Promise<void>)(...args);

export function addTerminalCommands(program: Command): void {
  const term = program.command("term").description("start, read and drive terminals that outlive the editor");
  const add = (parent: Command, usage: string, description: string, name: keyof typeof Actions): Command =>
    parent.command(usage).description(description).action(action(name));
  const json = ["--json", "print JSON"] as const;

  add(term, "new [command...]", "start a terminal (default: your shell) and print its id", "create")
    .usage("[options] [-- command...]")
    .option("--cwd <folder>", "where it starts")
    .option("--name <name>", "its name in tabs and lists")
    .option(...json);
  add(term, "ls", "list the terminals", "list").option(...json);
  add(term, "send <id> <text>", "type text into a terminal", "send").option(
    "--enter",
    "press Enter after it",
  );
  add(term, "read <id>", "print a terminal's scrollback and screen", "read")
    .option("--screen", "leave out the scrollback")
    .option(...json);
  add(term, "history <id>", "list a terminal's last commands, oldest first", "history").option(...json);
  add(term, "attach <id>", "use a terminal in this window; Ctrl+\\ detaches", "attach");
  add(term, "kill <id>", "end a terminal", "kill");

  const daemon = program.command("daemon").description("look at or stop the process that owns the terminals");
  add(daemon, "status", "say whether it runs", "daemonStatus").option(...json);
  add(daemon, "stop", "end it and every terminal, after asking", "daemonStop").option(
    "-y, --yes",
    "do not ask",
  );
  daemon.command("run", { hidden: true }).action(action("daemonRun"));

  add(
    program,
    "activity <state>",
    "tell the terminal: running, waiting, done, failed or unknown",
    "activity",
  );
  add(program, "notify <title> [body]", "send the terminal a notification", "notify");
  add(
    program,
    "shell-init <shell>",
    "print the integration for zsh, bash, fish or pwsh",
    "printShellInit",
  ).addHelpText(
    "after",
    `
To load it in a shell that is already open:
  eval "$(shj shell-init zsh)"        (or bash)
  shj shell-init fish | source
  shj shell-init pwsh | Out-String | Invoke-Expression`,
  );
}
