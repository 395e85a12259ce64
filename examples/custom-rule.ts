// A rule of your own, over a fact of your own. custom-rule.test.ts tests it on plain objects.
import { defineRule, type Facts, plural } from "@shijimi/core";

export interface MigrationFacts extends Facts {
  readonly pendingMigrations?: readonly string[];
}

export const runMigrations = defineRule(
  "run-migrations",
  ({ pendingMigrations: names, conflicts }: MigrationFacts) => {
    if (!names?.length || conflicts?.length) return undefined;
    return {
      title: `Run ${plural(names.length, "migration")}?`,
      reason: `Not applied yet: ${names.join(", ")}`,
      // A dismissal lasts until a newer migration turns up.
      key: names.at(-1),
      data: { names },
    };
  },
);
