import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { repository, writeFiles } from "../../../core/test/support/sandbox.ts";
import { withAgent } from "../agent/support.ts";
import { newUser } from "../support/editor.ts";
import { editors, numbered } from "./support.ts";

async function start(files = {}, environment = newUser()) {
  const cwd = repository({ "a.txt": numbered(), ...files });
  const place = { cwd, environment, args: ["a.txt"] };
  return { ...place, place, path: join(cwd, "a.txt"), editor: await editors.shijimi(place) };
}

async function openTerminal(editor) {
  editor.press("Alt+T");
  await editor.see(/^\$( |$)/m);
}

it("tells a client of the selection, and mentions it on Alt+A", async () => {
  const { editor, path } = await start();
  const client = await editor.connect();
  editor.press("jxx");
  await expect.poll(() => client.heard("selection_changed").at(-1)?.text).toBe("line 2\nline 3\n");
  editor.press("Alt+A");
  await editor.see("Sent a.txt:2-3 to Claude Code");
  await expect
    .poll(() => client.heard("at_mentioned"))
    .toEqual([{ filePath: path, lineStart: 1, lineEnd: 2 }]);
  editor.press("d", "Alt+A");
  await editor.see("Save a.txt first");
  client.close();
  await editor.gone("IDE:Claude");
});

it("previews the context with no client, and pastes it without running a line", async () => {
  const { editor, cwd } = await start({ "a.txt": "touch ran\n\x1b[201~\rtouch ran\ntouch ran\n" });
  editor.press("%", "Space", "a");
  await editor.see("Send to the terminal");
  await editor.see("a.txt:1-3");
  editor.press("q");
  await editor.gone("Send to the terminal");
  editor.press("Alt+A", "Enter");
  await editor.see(/^\$ a\.txt:1-3/m);
  editor.press("Ctrl+C");
  await editor.see(/^\$ *(│|$)/m);
  editor.press("echo $((6 * 7))x", "Enter");
  await editor.see("42x");
  expect(existsSync(join(cwd, "ran"))).toBe(false);
});

it("shows a proposal without taking the terminal's keys, and closes it with its socket", async () => {
  const { editor, path } = await start();
  const client = await editor.connect();
  await openTerminal(editor);
  const reply = client.openDiff(path, numbered({ 2: "first", 28: "second" }));
  await editor.see("first");
  editor.press("echo $((6 * 7))x", "Enter");
  await editor.see("42x");
  editor.press("Alt+T", "x", "Enter");
  expect(await reply).toEqual(["FILE_SAVED", numbered({ 28: "second" })]);

  void client.openDiff(path, numbered({ 2: "third" }));
  await editor.see("third");
  client.close();
  await editor.gone("third");
  expect(readFileSync(path, "utf8")).toBe(numbered());
});

it("rejects a waiting proposal when it quits", async () => {
  const { editor, path } = await start();
  const reply = (await editor.connect()).openDiff(path, numbered({ 1: "proposed" }));
  await editor.see("proposed");
  editor.press("Ctrl+Q");
  expect(await reply).toEqual(["DIFF_REJECTED", "tab"]);
});

it("serves shj in a terminal, and again there after the editor is killed and reopened", async () => {
  const { editor, place, cwd } = await start({ "b.txt": "other file\n" });
  const { port } = (await editor.status()).bridge;
  await openTerminal(editor);
  writeFiles(cwd, { "b.txt": "uncommitted\n" });
  editor.press("shj diff b.txt | cat; echo port=$CLAUDE_CODE_SSE_PORT", "Enter");
  await editor.see("uncommitted");
  await editor.see(`port=${port}`);
  await editor.kill("SIGKILL");

  const again = await editors.shijimi(place);
  expect((await again.status()).bridge.port).toBe(port);
  again.press("Alt+T");
  await again.see(`port=${port}`);
  again.press("cd /; shj open ", join(cwd, "a.txt:20"), "Enter");
  await expect.poll(again.where).toBe("a.txt:20");
});

it("follows the agent panel's edits, and leaves the keyboard there", async () => {
  const place = withAgent([{ edit: "b.txt", from: "line 21", to: "changed" }], { "b.txt": numbered() });
  const editor = await editors.shijimi({ ...place, args: ["a.txt"] });
  editor.press("Alt+I");
  await editor.see(" AGENT ");
  editor.press("i", "Edit it", "Enter");
  await expect.poll(editor.where).toBe("b.txt:21");
  await editor.see(" AGENT ");
});
