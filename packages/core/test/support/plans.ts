import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Chat } from "@shijimi/core/chat";
import { plan, scriptedModel } from "./chat.ts";
import { git, repository, scratch, writeFiles } from "./sandbox.ts";

export const read = (root, path) => readFileSync(join(root, path), "utf8");

export function commit(root, files, message) {
  writeFiles(root, files);
  git(root, "add", "--", ...Object.keys(files));
  git(root, "commit", "-qm", message);
}

/** On `work`, which is pushed. `side` can be merged, `clash` cannot, and the remote's `work` is one commit ahead. */
export function project() {
  const root = repository({ "a.txt": "one\ntwo\n", "b.txt": "b\n", "-n.txt": "dash\n" });
  for (const [branch, files] of Object.entries({
    side: { "side.txt": "side\n" },
    clash: { "c.txt": "theirs\n" },
    work: { "c.txt": "ours\n" },
  })) {
    git(root, "checkout", "-qb", branch, "main");
    commit(root, files, `Work on ${branch}`);
  }
  const remote = scratch();
  git(remote, "init", "-q", "--bare");
  git(root, "remote", "add", "origin", remote);
  commit(root, { "theirs.txt": "new\n" }, "Someone else's work");
  git(root, "push", "-qu", "origin", "main", "work");
  git(root, "reset", "-q", "--hard", "HEAD^");
  git(root, "update-ref", "refs/remotes/origin/work", "HEAD");
  return { root, remote };
}

/** Has a model that has read the project's files propose `steps`. */
export async function propose(
  root,
  steps,
  { settings = {}, host = undefined, question = "Change a.txt, b.txt and ./-n.txt" } = {},
) {
  const model = (request) =>
    scriptedModel(request.system.includes("true result") ? "Summed up." : plan(...steps))();
  const chat = await Chat.open({
    root,
    model,
    host,
    settings: { actions: ["files", "git", "remote"], ...settings },
  });
  const exchange = await chat.ask(question);
  if (exchange.error) throw exchange.error;
  return { chat, exchange, plan: exchange.plan, refusal: exchange.notices.join("\n") };
}

/** Branch, index, working tree, refs and stash, and git's own view of them. */
export function everything(root) {
  const files = readdirSync(root, { recursive: true })
    .filter((path) => !/^\.git(\/|$)/.test(path))
    .sort();
  const describe = (path) =>
    lstatSync(path).isFile() ? `${lstatSync(path).mode} ${readFileSync(path, "latin1")}` : "other";
  return {
    files: Object.fromEntries(files.map((path) => [path, describe(join(root, path))])),
    index: git(root, "ls-files", "--stage"),
    refs: git(root, "for-each-ref"),
    stash: git(root, "stash", "list", "--format=%H %gs"),
    status: git(root, "--no-optional-locks", "status", "--untracked-files=all").replace(/detached .*/, ""),
    head: read(root, ".git/HEAD"),
  };
}
