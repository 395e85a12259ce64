import { builtInRules, suggest, SuggestionEngine } from "@shijimi/core";
import { expect, it } from "vitest";
import { runMigrations } from "./custom-rule.ts";

it("offers to run pending migrations", () => {
  expect(suggest([runMigrations], { pendingMigrations: ["001", "002"] })).toMatchObject([
    { title: "Run 2 migrations?", data: { names: ["001", "002"] } },
  ]);
});

it("waits until conflicts are resolved", () => {
  expect(suggest([runMigrations], { pendingMigrations: ["001"], conflicts: ["schema.sql"] })).toEqual([]);
});

it("comes back after a dismissal when there is a newer one", () => {
  const engine = new SuggestionEngine({
    rules: [...builtInRules, runMigrations],
    facts: { pendingMigrations: ["001"] },
  });
  engine.dismiss(engine.suggestions[0]);
  expect(engine.suggestions).toEqual([]);
  engine.update({ pendingMigrations: ["001", "002"] });
  expect(engine.suggestions).toMatchObject([{ id: "run-migrations" }]);
});
