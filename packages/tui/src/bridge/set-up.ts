// The `shj` commands that write into the agents' own folders.
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { ShijimiError } from "@shijimi/core";
import { claudeFolder } from "@shijimi/ide-bridge";
import { type HookAgent, installHooks, uninstallHooks } from "@shijimi/ide-bridge/follow";
import { writeWhole } from "@shijimi/core/system";
import { print, report } from "../cli/output.ts";

export const AGENT_NAMES: Record<HookAgent, string> = { claude: "Claude Code", codex: "Codex" };

const SKILL_MARK =
  "<!-- Written by `shj skill install`, which replaces this file while this line is in it. -->";
const SKILL = `---
name: shijimi
description: Show the user a file or a diff in their editor (shijimi, or Neovim under shj nvim), and read what they have open, what they have selected and which errors the editor reports. Use it when they say "show me", "open", "this file" or "the selection", and to check diagnostics after an edit.
---

${SKILL_MARK}

# The user's editor

Run these in the project's folder. Lines and columns are 1-based; with \`--json\` they are 0-based.

| Command | Does |
|---|---|
| \`shj status\` | lists the open files, marks the active (\`*\`) and unsaved ones, and prints the cursor or the selected text |
| \`shj diagnostics [path]\` | prints the language servers' errors and warnings, which cover open files |
| \`shj open path[:line[:column]]\` | shows the user a place |
| \`shj diff [path]\` | shows the user the uncommitted changes |

- A file marked unsaved differs from the disk. Ask the user to save it before you edit it.
- None of these changes a file, or takes the keyboard from the user.
- If no editor is running, or the user is typing, the command fails and says so. Carry on without it.
`;

export async function installSkill(folder = join(claudeFolder(), "skills", "shijimi")): Promise<void> {
  const path = resolve(folder, "SKILL.md");
  if (existsSync(path) && !readFileSync(path, "utf8").includes(SKILL_MARK))
    throw new ShijimiError("not-ours", `${path} is another skill. Move it, or name another folder`);
  await writeWhole(path, SKILL);
  print(`Wrote ${path}`);
}

export async function hooks(
  verb: "install" | "uninstall",
  only: HookAgent | undefined,
  options: { json?: boolean },
): Promise<void> {
  const reports = await (verb === "install" ? installHooks : uninstallHooks)({ agents: only && [only] });
  report(options, reports, () =>
    reports.map(({ agent, path, installed, changed }) => {
      const state = installed
        ? changed
          ? "installed in"
          : "already in"
        : changed
          ? "removed from"
          : "not in";
      const trust = agent === "codex" && installed && changed ? ". Codex will ask you to trust it" : "";
      return `${AGENT_NAMES[agent]}: the follow hook is ${state} ${path}${trust}`;
    }),
  );
}
