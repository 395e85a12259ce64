import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { failACommand } from "../packages/tui/test/support/main-loop.ts";
import { newUser } from "../packages/tui/test/support/programs.ts";
import { Screen } from "../packages/tui/test/support/screen.ts";

it("plays the loop, says that it is scripted, and leaves nothing behind", async () => {
  const environment = newUser();
  const demo = new Screen(process.execPath, ["examples/demo.ts"], {
    cwd: join(import.meta.dirname, ".."),
    environment,
  });
  onTestFinished(() => demo.kill());
  await demo.see("agent is SCRIPTED");
  await failACommand(demo);
  demo.press("Enter");
  await demo.see("▸ Apply the proposed fix?");
  expect(demo.text).toContain("A scripted reply");
  demo.press("Enter");
  await demo.see("y allow once");
  demo.press("y");
  await demo.see(" DIFF ");
  demo.press("Alt+T", "node t.js", "Enter");
  await demo.see(/^The test passes/m);
  demo.press("Ctrl+Q");
  expect(await demo.exited).toMatchObject({ exitCode: 0 });
  expect(readdirSync(environment.TMPDIR).filter((name) => name.startsWith("shijimi-"))).toEqual([]);
});
