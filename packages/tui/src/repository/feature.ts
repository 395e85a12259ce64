import type { Feature } from "../app/feature.js";

export const repositoryFeature: Feature = { title: "Repository", commands: [] };
