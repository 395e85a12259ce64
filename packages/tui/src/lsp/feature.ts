import type { Feature } from "../app/feature.js";

export const lspFeature: Feature = { title: "Language servers", commands: [] };
