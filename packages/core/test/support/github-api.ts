// The GraphQL side of the mock GitHub: as much of the API as shijimi and `gh pr` use, with GitHub's refusals.
import { readFileSync } from "node:fs";
import { buildSchema, graphql } from "graphql";
import { git } from "./sandbox.ts";

const SCHEMA = new URL("../../../../node_modules/@octokit/graphql-schema/schema.graphql", import.meta.url);
const PAGE_LIMIT = 100;
const BODY_LIMIT = 65_536;
let schema;

function fail(message, type = "UNPROCESSABLE") {
  throw Object.assign(new Error(message), { type });
}

function page(items, { first, last, after }, view = (item) => item) {
  if (!((first ?? last) <= PAGE_LIMIT)) fail("You must provide a `first` or `last` value of at most 100");
  const start = last ? Math.max(0, items.length - last) : Number(after ?? 0);
  const end = start + (first ?? last);
  const pageInfo = { hasNextPage: end < items.length, endCursor: `${end}` };
  return { nodes: items.slice(start, end).map(view), totalCount: items.length, pageInfo };
}

const user = (login) => login && { __typename: "User", id: `U_${login}`, login, name: login };

/** Copies the head into the base repository, as GitHub does, and returns it. */
function headCommit({ repository, from, head, number }) {
  git(repository.path, "fetch", "-q", from.path, `+refs/heads/${head}:refs/pull/${number}/head`);
  return git(repository.path, "rev-parse", `refs/pull/${number}/head`);
}

/** Whether git's own hunks hold the lines of a new thread. */
function inDiff({ pullRequest, commit }, { path, line, startLine, side, subjectType }) {
  const range = `${pullRequest.base}...${commit}`;
  const patch = git(pullRequest.repository.path, "-c", "core.quotePath=false", "diff", "-M", range);
  const file = patch.split(/^diff --git /m).find((part) => part.split("\n")[0].endsWith(` b/${path}`));
  if (!file) fail("Path could not be resolved");
  if (subjectType === "FILE") return true;
  return [...file.matchAll(/^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))?/gm)].some((hunk) => {
    const [start, count = 1] = side === "LEFT" ? hunk.slice(1, 3) : hunk.slice(3);
    return (startLine ?? line) >= +start && line < +start + +count;
  });
}

function api(github) {
  const find = (list, id) =>
    list.find((item) => item.id === id) ??
    fail(`Could not resolve to a node with the global id of '${id}'`, "NOT_FOUND");
  const reviews = () => github.pullRequests.flatMap((pullRequest) => pullRequest.reviews);
  const threads = () => github.pullRequests.flatMap((pullRequest) => pullRequest.threads);
  const checks = () => github.pullRequests.flatMap((pullRequest) => pullRequest.checks);
  const pending = (id) => {
    const review = find(reviews(), id);
    return review.state === "PENDING" ? review : fail("The review is not pending");
  };

  const viewRepository = (repository) => ({
    __typename: "Repository",
    id: repository.id,
    databaseId: Number(repository.id.slice(2)),
    name: repository.name.split("/")[1],
    nameWithOwner: repository.name,
    owner: user(repository.name.split("/")[0]),
    url: `https://github.com/${repository.name}`,
    sshUrl: `git@github.com:${repository.name}.git`,
    parent: () => repository.parent && viewRepository(repository.parent),
    defaultBranchRef: { name: "main" },
    viewerPermission: "WRITE",
    ...{ hasIssuesEnabled: true, hasWikiEnabled: false, isPrivate: false },
    ...{ mergeCommitAllowed: true, rebaseMergeAllowed: true, squashMergeAllowed: true },
    pullRequest: ({ number }) =>
      viewPullRequest(
        repository.pullRequests.find((pullRequest) => pullRequest.number === number) ??
          fail(`Could not resolve to a PullRequest with the number of ${number}.`, "NOT_FOUND"),
      ),
    pullRequests: ({ headRefName, states, ...paging }) => {
      const matches = ({ head, state }) =>
        (headRefName ?? head) === head && (states?.includes(state) ?? true);
      return page(repository.pullRequests.filter(matches).reverse(), paging, viewPullRequest);
    },
  });

  const viewPullRequest = (pullRequest) => ({
    ...pullRequest,
    __typename: "PullRequest",
    url: `https://github.com/${pullRequest.repository.name}/pull/${pullRequest.number}`,
    author: user(pullRequest.author),
    viewerDidAuthor: pullRequest.author === github.viewer,
    isDraft: pullRequest.draft ?? false,
    isCrossRepository: pullRequest.from !== pullRequest.repository,
    maintainerCanModify: false,
    repository: () => viewRepository(pullRequest.repository),
    headRepository: () => pullRequest.from && viewRepository(pullRequest.from),
    headRepositoryOwner: user(pullRequest.from?.name.split("/")[0]),
    headRefName: pullRequest.head,
    headRefOid: () => headCommit(pullRequest),
    baseRefName: pullRequest.base,
    baseRefOid: () =>
      pullRequest.baseCommit ?? git(pullRequest.repository.path, "rev-parse", pullRequest.base),
    reviewThreads: (paging) => page(pullRequest.threads, paging, viewThread),
    reviews: ({ states, ...paging }) =>
      page(
        pullRequest.reviews.filter(({ state }) => states?.includes(state) ?? true),
        paging,
        viewReview,
      ),
    commits: (paging) => {
      const rollup = { contexts: (paging) => page(pullRequest.checks, paging, viewCheck) };
      return page([{ commit: { statusCheckRollup: pullRequest.checks.length ? rollup : null } }], paging);
    },
  });

  const viewCheck = (check) => {
    check.id ??= github.id("C");
    if (check.context) return { __typename: "StatusContext", ...check };
    check.job ??= Number(check.id.slice(2));
    return {
      ...check,
      __typename: "CheckRun",
      databaseId: check.job,
      detailsUrl: `https://ci.example.com/${check.job}`,
      annotations: (paging) => page(check.annotations ?? [], paging),
      checkSuite: { workflowRun: check.app ? null : { event: "pull_request", workflow: { name: "CI" } } },
    };
  };

  const viewThread = (thread) => ({
    ...{ isResolved: false, isOutdated: false, diffSide: thread.side ?? "RIGHT", originalLine: thread.line },
    subjectType: thread.line || thread.isOutdated ? "LINE" : "FILE",
    ...thread,
    __typename: "PullRequestReviewThread",
    id: (thread.id ??= github.id("T")),
    comments: (paging) =>
      page(thread.comments, paging, (comment) => ({
        state: "SUBMITTED",
        ...comment,
        author: user(comment.author),
      })),
  });

  const viewReview = (review) => ({
    ...review,
    __typename: "PullRequestReview",
    url: `${viewPullRequest(review.pullRequest).url}#${review.id}`,
    viewerDidAuthor: true,
    comments: (paging) => page(review.threads, paging),
  });

  const resolver = (isResolved) => (args) => ({
    thread: viewThread(Object.assign(find(threads(), args.input.threadId), { isResolved })),
  });

  return {
    viewer: user(github.viewer),
    repository: ({ owner, name }) =>
      viewRepository(
        github.repositories.get(`${owner}/${name}`.toLowerCase()) ??
          fail(`Could not resolve to a Repository with the name '${owner}/${name}'.`, "NOT_FOUND"),
      ),
    node: ({ id }) => {
      const kinds = { PR: [github.pullRequests, viewPullRequest], T: [threads(), viewThread] };
      const [list, view] = { ...kinds, C: [checks(), viewCheck], V: [reviews(), viewReview] }[
        id.split("_")[0]
      ];
      return view(find(list, id));
    },

    createPullRequest: ({ input: { repositoryId, baseRefName: base, headRefName, title, body, draft } }) => {
      const repository = find([...github.repositories.values()], repositoryId).name;
      const [head, owner] = headRefName.split(":").reverse();
      const from = owner ? `${owner}/${repository.split("/")[1]}` : repository;
      if (!git(github.repositories.get(from).path, "branch", "--list", head))
        fail("Head ref must be a branch");
      const fields = { repository, from, head, base, title, body: body ?? "", draft, author: github.viewer };
      return { pullRequest: viewPullRequest(github.openPullRequest(fields)) };
    },
    updatePullRequest: ({ input: { pullRequestId, baseRefName } }) => {
      const pullRequest = find(github.pullRequests, pullRequestId);
      pullRequest.base = baseRefName ?? pullRequest.base;
      return { pullRequest: viewPullRequest(pullRequest) };
    },
    addPullRequestReview: ({ input: { pullRequestId, commitOID } }) => {
      const pullRequest = find(github.pullRequests, pullRequestId);
      if (pullRequest.reviews.some(({ state }) => state === "PENDING"))
        fail("User can only have one pending review per pull request");
      const commit = commitOID ?? headCommit(pullRequest);
      const review = { id: github.id("V"), state: "PENDING", body: "", threads: [], commit, pullRequest };
      pullRequest.reviews.push(review);
      return { pullRequestReview: viewReview(review) };
    },
    addPullRequestReviewThread: ({ input: { pullRequestReviewId, ...input } }) => {
      const review = pending(pullRequestReviewId);
      if (input.body.length > BODY_LIMIT) fail("Body is too long (maximum is 65536 characters)");
      // GitHub reports no error for a line outside the diff: it just makes no thread.
      if (!inDiff(review, input) || github.declines(input)) return { thread: null };
      review.threads.push(input);
      return { thread: { id: github.id("T") } };
    },
    submitPullRequestReview: ({ input: { pullRequestReviewId, event, body } }) => {
      const review = pending(pullRequestReviewId);
      if (event !== "COMMENT" && review.pullRequest.author === github.viewer)
        fail("Can not approve or request changes on your own pull request");
      if (event !== "APPROVE" && !body && review.threads.length === 0) fail("You need to leave a comment");
      review.state = { APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED", COMMENT: "COMMENTED" }[
        event
      ];
      review.body = body ?? "";
      for (const thread of review.threads)
        review.pullRequest.threads.push({
          ...thread,
          comments: [{ author: github.viewer, body: thread.body }],
        });
      return { pullRequestReview: viewReview(review) };
    },
    deletePullRequestReview: ({ input: { pullRequestReviewId } }) => {
      const review = pending(pullRequestReviewId);
      review.pullRequest.reviews.splice(review.pullRequest.reviews.indexOf(review), 1);
      return { pullRequestReview: viewReview(review) };
    },
    addPullRequestReviewThreadReply: ({ input: { pullRequestReviewThreadId, body } }) => {
      const state = reviews().some((review) => review.state === "PENDING") ? "PENDING" : "SUBMITTED";
      find(threads(), pullRequestReviewThreadId).comments.push({ author: github.viewer, body, state });
      return { comment: { id: github.id("M"), state } };
    },
    resolveReviewThread: resolver(true),
    unresolveReviewThread: resolver(false),
  };
}

export async function execute(github, { query, variables }) {
  schema ??= buildSchema(readFileSync(SCHEMA, "utf8"), { assumeValid: true });
  const result = await graphql({ schema, source: query, variableValues: variables, rootValue: api(github) });
  const errors = result.errors?.map(({ message, path, originalError }) => ({
    type: originalError?.type,
    path,
    message,
  }));
  return { data: result.data, errors };
}
