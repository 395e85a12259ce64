import { runNeovim } from "@shijimi/ide-bridge/neovim";
import { workspaceRoot } from "../paths.ts";

export async function nvim(args: readonly string[]): Promise<void> {
  const ending = new AbortController();
  for (const signal of ["SIGTERM", "SIGHUP"]) process.on(signal, () => ending.abort());
  // The terminal sends these to Neovim too, and they are its business.
  for (const signal of ["SIGINT", "SIGQUIT"]) process.on(signal, () => {});
  process.exitCode = await runNeovim({ root: workspaceRoot(), args, signal: ending.signal });
}
