import { expect, it } from "vitest";
import { writeFiles } from "../../../core/test/support/sandbox.ts";
import { startTerminal } from "../terminal/support.ts";
import { EDIT, withAgent } from "./support.ts";

async function investigate(script) {
  const place = withAgent(script);
  const editor = await startTerminal({ ...place, columns: 120, rows: 30 });
  editor.press("grep two a.txt", "Enter");
  await editor.see(/suggestion|Investigate the failure\?/);
  editor.press("Alt+I", "Enter");
  return { place, editor };
}

const proposing = (steps) => ({
  turns: [{ readOnly: true, steps: [{ say: "Proposed fix: say two." }] }, { steps }],
});

it("offers a fix again after a refusal, and no more once it is applied", async () => {
  const { place, editor } = await investigate(proposing([EDIT]));
  await editor.see("▸ Apply the proposed fix?");
  for (const key of ["n", "y"]) {
    editor.press("Enter");
    await editor.see("allow once");
    editor.press(key);
    await editor.see(key === "n" ? "▸ Apply the proposed fix?" : " DIFF ");
  }
  editor.press("Alt+I");
  await editor.see("Changed 1 file");
  expect([place.read("a.txt"), editor.text.includes("Apply the proposed fix?")]).toEqual(["two\n", false]);
});

it("keeps the fix on offer when the agent dies applying it, until the command succeeds", async () => {
  const { editor } = await investigate(proposing([{ exit: 1 }]));
  await editor.see("▸ Apply the proposed fix?");
  editor.press("Enter");
  await editor.see(/▸ Apply the proposed fix\?[^]*code 1/);
  editor.press("Alt+T", "true", "Enter");
  await editor.gone(/Apply the proposed fix\?|Investigate the failure\?/);
});

it("offers no fix when none is proposed, and does not investigate twice at once", async () => {
  const { place, editor } = await investigate([
    { say: "Looking." },
    { wait: { file: "go" } },
    { say: "\n\nNo fix: it is a typo." },
  ]);
  await editor.see(/Looking\.[^]*read-only/);
  editor.press("Enter");
  await editor.see("already on it");
  writeFiles(place.cwd, { go: "" });
  await editor.see(/it is a typo[^]*while this read-only/);
  await editor.gone("◐");
  expect(editor.text).not.toContain("Apply the proposed fix?");
});
