import { onTestFinished } from "vitest";
import { stopDaemon } from "../../../shell-integration/test/support/daemon.ts";
import { spawnEditor } from "./programs.ts";

export { newUser, SHIJIMI, shj, SHJ } from "./programs.ts";

/** Starts the editor for one test and waits for its first frame. It and its terminals end with the test. */
export async function startEditor(options) {
  const editor = spawnEditor(options);
  onTestFinished(async () => {
    await editor.kill();
    await stopDaemon(editor.environment);
  });
  await editor.see(/ NOR |too small/);
  return editor;
}
