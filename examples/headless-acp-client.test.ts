import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, it } from "vitest";

it("investigates, applies only the edit, and undoes it", async () => {
  const args = ["headless-acp-client.ts"];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: import.meta.dirname });
  expect(stdout.trim().split("\n").slice(1)).toEqual([
    "Proposed fix: make it add.",
    "Allowed: Edit add.js",
    "Refused: rm add.js",
    "Now: export const add = (a, b) => a + b;",
    "Undone: export const add = (a, b) => a - b;",
  ]);
});
