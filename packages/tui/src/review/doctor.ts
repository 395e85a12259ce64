import { errorCode, errorMessage } from "@shijimi/core";
import { Repository } from "@shijimi/core/git";
import { gh, GitHub } from "@shijimi/core/review";
import type { Examine, Finding } from "../cli/finding.ts";

/** A diagnosis should not hang on a dead network. */
const WAIT_MS = 10_000;

export const examineGitHub: Examine = async ({ root }): Promise<Finding[]> => {
  const name = "gh";
  const signal = AbortSignal.timeout(WAIT_MS);
  let version = "";
  try {
    version = /\d\S*/.exec(await gh(["--version"], { cwd: root, signal }))?.[0] ?? "";
    const repository = await Repository.find({ root });
    if (!repository) return [{ name, status: "ok", detail: `${version}; this folder is no repository` }];
    const pullRequest = await new GitHub({ repository }).currentPullRequest({ signal });
    const found = pullRequest ? pullRequest.url : "this branch has no open pull request";
    return [{ name, status: "ok", detail: `${version}, signed in; ${found}` }];
  } catch (error) {
    const code = errorCode(error);
    const message = signal.aborted
      ? `GitHub did not answer in ${WAIT_MS / 1000} seconds`
      : errorMessage(error);
    if (code === "gh-not-github" || code === "detached-head")
      return [{ name, status: "ok", detail: `${version}. ${message}` }];
    return [{ name, status: "absent", detail: "no pull-request suggestions or review", fix: message }];
  }
};
