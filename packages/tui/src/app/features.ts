import { agentFeature } from "../agent/feature.ts";
import { bridgeFeature } from "../bridge/feature.ts";
import { chatFeature } from "../chat/feature.ts";
import { diffFeature } from "../diff/feature.ts";
import { editorFeatures } from "../editor/feature.ts";
import { findFeature } from "../find/feature.ts";
import { helpFeature } from "../help/feature.ts";
import { lspFeature } from "../lsp/feature.ts";
import { repositoryFeature } from "../repository/feature.ts";
import { reviewFeature } from "../review/feature.ts";
import { settingsFeature } from "../settings/feature.ts";
import { suggestionsFeature } from "../suggestions/feature.ts";
import { terminalFeature } from "../terminal/feature.ts";
import { trustFeature } from "../trust/feature.ts";
import type { Feature } from "./feature.ts";

/** The whole editor, in the order that help and docs list it. */
export const features: readonly Feature[] = [
  helpFeature,
  suggestionsFeature,
  agentFeature,
  terminalFeature,
  diffFeature,
  reviewFeature,
  chatFeature,
  bridgeFeature,
  ...editorFeatures,
  findFeature,
  lspFeature,
  repositoryFeature,
  trustFeature,
  settingsFeature,
];
