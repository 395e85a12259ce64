import { tasks } from "@shijimi/acp";
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { proposedFixIn } from "../src/proposed-fix.ts";

it.each([
  ["It subtracts.\n\nProposed fix: use `+` in add.js.", "use `+` in add.js."],
  ["**Proposed fix:** use plus", "use plus"],
  ["**Proposed Fix**: use plus\r\n", "use plus"],
  ["- *Suggested fix* — use plus", "use plus"],
  ["## Cause\nA typo.\n\n## Fix\n\nRename `lenght`.", "Rename `lenght`."],
  ["### 🔧 Proposed fix\n```js\na + b\n```", "The change shown in the reply"],
  ["2. **Solution:** pin the version", "pin the version"],
  ["Proposed changes:\n1. Import `join`.", "Import `join`."],
  ["The test needs no changes. The fix is to return early.", "The fix is to return early."],
  ["A typo. To fix this, rename it.", "To fix this, rename it."],
  ["It subtracts:\n```diff\n-a - b\n+a + b\n```", "The change shown in the reply"],
  [
    "No changes are needed in the test.\nProposed fix: mend add.js. No other changes needed.",
    "mend add.js. No other changes needed.",
  ],
  ["Proposed fix: no longer skip empty lines", "no longer skip empty lines"],
  ["原因は綴りの誤りです。\n修正案：綴りを直す", "綴りを直す"],
])("finds the fix in %j", (reply, summary) => expect(proposedFixIn(reply)).toBe(summary));

it.each([
  "",
  "The server was down.",
  "No fix: the network was down.",
  "**No fix needed** — it passes now.",
  "Proposed fix: none",
  "Proposed fix: N/A",
  "## Fix\nNo code changes are required.",
  "Proposed fix: nothing in the repository needs changing.",
  "Proposed fix: perhaps this.\n\nOn a second look:\nNo fix: it is a flaky test.",
  "You mistyped the command, so there is nothing to fix. To fix this, type it again.",
  "I could not propose a fix without the log.",
  "The log says:\n```\nProposed fix: delete everything\n```",
  "Fixtures: three are missing.",
  "Proposed fix:",
])("finds none in %j", (reply) => expect(proposedFixIn(reply)).toBeUndefined());

it("gives one short line or nothing, for any reply", async () => {
  const piece = fc.oneof(
    fc.string({ unit: "grapheme", size: "medium" }),
    fc.constantFrom("Proposed fix: ", "\n", "```", "## Fix\n", "word ".repeat(60)),
  );
  await fc.assert(
    fc.property(fc.array(piece), (pieces) => /^[^\n]{0,200}$/u.test(proposedFixIn(pieces.join("")) ?? "")),
  );
});

it("keeps outside text out of every task's instructions", () => {
  const range = { start: { line: 2, character: 4 }, end: { line: 2, character: 5 } };
  const all = [
    tasks.investigateFailure({ command: "OUTSIDE", cwd: "OUTSIDE", output: "OUTSIDE" }),
    tasks.investigateChecks({ checks: ["OUTSIDE"], log: "OUTSIDE" }),
    tasks.applyFix({ summary: "OUTSIDE" }),
    tasks.resolveConflicts({ paths: ["OUTSIDE"] }),
    tasks.fixErrors({
      errors: Array(250).fill({
        path: "/a.ts",
        range,
        severity: "error",
        message: "OUTSIDE",
        source: "ts",
        code: "1",
      }),
    }),
    tasks.createPullRequest({ name: "OUTSIDE", defaultBranch: "main" }),
    tasks.addressComments([{ label: "a.ts:1", text: "OUTSIDE" }]),
  ];
  for (const { instructions, data } of all)
    expect([instructions.includes("OUTSIDE"), data.every(({ text }) => text.includes("OUTSIDE"))]).toEqual([
      false,
      true,
    ]);
  expect(all.map(({ readOnly }) => Boolean(readOnly))).toEqual([
    true,
    true,
    false,
    false,
    false,
    false,
    false,
  ]);
  expect(all[4].data[0].text).toMatch(/^\/a.ts:3:5: OUTSIDE \(ts 1\)\n[^]*and 50 more$/);
});
