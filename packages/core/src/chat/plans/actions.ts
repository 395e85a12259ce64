// Every action there is. What is not in this table cannot be proposed, and a kind that is off is never named.
import { z } from "zod";
import { ShijimiError } from "../../conventions.ts";
import type { ActionKind } from "../settings.ts";

export const MAX_FILE_BYTES = 512 * 2 ** 10;
const MAX_STEPS = 64;

const line = (max: number): z.ZodString =>
  z
    .string()
    .min(1)
    .max(max)
    .regex(/^[^\0-\x1f\x7f]*$/, "Expected one line of text");
const path = line(400).describe("path");
const paths = z.array(path).min(1).max(500).describe("paths");
const name = line(200).describe("name");
const ref = line(200).describe("branch, tag or commit");
const commits = z.array(ref).min(1).max(50).describe("commit ids");
const content = z
  .string()
  .max(MAX_FILE_BYTES)
  .regex(/^[^\0]*$/, "Expected text")
  .describe("text");
const message = z
  .string()
  .trim()
  .min(1)
  .max(20_000)
  .regex(/^[^\0]*$/, "Expected text")
  .describe("text");
const flag = z.boolean().describe("true").optional();
const pullRequest = {
  title: line(250).describe("text"),
  body: z.string().max(20_000).describe("text").optional(),
};

/** `safe` changes nothing that the user wrote. `grave` throws work away or makes it public, and never runs unasked. */
type Risk = "safe" | "normal" | "grave";

function action<Fields extends z.ZodRawShape>(
  kind: ActionKind,
  risk: Risk,
  fields: Fields,
  guide: string,
): { kind: ActionKind; risk: Risk; fields: Fields; guide: string } {
  return { kind, risk, fields, guide };
}

// prettier-ignore
export const ACTIONS = {
  edit: action("files", "normal", { path, oldText: content.min(1), newText: content, all: flag },
    "oldText must match exactly once, unless all is set"),
  create: action("files", "normal", { path, content }, "a new file"),
  replace: action("files", "normal", { path, content }, "a file of which you were shown every line"),
  delete: action("files", "grave", { path }, "one file"),

  ignore: action("git", "safe", { patterns: z.array(line(400)).min(1).max(100).describe("patterns") },
    "adds them to .gitignore"),
  stage: action("git", "safe", { paths }, "changed or untracked files, or folders that hold some"),
  unstage: action("git", "safe", { paths }, "keeps the changes in the files"),
  commit: action("git", "normal", { message, paths: paths.optional() },
    "what is staged or, with paths, only those files"),
  stash: action("git", "normal", { message: line(250).describe("text").optional(), paths: paths.optional() },
    "all changes to tracked files or, with paths, those files"),
  discard: action("git", "grave", { paths }, "throws away every uncommitted change to them"),
  branch: action("git", "safe", { name, at: ref.optional() }, "makes a branch and does not switch to it"),
  checkout: action("git", "normal", { branch: name }, "switches to it"),
  tag: action("git", "safe", { name, at: ref.optional(), message: message.optional() },
    "annotated if it has a message"),
  merge: action("git", "normal", { ref, noFastForward: flag }, "into the current branch"),
  rebase: action("git", "normal", { onto: ref }, "the current branch"),
  revert: action("git", "normal", { commits }, "in the order given"),
  "cherry-pick": action("git", "normal", { commits }, "in the order given"),

  fetch: action("remote", "safe", { remote: name.optional() }, "one remote, or all"),
  pull: action("remote", "normal", { mode: z.enum(["ff-only", "merge", "rebase"]).describe("mode").optional() },
    'the current branch; the mode is "ff-only" (the default), "merge" or "rebase"'),
  push: action("remote", "grave", { branch: name.optional(), remote: name.optional() },
    "by default the current branch"),
  "open-pr": action("remote", "grave", { ...pullRequest, base: name, branch: name.optional(), draft: flag },
    "a pull request for a branch that has been pushed"),
  "submit-stack": action("remote", "grave",
    { base: name, levels: z.array(z.strictObject({ branch: name, ...pullRequest })).min(1).max(20).describe("list") },
    'each level, lowest first, is {"branch", "title", "body"?}; it is pushed and proposed against the one below'),
};

export type ActionType = keyof typeof ACTIONS;
export type Action<Type extends ActionType = ActionType> = {
  [Each in ActionType]: { type: Each } & z.infer<z.ZodObject<(typeof ACTIONS)[Each]["fields"]>>;
}[Type];

const enabled = (kinds: readonly ActionKind[]): [string, (typeof ACTIONS)[ActionType]][] =>
  Object.entries(ACTIONS).filter(([, { kind }]) => kinds.includes(kind));

/** One line for each action that is on. */
export function actionGuide(kinds: readonly ActionKind[]): string {
  const field = ([key, schema]: [string, z.ZodType]): string =>
    schema instanceof z.ZodOptional
      ? `"${key}"?: ${(schema.unwrap() as z.ZodType).description}`
      : `"${key}": ${schema.description}`;
  return enabled(kinds)
    .map(
      ([type, { fields, guide }]) =>
        `- {"type": "${type}", ${Object.entries<z.ZodType>(fields).map(field).join(", ")}}: ${guide}`,
    )
    .join("\n");
}

/** Ends the check of a plan. The reason is for both the user and the model. */
export function refuse(reason: string): never {
  throw new ShijimiError("plan-refused", reason);
}

const planSchema = z.strictObject({
  title: line(200),
  steps: z
    .array(z.looseObject({ type: z.string().max(40) }))
    .min(1)
    .max(MAX_STEPS),
});

export function parsePlan(
  value: unknown,
  kinds: readonly ActionKind[],
): { title: string; actions: Action[] } {
  const parse = <Output>(schema: z.ZodType<Output>, input: unknown, where = ""): Output => {
    const { data, error } = schema.safeParse(input);
    return (
      data ??
      refuse(
        where +
          error!.issues
            .slice(0, 5)
            .map(({ path, message }) => [...path, message].join(": "))
            .join("; "),
      )
    );
  };
  const { title, steps } = parse(planSchema, value);
  const known = new Map(enabled(kinds));
  const actions = steps.map(({ type, ...fields }, index) => {
    const where = `Step ${index + 1}: `;
    const { fields: shape } = known.get(type) ?? refuse(`${where}there is no such action.`);
    return { type, ...parse(z.strictObject(shape), fields, where) } as Action;
  });
  return { title, actions };
}
