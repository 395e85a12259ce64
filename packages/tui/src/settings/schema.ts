import * as z from "zod/mini";
import { agentSettings } from "../agent/settings.ts";
import { chatSettings, conventionSettings } from "../chat/settings.ts";
import { lspSettings } from "../lsp/settings.ts";
import { terminalSettings } from "../terminal/settings.ts";
import { setting, table } from "./define.ts";

/** What a project may set: looks and repository conventions. Never a program, an endpoint or a looser guard. */
const projectShape = {
  theme: setting(
    z.enum(["auto", "dark", "light"]),
    "auto",
    "Colours for a dark or a light terminal; `auto` asks the terminal.",
  ),
  editor: table({
    "tab-width": setting(z.int().check(z.gte(1), z.lte(16)), 4, "The cells between tab stops."),
    "line-numbers": setting(
      z.enum(["absolute", "relative", "off"]),
      "absolute",
      "The numbers in the gutter.",
    ),
  }),
  ...conventionSettings,
};

/** The schema of a project's `.shijimi/config.toml`. */
export const projectSchema = z.strictObject(projectShape);

/** The schema of the user's `config.toml`. */
export const userSchema = z.strictObject({
  ...projectShape,
  ...agentSettings,
  ...terminalSettings,
  ...lspSettings,
  ...chatSettings,
});

export type Settings = z.output<typeof userSchema>;
