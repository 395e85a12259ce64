import { agentFeature } from "../agent/feature.js";
import { bridgeFeature } from "../bridge/feature.js";
import { chatFeature } from "../chat/feature.js";
import { diffFeature } from "../diff/feature.js";
import { editorFeatures } from "../editor/feature.js";
import { findFeature } from "../find/feature.js";
import { helpFeature } from "../help/feature.js";
import { lspFeature } from "../lsp/feature.js";
import { repositoryFeature } from "../repository/feature.js";
import { reviewFeature } from "../review/feature.js";
import { settingsFeature } from "../settings/feature.js";
import { suggestionsFeature } from "../suggestions/feature.js";
import { terminalFeature } from "../terminal/feature.js";
import { trustFeature } from "../trust/feature.js";
import type { Feature } from "./feature.js";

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
