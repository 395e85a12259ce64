import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { Client } from "../packages/ide-bridge/test/support/client.ts";

it("the IDE bridge example asks about each change, and cleans up", async () => {
  const child = spawn("node", ["ide-bridge.ts"], { cwd: import.meta.dirname });
  onTestFinished(() => child.kill());
  let output = "";
  child.stdout.on("data", (data) => (output += data));
  await expect.poll(() => output).toMatch(/port \d+\./);
  const port = /port (\d+)/.exec(output)[1];
  const lockFile = join(process.env.HOME, ".claude/ide", `${port}.lock`);
  const client = await Client.open({ port, lockFile });

  for (const [answer, expected] of [
    ["y", ["FILE_SAVED", "new text\n"]],
    ["n", ["DIFF_REJECTED", "tab"]],
  ]) {
    const reply = client.openDiff(`/${answer}.txt`, "new text\n");
    await expect.poll(() => output).toContain(`/${answer}.txt? [y/N]`);
    child.stdin.write(`${answer}\n`);
    expect(await reply).toEqual(expected);
  }
  child.stdin.end();
  expect(await once(child, "exit")).toEqual([0, null]);
  expect(existsSync(lockFile)).toBe(false);
});
