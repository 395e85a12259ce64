/**
 * The few things that every host needs from the system: real paths, whole writes, and shijimi's folders.
 * @module @shijimi/core/system
 */
export { checkFolder } from "./check-folder.ts";
export { isRunning } from "./is-running.ts";
export { isWithin, realPath } from "./real-path.ts";
export { userFolder } from "./user-folder.ts";
export { writeWhole } from "./write-whole.ts";
