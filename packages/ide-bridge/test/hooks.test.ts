import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { hookStatus, installHooks, uninstallHooks } from "@shijimi/ide-bridge/follow";
import { expect, it } from "vitest";
import { scratch, writeFiles } from "../../core/test/support/sandbox.ts";

const theirs = { matcher: "Bash", hooks: [{ type: "command", command: "audit" }] };

function home(files) {
  const HOME = scratch(files);
  return { HOME, options: { environment: { HOME } }, read: (name) => readFileSync(join(HOME, name), "utf8") };
}

const states = (reports) => reports.map(({ installed, changed }) => `${installed} ${changed}`);

it.each([
  ["two spaces", (value) => `${JSON.stringify(value, null, 2)}\n`],
  ["tabs, CRLF and a BOM", (value) => `\ufeff${JSON.stringify(value, null, "\t").replaceAll("\n", "\r\n")}`],
])("merges into settings saved with %s, repeats, and reverses to the byte", async (_, saved) => {
  const original = saved({ model: "日本", hooks: { PreToolUse: [theirs], Stop: [] }, last: 1 });
  const { options, read } = home({ ".claude/settings.json": original });
  expect(states(await hookStatus(options))).toEqual(["false false", "false false"]);
  expect(states(await installHooks(options))).toEqual(["true true", "true true"]);
  const installed = read(".claude/settings.json");
  expect(JSON.parse(installed.trim())).toMatchObject({
    model: "日本",
    hooks: { PreToolUse: [theirs, { matcher: expect.stringContaining("NotebookEdit") }], PostToolUse: [{}] },
  });
  expect(JSON.parse(read(".codex/hooks.json")).hooks.PostToolUse).toEqual([
    {
      matcher: "apply_patch",
      hooks: [
        {
          type: "command",
          command: `sh "$HOME"/'.codex/hooks/shijimi-follow.sh' 2>/dev/null || cat >/dev/null`,
        },
      ],
    },
  ]);
  expect(states(await installHooks(options))).toEqual(["true false", "true false"]);
  expect(states(await hookStatus(options))).toEqual(["true false", "true false"]);
  expect(read(".claude/settings.json")).toBe(installed);

  expect(states(await uninstallHooks(options))).toEqual(["false true", "false true"]);
  expect(states(await uninstallHooks(options))).toEqual(["false false", "false false"]);
  expect([read(".claude/settings.json"), read(".codex/hooks.json")]).toEqual([original, "{}\n"]);
});

it.each(['{"a": 1,}', "[]", '{"hooks": []}', '{"hooks": {"PostToolUse": {}}}', Buffer.from([0x7b, 0xff])])(
  "stops at broken settings, %s, and changes nothing for either agent",
  async (broken) => {
    const { HOME, options } = home({ ".codex/hooks.json": broken });
    for (const change of [installHooks, uninstallHooks]) {
      const message = expect.stringContaining(join(HOME, ".codex/hooks.json"));
      await expect(change(options)).rejects.toMatchObject({ code: "bad-settings", message });
    }
    expect(readdirSync(HOME, { recursive: true })).toEqual([".codex", ".codex/hooks.json"]);
    expect(readFileSync(join(HOME, ".codex/hooks.json"))).toEqual(Buffer.from(broken));
  },
);

it("keeps a linked settings file linked, and its mode", async () => {
  const { HOME, options, read } = home({ "dotfiles/claude.json": "{}" });
  mkdirSync(join(HOME, ".claude"));
  symlinkSync(join(HOME, "dotfiles/claude.json"), join(HOME, ".claude/settings.json"));
  chmodSync(join(HOME, "dotfiles/claude.json"), 0o600);
  await installHooks(options);
  expect(lstatSync(join(HOME, ".claude/settings.json")).isSymbolicLink()).toBe(true);
  expect(statSync(join(HOME, "dotfiles/claude.json")).mode & 0o777).toBe(0o600);
  expect(read("dotfiles/claude.json")).toContain("shijimi-follow.sh");
});

it("keeps a hook that the user put beside ours, and renews an outdated script", async () => {
  const CODEX_HOME = scratch();
  const options = { agents: ["codex"], environment: { HOME: scratch(), CODEX_HOME } };
  const [{ path }] = await installHooks(options);
  writeFiles(CODEX_HOME, { "hooks/shijimi-follow.sh": "old" });
  expect(states(await hookStatus(options))).toEqual(["false false"]);
  expect(states(await installHooks(options))).toEqual(["true true"]);
  const settings = JSON.parse(readFileSync(path, "utf8"));
  settings.hooks.PreToolUse[0].hooks.push(...theirs.hooks);
  writeFiles(CODEX_HOME, { "hooks.json": JSON.stringify(settings) });
  await uninstallHooks(options);
  expect(JSON.parse(readFileSync(path, "utf8"))).toEqual({
    hooks: { PreToolUse: [{ matcher: "apply_patch", hooks: theirs.hooks }] },
  });
  expect(readdirSync(CODEX_HOME)).toEqual(["hooks.json"]);
});
