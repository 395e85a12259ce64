import { existsSync } from "node:fs";
import type { CommandRecord } from "@shijimi/shell-integration";
import { runInPanel } from "../agent/feature.ts";
import type { App } from "../app/app.ts";
import { displayPath } from "../paths.ts";
import { look, span } from "../screen/style.ts";
import { ask } from "../widgets/ask.ts";
import { copyText } from "../widgets/clipboard.ts";
import { page } from "../widgets/pager.ts";
import { pick } from "../widgets/picker.ts";
import { clock } from "./notifications.ts";
import type { TerminalPanel } from "./panel.ts";

type Entry = Partial<CommandRecord> & Pick<CommandRecord, "output">;

const outcome = ({ exitCode }: Entry): string => (exitCode === undefined ? "" : `exit ${exitCode}`);

/** The current terminal's commands, newest first. Without any, as without integration, it is the screen. */
export async function showHistory(app: App, panel: TerminalPanel): Promise<void> {
  const { terminal } = panel.current!;
  const records = await terminal.history();
  const choices = records.toReversed().map((record) => ({
    value: record,
    label: `${record.failed ? "✗" : " "} ${record.command ?? "(command not reported)"}`,
    detail: `${outcome(record)}  ${clock(record.startedAt)}`,
  }));
  const entry: Entry | undefined =
    records.length > 0
      ? await pick(app, { title: "Command history", choices })
      : { output: await terminal.read() };
  if (!entry) return;

  const { command, cwd, output } = entry;
  const about = [outcome(entry), cwd && cwd !== app.root && `in ${displayPath(app.root, cwd)}`]
    .filter(Boolean)
    .join(" ");
  const answer = await page(app, {
    title: records.length > 0 ? "Command" : "The screen (no command has been reported)",
    blocks: [
      {
        lines: [
          ...(command?.split("\n") ?? []).map((line) => [span(line, look.bold)]),
          [span(about, entry.failed ? look.error : look.muted)],
        ],
      },
      { lines: output.split("\n").map((line) => [span(line)]) },
    ],
    answers: { y: "copy", c: "copy command", a: "agent", e: "edit and run" },
  });
  if (answer === "y" || answer === "c")
    copyText(app, answer === "y" ? output : (command ?? ""), "the history");
  else if (answer === "e") await editAndRun(app, panel, entry);
  else if (answer === "a") app.background(askAgent(app, entry));
}

/** A read-only turn, since the output is outside text. */
async function askAgent(app: App, entry: Entry): Promise<void> {
  const { tasks } = await import("@shijimi/acp");
  const investigation = tasks.investigateFailure(entry);
  const question = entry.failed
    ? undefined
    : await ask(app, { label: "Ask the agent: ", initial: "Explain this output." });
  if (entry.failed) await runInPanel(app, investigation);
  else if (question)
    await runInPanel(app, {
      title: question,
      instructions: question,
      data: investigation.data,
      readOnly: true,
    });
}

/** The text is always shown first, since not every shell vouches for it. */
async function editAndRun(app: App, panel: TerminalPanel, { command, cwd }: Entry): Promise<void> {
  const text = await ask(app, { label: "Run in a new terminal", initial: command ?? "", multiline: true });
  if (!text?.trim()) return;
  if (cwd && !existsSync(cwd)) return app.say(`Not run: its folder ${cwd} no longer exists.`, "error");
  const viewport = await panel.create({ cwd: cwd ?? app.root });
  await viewport.started();
  viewport.terminal.send({ type: "paste", text });
  viewport.terminal.send("\r");
}
