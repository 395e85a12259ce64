/**
 * The contract that every `EditorHost` must keep, as checks that run under any test runner.
 * @module @shijimi/ide-bridge/testing
 */
export { type HostCheck, hostContract, type HostUnderTest, type StartHost } from "./contract.ts";
