import { expect, onTestFinished } from "vitest";
import { MockGitHub } from "../../../core/test/support/github.ts";
import { withAgent } from "../agent/support.ts";
import { startEditor } from "../support/editor.ts";

export async function openGitHub() {
  const hub = await MockGitHub.open();
  onTestFinished(() => hub.close());
  return hub;
}

export const thread = (body, fields) => ({
  path: "a.txt",
  line: 10,
  comments: [{ author: "ann", body }],
  ...fields,
});

/** The editor with the scripted agent. `prompts()` is everything that the agent has been sent. */
export async function startWithAgent({ turns = [], environment: extra, ...options }) {
  const { environment, requests } = withAgent({ turns });
  const editor = await startEditor({
    environment: { ...environment, ...extra },
    columns: 160,
    rows: 40,
    ...options,
  });
  return Object.assign(editor, { prompts: () => JSON.stringify(requests()) });
}

/** Answers the permission card, from the panel. A key that comes just as the card opens is not taken. */
export async function answerCard(editor, key) {
  await editor.see("y allow");
  editor.click(editor.locate("Agent"));
  editor.press(key);
  await expect
    .poll(() => (editor.text.includes("y again") && editor.press(key), editor.text), { interval: 500 })
    .not.toContain("y allow");
}

/** Clicks a suggestion in the open panel, and runs it. */
export async function runSuggestion(editor, title) {
  await editor.see(title);
  editor.click(editor.locate(title));
  editor.press("Enter");
}

/** The terminal reports that its window has the focus again. */
export const FOCUS = "\x1b[I";
