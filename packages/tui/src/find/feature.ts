import type { Feature } from "../app/feature.js";

export const findFeature: Feature = { title: "Finding", commands: [] };
