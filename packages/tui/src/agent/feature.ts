import type { Feature } from "../app/feature.js";

export const agentFeature: Feature = { title: "Agent", commands: [] };
