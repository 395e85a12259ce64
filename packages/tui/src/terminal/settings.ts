import * as z from "zod/mini";
import { optional, setting, table } from "../settings/define.ts";

export const terminalSettings = {
  terminal: table({
    shell: optional(
      z.string().check(z.minLength(1)),
      "The program of a new terminal. Default `$SHELL`; on Windows, PowerShell.",
    ),
    args: setting(z.array(z.string()), [], "Its arguments. With any, it starts without shell integration."),
    scrollback: setting(z.int().check(z.gte(0), z.lte(100_000)), 5000, "The rows kept above the screen."),
    "auto-complete": setting(
      z.boolean(),
      true,
      "Open zsh's completion menu while typing. `Ctrl+Space` always opens it.",
    ),
  }),
};
