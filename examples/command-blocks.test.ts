import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, it } from "vitest";

it("prints a block for each command", () => {
  const script = join(import.meta.dirname, "command-blocks.ts");
  const output = execFileSync(process.execPath, [script, "cd /", "echo boom; (exit 3)"], {
    encoding: "utf8",
  });
  expect(output).toMatch(
    /^┌ cd \/ .*\n└ ok, exit code 0\n┌ echo boom; \(exit 3\) {2}\(in \/\)\n│ boom\n└ failed, exit code 3\n$/,
  );
});
