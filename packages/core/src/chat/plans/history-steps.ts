// The git actions that make refs and move them.
import { plural } from "../../text/plural.ts";
import { refuse } from "./actions.ts";
import { type CheckedStep, type Checks, type Forecast, HEADS } from "./forecast.ts";

/** Turns off the settings under which a rebase or merge would do more than its row says. */
export const PLAIN_HISTORY = {
  "merge.autoStash": "false",
  "rebase.autoSquash": "false",
  "rebase.autoStash": "false",
  "rebase.updateRefs": "false",
};

async function newRef(forecast: Forecast, folder: string, name: string): Promise<string> {
  const ref = folder + name;
  const { exitCode } = await forecast.context.repository.run(["check-ref-format"], {
    revisions: [ref],
    accept: "any",
  });
  if (exitCode !== 0 || /^-|^HEAD$|^@$/.test(name)) refuse(`${name} is not a valid name.`);
  const clash = forecast.refs
    .keys()
    .find((other) => other === ref || other.startsWith(`${ref}/`) || ref.startsWith(`${other}/`));
  if (clash) refuse(`${clash.slice(folder.length)} exists already.`);
  return ref;
}

async function replay(
  command: "revert" | "cherry-pick",
  names: readonly string[],
  forecast: Forecast,
): Promise<CheckedStep> {
  forecast.requireCalm(forecast.staged);
  const { tip: head } = await forecast.resolve("HEAD");
  const { repository } = forecast.context;
  const commits: { id: string; subject: string }[] = [];
  const revisions: string[] = [];
  for (const name of names) {
    const { tip } = await forecast.resolve(name);
    if (tip.planned.length > 0) refuse(`${name} is unclear after the earlier steps. Give a commit id.`);
    const { text } = await repository.run(["log", "-1", "--format=%H%n%p%n%h%n%s", tip.commit!], {
      paths: [],
    });
    const [commit = "", parents = "", id = "", subject = ""] = text.split("\n");
    if (parents.includes(" ")) refuse(`${name} is a merge.`);
    const contained =
      head.commit !== undefined && (await repository.mergeBase(commit, head.commit)) === commit;
    if (contained && command === "cherry-pick") refuse(`${forecast.headName} has ${name} already.`);
    if (!contained && command === "revert" && head.planned.length === 0)
      refuse(`${name} is not part of ${forecast.headName}.`);
    commits.push({ id, subject });
    revisions.push(commit);
  }
  const reverting = command === "revert";
  forecast.advance(...commits.map(({ subject }) => (reverting ? `Revert "${subject}"` : subject)));
  return {
    text: `${reverting ? "Revert" : "Cherry-pick"} ${plural(commits.length, "commit")} on ${forecast.headName}`,
    pictures: [
      {
        from: reverting ? "reversed" : "copied",
        to: forecast.headName,
        commits: commits.toReversed(),
        total: commits.length,
      },
    ],
    run: () => forecast.git([command, "--no-edit"], { revisions }),
  };
}

export const HISTORY_CHECKS: Checks<
  "branch" | "checkout" | "tag" | "merge" | "rebase" | "revert" | "cherry-pick"
> = {
  async branch({ name, at = "HEAD" }, forecast) {
    const { tip, revision } = await forecast.resolve(at);
    forecast.refs.set(await newRef(forecast, HEADS, name), tip);
    return {
      text: `Make the branch ${name} at ${at === "HEAD" ? forecast.headName : at}`,
      run: () => forecast.git(["branch", "--no-track"], { revisions: [name, revision] }),
    };
  },

  async checkout({ branch }, forecast) {
    if (branch === forecast.branch) refuse(`${branch} is checked out already.`);
    forecast.requireCalm();
    const flags = ["switch", "-q", "--no-overwrite-ignore", "--no-guess"];
    if (forecast.refs.has(HEADS + branch) && !branch.startsWith("-")) {
      forecast.switchTo(branch);
      return { text: `Switch to ${branch}`, run: () => forecast.git(flags, { revisions: [branch] }) };
    }
    const remote = forecast.onRemotes(branch);
    if (remote.length !== 1) refuse(`there is no branch ${branch}.`);
    forecast.refs.set(await newRef(forecast, HEADS, branch), forecast.refs.get(remote[0]!)!);
    forecast.switchTo(branch);
    return {
      text: `Switch to a new branch ${branch} that follows ${remote[0]!.slice("refs/remotes/".length)}`,
      run: () => forecast.git([...flags, "--track", `--create=${branch}`], { revisions: remote }),
    };
  },

  async tag({ name, at = "HEAD", message }, forecast) {
    const { tip, revision } = await forecast.resolve(at);
    forecast.refs.set(await newRef(forecast, "refs/tags/", name), tip);
    const flags = message ? ["--annotate", "--cleanup=whitespace", "--file=-"] : ["--no-sign"];
    return {
      text: `Tag ${at === "HEAD" ? forecast.headName : at} as ${name}${message ? `:\n${message}` : ""}`,
      run: () =>
        forecast.git(["tag", ...flags], { revisions: [name, `${revision}^{commit}`], input: message ?? "" }),
    };
  },

  async merge({ ref, noFastForward }, forecast) {
    forecast.requireCalm(forecast.staged);
    const { tip, revision } = await forecast.resolve(ref);
    const picture = await forecast.picture(ref, tip, forecast.headName, [forecast.head]);
    forecast.advance(`Merge ${ref}`);
    const flags = ["--no-edit", "--no-overwrite-ignore", ...(noFastForward ? ["--no-ff"] : [])];
    return {
      text: `Merge ${ref} into ${forecast.headName}${noFastForward ? ", with a merge commit" : ""}`,
      pictures: [picture],
      async run() {
        // The short name, where it is not ambiguous, is what the merge's message should say.
        const short = await forecast.context.repository.run(["rev-parse", "--abbrev-ref=strict"], {
          revisions: [revision],
        });
        await forecast.git(["merge", ...flags], {
          revisions: [/^[^-]/.test(short.text) ? short.text : revision],
          config: PLAIN_HISTORY,
        });
      },
    };
  },

  async rebase({ onto }, forecast) {
    forecast.requireCalm(forecast.staged, forecast.modified);
    const { tip: head } = await forecast.resolve("HEAD");
    const { tip, revision } = await forecast.resolve(onto);
    const picture = await forecast.picture(forecast.headName, head, onto, [tip]);
    forecast.advance(`Rebase onto ${onto}`);
    return {
      text: `Rebase ${forecast.headName} onto ${onto}`,
      pictures: [picture],
      run: () => forecast.git(["rebase"], { revisions: [revision], config: PLAIN_HISTORY }),
    };
  },

  revert: ({ commits }, forecast) => replay("revert", commits, forecast),
  "cherry-pick": ({ commits }, forecast) => replay("cherry-pick", commits, forecast),
};
