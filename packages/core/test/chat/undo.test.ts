import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { commit, everything, project, propose, read } from "../support/plans.ts";
import { git, scratch, writeFiles } from "../support/sandbox.ts";

const edit = { type: "edit", path: "b.txt", oldText: "b", newText: "edited" };
const STARTS = [
  (root) => {
    writeFiles(root, { "a.txt": "staged\n" });
    git(root, "add", "a.txt");
    writeFiles(root, { "a.txt": "partly\n" });
  },
  (root) => {
    writeFiles(root, { "added.txt": "added\n" });
    git(root, "add", "added.txt");
  },
  (root) => writeFiles(root, { "notes/new.log": "untracked\r\n" }),
  (root) => rmSync(join(root, "-n.txt")),
  (root) => {
    writeFiles(root, { "b.txt": "put by\n" });
    git(root, "stash", "-q", "--", "b.txt");
  },
  (root) => git(root, "checkout", "-q", "--detach"),
];
const all = ["."];
const refs = ["side", "clash", "main", "next"];
const STEPS = [
  { type: "ignore", patterns: ["*.log"] },
  ...["stage", "unstage", "discard", "stash"].map((type) => ({ type, paths: all })),
  { type: "stash" },
  { type: "commit", message: "Staged" },
  { type: "commit", message: "All", paths: all },
  { type: "branch", name: "next" },
  { type: "tag", name: "v1", message: "One" },
  { type: "revert", commits: ["HEAD"] },
  { type: "fetch" },
  { type: "pull", mode: "rebase" },
  { type: "push", branch: "side" },
  ...refs.flatMap((ref) => [
    { type: "checkout", branch: ref },
    { type: "merge", ref },
    { type: "rebase", onto: ref },
    { type: "cherry-pick", commits: [ref] },
  ]),
];
const FILE_STEPS = [
  edit,
  { type: "create", path: "deep/er/x.txt", content: "x" },
  { type: "delete", path: "b.txt" },
];

it("leaves branch, index, working tree and refs as before after any valid plan, and can redo it", async () => {
  const template = project();
  const steps = fc.array(fc.constantFrom(...STEPS), { minLength: 4, maxLength: 8, size: "max" });
  await fc.assert(
    fc.property(fc.subarray(STARTS), fc.subarray(FILE_STEPS), steps, async (starts, files, rest) => {
      const [root, remote] = [scratch(), scratch()];
      cpSync(template.root, root, { recursive: true });
      cpSync(template.remote, remote, { recursive: true });
      git(root, "remote", "set-url", "origin", remote);
      for (const start of starts) start(root);
      const before = everything(root);

      // Each refused step is dropped, which leaves a valid plan.
      const wanted = [...files, ...rest];
      let { plan, refusal } = await propose(root, wanted);
      while (!plan) {
        wanted.splice(Number(/Step (\d+)/.exec(refusal)[1]) - 1, 1);
        fc.pre(wanted.length > 0);
        ({ plan, refusal } = await propose(root, wanted));
      }
      await plan.run({ confirmed: true });
      const after = everything(root);
      await plan.undo();
      expect(everything(root)).toEqual(before);
      await plan.redo();
      expect(everything(root)).toEqual(after);
    }),
    { numRuns: 15, endOnFailure: true },
  );
}, 600_000);

it("undoes the first commit of a repository", async () => {
  const root = scratch({ "a.txt": "a" });
  git(root, "init", "-q");
  const before = everything(root);
  const { plan } = await propose(root, [
    { type: "stage", paths: all },
    { type: "commit", message: "First" },
  ]);
  await plan.run();
  expect(git(root, "log", "--format=%s")).toBe("First");
  await plan.undo();
  expect(everything(root)).toEqual(before);
});

it.each([
  ["repository-moved", (root) => commit(root, { "later.txt": "" }, "Later")],
  ["repository-moved", (root) => git(root, "rm", "-q", "--cached", "a.txt")],
  ["repository-moved", (root) => git(root, "branch", "-f", "next", "side")],
  ["undo-conflict", (root) => writeFiles(root, { "b.txt": "mine\n" })],
  ["git-busy", (root) => writeFiles(root, { ".git/index.lock": "" })],
])("refuses with %s rather than lose newer work", async (code, work) => {
  const { root } = project();
  const { plan } = await propose(root, [
    edit,
    { type: "commit", message: "Edit", paths: all },
    { type: "branch", name: "next" },
  ]);
  await plan.run();
  work(root);
  const before = everything(root);
  await expect(plan.undo()).rejects.toMatchObject({ code });
  expect([everything(root), plan.state]).toEqual([before, "done"]);
});

it("keeps what the user did to other files since", async () => {
  const { root } = project();
  const { plan } = await propose(root, [edit, { type: "commit", message: "Edit", paths: all }]);
  await plan.run();
  writeFiles(root, { "a.txt": "mine\n" });
  await plan.undo();
  expect([read(root, "a.txt"), read(root, "b.txt")]).toEqual(["mine\n", "b\n"]);
});

it("shows or refuses any JSON as a plan, and changes nothing until it is run", async () => {
  const { root } = project();
  const before = everything(root);
  const odd = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom("", "-f", "../x", "/", ".git/config", "a\0b", "@{-1}", ["--all"]),
  );
  const damaged = fc
    .constantFrom(...STEPS, ...FILE_STEPS)
    .chain((step) =>
      fc.tuple(fc.constantFrom(...Object.keys(step)), odd).map(([key, value]) => ({ ...step, [key]: value })),
    );
  await fc.assert(
    fc.property(fc.oneof({ arbitrary: damaged, weight: 5 }, fc.jsonValue({ maxDepth: 2 })), async (step) => {
      const { plan, refusal } = await propose(root, [step]);
      expect(plan?.steps[0].text ?? refusal).toMatch(/\w/);
      expect(refusal ?? "").not.toMatch(/TypeError|Cannot read|is not a function|must be a string without/);
    }),
    { numRuns: 40 },
  );
  expect(everything(root)).toEqual(before);
});
