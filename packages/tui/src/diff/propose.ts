import type { DiffOutcome, DiffProposal } from "@shijimi/core";
import type { App } from "../app/app.ts";
import { diffMode } from "./feature.ts";

/** The editor's side of `EditorHost.proposeDiff`. */
export async function proposeDiff(
  app: App,
  proposal: DiffProposal,
  { signal }: { readonly signal: AbortSignal },
): Promise<DiffOutcome> {
  return (await diffMode(app)).proposals.add(proposal, signal);
}
