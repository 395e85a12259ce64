import { gh } from "@shijimi/core/review";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { MockGitHub } from "../support/github.ts";
import { git, lacks, repository, scratch } from "../support/sandbox.ts";

describe.skipIf(lacks("gh"))("the gh runner", () => {
  let github, cwd;
  const view = (options = {}) => gh(["repo", "view", "--json", "url"], { cwd, ...options });

  beforeEach(async () => {
    github = await MockGitHub.open();
    cwd = repository({ "a.txt": "a\n" });
    github.publish(cwd);
  });
  afterEach(async () => {
    vi.unstubAllEnvs();
    await github.close();
  });

  it("gives plain output whatever the user's environment asks for", async () => {
    for (const name of ["CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_DEBUG"]) vi.stubEnv(name, "1");
    vi.stubEnv("GH_REPO", "other/thing");
    expect(JSON.parse(await view())).toEqual({ url: "https://github.com/acme/app" });
  });

  it("opens a pull request, with its body on standard input", async () => {
    git(cwd, "checkout", "-qb", "topic");
    git(cwd, "commit", "-q", "--allow-empty", "-m", "Work");
    git(cwd, "push", "-qu", "origin", "topic");
    const url = await gh(["pr", "create", "--title=--日本語", "--body-file=-"], { cwd, input: "Why" });
    expect(url.trim()).toBe("https://github.com/acme/app/pull/1");
    expect(github.pullRequests).toMatchObject([
      { title: "--日本語", body: "Why", head: "topic", base: "main" },
    ]);
  });

  it.each([
    ["gh-missing", () => vi.stubEnv("PATH", scratch())],
    ["gh-signed-out", () => vi.stubEnv("GH_TOKEN", undefined)],
    ["gh-signed-out", () => vi.stubEnv("GH_TOKEN", "revoked")],
    ["gh-not-github", () => git(cwd, "remote", "remove", "origin")],
    ["gh-not-github", () => git(cwd, "remote", "set-url", "origin", scratch())],
    ["gh-offline", () => github.close()],
    ["gh-failed", () => (github.intercept = () => "refuse")],
  ])("says %s", async (code, arrange) => {
    await arrange();
    await expect(view()).rejects.toMatchObject({ code });
  });

  it("stops when aborted", async () => {
    const controller = new AbortController();
    github.intercept = () => new Promise(() => controller.abort(new Error("Enough")));
    await expect(view({ signal: controller.signal })).rejects.toThrow("Enough");
  });
});
