import { join } from "node:path";
import { stringify } from "smol-toml";
import { expect, it, onTestFinished } from "vitest";
import { claude } from "../../acp/test/lab/agents.ts";
import { ScriptedModel } from "../../acp/test/lab/model.ts";
import { repository } from "../../core/test/support/sandbox.ts";
import { newUser, startEditor } from "./support/editor.ts";
import { BROKEN, CAUSE, playMainLoop } from "./support/main-loop.ts";

it("goes from a failed command to a reviewed fix with the real claude-agent-acp", async () => {
  const model = await ScriptedModel.open();
  onTestFinished(() => model.close());
  const cwd = repository({ "t.js": BROKEN });
  const settings = stringify({ agent: claude.acp({ model, root: cwd, preapproved: true }) });
  const editor = await startEditor({ cwd, args: ["t.js"], environment: newUser({ settings }) });
  const edit = [claude.read(join(cwd, "t.js")), claude.edit(join(cwd, "t.js"), "a - b", "a + b")];

  // The model tries the edit in the read-only turn too, with edits approved in Claude's own settings.
  model.play(...edit, { text: CAUSE });
  await playMainLoop(editor, cwd, () => model.play(...edit, { text: "Applied." }));
  expect(model.requests[0].raw).toContain("add gives -1");
});
