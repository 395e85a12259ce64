import { basename } from "node:path";
import type { ChangeSet, Text } from "@codemirror/state";
import { type Diagnostic, type Position, ShijimiError } from "@shijimi/core";
import { isWithin } from "@shijimi/core/system";
import { EventEmitter } from "eventemitter3";
import {
  findPrograms,
  handles,
  programNames,
  projectRoot,
  type ServerKind,
  type ServerProgram,
} from "./catalog.ts";
import { LanguageClient } from "./client.ts";
import type { Place } from "./convert.ts";
import { DiskChanges } from "./disk-changes.ts";

/** A server that keeps crashing is started again this often, unless it ran for `HEALTHY_MS` in between. */
const MAX_RESTARTS = 3;
const HEALTHY_MS = 10 * 60_000;
/** In UTF-16 units. A larger file is generated, and would stall a server for every other file. */
const MAX_FILE_LENGTH = 8 * 2 ** 20;

export interface LanguageServersOptions {
  readonly root: string;
  readonly kinds: readonly ServerKind[];
}

export interface LanguageServersEvents {
  /** Everything that all servers now report of one file. */
  diagnostics: [path: string, diagnostics: Diagnostic[]];
  /** Something the user should know: a crash, or a server's own complaint. */
  problem: [text: string];
}

/** A server for one project, through its restarts. */
interface Server {
  readonly kind: ServerKind;
  /** The one in use, then those to try if it does not start. */
  readonly programs: ServerProgram[];
  readonly root: string;
  disk?: DiskChanges;
  client?: LanguageClient | undefined;
  restarts: number;
}

/** Starts a server when a file needs it, and keeps each told of its files. Make one only for a trusted workspace. */
export class LanguageServers extends EventEmitter<LanguageServersEvents> {
  readonly #options: LanguageServersOptions;
  readonly #servers: Server[] = [];
  readonly #files = new Map<
    string,
    { text: Text; readonly languageId: string; readonly servers: readonly Server[] }
  >();
  /** Files outside the workspace start nothing, but stay with the server that led to them. */
  readonly #leads = new Map<string, Server>();
  #closed = false;

  constructor(options: LanguageServersOptions) {
    super();
    this.#options = options;
  }

  openFile(path: string, text: Text, languageId: string): void {
    if (this.#closed || this.#files.has(path)) return;
    const servers = text.length > MAX_FILE_LENGTH ? [] : this.#serversFor(path);
    this.#files.set(path, { text, languageId, servers });
    for (const { client } of servers) client?.open(path, text, languageId);
  }

  changeFile(path: string, changes: ChangeSet, text: Text): void {
    const file = this.#files.get(path);
    if (!file) return;
    file.text = text;
    for (const { client } of file.servers) client?.change(path, changes, text);
  }

  saveFile(path: string): void {
    for (const { client } of this.#files.get(path)?.servers ?? []) client?.save(path);
  }

  closeFile(path: string): void {
    for (const { client } of this.#files.get(path)?.servers ?? []) client?.close(path);
    this.#files.delete(path);
  }

  /** Something else may have written to the workspace. */
  async checkDisk(): Promise<void> {
    await Promise.all(
      this.#servers.map(async ({ client, disk }) => client?.filesChanged((await disk?.take()) ?? [])),
    );
  }

  /** What the servers say of a place, as Markdown. Empty if nothing. */
  async hover(path: string, position: Position): Promise<string> {
    const texts = await this.#ask(path, (client) => client.hover(path, position));
    return texts.filter(Boolean).join("\n\n");
  }

  async definition(path: string, position: Position): Promise<Place[]> {
    const found = await this.#ask(path, async (client, server) => {
      const places = await client.definition(path, position);
      for (const place of places) this.#leads.set(place.path, server);
      return places;
    });
    return found.find((places) => places.length > 0) ?? [];
  }

  /** Ends every server, which withdraws their diagnostics. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#servers.map(async ({ client }) => client?.stop()));
  }

  /** The answers that came. One server's failure hides no other's answer. */
  async #ask<Answer>(
    path: string,
    ask: (client: LanguageClient, server: Server) => Promise<Answer>,
  ): Promise<Answer[]> {
    const servers = this.#files.get(path)?.servers ?? [];
    const results = await Promise.allSettled(
      servers.flatMap((server) => (server.client ? ask(server.client, server) : [])),
    );
    const answers = results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
    if (answers.length > 0) return answers;
    if (results[0]?.status === "rejected") throw results[0].reason;
    throw new ShijimiError("no-language-server", this.#whyNone(path));
  }

  #whyNone(path: string): string {
    const file = this.#files.get(path);
    const kind = this.#options.kinds.find((candidate) => handles(candidate, path));
    if (!kind) return "No language server is set up for this kind of file";
    if (file?.servers.length) return "The language server has stopped; :lsp-restart starts it again";
    if (!isWithin(this.#options.root, path)) return "Language servers start only for files in the workspace";
    if (file && file.text.length > MAX_FILE_LENGTH) return "This file is too large for a language server";
    return `${programNames(kind)} is not on PATH. ${kind.install ? `Run \`${kind.install}\`` : "Install it"}, then :lsp-restart`;
  }

  #serversFor(path: string): Server[] {
    const { root: workspace, kinds } = this.#options;
    if (!isWithin(workspace, path)) return [this.#leads.get(path) ?? []].flat();
    return kinds.flatMap((kind) => {
      if (!handles(kind, path)) return [];
      const root = projectRoot(kind, workspace, path);
      const running = this.#servers.find((server) => server.kind === kind && server.root === root);
      if (running) return running;
      const programs = findPrograms(kind);
      if (programs.length === 0) return [];
      const server: Server = { kind, programs, root, restarts: 0 };
      this.#servers.push(server);
      this.#start(server);
      return server;
    });
  }

  /** `passedOver` says why the programs tried before did not start. */
  #start(server: Server, passedOver = ""): void {
    const { kind, programs, root } = server;
    const { command, args = [], watches } = programs[0]!;
    const name = basename(command);
    if (!watches) server.disk ??= new DiskChanges(kind, root);
    const startedAt = Date.now();
    const client = (server.client = new LanguageClient({
      kind,
      program: [command, ...args],
      root,
      onDiagnostics: (path) =>
        this.emit(
          "diagnostics",
          path,
          this.#servers.flatMap((each) => each.client?.diagnostics(path) ?? []),
        ),
      onMessage: (text) => this.emit("problem", `${name}: ${text}`),
    }));
    for (const [path, { text, languageId, servers }] of this.#files)
      if (servers.includes(server)) client.open(path, text, languageId);

    void client.ended.then(({ reason, started }) => {
      server.client = undefined;
      if (this.#closed) return;
      if (!started && programs.length > 1) {
        programs.shift();
        return this.#start(server, `${passedOver}; nor did ${name} (${reason})`);
      }
      if (Date.now() - startedAt > HEALTHY_MS) server.restarts = 0;
      if (started && server.restarts++ < MAX_RESTARTS) {
        this.emit("problem", `${name} crashed and was restarted (${reason})`);
        return this.#start(server);
      }
      const what = started ? `crashed ${MAX_RESTARTS + 1} times` : "did not start";
      this.emit(
        "problem",
        `${name} ${what}; :lsp-restart tries again (${reason})${started ? "" : passedOver}`,
      );
    });
  }
}
