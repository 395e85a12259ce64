// What each version of a format looks like on disk. Users hold such files, so a case here is never changed:
// a new version gets a new case.
import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { CheckpointStore, Repository } from "@shijimi/core/git";
import { GitHub, Review } from "@shijimi/core/review";
import { describe, expect, it, onTestFinished } from "vitest";
import { MockGitHub } from "../../core/test/support/github.ts";
import { topicBranch } from "../../core/test/support/pull-request.ts";
import { git, lacks, repository, scratch, writeFiles } from "../../core/test/support/sandbox.ts";
import { newUser, shj, startEditor } from "./support/editor.ts";

const sha256 = (text) => createHash("sha256").update(text).digest("hex");
const writeJson = (folder, files) =>
  writeFiles(
    folder,
    Object.fromEntries(Object.entries(files).map(([name, value]) => [name, JSON.stringify(value)])),
  );
const stateOf = (environment) => join(environment.HOME, ".local/state/shijimi");

describe("version 1 opens", () => {
  it("trust", async () => {
    const [root, environment] = [scratch(), newUser()];
    writeJson(stateOf(environment), { [`trust/${sha256(root)}.json`]: { version: 1, root } });
    expect((await shj(["doctor"], { cwd: root, environment })).stdout).toContain(`${root} (trusted)`);
  });

  it("unsaved text", async () => {
    const [root, environment] = [scratch({ "a.txt": "old\r\n" }), newUser()];
    const path = join(root, "a.txt");
    writeJson(stateOf(environment), {
      "unsaved/99999999-a.json": { version: 1, root, path, base: sha256("old\r\n"), text: "新しい\r\n" },
    });
    const editor = await startEditor({ cwd: root, environment });
    await editor.see("Recovered unsaved text in a.txt");
    editor.press("Ctrl+S");
    await editor.see("Saved a.txt");
    expect(readFileSync(path, "utf8")).toBe("新しい\r\n");
  });

  it("a checkpoint", async () => {
    const root = repository({ "a.txt": "new\n" });
    const id = "001700000000000-63385b74";
    const folder = join(root, ".git/shijimi/checkpoints", id);
    writeFiles(folder, { contents: "old\nnew\nbye\n" });
    writeJson(folder, {
      "checkpoint.json": {
        version: 1,
        id,
        time: 1700000000000,
        kind: "turn",
        label: "Fix it",
        uncovered: [".env"],
        interrupted: false,
        changes: [
          {
            file: { path: "a.txt", status: "modified", added: 1, removed: 1, binary: false },
            before: { mode: "file", offset: 0, size: 4 },
            after: { mode: "file", offset: 4, size: 4 },
          },
          {
            file: { path: "gone.txt", status: "deleted", added: 0, removed: 1, binary: false },
            before: { mode: "file", permissions: 0o600, offset: 8, size: 4 },
          },
        ],
      },
    });
    const store = await CheckpointStore.open({ root });
    expect(await store.list()).toMatchObject([{ id, label: "Fix it", uncovered: [".env"] }]);
    await store.undo(id);
    expect(["a.txt", "gone.txt"].map((name) => readFileSync(join(root, name), "utf8"))).toEqual([
      "old\n",
      "bye\n",
    ]);
    expect(statSync(join(root, "gone.txt")).mode & 0o777).toBe(0o600);
  });

  it.skipIf(lacks("gh"))("an unsent review", async () => {
    const hub = await MockGitHub.open();
    onTestFinished(() => hub.close());
    const root = topicBranch(hub);
    hub.openPullRequest({ head: "topic" });
    const lines = { side: "after", start: 10, end: 10 };
    const commit = git(root, "rev-parse", "HEAD");
    writeJson(join(root, ".git/shijimi/reviews/github.com%2Facme%2Fapp%2F1"), {
      "comment-1-a.json": { version: 1, path: "a.txt", lines, body: "Why?", author: "AI", commit },
      "submission.json": { version: 1, summary: "Nearly" },
      "reply-5431.json": { version: 1, body: "Not sent" },
      "draft-5432.json": { version: 1, text: "Half typed" },
    });
    const opened = await Repository.open({ root });
    const pullRequest = await new GitHub({ repository: opened }).pullRequest(1);
    const review = await Review.open({ repository: opened, pullRequest });
    expect(await review.comments()).toMatchObject([{ path: "a.txt", lines, body: "Why?", author: "AI" }]);
    expect(await review.summary()).toBe("Nearly");
    expect([await review.unsentReply("T1"), await review.unsentReply("T2")]).toEqual([
      "Not sent",
      "Half typed",
    ]);
  });
});
