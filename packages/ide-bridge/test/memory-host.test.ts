import { hostContract } from "@shijimi/ide-bridge/testing";
import { describe, expect, it } from "vitest";
import { diskHost } from "./support/client.ts";

function start(root, host = diskHost(root)) {
  return {
    host,
    type(path, text) {
      host.reveal({ path });
      host.edit(path, text + host.read(path));
    },
    setDiagnostics: (path, diagnostics) => host.setDiagnostics(path, diagnostics),
    showsDiff: () => host.pendingDiffs.length > 0,
    answerDiff(answer) {
      const [diff] = host.pendingDiffs;
      if (answer === "reject") diff.reject();
      else diff.accept(answer === "accept" ? diff.text : diff.text.replace("first", "line 1"));
    },
  };
}

describe("MemoryHost", () => {
  for (const check of hostContract) {
    // Nobody types in it.
    const expected = check.name.includes("while the user types") ? "skipped" : "passed";
    it(check.name, async () => expect(await check.run(start)).toBe(expected));
  }
});

it("the contract fails a host that counts columns in bytes", async () => {
  const check = hostContract.find(({ name }) => name.includes("UTF-16"));
  const faulty = (root) => {
    const host = diskHost(root);
    const selection = host.selection.bind(host);
    host.selection = () => ({
      ...selection(),
      range: { ...selection().range, start: { line: 0, character: 4 } },
    });
    return start(root, host);
  };
  await expect(check.run(faulty)).rejects.toMatchObject({ name: "AssertionError" });
});
