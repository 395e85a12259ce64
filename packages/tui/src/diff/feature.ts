import type { Feature } from "../app/feature.js";

export const diffFeature: Feature = { title: "Diff mode", commands: [] };
