import type { Feature } from "../app/feature.js";

export const terminalFeature: Feature = { title: "Terminals", commands: [] };
