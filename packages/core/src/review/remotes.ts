import type { Repository } from "../git/repository.ts";

/** A remote, or a URL that a branch names in place of one. */
export interface Remote {
  /** What to give `git fetch`. */
  readonly name: string;
  readonly url: string;
  /** `owner/name`, if the URL has that shape. Only `gh` can say whether the host is GitHub. */
  readonly repository: string | undefined;
}

/** Where the pull request of a branch would come from. */
export interface BranchOrigin {
  /** The remote that the branch is pushed to. */
  readonly remote: Remote | undefined;
  /** Its name there. */
  readonly branch: string;
  /** Set when the branch follows `refs/pull/N/head`, as `gh pr checkout` may leave it. */
  readonly number?: number;
}

const HOSTED = /^(?:(?!file:)[\w+]+:\/\/[^/]+\/|[^/:]+:\/?)([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/;

const remoteAt = (name: string, url: string): Remote => ({ name, url, repository: HOSTED.exec(url)?.[1] });

/** The remotes, the likeliest home of a pull request first. */
export async function readRemotes(repository: Repository): Promise<Remote[]> {
  const { text } = await repository.run(["remote", "-v"]);
  const rank = ({ name }: Remote): number => ["origin", "upstream"].indexOf(name);
  return [...text.matchAll(/^(\S+)\t(.*) \(fetch\)/gm)]
    .map(([, name = "", url = ""]) => remoteAt(name, url))
    .sort((a, b) => rank(b) - rank(a));
}

/** Follows git's rules for pushing. `undefined` when HEAD is detached. */
export async function readBranchOrigin(
  repository: Repository,
  remotes: readonly Remote[],
): Promise<BranchOrigin | undefined> {
  const pattern = String.raw`^(branch\.|remote\.pushdefault$|push\.default$)`;
  const [head, settings] = await Promise.all([
    repository.run(["symbolic-ref", "-q", "HEAD"], { accept: [0, 1] }),
    repository.run(["config", "-z", "--get-regexp", pattern], { accept: [0, 1] }),
  ]);
  if (!head.text) return undefined;
  const config = new Map(settings.fields.map((field) => field.split("\n") as [string, string]));
  const local = head.text.replace(/^refs\/heads\//, "");
  const merge = config.get(`branch.${local}.merge`) ?? "";
  const tracked = config.get(`branch.${local}.remote`);
  const known = (name?: string): Remote | undefined => remotes.find((remote) => remote.name === name);
  const named = (name?: string): Remote | undefined =>
    name ? (known(name) ?? remoteAt(name, name)) : undefined;

  const number = Number(/^refs\/pull\/(\d+)\/head$/.exec(merge)?.[1]);
  if (number) return { remote: named(tracked), branch: local, number };

  // A branch started from `origin/main`, or stacked on another, tracks a branch that is not its own.
  const upstream = merge.replace(/^refs\/heads\//, "");
  const pushesUpstream = /^(upstream|tracking)$/.test(config.get("push.default") ?? "") || !known(tracked);
  const own = upstream !== "" && tracked !== "." && (upstream === local || pushesUpstream);
  const pushed = config.get(`branch.${local}.pushremote`) ?? config.get("remote.pushdefault");
  return {
    remote: named(pushed ?? (own ? tracked : undefined)) ?? known("origin") ?? remotes[0],
    branch: own ? upstream : local,
  };
}
