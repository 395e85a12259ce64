import { formatContext, MemoryHost } from "@shijimi/core";
import { expect, it } from "vitest";

const path = "/p/src/a.md";
const range = (line, character, endLine, endCharacter) => ({
  start: { line, character },
  end: { line: endLine, character: endCharacter },
});

function hostWith(text, selected) {
  const host = new MemoryHost({ root: "/p", disk: new Map([[path, text]]) });
  host.reveal({ path, range: selected });
  return host;
}

it("gives the place, the lines and only their diagnostics", async () => {
  const host = hostWith("one\r\n```\r\nthree\r\nfour\r\n", range(1, 1, 3, 0));
  host.setDiagnostics(path, [
    { range: range(2, 0, 2, 1), severity: "error", message: "here" },
    { range: range(3, 0, 3, 1), severity: "error", message: "elsewhere" },
  ]);
  expect((await formatContext(host)).text).toBe(
    "src/a.md:2-3\n````\n```\nthree\n````\nDiagnostics:\n- line 3, error: here",
  );
});

it("takes the cursor's line when nothing is selected", async () => {
  expect((await formatContext(hostWith("one\ntwo\n", range(1, 0, 1, 0)))).text).toBe(
    "src/a.md:2-2\n```\ntwo\n```",
  );
});

it("cuts the block at 200 lines and says so", async () => {
  const { text } = await formatContext(hostWith("x\n".repeat(300), range(0, 0, 300, 0)));
  expect(text).toBe(`src/a.md:1-300\n\`\`\`\n${"x\n".repeat(200)}\`\`\`\n(the first 200 of 300 lines)`);
});

it("refuses unsaved text", async () => {
  const host = hostWith("one", undefined);
  host.edit(path, "two");
  await expect(formatContext(host)).rejects.toMatchObject({ code: "unsaved" });
});
