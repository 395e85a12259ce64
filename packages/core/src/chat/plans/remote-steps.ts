// The actions that reach a remote. None of them forces anything.
import { ShijimiError } from "../../conventions.ts";
import { request } from "../../review/api.ts";
import { gh } from "../../review/gh.ts";
import { readRemotes, type Remote } from "../../review/remotes.ts";
import { isSecretPath } from "../../secrets/paths.ts";
import { refuse } from "./actions.ts";
import { type Checks, type Forecast, HEADS, nameFiles, type RefPicture, type Tip } from "./forecast.ts";
import { PLAIN_HISTORY } from "./history-steps.ts";

const ALWAYS_PROTECTED = ["main", "master"];
const tracking = (remote: Remote, branch = ""): string => `refs/remotes/${remote.name}/${branch}`;

/** `*` stands for any text. Unlike a regular expression, no pattern can make this slow. */
function matchesGlob(pattern: string, name: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined) return name === first;
  let at = first.length;
  for (const piece of rest) {
    at = name.indexOf(piece, at);
    if (at < 0) return false;
    at += piece.length;
  }
  return name.startsWith(first) && name.endsWith(last) && at <= name.length - last.length;
}

async function setting({ context }: Forecast, key: string): Promise<string | undefined> {
  return (await context.repository.run(["config", "--get", key], { accept: [0, 1] })).text || undefined;
}

/** A configured remote, never a URL: the one named, else the one that git would push `branch` to. */
async function remoteFor(forecast: Forecast, name: string | undefined, branch?: string): Promise<Remote> {
  const remotes = (await readRemotes(forecast.context.repository)).filter(
    (remote) => !remote.name.startsWith("-"),
  );
  const find = (wanted: string | undefined): Remote | undefined =>
    remotes.find((remote) => remote.name === wanted);
  if (name !== undefined) return find(name) ?? refuse(`there is no remote ${name}.`);
  for (const key of [`branch.${branch}.pushRemote`, "remote.pushDefault", `branch.${branch}.remote`]) {
    const remote = find(await setting(forecast, key));
    if (remote) return remote;
  }
  return find("origin") ?? remotes[0] ?? refuse("the repository has no remote.");
}

function localBranch(forecast: Forecast, name: string | undefined): [string, Tip] {
  const branch = name ?? forecast.branch ?? refuse("HEAD is on no branch.");
  const tip = forecast.refs.get(HEADS + branch);
  if (!tip || (!tip.commit && tip.planned.length === 0)) refuse(`there is no branch ${branch}.`);
  return [branch, tip];
}

/** What is wrong, if any commit of `revision` that the remote lacks adds or changes a secret-looking file. */
async function leak({ context }: Forecast, revision: string, remote: Remote): Promise<string | undefined> {
  const log = ["log", "-z", "--format=", "--name-only", "--no-renames", "--diff-filter=d", "--cc", "--root"];
  const { fields } = await context.repository.run([...log, revision, "--not", `--remotes=${remote.name}`], {
    paths: [],
  });
  const paths = [...new Set(fields.filter(isSecretPath))];
  return paths.length > 0
    ? `the commits to push hold what looks like a secret: ${nameFiles(paths)}.`
    : undefined;
}

type Push = (signal: AbortSignal) => Promise<void>;

/** Passes a branch through the push guards, and gives its picture and the way to push it. */
async function checkPush(
  forecast: Forecast,
  name: string | undefined,
  remoteName?: string,
): Promise<{ picture: RefPicture; remote: Remote; run: Push }> {
  const [branch, tip] = localBranch(forecast, name);
  const remote = await remoteFor(forecast, remoteName, branch);
  const fault = tip.commit && (await leak(forecast, tip.commit, remote));
  if (fault) refuse(fault);
  const { protectedBranches = [], checklist = [] } = forecast.context.settings.conventions ?? {};
  if ([...ALWAYS_PROTECTED, ...protectedBranches].some((pattern) => matchesGlob(pattern, branch)))
    forecast.confirmations.add(`It pushes to ${branch}, a protected branch.`);
  for (const item of checklist) forecast.confirmations.add(`Before pushing: ${item}`);

  const there = forecast.refs.get(tracking(remote, branch));
  const known = there
    ? [there]
    : [...forecast.refs].flatMap(([ref, other]) => (ref.startsWith(tracking(remote)) ? other : []));
  const picture = await forecast.picture(branch, tip, `${remote.name}/${branch}`, known);
  forecast.refs.set(tracking(remote, branch), tip);
  return {
    picture,
    remote,
    async run(signal) {
      // A merge or cherry-pick earlier in the plan may have brought in more.
      const fault = await leak(forecast, HEADS + branch, remote);
      if (fault) throw new ShijimiError("push-guard", `Not pushed: ${fault}`);
      const follow = (await setting(forecast, `branch.${branch}.merge`)) ? [] : ["--set-upstream"];
      await forecast.git(["push", "--no-follow-tags", ...follow], {
        revisions: [remote.name, `${HEADS}${branch}:${HEADS}${branch}`],
        signal,
      });
    },
  };
}

/** The base of a pull request, as the remotes have it. */
function baseTip(forecast: Forecast, base: string): Tip {
  return forecast.refs.get(forecast.onRemotes(base)[0] ?? "") ?? refuse(`no remote has a branch ${base}.`);
}

interface Proposal {
  readonly branch: string;
  readonly base: string;
  readonly title: string;
  readonly body?: string | undefined;
  readonly draft?: boolean | undefined;
}

const wording = ({ title, body }: Pick<Proposal, "title" | "body">): string =>
  body ? `${title}\n${body}` : title;

/** Opens the branch's pull request, or points the one it has at `base`. Gives its URL. */
async function submit(
  { context: { repository } }: Forecast,
  remote: Remote,
  { branch, base, title, body = "", draft }: Proposal,
  signal: AbortSignal,
): Promise<string> {
  const cwd = repository.root;
  const owner = remote.repository?.split("/")[0];
  const listed = await gh(
    ["pr", "list", `--head=${branch}`, "--json=id,url,baseRefName,headRepositoryOwner"],
    { cwd, signal },
  );
  const all = JSON.parse(listed) as {
    id: string;
    url: string;
    baseRefName: string;
    headRepositoryOwner: { login: string } | null;
  }[];
  // The list includes strangers' forks that have a branch of the same name.
  const open = all.find(
    ({ headRepositoryOwner }) => headRepositoryOwner?.login.toLowerCase() === owner?.toLowerCase(),
  );
  if (open && open.baseRefName !== base) {
    const retarget =
      "mutation Retarget($input: UpdatePullRequestInput!) { updatePullRequest(input: $input) { clientMutationId } }";
    await request({ cwd, host: new URL(open.url).host }, retarget, {
      input: { pullRequestId: open.id, baseRefName: base },
    });
    return `${open.url} (open already; its base was ${open.baseRefName}, and is now ${base})`;
  }
  if (open) return `${open.url} (open already)`;
  const head = owner && (await readRemotes(repository)).length > 1 ? `${owner}:${branch}` : branch;
  const flags = [
    `--head=${head}`,
    `--base=${base}`,
    `--title=${title}`,
    "--body-file=-",
    ...(draft ? ["--draft"] : []),
  ];
  return (await gh(["pr", "create", ...flags], { cwd, input: body, signal })).trim();
}

const PULL_FLAGS = {
  "ff-only": ["--ff-only", "--no-rebase"],
  merge: ["--no-rebase", "--ff", "--no-edit"],
  rebase: ["--rebase"],
};

export const REMOTE_CHECKS: Checks<"fetch" | "pull" | "push" | "open-pr" | "submit-stack"> = {
  async fetch({ remote: name }, forecast) {
    await remoteFor(forecast, name);
    return {
      text: `Fetch from ${name ?? "all remotes"}`,
      run: (signal) =>
        forecast.git(["fetch", "--no-prune", ...(name ? [] : ["--all"])], {
          revisions: name ? [name] : [],
          signal,
        }),
    };
  },

  async pull({ mode = "ff-only" }, forecast) {
    const [branch] = localBranch(forecast, undefined);
    forecast.requireCalm(forecast.staged, mode === "rebase" ? forecast.modified : []);
    const follows = (await setting(forecast, `branch.${branch}.merge`)) ?? forecast.onRemotes(branch)[0];
    if (!follows) refuse(`${branch} follows no remote branch.`);
    forecast.advance(`Pull ${branch}`);
    return {
      text: `Pull ${branch} (${mode})`,
      run: (signal) =>
        forecast.git(["pull", "--no-prune", ...PULL_FLAGS[mode]], { config: PLAIN_HISTORY, signal }),
    };
  },

  async push({ branch, remote }, forecast) {
    const { picture, run } = await checkPush(forecast, branch, remote);
    return { text: `Push ${picture.from} to ${picture.to}`, pictures: [picture], run };
  },

  async "open-pr"(action, forecast) {
    const [branch] = localBranch(forecast, action.branch);
    const remote = await remoteFor(forecast, undefined, branch);
    const pushed = forecast.refs.get(tracking(remote, branch)) ?? refuse(`${branch} must be pushed first.`);
    const picture = await forecast.picture(branch, pushed, action.base, [baseTip(forecast, action.base)]);
    if (picture.total === 0) refuse(`${remote.name}/${branch} has no commit that ${action.base} lacks.`);
    return {
      text: `Open a ${action.draft ? "draft " : ""}pull request from ${branch} into ${action.base}:\n${wording(action)}`,
      pictures: [picture],
      run: (signal) => submit(forecast, remote, { ...action, branch }, signal),
    };
  },

  async "submit-stack"({ base, levels }, forecast) {
    const pictures: RefPicture[] = [];
    const work: { push: Push; remote: Remote; proposal: Proposal }[] = [];
    let below = { name: base, tip: baseTip(forecast, base) };
    for (const level of levels) {
      const [branch, tip] = localBranch(forecast, level.branch);
      const picture = await forecast.picture(branch, tip, below.name, [below.tip]);
      if (picture.total === 0 || branch === base) refuse(`${branch} has no commit that ${below.name} lacks.`);
      const settled = work.length > 0 && tip.planned.length === 0;
      if (settled && (await forecast.picture("", below.tip, "", [tip])).total > 0)
        refuse(`${branch} is not built on ${below.name}.`);
      const { run: push, remote } = await checkPush(forecast, branch);
      pictures.unshift(picture);
      work.push({ push, remote, proposal: { ...level, base: below.name } });
      below = { name: branch, tip };
    }
    return {
      text: [
        `Push and submit a stack on ${base}:`,
        ...levels.map((level) => `${level.branch}: ${wording(level)}`),
      ].join("\n"),
      pictures,
      async run(signal) {
        for (const { push } of work) await push(signal);
        const urls: string[] = [];
        for (const { remote, proposal } of work) urls.push(await submit(forecast, remote, proposal, signal));
        return urls.join("\n");
      },
    };
  },
};
