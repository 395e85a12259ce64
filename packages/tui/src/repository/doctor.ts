import { errorCode, errorMessage } from "@shijimi/core";
import { Repository, runGit } from "@shijimi/core/git";
import type { Examine } from "../cli/finding.ts";

export const examineRepository: Examine = async ({ root }) => {
  try {
    const version = (await runGit(["version"], { cwd: root })).text.replace("git version ", "");
    const repository = await Repository.find({ root });
    if (repository)
      return [{ name: "git", status: "ok", detail: `${version}, in the repository ${repository.root}` }];
    const fix = "Turns still get checkpoints. `git init` adds diffs against HEAD and repository suggestions.";
    return [
      { name: "git", status: "absent", detail: `${version}, but this folder is not a repository`, fix },
    ];
  } catch (error) {
    const fix = errorCode(error) === "git-missing" ? "Checkpoints, diff mode and chat need it." : undefined;
    return [{ name: "git", status: "problem", detail: errorMessage(error), fix }];
  }
};
