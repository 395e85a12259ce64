import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { App } from "../app/app.ts";
import type { Command, Feature } from "../app/feature.ts";
import { parseLocation } from "../paths.ts";
import { look, span } from "../screen/style.ts";
import { suspend } from "../screen/tty.ts";
import { ask, type Completion } from "../widgets/ask.ts";
import { type Choice, fuzzy, pick, type Search } from "../widgets/picker.ts";

/** What has been typed after `:`. */
const history: string[] = [];

const usable = (app: App): Command[] =>
  app.commands.all.filter((command) => command.available?.(app) ?? true);

function completePath(app: App, before: string, typed: string): Completion[] {
  const folder = typed.slice(0, typed.lastIndexOf("/") + 1);
  try {
    return readdirSync(parseLocation(join(folder, "."), app.root).path, { withFileTypes: true })
      .map((entry) => folder + entry.name + (entry.isDirectory() ? "/" : ""))
      .filter((path) => path.startsWith(typed))
      .map((path) => ({ text: before + path, line: [span(path)] }));
  } catch {
    // A folder that is not there completes to nothing.
    return [];
  }
}

function complete(app: App, text: string): Completion[] {
  const { command, argument = "" } = app.commands.parse(text) ?? {};
  if (command?.argument?.includes("path") && text.includes(" ")) {
    return completePath(app, text.slice(0, text.length - argument.length), argument);
  }
  return usable(app).flatMap(({ names = [], argument = "", title }) => {
    if (!text || !names.some((name) => name.startsWith(text))) return [];
    return { text: names[0]!, line: [span(`${names[0]} ${argument}`.padEnd(26)), span(title, look.muted)] };
  });
}

async function commandLine(app: App, initial = ""): Promise<unknown> {
  const line = (
    await ask(app, { label: ":", initial, history, complete: (text) => complete(app, text) })
  )?.trim();
  if (!line) return undefined;
  const found = app.commands.parse(/^\d+$/.test(line) ? `goto ${line}` : line);
  if (!found) return app.say(`There is no command "${line}". F1 lists them all.`, "error");
  if (found.command.available?.(app) === false)
    return app.say(`"${found.command.title}" is not available now`, "error");
  // `:bc! other.txt` must not discard this buffer instead.
  if (found.argument && !found.command.argument)
    return app.say(
      `"${found.command.title}" takes no argument, so "${found.argument}" was not understood`,
      "error",
    );
  return found.command.run(app, { argument: found.argument, count: 1 });
}

/** The command of just that name comes first, then those whose titles match, then those whose names begin so. */
function byNameOrTitle(choices: readonly Choice<Command>[]): Search<Command> {
  const byTitle = fuzzy(choices);
  return async (query, signal) => {
    const typed = query.trim().replace(/^:/, "");
    const found = [
      ...choices.filter(({ value }) => value.names?.includes(typed)),
      ...(await byTitle(query, signal)),
      ...choices.filter(({ value }) => value.names?.some((name) => name.startsWith(typed))),
    ];
    return Array.from(Map.groupBy(found, ({ value }) => value).values(), ([first]) => first!);
  };
}

/** Lists the named commands and those whose keys work in the focused view. */
async function palette(app: App): Promise<unknown> {
  const contexts = ["global", "app", "menu", ...app.layout.focused.contexts];
  const choices = usable(app).flatMap((command) => {
    const keys = [...new Set(contexts.flatMap((context) => command.keys?.[context] ?? []))];
    const name = command.names?.[0];
    if (!name && keys.length === 0) return [];
    return {
      value: command,
      label: command.title,
      detail: [...keys.slice(0, 2), ...(name ? [`:${name}`] : [])].join("  "),
    };
  });
  const command = await pick(app, { title: "Commands", choices: byNameOrTitle(choices) });
  if (command?.argument && !command.argument.startsWith("["))
    return commandLine(app, `${command.names?.[0]} `);
  return command?.run(app, { argument: "", count: 1 });
}

export const helpFeature: Feature = {
  title: "Everywhere",
  commands: [
    {
      title: "List the commands",
      names: ["help"],
      keys: { global: ["F1"], menu: ["Space ?"] },
      run: palette,
    },
    { title: "Type a command", keys: { menu: [":"] }, run: (app) => commandLine(app) },
    {
      title: "Go back to the editor",
      keys: { side: ["Esc", "Tab"] },
      run: (app) => app.layout.focus("main"),
    },
    {
      title: "Suspend the editor; fg resumes it",
      names: ["suspend"],
      keys: { menu: ["Ctrl+Z"] },
      available: () => process.platform !== "win32",
      run(app) {
        suspend();
        app.display.refresh();
        app.emit("workspace-changed");
      },
    },
  ],
};
