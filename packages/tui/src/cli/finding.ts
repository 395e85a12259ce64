import type { Awaitable } from "@shijimi/core";
import type { Settings } from "../settings/schema.ts";

/** One line of `shj doctor`. `absent` is something optional; a `problem` makes the command fail. */
export interface Finding {
  readonly name: string;
  readonly status: "ok" | "absent" | "problem";
  readonly detail: string;
  /** How to mend it. */
  readonly fix?: string | undefined;
}

/** One feature's part of `shj doctor`. */
export type Examine = (workspace: {
  root: string;
  settings: Settings;
  trusted: boolean;
}) => Awaitable<readonly Finding[]>;
