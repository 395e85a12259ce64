import * as z from "zod/mini";
import { optional, setting, table } from "../settings/define.ts";

export const agentSettings = {
  agent: table({
    command: optional(
      z.string().check(z.minLength(1)),
      "The ACP agent's program, such as `claude-agent-acp`.",
    ),
    args: setting(z.array(z.string()), [], "Its arguments."),
    environment: setting(
      z.record(z.string(), z.string()),
      {},
      "Variables laid over the inherited environment.",
    ),
  }),
};
