// The git actions that work on the index and the working tree.
import { join } from "node:path";
import { isBinary, MAX_TEXT_BYTES, readContent, statIfAny, writeEdits } from "../../git/edits.ts";
import { nulTerminated } from "../../git/run.ts";
import { isSecretPath } from "../../secrets/paths.ts";
import { refuse } from "./actions.ts";
import { withPatterns } from "./file-steps.ts";
import { type Checks, type Forecast, nameFiles, type StepDiff } from "./forecast.ts";

const changed = (forecast: Forecast, paths: readonly string[]): string[] =>
  forecast.expand(
    paths,
    [forecast.staged, forecast.modified, forecast.untracked, forecast.unmerged],
    "has no change",
  );

function forget(forecast: Forecast, paths: readonly string[]): void {
  for (const set of [forecast.staged, forecast.modified, forecast.untracked, forecast.unmerged])
    for (const path of paths) set.delete(path);
}

/** Taking a secret out of git is fine; putting one in is not. */
function refuseSecrets({ removed }: Forecast, paths: readonly string[]): void {
  const secret = paths.find((path) => isSecretPath(path) && !removed.has(path));
  if (secret !== undefined) refuse(`${secret} looks like a secret.`);
}

/** Notes which of `paths` staging will take out of the index. */
async function noteRemovals({ context, removed }: Forecast, paths: readonly string[]): Promise<void> {
  for (const path of paths) {
    if (await statIfAny(join(context.repository.root, path))) removed.delete(path);
    else removed.add(path);
  }
}

/** Unlike `git add`, it takes a file whose deletion is staged already. */
const stage = (forecast: Forecast, paths: readonly string[]): Promise<void> =>
  forecast.git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], {
    input: nulTerminated(paths),
  });

async function discardDiff({ context: { repository } }: Forecast, path: string): Promise<StepDiff> {
  const stats = await statIfAny(join(repository.root, path));
  if (stats?.isDirectory()) refuse(`${path} is a folder or a submodule.`);
  if (stats && stats.size > MAX_TEXT_BYTES) refuse(`${path} is too large to be kept for undo.`);
  const now = (await readContent(repository.root, path))?.bytes;
  const { stdout, exitCode } = await repository.run(["cat-file", "blob"], {
    revisions: [`HEAD:${path}`],
    accept: "any",
  });
  const text = (bytes: Buffer): string => (isBinary(bytes) ? "" : bytes.toString());
  return { path, before: now && text(now), after: exitCode === 0 ? text(stdout) : undefined };
}

export const LOCAL_CHECKS: Checks<"ignore" | "stage" | "unstage" | "commit" | "stash" | "discard"> = {
  async ignore({ patterns }, forecast) {
    const { repository } = forecast.context;
    const { root } = repository;
    forecast.requireSaved([".gitignore"]);
    if (patterns.some((pattern) => pattern.startsWith("!")))
      refuse("a pattern may only ignore more, not less.");
    const { path, from, to } = await withPatterns(root, patterns);
    if (from?.bytes.equals(to.bytes)) refuse(".gitignore has those patterns already.");
    (from && !forecast.untracked.has(path) ? forecast.modified : forecast.untracked).add(path);
    const flags = patterns.map((pattern) => `--exclude=${pattern}`);
    const kept = new Set(
      (await repository.run(["ls-files", "-z", "--others", "--exclude-standard", ...flags])).fields,
    );
    for (const file of await repository.untrackedFiles())
      if (!kept.has(file)) forecast.untracked.delete(file);
    return {
      text: `Ignore ${patterns.join(", ")}`,
      diffs: [{ path, before: from?.bytes.toString(), after: to.bytes.toString() }],
      run: async () => writeEdits(root, [await withPatterns(root, patterns)]),
    };
  },

  async stage(action, forecast) {
    const paths = forecast.expand(
      action.paths,
      [forecast.modified, forecast.untracked, forecast.unmerged],
      "has no change to stage",
    );
    await noteRemovals(forecast, paths);
    refuseSecrets(forecast, paths);
    forecast.requireSaved(paths);
    for (const path of paths) if (forecast.untracked.has(path)) forecast.added.add(path);
    forget(forecast, paths);
    for (const path of paths) forecast.staged.add(path);
    return { text: `Stage ${nameFiles(paths)}`, run: () => stage(forecast, paths) };
  },

  unstage(action, forecast) {
    const paths = forecast.expand(action.paths, [forecast.staged], "is not staged");
    forget(forecast, paths);
    for (const path of paths)
      (forecast.added.delete(path) ? forecast.untracked : forecast.modified).add(path);
    return { text: `Unstage ${nameFiles(paths)}`, run: () => forecast.git(["reset", "-q"], { paths }) };
  },

  async commit({ message, paths: only }, forecast) {
    const paths = only ? changed(forecast, only) : [...forecast.staged].sort();
    if (forecast.unmerged.size > 0) refuse(`${nameFiles([...forecast.unmerged])} must be resolved first.`);
    if (paths.length === 0) refuse("nothing is staged, so there is nothing to commit.");
    if (only && forecast.operation)
      refuse(`during a ${forecast.operation}, only all that is staged can be committed.`);
    if (only) await noteRemovals(forecast, paths);
    refuseSecrets(forecast, paths);
    if (only) {
      forecast.requireSaved(paths);
      forget(forecast, paths);
    } else forecast.staged.clear();
    for (const path of paths) forecast.added.delete(path);
    if (forecast.operation !== "rebase") forecast.operation = undefined;
    forecast.advance(message.split("\n", 1)[0]!);
    return {
      text: `Commit ${nameFiles(paths)} to ${forecast.headName}:\n${message}`,
      async run() {
        if (only) await stage(forecast, paths);
        await forecast.git(["commit", "-q", "--cleanup=whitespace", "--file=-"], {
          input: message,
          // Hooks inherit the environment, and in literal mode their own `*.js` would match nothing.
          environment: { GIT_LITERAL_PATHSPECS: "0" },
          ...(only && { paths: paths.map((path) => `:(literal)${path}`) }),
        });
        return (await forecast.context.repository.run(["rev-parse", "--short", "HEAD"])).text;
      },
    };
  },

  async stash({ message, paths: only }, forecast) {
    await forecast.resolve("HEAD");
    forecast.requireCalm();
    const paths = only
      ? changed(forecast, only)
      : [...new Set([...forecast.staged, ...forecast.modified])].sort();
    if (paths.length === 0) refuse("no tracked file has a change to stash.");
    const flags = message ? [`--message=${message}`] : [];
    if (only && paths.some((path) => forecast.untracked.has(path))) flags.push("--include-untracked");
    forget(forecast, paths);
    return {
      text: `Stash ${nameFiles(paths)}${message ? `: ${message}` : ""}`,
      run: () => forecast.git(["stash", "push", ...flags], only && { paths }),
    };
  },

  async discard(action, forecast) {
    const { repository } = forecast.context;
    const paths = changed(forecast, action.paths);
    forecast.requireSaved(paths);
    const diffs: StepDiff[] = [];
    for (const path of paths) diffs.push(await discardDiff(forecast, path));
    forget(forecast, paths);
    forecast.confirmations.add(`It throws away your changes to: ${paths.join(", ")}`);
    return {
      text: `Discard the changes to ${nameFiles(paths)}`,
      diffs,
      async run() {
        await forecast.git(["reset", "-q"], { paths });
        const tracked = new Set((await repository.run(["ls-files", "-z"], { paths })).fields);
        for (const path of paths.filter((each) => !tracked.has(each))) {
          const from = await readContent(repository.root, path);
          if (from) await writeEdits(repository.root, [{ path, from, to: undefined }]);
        }
        await forecast.git(["checkout-index", "--force", "--index", "-z", "--stdin"], {
          input: nulTerminated([...tracked]),
        });
      },
    };
  },
};
