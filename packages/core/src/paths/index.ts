/**
 * Telling whether two paths name one file, or one lies in another, however they are spelled.
 * @module @shijimi/core/paths
 */
export { isWithin, realPath } from "./real-path.js";
