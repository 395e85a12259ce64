import type { Feature } from "../app/feature.ts";
import { editingFeature } from "./editing-commands.ts";
import { filesFeature } from "./file-commands.ts";
import { movementFeature } from "./movement-commands.ts";

export const editorFeatures: readonly Feature[] = [filesFeature, movementFeature, editingFeature];
