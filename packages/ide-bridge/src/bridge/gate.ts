// Who may connect, and on which port. Nothing heavy is loaded until a request has passed here.
import { timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { type IncomingMessage, type Server, STATUS_CODES } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { errorCode } from "@shijimi/core";
import { workspaceHash } from "../paths.ts";

/** Below the ports that systems hand to outgoing connections, so ours is still free after a restart. */
const PORTS = { first: 10_000, count: 22_000 };
/** How many neighbouring ports a workspace tries before it takes any. */
const PORT_TRIES = 16;

/**
 * Listens on loopback. A workspace gets the same port each time, because Claude Code reconnects only
 * there, and terminals that outlive the editor have it in their environment.
 */
export async function listen(server: Server, root: string): Promise<number> {
  const home = parseInt(workspaceHash(root), 16);
  for (let attempt = 0; ; attempt++) {
    const port = attempt < PORT_TRIES ? PORTS.first + ((home + attempt) % PORTS.count) : 0;
    try {
      await once(server.listen(port, "127.0.0.1"), "listening");
      return (server.address() as AddressInfo).port;
    } catch (error) {
      if (port === 0 || !["EADDRINUSE", "EACCES"].includes(errorCode(error) ?? "")) throw error;
    }
  }
}

/** The HTTP status that refuses this request, if any. Only browsers send `Origin`. */
export function refusal({ headers }: IncomingMessage, token: string): number | undefined {
  if (headers.origin !== undefined || headers["sec-websocket-origin"] !== undefined) return 403;
  const given = Buffer.from(String(headers["x-claude-code-ide-authorization"] ?? ""));
  const wanted = Buffer.from(token);
  return given.length === wanted.length && timingSafeEqual(given, wanted) ? undefined : 401;
}

export function refuse(socket: Duplex, status: number): void {
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`;
  socket.end(head, () => socket.destroy());
}
