/**
 * The few things that every host needs from the system: real paths, whole writes, and shijimi's folders.
 * @module @shijimi/core/system
 */
export { isRunning } from "./is-running.js";
export { isWithin, realPath } from "./real-path.js";
export { userFolder } from "./user-folder.js";
export { writeWhole } from "./write-whole.js";
