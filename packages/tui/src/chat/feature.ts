import type { Feature } from "../app/feature.js";

export const chatFeature: Feature = { title: "Chat", commands: [] };
