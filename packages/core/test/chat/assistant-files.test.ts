import { spawnSync } from "node:child_process";
import { draftAssistantFiles } from "@shijimi/core/chat";
import { expect, it } from "vitest";
import { scriptedModel } from "../support/chat.ts";
import { read } from "../support/plans.ts";
import { git, repository, writeFiles } from "../support/sandbox.ts";

const ALL = { assistants: ["claude", "codex", "gemini"], kinds: ["instructions", "agents", "hooks"] };
const files = {
  "package.json": '\ufeff{"scripts": {"test": "vitest"}}',
  "pnpm-lock.yaml": "",
  "src/a.js": "",
};

it("drafts from the repository, writes only what is chosen, and makes nothing executable", async () => {
  const root = repository({ ...files, "CLAUDE.md": "Mine\r\n", ".claude/settings.json": '{"model": "x"}' });
  const drafted = await draftAssistantFiles({ root, ...ALL, notes: "Use tabs." });
  expect(git(root, "status", "--short")).toBe("");
  const text = Object.fromEntries(drafted.drafts.map(({ path, text }) => [path, text]));
  expect(text["AGENTS.md"]).toMatch(/Use tabs[^]*pnpm run test[^]*src\//);
  expect(text["CLAUDE.md"]).toBe("Mine\r\n\r\n@AGENTS.md\r\n");
  expect(JSON.parse(text[".claude/settings.json"])).toMatchObject({
    model: "x",
    hooks: { Stop: { length: 1 } },
  });
  await drafted.write(drafted.drafts.filter(({ existing }) => existing === undefined));
  git(root, "add", ".");
  expect(git(root, "diff", "--cached", "--summary").match(/create mode 100644/g)).toHaveLength(3);
  expect(read(root, "CLAUDE.md")).toBe("Mine\r\n");
});

it("has a model write the instructions from the source, and goes on without one that fails", async () => {
  const root = repository(files);
  const draft = (model) => draftAssistantFiles({ root, assistants: [], kinds: ["instructions"], model });
  expect((await draft(scriptedModel("# App\nTests use [[package.json:1|vitest]]."))).drafts[0].text).toBe(
    "# App\nTests use (`package.json`).\n",
  );
  expect(await draft(scriptedModel(""))).toMatchObject({
    drafts: { length: 1 },
    notices: [expect.stringContaining("without the model")],
  });
});

it("only adds to instructions that exist, and only once", async () => {
  const root = repository({ ...files, "AGENTS.md": "Mine\r\n\r\n## Layout\r\n\r\nFlat.\r\n" });
  const draft = () => draftAssistantFiles({ root, ...ALL, notes: "Use tabs." });
  const drafted = await draft();
  await drafted.write(drafted.drafts);
  expect(read(root, "AGENTS.md")).toBe(
    "Mine\n\n## Layout\n\nFlat.\n\nUse tabs.\n\n## Commands\n\n- Test: `pnpm run test`\n".replaceAll(
      "\n",
      "\r\n",
    ),
  );
  expect((await draft()).drafts).toEqual([]);
});

it.each(["{ oops", "[1]", '{"hooks": {"Stop": "mine"}}'])(
  "leaves alone the settings %s, and a file that changed after the preview",
  async (settings) => {
    const root = repository({ ...files, ".claude/settings.json": settings });
    const drafted = await draftAssistantFiles({ root, ...ALL });
    expect(drafted.notices).toEqual([expect.stringContaining(".claude/settings.json is left as it is")]);
    writeFiles(root, { "GEMINI.md": "Just written" });
    await expect(drafted.write(drafted.drafts)).rejects.toMatchObject({ code: "write-failed" });
    expect(git(root, "status", "--short")).toBe("?? GEMINI.md");
  },
);

it("drafts a hook that hands a failing check back once", async () => {
  const root = repository({ "package.json": '{"scripts": {"lint": "echo Bad style; exit 1"}}' });
  const { drafts } = await draftAssistantFiles({ root, assistants: ["claude"], kinds: ["hooks"] });
  const { command } = JSON.parse(drafts[0].text).hooks.Stop[0].hooks[0];
  const env = { ...process.env, CLAUDE_PROJECT_DIR: root, npm_config_update_notifier: "false" };
  const stop = (again) =>
    spawnSync("sh", ["-c", command], {
      env,
      encoding: "utf8",
      input: JSON.stringify({ stop_hook_active: again }),
    });
  expect(stop(false)).toMatchObject({ status: 2, stderr: expect.stringContaining("Bad style") });
  expect(stop(true).status).toBe(0);
});
