import { errorCode, plural, ShijimiError } from "@shijimi/core";
import { type GitHub, type PullRequest, Review } from "@shijimi/core/review";
import type { App } from "../app/app.ts";
import { isAtWork } from "../diff/attention.ts";
import { showDiff } from "../diff/open.ts";
import { languageService } from "../lsp/feature.ts";
import { choose } from "../widgets/confirm.ts";
import { pick } from "../widgets/picker.ts";
import { livePullRequest } from "./feature.ts";
import { ReviewSession } from "./session.ts";

/** The branch's own or, if it has none, the one that the user picks. */
async function find(app: App, github: GitHub): Promise<PullRequest | undefined> {
  const current = await github.currentPullRequest().catch((error: unknown) => {
    if (errorCode(error) !== "detached-head") throw error;
  });
  if (current) return current;
  const open = await github.openPullRequests();
  if (open.length === 0) throw new ShijimiError("no-pull-request", "There is no open pull request");
  const choices = open.map(({ number, title, author }) => ({
    value: number,
    label: `#${number} ${title}`,
    detail: author,
  }));
  app.say("This branch has no pull request");
  const number = await pick(app, { title: "Open pull requests", choices });
  return number === undefined ? undefined : github.pullRequest(number);
}

/** Offers to bring the pull request's commits into the working tree. Returns what to show, if anything. */
async function bringHere(
  app: App,
  github: GitHub,
  pullRequest: PullRequest,
): Promise<"files" | "pull-request" | undefined> {
  const { number, headBranch, fromFork, own } = pullRequest;
  // After a local rebase, the files here are the newer ones.
  const ours =
    app.suggestions.facts.pullRequest?.number === number ||
    (!fromFork && app.suggestions.facts.branch?.name === headBranch);
  const distrust = app.trusted && fromFork && !own;
  const detail = [
    ours ? "It has commits that this branch lacks." : `Its branch, ${headBranch}, is not checked out.`,
    ...(distrust ? ["It comes from someone's fork, so the workspace will stop being trusted."] : []),
  ];
  const answers = { y: "check it out", s: ours ? "show the files as they are" : "just show it" };
  app.say("");
  const answer = await choose(app, `Check out #${number}?`, detail.join("\n"), answers);
  if (answer === "s") return ours ? "files" : "pull-request";
  if (answer !== "y") return undefined;
  if (app.editor.buffers.some(({ dirty, path }) => dirty && path !== undefined))
    throw new ShijimiError("unsaved", `Save or discard your unsaved edits before checking out #${number}`);
  // First, so that no language server or agent gets to run a stranger's code.
  if (distrust) {
    await app.commands.parse("untrust")?.command.run(app, { argument: "", count: 1 });
    await languageService.current(app)?.restart();
  }
  await github.checkout(pullRequest).finally(() => app.emit("workspace-changed"));
  return "pull-request";
}

/** Opens diff mode on a pull request. */
export async function showReview(app: App, pullRequest: PullRequest): Promise<void> {
  const live = await livePullRequest(app);
  const { github, known } = live;
  const review = await Review.open({ repository: github.repository, pullRequest });
  // The branch of one that is merged or closed may be gone.
  const settled = pullRequest.state !== "open" || (await review.isCheckedOut());
  const shown = settled ? "pull-request" : await bringHere(app, github, pullRequest);
  if (!shown) return;
  // If this fails, the next submit tries again and says why.
  const earlier = await review.recover().catch(() => undefined);
  const session = new ReviewSession(app, github, review, shown === "files");
  session.view = await showDiff(app, session);
  live.onChange = (newer, askedAt) =>
    session.view && newer.id === pullRequest.id && app.background(session.update(newer, askedAt));
  if (live.known && live.known !== known) live.onChange(live.known, performance.now());
  app.suggestions.update({ reviewing: pullRequest.number });
  const open = pullRequest.unresolvedThreads.length;
  if (earlier) app.say(`Your interrupted review had gone through: ${earlier.url}`);
  else if (open > 0) app.say(`${plural(open, "unresolved thread")}; ]n and [n go from one to the next`);
  else app.say("");
}

/** `:pr` and `:pr 12`. */
export async function openReview(app: App, argument = ""): Promise<void> {
  const number = /^#?([1-9]\d{0,8})$/.exec(argument)?.[1];
  if (argument && !number)
    throw new ShijimiError("bad-argument", `"${argument}" is not a number. Try :pr 12`);
  const live = await livePullRequest(app);
  app.say("Asking GitHub…");
  // What is known shows at once, and is then brought up to date. Just after a checkout it is another branch's.
  const { known } = live;
  const ready = known && known.head === (await live.github.repository.commit("HEAD")) ? known : undefined;
  const pullRequest = number
    ? await live.github.pullRequest(Number(number))
    : (ready ?? (await find(app, live.github)));
  if (pullRequest) await showReview(app, pullRequest);
  live.refresh();
}

/** Shows a pull request that the agent has just opened, unless that would interrupt. */
export async function offerReview(app: App): Promise<void> {
  const pullRequest = await (await livePullRequest(app)).github.currentPullRequest();
  if (!pullRequest) app.say("No pull request was opened");
  else if (isAtWork(app) || app.typing || app.layout.pane === "bottom")
    app.say(`#${pullRequest.number} is open; Space g shows it`);
  else await showReview(app, pullRequest);
}
