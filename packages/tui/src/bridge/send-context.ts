import { formatContext } from "@shijimi/core";
import type { IdeBridge } from "@shijimi/ide-bridge";
import type { App } from "../app/app.ts";
import { editorHost } from "../editor/host.ts";
import { span } from "../screen/style.ts";
import { pasteIntoTerminal } from "../terminal/feature.ts";
import { page } from "../widgets/pager.ts";

/** Mentions the selected lines to Claude Code or, with none connected, offers to paste them. */
export async function sendContext(app: App, bridge: IdeBridge | undefined): Promise<void> {
  const context = await formatContext(editorHost(app));
  const { text } = context;
  if (await bridge?.mention(context)) return app.say(`Sent ${text.split("\n", 1)[0]} to Claude Code`);

  const blocks = [{ lines: text.split("\n").map((line) => [span(line)]) }];
  const answer = await page(app, { title: "Send to the terminal", blocks, answers: { Enter: "paste" } });
  if (answer) await pasteIntoTerminal(app, text);
}
