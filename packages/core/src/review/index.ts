/**
 * Pull requests, unsent comments, AI review and submitting a review, through the GitHub CLI.
 * @module @shijimi/core/review
 */
export { aiReview, type AiReviewOptions, type AiReviewResult, type ReviewPart } from "./ai-review.js";
export type { CheckLog } from "./check-logs.js";
export type { NewComment, UnsentComment } from "./comment-store.js";
export { describePlace } from "./comment-text.js";
export { gh, GhError, type GhErrorCode, type GhOptions } from "./gh.js";
export { GitHub, type GitHubOptions, type PullRequestSummary } from "./github.js";
export type { LineMap } from "./line-map.js";
export type { FailedCheck, LineSpan, PullRequest, Thread } from "./pull-request.js";
export type { ReplyOutcome } from "./reply.js";
export { Review, type ReviewOptions, type SubmitOptions } from "./review.js";
export type { SubmittedReview, Verdict } from "./submit.js";
export {
  PullRequestWatcher,
  type PullRequestWatcherEvents,
  type PullRequestWatcherOptions,
} from "./watcher.js";
