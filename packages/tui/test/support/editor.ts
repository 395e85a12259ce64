import { onTestFinished } from "vitest";
import { stopDaemon } from "../../../shell-integration/test/support/daemon.js";
import { spawnEditor } from "./programs.js";

export { newUser, SHIJIMI, shj, SHJ } from "./programs.js";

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
