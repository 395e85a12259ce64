import type { Feature } from "../app/feature.js";
import { editingFeature } from "./editing-commands.js";
import { filesFeature } from "./file-commands.js";
import { movementFeature } from "./movement-commands.js";

export const editorFeatures: readonly Feature[] = [filesFeature, movementFeature, editingFeature];
