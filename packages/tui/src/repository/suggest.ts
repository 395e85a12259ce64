import { builtInRules, type Facts, suggest } from "@shijimi/core";
import { Repository, repositoryFacts } from "@shijimi/core/git";
import { report } from "../cli/output.ts";

/** Unknown whenever GitHub cannot be asked. With no remote, its client is not even loaded. */
async function readPullRequest(repository: Repository): Promise<Facts["pullRequest"]> {
  if (!(await repository.run(["remote"])).text) return undefined;
  const { GitHub } = await import("@shijimi/core/review");
  return new GitHub({ repository }).currentPullRequest().catch(() => undefined);
}

export async function printSuggestions(options: { json?: boolean }): Promise<void> {
  const repository = await Repository.find({ root: process.cwd() });
  const [local, pullRequest] = repository
    ? await Promise.all([repositoryFacts(repository), readPullRequest(repository)])
    : [];
  const suggestions = suggest(builtInRules, { ...local, pullRequest });
  report(options, suggestions, (all) =>
    all.length > 0
      ? all.flatMap(({ id, title, reason }) => [`${title} (${id})`, `  ${reason}`])
      : ["No suggestions."],
  );
}
