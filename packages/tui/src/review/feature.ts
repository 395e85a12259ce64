import type { Verdict } from "@shijimi/core/review";
import type { App } from "../app/app.ts";
import { type Command, type Feature, lazy } from "../app/feature.ts";
import { currentDiff } from "../diff/feature.ts";
import { repositoryWatcher } from "../repository/feature.ts";
import type { ReviewSession } from "./session.ts";

export const livePullRequest = lazy(async (app) => {
  const [{ LivePullRequest }, git] = await Promise.all([import("./live.ts"), repositoryWatcher(app)]);
  return new LivePullRequest(app, git);
});

const opening = (): Promise<typeof import("./open.ts")> => import("./open.ts");
const comments = (): Promise<typeof import("./comments.ts")> => import("./comments.ts");
const turns = (): Promise<typeof import("./turns.ts")> => import("./turns.ts");

/** The review that diff mode shows, if it shows one. */
function currentReview(app: App): ReviewSession | undefined {
  const source = currentDiff(app)?.source;
  return source?.context === "review" ? (source as ReviewSession) : undefined;
}

/** A command of the review on screen. */
function inReview(title: string, keys: string, run: (app: App, session: ReviewSession) => unknown): Command {
  return {
    title,
    keys: { review: [keys] },
    available: (app) => app.layout.main === currentReview(app)?.view,
    run: (app) => run(app, currentReview(app)!),
  };
}

/** A command of the thread or comment under the cursor. Elsewhere its key is diff mode's. */
function onRemark(title: string, key: string, action: "answer" | "settle"): Command {
  return {
    ...inReview(title, key, async (app, session) =>
      (await comments())[action](app, session, session.remark!),
    ),
    available: (app) => currentReview(app)?.remark !== undefined,
  };
}

function verdict(title: string, key: string, kind: Verdict): Command {
  return inReview(title, `Space v ${key}`, async (app, session) =>
    (await comments()).submit(app, session, kind),
  );
}

export const reviewFeature: Feature = {
  title: "Review",
  commands: [
    {
      title: "Review a pull request",
      names: ["pr"],
      argument: "[number]",
      keys: { menu: ["Space g"] },
      run: async (app, { argument }) => (await opening()).openReview(app, argument),
    },
    {
      title: "Ask GitHub again about the pull request",
      names: ["pr-refresh"],
      async run(app) {
        const live = await livePullRequest(app);
        live.refresh();
        app.background((currentReview(app)?.refresh() ?? live.current()).then(() => app.say("Up to date")));
      },
    },
    inReview("Comment on the lines", "Space v c", async (app, session) =>
      (await comments()).addComment(app, session, "lines"),
    ),
    inReview("Comment on the file", "Space v C", async (app, session) =>
      (await comments()).addComment(app, session, "file"),
    ),
    onRemark("Edit the comment, or reply to the thread", "Enter", "answer"),
    onRemark("Delete the comment, or resolve or reopen the thread", "x", "settle"),
    inReview("List the comments", "Space v l", async (app, session) =>
      (await comments()).listRemarks(app, session),
    ),
    verdict("Submit the review: approve", "A", "approve"),
    verdict("Submit the review: request changes", "R", "request-changes"),
    verdict("Submit the review: comment", "S", "comment"),
    inReview("Give the unsent comments to the agent", "Space v a", async (app, session) =>
      app.background((await turns()).sendToAgent(app, session)),
    ),
    inReview("Have AI review the pull request", "Space v i", async (app, session) =>
      app.background((await turns()).reviewWithAi(app, session)),
    ),
  ],
  actions: {
    "create-pr": async (app, { data }) => (await turns()).createPullRequest(app, data),
    "review-pr": async (app) => (await opening()).openReview(app),
    async "ai-review"(app) {
      const session = currentReview(app);
      if (session) await (await turns()).reviewWithAi(app, session);
    },
    "investigate-checks": async (app) => (await turns()).investigateChecks(app),
    "address-comments": async (app) => (await turns()).addressThreads(app),
  },
  async start(app) {
    // The repository feature reports a watcher that cannot open.
    await livePullRequest(app).catch(() => undefined);
  },
};
