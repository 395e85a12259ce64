// The two editors, started as users start them, and read through their control sockets.
import { join } from "node:path";
import { callEditor, findEditor } from "@shijimi/ide-bridge";
import { onTestFinished } from "vitest";
import { Client } from "../../../ide-bridge/test/support/client.ts";
import { SHJ, startEditor } from "../support/editor.ts";
import { Screen } from "../support/screen.ts";

export function startProgram(command, args, options) {
  const screen = new Screen(command, args, options);
  onTestFinished(() => screen.kill());
  return screen;
}

async function withSocket(screen, { cwd, environment }) {
  await screen.see("Agent:ON");
  const editor = await findEditor({ cwd, environment });
  const status = () => callEditor("status", {}, editor);
  return Object.assign(screen, {
    status,
    socket: editor.socket,
    /** The active file and the cursor's 1-based line. */
    async where() {
      const { selection } = await status();
      return selection && `${selection.path.slice(cwd.length + 1)}:${selection.range.start.line + 1}`;
    },
    async lockFile() {
      return join(environment.HOME, ".claude/ide", `${(await status()).bridge.port}.lock`);
    },
    /** Connects as Claude Code would. */
    async connect() {
      const client = await Client.open({
        port: (await status()).bridge.port,
        lockFile: await screen.lockFile(),
      });
      onTestFinished(() => client.close());
      return client;
    },
  });
}

/** Each takes `{ cwd, environment, args }`. */
export const editors = {
  shijimi: async (options) => withSocket(await startEditor(options), options),
  nvim: ({ args = [], ...options }) =>
    withSocket(startProgram(process.execPath, [SHJ, "nvim", "-n", ...args], options), options),
};

/** `line 1` to `line 30`, with some replaced. */
export const numbered = (changes = {}, ending = "\n") =>
  Array.from({ length: 30 }, (_, index) => (changes[index + 1] ?? `line ${index + 1}`) + ending).join("");
