// A repository with a pull request on the mock GitHub, for the review tests and benchmarks.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { git, repository, writeFiles } from "./sandbox.ts";

/** "line 1" to "line <count>", with some lines replaced, by number. */
export function numbered(count, replaced = {}) {
  return Array.from({ length: count }, (_, index) => `${replaced[index + 1] ?? `line ${index + 1}`}\n`).join(
    "",
  );
}

/** Commits `files`, deleting those that are null. */
export function commit(root, files) {
  for (const [name, content] of Object.entries(files)) {
    if (content === null) rmSync(join(root, name));
    else writeFiles(root, { [name]: content });
  }
  git(root, "add", "-A");
  git(root, "commit", "-q", "--allow-empty", "-m", "Work");
}

/** A clone of `acme/app` on the pushed branch `topic`, which changes `before` by `changes`. */
export function topicBranch(
  hub,
  before = { "a.txt": numbered(40) },
  changes = { "a.txt": numbered(40, { 10: "ten", 30: "thirty" }) },
) {
  const root = repository(before);
  hub.publish(root);
  git(root, "checkout", "-qb", "topic");
  commit(root, changes);
  git(root, "push", "-qu", "origin", "topic");
  return root;
}
