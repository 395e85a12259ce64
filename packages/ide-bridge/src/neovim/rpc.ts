import { readFile } from "node:fs/promises";
import { connect } from "node:net";
import { type Duplex, PassThrough } from "node:stream";
import { errorMessage, ShijimiError } from "@shijimi/core";
import type { NeovimClient } from "neovim";
import { asset } from "../paths.ts";

/** The script uses `getregion` and 'winfixbuf', which came with 0.10. */
const OLDEST_API_LEVEL = 12;
const SCRIPTS = ["neovim-host.lua", "neovim-diffs.lua"];
const TOO_OLD = "shijimi needs Neovim 0.10 or later";
const CALL = "local module, name = ...; return package.loaded[module][name](select(3, ...))";

const ignore = (): void => {};
/** Without a logger of ours, the client library takes over `console`. */
const logger = { level: "error", info: ignore, warn: ignore, error: ignore, debug: ignore } as never;

interface Listeners {
  /** The arguments of a `send` in the script. */
  notified(message: unknown[]): void;
  closed(): void;
}

/** Calls into the Lua scripts of shell/. Unlike the client library's, its calls settle when Neovim goes away. */
export class Rpc {
  readonly #ready: Promise<{ client: NeovimClient; module: string }>;
  readonly #pending = new Set<(error: Error) => void>();
  readonly #listeners: Listeners;
  #stream: Duplex | undefined;
  #failure: Error | undefined;

  constructor(socket: string | Promise<Duplex>, listeners: Listeners) {
    this.#listeners = listeners;
    this.#ready = this.#attach(socket);
    this.#ready.catch((error) => this.close(errorMessage(error)));
  }

  call<Result>(name: string, ...args: unknown[]): Promise<Result> {
    return this.#settled(async ({ client, module }) => {
      const plain = JSON.parse(JSON.stringify([module, name, ...args])) as never[]; // Lua has no `undefined`.
      return ((await client.lua(CALL, plain)) ?? undefined) as Result;
    });
  }

  /** Whether it waits for a key, as at a prompt or after `g`. Any other call would be held until then. */
  isBlocked(): Promise<boolean> {
    return this.#settled(async ({ client }) => (await client.mode).blocking);
  }

  close(why = "The connection to Neovim has ended"): void {
    if (this.#failure) return;
    this.#failure = new ShijimiError("neovim-gone", why);
    this.#stream?.destroy();
    for (const reject of this.#pending) reject(this.#failure);
    this.#listeners.closed();
  }

  #settled<Result>(
    work: (link: { client: NeovimClient; module: string }) => Promise<Result>,
  ): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.#failure) return reject(this.#failure);
      this.#pending.add(reject);
      void this.#ready
        .then(work)
        .then(resolve, (cause) => {
          // What follows the first line is Lua's stack.
          const message = errorMessage(cause).split("\nstack traceback")[0];
          reject(new ShijimiError("neovim-refused", `Neovim: ${message}`, { cause }));
        })
        .finally(() => this.#pending.delete(reject));
    });
  }

  async #attach(socket: string | Promise<Duplex>): Promise<{ client: NeovimClient; module: string }> {
    const stream = (this.#stream = typeof socket === "string" ? connect(socket) : await socket);
    stream.on("error", (error: Error) => this.close(`Cannot reach Neovim: ${error.message}`));
    stream.on("close", () => this.close());
    if (this.#failure) stream.destroy();
    const [{ attach }, ...scripts] = await Promise.all([
      import("neovim"),
      ...SCRIPTS.map((name) => readFile(asset(name), "utf8")),
    ]);

    // The library leaves a reader's error unhandled, so it reads from one that has none.
    const reader = stream.pipe(new PassThrough(), { end: false });
    const client = attach({ reader, writer: stream, options: { logger } });
    client.on("notification", (method: string, message: unknown[]) => {
      if (method === "shijimi") this.#listeners.notified(message);
    });
    const [channel, { version }] = (await client.apiInfo) as [number, { version: { api_level: number } }];
    if (version.api_level < OLDEST_API_LEVEL) {
      await client.errWriteLine(TOO_OLD);
      throw new Error(TOO_OLD);
    }
    for (const script of scripts) await client.lua(script, [channel]);
    return { client, module: `shijimi.${channel}` };
  }
}
