import * as z from "zod/mini";
import { optional, setting, table } from "../settings/define.ts";

const webUrl = z.url({ protocol: /^https?$/ });
const text = z.string().check(z.minLength(1), z.maxLength(400));

const apiModel = z.strictObject({
  api: z
    .enum(["anthropic", "openai"])
    .check(z.describe("The API's format. Gemini and Ollama speak `openai`.")),
  model: text.check(z.describe("The model's name, as the service spells it.")),
  url: optional(webUrl, "The base URL. By default, the vendor's own."),
  "key-variable": optional(
    text,
    "The environment variable that holds the key. By default the vendor's, and none for another `url`.",
  ),
  timeout: setting(z.number().check(z.gt(0), z.lte(3600)), 120, "The seconds for which it may be silent."),
});

export const chatSettings = {
  chat: table({
    enabled: setting(z.boolean(), true, "With `false`, the Chat tab is gone and `shj chat` calls no model."),
    model: optional(
      text,
      "`agent`, or a name from `[chat.models]`. By default the first of those, else the agent.",
    ),
    models: setting(
      z.record(z.string(), apiModel),
      {},
      "Models reached by API, each under a name of your choice.",
    ),
    "committed-only": setting(z.boolean(), false, "Read HEAD, and nothing of the working tree."),
    actions: setting(
      z.array(z.enum(["files", "git", "remote"])),
      ["git"],
      "The kinds of action that plans may hold.",
    ),
    approval: setting(
      z.enum(["ask", "auto-safe", "auto-all"]),
      "ask",
      "Which plans run unasked. None that discards, deletes or publishes ever does.",
    ),
  }),
};

/** What a project may set too. Lists add up with the user's. */
export const conventionSettings = {
  repository: table({
    "protected-branches": setting(
      z.array(text),
      [],
      "Branches that chat asks about before publishing, besides main and master. `*` stands for any text.",
    ),
    checklist: setting(z.array(text), [], "What to confirm before chat publishes commits."),
    tickets: setting(
      z.array(
        z.strictObject({ prefix: z.string().check(z.regex(/^(?:[A-Za-z]\w{0,20}-|#)$/)), url: webUrl }),
      ),
      [],
      "Makes links of ticket numbers in answers: a `prefix` such as `APP-` or `#`, and a `url` in which `{id}` is the number.",
    ),
  }),
};
