/**
 * Git for editors: one safe runner, repository facts and their watcher, diffs and checkpoints.
 * @module @shijimi/core/git
 */
export { type ChangedFile, type ChangeSet, type FileDiff, revertEdits } from "./changes.ts";
export {
  type Checkpoint,
  CheckpointStore,
  type CheckpointStoreOptions,
  type Recording,
  type UndoOptions,
  type UndoResult,
  type WriteResult,
} from "./checkpoints/store.ts";
export { type FileContent, type FileEdit, type FileMode, readContent } from "./edits.ts";
export { type RepositoryFacts, repositoryFacts } from "./facts.ts";
export { type Abortable, Repository, type RepositoryOptions } from "./repository.ts";
export { type GitOptions, type GitResult, runGit } from "./run.ts";
export type { Hunk } from "./sequence-diff.ts";
export {
  applyHunks,
  type ChangedWords,
  changedWords,
  countLines,
  diffText,
  type TextDiff,
  type WordRange,
} from "./text-diff.ts";
export { RepositoryWatcher, type RepositoryWatcherEvents, type RepositoryWatcherOptions } from "./watcher.ts";
export { workingChanges, type WorkingChangesOptions } from "./working-changes.ts";
