import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { claude, codex } from "../../../acp/test/lab/agents.ts";
import { ScriptedModel } from "../../../acp/test/lab/model.ts";
import { repository } from "../../../core/test/support/sandbox.ts";
import { newUser } from "../support/editor.ts";
import { command, startTerminal } from "./support.ts";

it.each([
  ["Claude Code", claude, []],
  ["Codex", codex, ["--sandbox", "read-only", "--ask-for-approval", "on-request"]],
])(
  "%s works in the panel, and its tab goes running, waiting, done with no hook",
  async (name, agent, more) => {
    const model = await ScriptedModel.open();
    onTestFinished(() => model.close());
    const root = repository({ "a.txt": "" });
    const made = join(root, "made.txt");
    const program = agent.interactive({ model, root });
    const environment = newUser({ environment: program.environment });
    // Without the IDE bridge, so that the edit is asked about in the terminal alone.
    const line = ["env -u CLAUDE_CODE_SSE_PORT", program.command, ...program.args, ...more].join(" ");
    const editor = await startTerminal({ cwd: root, environment, columns: 110, rows: 40 });
    command(editor, "term zoom");
    editor.press(line, "Enter");
    await editor.see(`1 ${name}`);
    await editor.see(agent.ready);

    let release;
    const after = new Promise((resolve) => (release = resolve));
    model.play({ ...agent.create(made, "hello"), after }, { text: "All finished." });
    editor.paste("make the 日本語 file");
    await editor.see("make the 日本語 file");
    editor.press("Enter");
    await editor.see(new RegExp(`1 ${name} +◐ running`));
    release();
    await editor.see(new RegExp(`1 ${name} +\\? waiting`));

    editor.press("Alt+N");
    await editor.see("1 suggestion");
    editor.press("Alt+I");
    await editor.see(`${name} is waiting for you`);
    editor.press("Enter");
    await editor.see(/1\. Yes/);
    expect(existsSync(made)).toBe(false);
    await expect
      .poll(() => (editor.text.includes("? waiting") && editor.press("Enter"), editor.text), {
        interval: 1000,
      })
      .toMatch(/● done/);
    await editor.see("All finished.");
    expect(readFileSync(made, "utf8")).toBe("hello\n");
    expect(model.requests.at(-1).raw).toContain("make the 日本語 file");
  },
);
