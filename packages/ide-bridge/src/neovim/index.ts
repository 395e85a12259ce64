/**
 * Neovim as an `EditorHost`, with no plugin.
 * @module @shijimi/ide-bridge/neovim
 */
export { NeovimHost, type NeovimHostEvents, type NeovimHostOptions } from "./host.ts";
export { runNeovim, type RunNeovimOptions } from "./run.ts";
