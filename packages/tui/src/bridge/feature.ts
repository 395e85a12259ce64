import type { Feature } from "../app/feature.js";

export const bridgeFeature: Feature = { title: "Claude Code and following", commands: [] };
