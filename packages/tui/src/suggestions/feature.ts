import type { Feature } from "../app/feature.ts";
import { suggestionList } from "./list.ts";

export const suggestionsFeature: Feature = {
  title: "Suggestions",
  commands: [
    {
      title: "Choose the next suggestion",
      keys: { suggestions: ["j", "Down"] },
      run: (app, { count }) => suggestionList(app).move(count),
    },
    {
      title: "Choose the previous suggestion",
      keys: { suggestions: ["k", "Up"] },
      run: (app, { count }) => suggestionList(app).move(-count),
    },
    {
      title: "Run the suggestion",
      keys: { suggestions: ["Enter"] },
      run: (app) => suggestionList(app).run(),
    },
    {
      title: "Dismiss the suggestion",
      keys: { suggestions: ["x"] },
      run: (app) => suggestionList(app).dismiss(),
    },
  ],
};
