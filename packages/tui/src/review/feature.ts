import type { Feature } from "../app/feature.js";

export const reviewFeature: Feature = { title: "Review", commands: [] };
