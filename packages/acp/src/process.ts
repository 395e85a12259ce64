/**
 * Child processes that never outlive this one, for agents and for any other server on standard input and output.
 * @module @shijimi/acp/process
 */
export { type Exit, type RunningProgram, startProgram } from "./wire/process.ts";
