/**
 * Pull requests, unsent comments, AI review and submitting a review, through the GitHub CLI.
 * @module @shijimi/core/review
 */
export { aiReview, type AiReviewOptions, type AiReviewResult, type ReviewPart } from "./ai-review.ts";
export type { CheckLog } from "./check-logs.ts";
export type { NewComment, UnsentComment } from "./comment-store.ts";
export { describePlace } from "./comment-text.ts";
export { gh, GhError, type GhErrorCode, type GhOptions } from "./gh.ts";
export { GitHub, type GitHubOptions, type PullRequestSummary } from "./github.ts";
export type { LineMap } from "./line-map.ts";
export type { FailedCheck, LineSpan, PullRequest, Thread } from "./pull-request.ts";
export type { ReplyOutcome } from "./reply.ts";
export { Review, type ReviewOptions, type SubmitOptions } from "./review.ts";
export type { SubmittedReview, Verdict } from "./submit.ts";
export {
  PullRequestWatcher,
  type PullRequestWatcherEvents,
  type PullRequestWatcherOptions,
} from "./watcher.ts";
