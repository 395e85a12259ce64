import * as z from "zod/mini";
import { optional, setting } from "../settings/define.ts";

const words = z.array(z.string());

const server = z.strictObject({
  enabled: optional(z.boolean(), "`false` turns this server off."),
  command: optional(
    z.string().check(z.minLength(1)),
    "The program. It must speak the protocol on standard input and output.",
  ),
  args: optional(words, "Its arguments."),
  "file-types": optional(words, "Extensions without the dot, or whole file names."),
  "language-id": optional(
    z.string(),
    "The protocol's name for the language, if the extension does not tell it.",
  ),
  roots: optional(words, "Files that mark the top of a project."),
  environment: optional(z.record(z.string(), z.string()), "Laid over the inherited environment."),
  options: optional(z.record(z.string(), z.unknown()), "Its initialization options and configuration."),
});

/** The servers that need no settings. */
export const DEFAULT_SERVERS = ["typescript", "python", "go", "rust", "c"] as const;

const servers = z.record(z.string(), server).check(({ value, issues }) => {
  for (const [name, own] of Object.entries(value)) {
    if (own.enabled === false || DEFAULT_SERVERS.some((known) => known === name)) continue;
    const missing = (["command", "file-types"] as const).find((key) => !own[key]);
    const message = `is needed, since the only servers with defaults are ${DEFAULT_SERVERS.join(", ")}`;
    if (missing) issues.push({ code: "custom", path: [name, missing], input: undefined, message });
  }
});

export const lspSettings = {
  "language-servers": setting(servers, {}, "A table for each language server to add or change, by name."),
};
