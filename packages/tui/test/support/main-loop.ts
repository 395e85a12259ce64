// The main job, played the same way against every agent and every kind of install.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scriptedProgram } from "@shijimi/acp/testing";
import { stringify } from "smol-toml";
import { expect } from "vitest";
import { scratch } from "../../../core/test/support/sandbox.ts";

export const BROKEN = `const add = (a, b) => a - b;\nconsole.log("add gives", add(2, 3));\nprocess.exit(add(2, 3) === 5 ? 0 : 1);\n`;
export const FIXED = BROKEN.replace("a - b", "a + b");
export const CAUSE = "It subtracts.\n\nProposed fix: use a plus.";

const EDIT = { edit: "t.js", from: "a - b", to: "a + b" };

/** Settings for a scripted agent that plays the loop, and tries to edit in the read-only turn too. */
export function scriptedSettings(script = {}) {
  const turns = [
    { when: "add gives -1", readOnly: true, steps: [EDIT, { say: CAUSE }] },
    { when: "Apply the fix", steps: [EDIT, { say: "Applied." }] },
  ];
  return stringify({ agent: scriptedProgram({ turns, ...script }, join(scratch(), "script.json")) });
}

/** From an editor that shows t.js, to "Investigate the failure?" chosen in the panel. */
export async function failACommand(editor) {
  await editor.see("a - b");
  editor.press("Alt+T");
  await editor.see(/^\$(?: |$)/m);
  editor.press("node t.js", "Enter");
  await editor.see(/Investigate the failure\?|suggestions? \(Alt\+I\)/);
  editor.press("Alt+I");
  await editor.see("▸ Investigate the failure?");
}

/** The whole loop. `beforeApplying` lets a scripted model load its next steps. */
export async function playMainLoop(editor, cwd, beforeApplying = () => {}) {
  const onDisk = () => readFileSync(join(cwd, "t.js"), "utf8");
  await failACommand(editor);
  editor.press("Enter");
  await editor.see("It subtracts.");
  await editor.see("▸ Apply the proposed fix?");
  expect(onDisk()).toBe(BROKEN);

  beforeApplying();
  editor.press("Enter");
  await editor.see(/y allow/);
  expect(editor.text).toMatch(/\+ ?const add = \(a, b\) => a \+ b/);
  expect(onDisk()).toBe(BROKEN);

  editor.press("y");
  await editor.see(" DIFF ");
  await editor.see(/a - b[^]*a \+ b/);
  expect(onDisk()).toBe(FIXED);
}
