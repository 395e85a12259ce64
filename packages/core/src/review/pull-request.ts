import type { FailingCheck, PullRequestFact } from "../rules/facts.ts";
import { allNodes, type Endpoint, type Page, page, request } from "./api.ts";

/** Lines of one file. They count from 1, as on GitHub, and `end` is included. */
export interface LineSpan {
  /** `before` is the file at the merge base; `after`, at the head. */
  readonly side: "before" | "after";
  readonly start: number;
  readonly end: number;
}

/** A conversation on a pull request. */
export interface Thread {
  readonly id: string;
  /** Relative to the root, with `/`. */
  readonly path: string;
  /** Missing when it is about the whole file, or outdated. */
  readonly lines?: LineSpan | undefined;
  /** The code it was about has changed since. */
  readonly outdated: boolean;
  readonly resolved: boolean;
  /** Oldest first. */
  readonly comments: readonly { readonly author: string; readonly body: string }[];
}

/** A check that failed. */
export interface FailedCheck extends FailingCheck {
  readonly id: string;
  /** The GitHub Actions job, if it is one. Only those have a log on GitHub. */
  readonly job?: number | undefined;
}

/** A pull request as it stood when GitHub was asked. It serves as the `pullRequest` fact as it is. */
export interface PullRequest extends PullRequestFact {
  readonly id: string;
  readonly url: string;
  readonly host: string;
  /** `owner/name` of the repository that it would merge into. */
  readonly repository: string;
  readonly state: "open" | "closed" | "merged";
  readonly description: string;
  readonly headBranch: string;
  readonly baseBranch: string;
  /** The commit of the base branch that GitHub compares it with. */
  readonly base: string;
  /** The signed-in user opened it, and so can neither approve it nor request changes. */
  readonly own: boolean;
  /** Its branch is in another repository, so anyone may have written it. */
  readonly fromFork: boolean;
  readonly failingChecks: readonly FailedCheck[];
  readonly threads: readonly Thread[];
}

const COMMENTS = page("author { login } body state");
const THREADS = page(
  `id path line startLine diffSide startDiffSide subjectType isOutdated isResolved comments(first: 20) ${COMMENTS}`,
);
const CHECKS = page(`
  ... on StatusContext { id name: context state url: targetUrl }
  ... on CheckRun {
    id name conclusion url: detailsUrl databaseId checkSuite { workflowRun { event workflow { name } } }
  }`);
const THREAD_LIST = `reviewThreads(first: 100, after: $after) ${THREADS}`;
const CHECK_LIST = `commits(last: 1) {
  nodes { commit { statusCheckRollup { contexts(first: 100, after: $after) ${CHECKS} } } }
}`;
const PULL_REQUEST = `query PullRequest($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    nameWithOwner
    pullRequest(number: $number) {
      id url title body state headRefName headRefOid baseRefName baseRefOid viewerDidAuthor isCrossRepository
      ${THREAD_LIST} ${CHECK_LIST}
    }
  }
}`;

interface CommentNode {
  author: { login: string } | null;
  body: string;
  state: "PENDING" | "SUBMITTED";
}

interface ThreadNode {
  id: string;
  path: string;
  line: number | null;
  startLine: number | null;
  diffSide: "LEFT" | "RIGHT";
  startDiffSide: "LEFT" | "RIGHT" | null;
  subjectType: "FILE" | "LINE";
  isOutdated: boolean;
  isResolved: boolean;
  comments: Page<CommentNode>;
}

interface CheckNode {
  id: string;
  name: string;
  url: string | null;
  state?: string;
  conclusion?: string | null;
  databaseId?: number;
  checkSuite?: { workflowRun: { event: string; workflow: { name: string } } | null };
}

interface PullRequestNode {
  id: string;
  url: string;
  title: string;
  body: string;
  state: "OPEN" | "CLOSED" | "MERGED";
  headRefName: string;
  headRefOid: string;
  baseRefName: string;
  baseRefOid: string;
  viewerDidAuthor: boolean;
  isCrossRepository: boolean;
  reviewThreads: Page<ThreadNode>;
  commits: { nodes: { commit: { statusCheckRollup: { contexts: Page<CheckNode> } | null } }[] };
}

/** A cancelled check, or one that waits for approval, has no failure to look into. */
const FAILED = /^(ERROR|FAILURE|STARTUP_FAILURE|TIMED_OUT)$/;

function failedChecks(nodes: readonly CheckNode[]): FailedCheck[] {
  // A check that was run again is listed again, under a higher id. Only its last run counts.
  const latest = new Map<string, CheckNode>();
  for (const node of nodes.toSorted((a, b) => (a.databaseId ?? 0) - (b.databaseId ?? 0)))
    latest.set(JSON.stringify([node.name, node.checkSuite]), node);
  return [...latest.values()]
    .filter((node) => FAILED.test(node.state ?? node.conclusion ?? ""))
    .map(({ id, name, url, databaseId, checkSuite }) => ({
      id,
      name,
      ...(url && { url }),
      ...(checkSuite?.workflowRun && { job: databaseId }),
    }));
}

function spanOf({ line, startLine, diffSide, startDiffSide, subjectType }: ThreadNode): LineSpan | undefined {
  if (subjectType === "FILE" || line === null) return undefined;
  const start = (startDiffSide ?? diffSide) === diffSide ? (startLine ?? line) : line;
  return { side: diffSide === "LEFT" ? "before" : "after", start, end: line };
}

/** Reads a pull request with all of its threads and checks: one request, unless a list has more pages. */
export async function readPullRequest(
  endpoint: Endpoint,
  nameWithOwner: string,
  number: number,
): Promise<PullRequest> {
  const [owner, name] = nameWithOwner.split("/");
  const { repository } = await request<{
    repository: { nameWithOwner: string; pullRequest: PullRequestNode };
  }>(endpoint, PULL_REQUEST, { owner, name, number });
  const node = repository.pullRequest;
  const more = async <Node>(type: string, id: string, list: string, after: string | null): Promise<Node> => {
    const query = `query More($id: ID!, $after: String) { node(id: $id) { ... on ${type} { ${list} } } }`;
    return (await request<{ node: Node }>(endpoint, query, { id, after })).node;
  };
  const checksOf = ({ commits }: PullRequestNode): Page<CheckNode> | undefined =>
    commits.nodes[0]?.commit.statusCheckRollup?.contexts;
  const [threadNodes, checkNodes] = await Promise.all([
    allNodes(
      node.reviewThreads,
      async (after) =>
        (await more<PullRequestNode>("PullRequest", node.id, THREAD_LIST, after)).reviewThreads,
    ),
    allNodes(checksOf(node), async (after) =>
      checksOf(await more("PullRequest", node.id, CHECK_LIST, after)),
    ),
  ]);

  const threads: Thread[] = [];
  for (const thread of threadNodes) {
    const list = `comments(first: 100, after: $after) ${COMMENTS}`;
    const all = await allNodes(
      thread.comments,
      async (after) => (await more<ThreadNode>("PullRequestReviewThread", thread.id, list, after)).comments,
    );
    // The viewer's own pending comments are listed too, though nobody else can see them yet.
    const comments = all
      .filter(({ state }) => state !== "PENDING")
      .map(({ author, body }) => ({ author: author?.login ?? "ghost", body }));
    const { id, path, isOutdated: outdated, isResolved: resolved } = thread;
    if (comments.length > 0) threads.push({ id, path, lines: spanOf(thread), outdated, resolved, comments });
  }

  return {
    id: node.id,
    number,
    url: node.url,
    host: endpoint.host,
    repository: repository.nameWithOwner,
    state: node.state.toLowerCase() as PullRequest["state"],
    title: node.title,
    description: node.body,
    headBranch: node.headRefName,
    head: node.headRefOid,
    baseBranch: node.baseRefName,
    base: node.baseRefOid,
    own: node.viewerDidAuthor,
    fromFork: node.isCrossRepository,
    failingChecks: failedChecks(checkNodes),
    threads,
    unresolvedThreads: threads.filter(({ resolved }) => !resolved).map(({ id }) => id),
  };
}
