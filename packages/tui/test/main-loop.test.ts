import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { repository, scratch } from "../../core/test/support/sandbox.ts";
import { newUser, startEditor } from "./support/editor.ts";
import { BROKEN, failACommand, playMainLoop, scriptedSettings } from "./support/main-loop.ts";

async function start({ settings = scriptedSettings(), make = repository, ...size } = {}) {
  const cwd = make({ "t.js": BROKEN });
  return {
    cwd,
    editor: await startEditor({ cwd, args: ["t.js"], environment: newUser({ settings }), ...size }),
  };
}

async function quitCleanly(editor) {
  editor.press("Ctrl+Q");
  expect(await editor.exited).toMatchObject({ exitCode: 0 });
  expect(editor.restored).toBe(true);
}

describe("from a failed command to a reviewed fix", () => {
  it.each([
    ["in a repository", {}],
    ["at 80×24", { columns: 80, rows: 24 }],
    ["in a folder with no git", { make: scratch }],
  ])("%s", async (_name, options) => {
    const { editor, cwd } = await start(options);
    await playMainLoop(editor, cwd);

    editor.press("q");
    await editor.see(/1 const add = \(a, b\) => a \+ b/);
    editor.press("Alt+T", "node t.js", "Enter");
    await editor.see("add gives 5");
    await editor.gone(/Investigate the failure\?|Apply the proposed fix\?/);
    await quitCleanly(editor);
  });
});

describe("an agent that cannot work says why, and the failure stays on offer", () => {
  it.each([
    ["none set", () => "", /config\.toml/],
    ["missing", () => '[agent]\ncommand = "no-such-agent"', /no-such-agent/],
    [
      "crashing",
      () => scriptedSettings({ turns: [{ steps: [{ exit: 3, stderr: "out of cheese" }] }] }),
      /out of cheese/,
    ],
    ["signed out", () => scriptedSettings({ signedOut: true }), /sign.in/i],
    ["behind a broken config file", () => "[agent\n", /config\.toml/],
  ])("%s", async (_name, settings, message) => {
    const { editor, cwd } = await start({ settings: settings(), columns: 160 });
    await failACommand(editor);
    editor.press("Enter");
    await editor.see(message);
    await editor.see("Investigate the failure?");
    expect(readFileSync(join(cwd, "t.js"), "utf8")).toBe(BROKEN);
    await quitCleanly(editor);
  });
});
