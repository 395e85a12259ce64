import which from "which";
import type { AgentCommand } from "../wire/process.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { gemini } from "./gemini.ts";
import type { AgentProfile } from "./profile.ts";
import { scripted } from "./scripted.ts";

/** Claude, Gemini, Codex, and the scripted agent of `@shijimi/acp/testing`. */
export const builtInProfiles: readonly AgentProfile[] = [claude, gemini, codex, scripted];

/** An agent that has a profile, and whether it is installed. */
export interface KnownAgent extends AgentCommand {
  readonly title: string;
  /** The shell command that installs it. */
  readonly install: string;
  /** Where it is on `PATH`, if it is. */
  readonly path: string | undefined;
}

/** Looks on `PATH` for the agent of each profile. It starts nothing. */
export function findAgents(profiles: readonly AgentProfile[] = builtInProfiles): KnownAgent[] {
  return profiles.flatMap(({ title, program }) => {
    if (!program) return [];
    const { command, args, install } = program;
    return { title, command, args, install, path: which.sync(command, { nothrow: true }) ?? undefined };
  });
}
