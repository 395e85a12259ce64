import { Argument, type Command } from "commander";

const remote = (): Promise<typeof import("./remote.ts")> => import("./remote.ts");
const setUp = (): Promise<typeof import("./set-up.ts")> => import("./set-up.ts");

interface Json {
  json?: boolean;
}

export function addBridgeCommands(program: Command): void {
  program
    .command("open")
    .description("open a file in the running editor")
    .argument("<path[:line[:column]]>")
    .action(async (location: string) => (await remote()).open(location));
  program
    .command("diff")
    .description("show the uncommitted changes in the running editor")
    .argument("[path]", "start at this file")
    .action(async (path?: string) => (await remote()).diff(path));
  program
    .command("status")
    .description("print the running editor's open files and selection")
    .option("--json", "print JSON, in which lines and columns are 0-based")
    .action(async (options: Json) => (await remote()).status(options));
  program
    .command("diagnostics")
    .description("print the problems that the running editor's language servers report")
    .argument("[path]", "only this file's")
    .option("--json", "print JSON, in which lines and columns are 0-based")
    .action(async (path: string | undefined, options: Json) => (await remote()).diagnostics(path, options));
  program
    .command("follow")
    .description("let the running editor follow the agent's edits, or not")
    .addArgument(new Argument("[state]", "without it, print the state").choices(["on", "off", "toggle"]))
    .option("--json", "print JSON")
    .action(async (state: "on" | "off" | "toggle" | undefined, options: Json) =>
      (await remote()).follow(state, options),
    );

  const hooks = program.command("hooks").description("set up Claude Code and Codex to be followed");
  for (const [verb, description] of [
    ["install", "add the follow hook to the agents' settings"],
    ["uninstall", "remove the follow hook, and nothing else"],
  ] as const) {
    hooks
      .command(verb)
      .description(description)
      .addArgument(new Argument("[agent]", "both unless given").choices(["claude", "codex"]))
      .option("--json", "print JSON")
      .action(async (agent: "claude" | "codex" | undefined, options: Json) =>
        (await setUp()).hooks(verb, agent, options),
      );
  }
  program
    .command("skill")
    .description("teach an agent the editor commands")
    .command("install")
    .description("write SKILL.md")
    .argument("[dir]", "default: ~/.claude/skills/shijimi")
    .action(async (folder?: string) => (await setUp()).installSkill(folder));

  program
    .enablePositionalOptions()
    .command("nvim")
    .description("run your Neovim with the IDE bridge and following, and no plugin")
    .argument("[args...]", "passed to nvim")
    .helpOption("--help", "display help for command")
    .allowUnknownOption()
    .passThroughOptions()
    // As typed: parsing would drop a `--` that Neovim needs.
    .action(async () =>
      (await import("./nvim.ts")).nvim(process.argv.slice(process.argv.indexOf("nvim", 2) + 1)),
    );
}
