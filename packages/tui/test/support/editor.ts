import { onTestFinished } from "vitest";
import { spawnEditor } from "./programs.js";

export { newUser, SHIJIMI, shj, SHJ } from "./programs.js";

/** Starts the editor for one test and waits for its first frame. It is ended when the test is. */
export async function startEditor(options) {
  const editor = spawnEditor(options);
  onTestFinished(() => editor.kill());
  await editor.see(/ NOR |too small/);
  return editor;
}
