/**
 * Git for editors: one safe runner, repository facts and their watcher, diffs and checkpoints.
 * @module @shijimi/core/git
 */
export { type ChangedFile, type ChangeSet, type FileDiff, revertEdits } from "./changes.js";
export {
  type Checkpoint,
  CheckpointStore,
  type CheckpointStoreOptions,
  type Recording,
  type UndoOptions,
  type UndoResult,
  type WriteResult,
} from "./checkpoints/store.js";
export { type FileContent, type FileEdit, type FileMode, readContent } from "./edits.js";
export { type RepositoryFacts, repositoryFacts } from "./facts.js";
export { type Abortable, Repository, type RepositoryOptions } from "./repository.js";
export { type GitOptions, type GitResult, runGit } from "./run.js";
export type { Hunk } from "./sequence-diff.js";
export {
  applyHunks,
  type ChangedWords,
  changedWords,
  countLines,
  diffText,
  type TextDiff,
  type WordRange,
} from "./text-diff.js";
export { RepositoryWatcher, type RepositoryWatcherEvents, type RepositoryWatcherOptions } from "./watcher.js";
export { workingChanges, type WorkingChangesOptions } from "./working-changes.js";
