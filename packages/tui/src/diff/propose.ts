import type { DiffOutcome, DiffProposal } from "@shijimi/core";
import type { App } from "../app/app.js";

export function proposeDiff(
  _app: App,
  _proposal: DiffProposal,
  _options: { readonly signal: AbortSignal },
): Promise<DiffOutcome> {
  return Promise.resolve({ accepted: false });
}
