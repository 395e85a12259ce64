import { graphemes, plural } from "@shijimi/core";
import type { App } from "../app/app.ts";

/**
 * Puts text on the clipboard and says so: "Copied 12 characters from the agent panel". OSC 52 reaches
 * the user's own machine over SSH; tmux and the system's clipboard cover terminals that ignore it.
 */
export function copyText(app: App, text: string, from: string): void {
  if (!text) return;
  setClipboard(app.display, text);
  app.say(`Copied ${plural([...graphemes(text)].length, "character")} from ${from}`);
}

/** The same without a word, for where there is no editor. */
export function setClipboard(display: { write(text: string): unknown }, text: string): void {
  display.write(`\x1b]52;c;${Buffer.from(text).toString("base64")}\x07`);
  // Either may be absent, and OSC 52 has been sent whatever they do.
  void Promise.allSettled([toTmux(text), toSystem(text)]);
}

/** By default tmux drops a program's OSC 52, but sends its own for `load-buffer -w`. */
async function toTmux(text: string): Promise<void> {
  if (!process.env.TMUX) return;
  const { execFile } = await import("node:child_process");
  execFile("tmux", ["load-buffer", "-w", "-"], () => {})
    .stdin?.on("error", () => {})
    .end(text);
}

async function toSystem(text: string): Promise<void> {
  const { default: clipboard } = await import("clipboardy");
  await clipboard.write(text);
}
