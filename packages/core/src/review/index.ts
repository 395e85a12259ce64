/**
 * Pull requests, unsent comments and submitting a review, through the GitHub CLI.
 * @module @shijimi/core/review
 */
export { gh, GhError, type GhErrorCode, type GhOptions } from "./gh.js";
