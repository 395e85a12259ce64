// Tests must leave no daemon behind.
import { daemonSocket, TerminalClient } from "@shijimi/shell-integration/terminal";

/** Ends the daemon that programs with this environment use, and its terminals. It is fine if none runs. */
export async function stopDaemon(environment = process.env) {
  const client = await TerminalClient.open({ socket: daemonSocket(environment), heartbeatMs: 10_000 });
  await client.stopDaemon().finally(() => client.close());
}
