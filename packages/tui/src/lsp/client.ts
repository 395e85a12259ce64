import { basename } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { ChangeSet, Text } from "@codemirror/state";
import { type RunningProgram, startProgram } from "@shijimi/acp/process";
import { type Diagnostic, errorMessage, type Position, ShijimiError } from "@shijimi/core";
import * as lsp from "vscode-languageserver-protocol/node";
import type { ServerKind } from "./catalog.ts";
import {
  contentChanges,
  hoverText,
  pathOf,
  type Place,
  toDiagnostics,
  toPlaces,
  uriOf,
  wireText,
} from "./convert.ts";

/** Edits are sent when typing pauses for this long, so that half a word is neither checked nor marked. */
const SYNC_MS = 150;
const INITIALIZE_MS = 60_000;
const REQUEST_MS = 15_000;
/** A server that is still loading cancels a pull, and wants to be asked again. */
const PULL_AGAIN_MS = 500;
const SHUTDOWN_MS = 500;

const CAPABILITIES: lsp.ClientCapabilities = {
  general: { positionEncodings: ["utf-16"] },
  workspace: { configuration: true, workspaceFolders: true, diagnostics: { refreshSupport: true } },
  textDocument: {
    synchronization: { didSave: true },
    publishDiagnostics: {},
    diagnostic: {},
    hover: { contentFormat: ["markdown", "plaintext"] },
    definition: { linkSupport: true },
  },
};

export interface ClientOptions {
  readonly kind: ServerKind;
  readonly program: readonly string[];
  readonly root: string;
  /** The server has spoken of a file, if only to say that it is still clean. The IDE bridge waits for that. */
  readonly onDiagnostics: (path: string) => void;
  readonly onMessage: (text: string) => void;
}

interface Document {
  readonly languageId: string;
  /** What the server has. Unset until it is told of the file. */
  sent?: Text;
  text: Text;
  /** From `sent` to `text`. */
  changes?: ChangeSet | undefined;
  version: number;
  saved?: boolean;
  pull?: lsp.CancellationTokenSource;
}

async function within<T>(work: Promise<T>, limit: number, complaint: string): Promise<T> {
  const late = Promise.withResolvers<never>();
  using _timer = setTimeout(() => late.reject(new ShijimiError("server-timeout", complaint)), limit);
  return await Promise.race([work, late.promise]);
}

/** The line of a server's log that most likely says why it ended, after a colon. */
function lastWords(stderr: string): string {
  const lines = stderr.split("\n");
  return (
    stderr && `: ${lines.findLast((line) => /^\s*(\w*error|panic|fatal)\b/i.test(line)) ?? lines.at(-1)}`
  );
}

/** One run of one language server. Files may be opened and changed at once; it is told when it is ready. */
export class LanguageClient {
  /** Says how it ended, and whether it had answered `initialize`. By then its diagnostics are withdrawn. */
  readonly ended: Promise<{ reason: string; started: boolean }>;
  readonly #options: ClientOptions;
  readonly #process: RunningProgram;
  readonly #connection: lsp.ProtocolConnection;
  readonly #ready: Promise<void>;
  readonly #documents = new Map<string, Document>();
  /** Kept apart, since a server may do both and report different things each way. */
  readonly #pushed = new Map<string, Diagnostic[]>();
  readonly #pulled = new Map<string, Diagnostic[]>();
  #capabilities: lsp.ServerCapabilities | undefined;
  #timer: NodeJS.Timeout | undefined;
  #syncing: Promise<void> = Promise.resolve();
  #fault: string | undefined;

  constructor(options: ClientOptions) {
    const { kind, program, root } = (this.#options = options);
    this.#process = startProgram(program, {
      cwd: root,
      environment: { ...process.env, ...kind.environment },
    });
    this.#connection = lsp.createProtocolConnection(this.#process.output, this.#process.input);
    this.#listen();
    this.#ready = this.#initialize().catch((error: unknown) => this.#giveUp(errorMessage(error)));
    this.ended = this.#process.exited.then(({ how, stderr }) => {
      const reason = (this.#fault ??= how + lastWords(stderr));
      clearTimeout(this.#timer);
      this.#connection.dispose();
      for (const store of [this.#pushed, this.#pulled])
        for (const path of store.keys()) this.#report(store, path, []);
      return { reason, started: this.#capabilities !== undefined };
    });
  }

  diagnostics(path: string): Diagnostic[] {
    return [...(this.#pushed.get(path) ?? []), ...(this.#pulled.get(path) ?? [])];
  }

  open(path: string, text: Text, languageId: string): void {
    this.#documents.set(path, { languageId: this.#options.kind.languageId ?? languageId, text, version: 0 });
    void this.#sync();
  }

  change(path: string, changes: ChangeSet, text: Text): void {
    const document = this.#documents.get(path);
    if (!document) return;
    document.text = text;
    if (document.sent) document.changes = document.changes?.compose(changes) ?? changes;
    this.#timer = this.#timer?.refresh() ?? setTimeout(() => void this.#sync(), SYNC_MS);
  }

  save(path: string): void {
    const document = this.#documents.get(path);
    if (document) document.saved = true;
    void this.#sync();
  }

  close(path: string): void {
    const document = this.#documents.get(path);
    this.#documents.delete(path);
    document?.pull?.cancel();
    if (this.#pulled.has(path)) this.#report(this.#pulled, path, []);
    if (document?.sent) void this.#notify("textDocument/didClose", { textDocument: { uri: uriOf(path) } });
  }

  /** Files changed on disk. */
  async filesChanged(changes: readonly lsp.FileEvent[]): Promise<void> {
    await this.#ready;
    if (changes.length > 0) await this.#notify("workspace/didChangeWatchedFiles", { changes });
    this.#pullAll();
  }

  /** Markdown, empty if there is nothing to say. */
  async hover(path: string, position: Position): Promise<string> {
    return hoverText(await this.#ask("hoverProvider", "textDocument/hover", path, position));
  }

  async definition(path: string, position: Position): Promise<Place[]> {
    return toPlaces(await this.#ask("definitionProvider", "textDocument/definition", path, position));
  }

  /** Asks it to leave, then makes it. */
  async stop(): Promise<void> {
    if (this.#capabilities && this.#fault === undefined) {
      const leave = async (): Promise<void> => {
        await this.#connection.sendRequest("shutdown");
        await this.#connection.sendNotification("exit");
      };
      await within(leave(), SHUTDOWN_MS, "").catch(() => {});
    }
    await this.#process.end();
    await this.ended;
  }

  #listen(): void {
    const { kind, root, onMessage } = this.#options;
    const connection = this.#connection;
    const setting = (section = ""): unknown =>
      section
        .split(".")
        .filter(Boolean)
        .reduce<unknown>((table, key) => (table as Record<string, unknown> | undefined)?.[key], kind.options);
    const show = ({ type, message }: lsp.ShowMessageParams): null => {
      if (type === lsp.MessageType.Error) onMessage(String(message));
      return null;
    };
    connection.onNotification(lsp.PublishDiagnosticsNotification.type, ({ uri, diagnostics }) => {
      const path = pathOf(uri);
      if (path !== undefined) this.#report(this.#pushed, path, diagnostics);
    });
    connection.onNotification(lsp.ShowMessageNotification.type, (message) => void show(message));
    connection.onRequest(lsp.ShowMessageRequest.type, show);
    connection.onRequest(lsp.ConfigurationRequest.type, ({ items }) =>
      items.map(({ section }) => setting(section) ?? null),
    );
    connection.onRequest(lsp.WorkspaceFoldersRequest.type, () => [
      { uri: uriOf(root), name: basename(root) },
    ]);
    connection.onRequest(lsp.DiagnosticRefreshRequest.type, () => this.#pullAll());
    // Some servers ask these whatever we declare, and stop if refused.
    for (const method of [
      "client/registerCapability",
      "client/unregisterCapability",
      "window/workDoneProgress/create",
    ])
      connection.onRequest(method, () => null);
    // A failed write has its message. It means the server is going, and its exit says more.
    connection.onError(([error, message]) => {
      if (!message && !("code" in error))
        this.#giveUp(`it broke the protocol (${error.message.split("\n")[0]})`);
    });
    connection.listen();
  }

  async #initialize(): Promise<void> {
    const { kind, root } = this.#options;
    const request = this.#connection.sendRequest(lsp.InitializeRequest.type, {
      processId: process.pid,
      clientInfo: { name: "shijimi" },
      rootUri: uriOf(root),
      workspaceFolders: [{ uri: uriOf(root), name: basename(root) }],
      capabilities: CAPABILITIES,
      initializationOptions: kind.options,
    });
    const answer = await within(
      request,
      INITIALIZE_MS,
      `it was not ready after ${INITIALIZE_MS / 1000} seconds`,
    ).catch((error: unknown) => {
      if ((error as { code?: unknown }).code !== lsp.ErrorCodes.MessageWriteError) throw error;
      void this.#process.end();
    });
    if (!answer || this.#fault !== undefined) return;
    this.#capabilities = answer.capabilities ?? {};
    await this.#notify("initialized", {});
    await this.#notify("workspace/didChangeConfiguration", { settings: kind.options ?? {} });
  }

  #giveUp(fault: string): void {
    this.#fault ??= fault;
    void this.#process.end();
  }

  /** A write fails only when the server is gone, which `ended` reports. */
  async #notify(method: string, params: object): Promise<void> {
    try {
      await this.#connection.sendNotification(method, params);
    } catch {
      void this.#process.end();
    }
  }

  /** One at a time: while a busy server reads nothing, edits merge here and do not pile up. */
  #sync(): Promise<void> {
    this.#syncing = Promise.all([this.#syncing, this.#ready]).then(async () => {
      clearTimeout(this.#timer);
      this.#timer = undefined;
      if (!this.#capabilities || this.#fault !== undefined) return;
      const writes = [...this.#documents].flatMap(([path, document]) => this.#send(path, document));
      await Promise.all(writes);
      // An edit to one file can break another, and some servers look only at saved files.
      if (writes.length > 0) this.#pullAll();
    });
    return this.#syncing;
  }

  #send(path: string, document: Document): Promise<void>[] {
    const sync = this.#capabilities?.textDocumentSync;
    const { change, save } = typeof sync === "object" && sync ? sync : { change: sync, save: true };
    const { languageId, sent, text, changes, saved } = document;
    if (sent && !changes && !saved) return [];
    Object.assign(document, { sent: text, changes: undefined, saved: false });
    const textDocument = { uri: uriOf(path), version: ++document.version };
    const writes: Promise<void>[] = [];
    if (!sent) {
      const item = { ...textDocument, languageId, text: wireText(text) };
      writes.push(this.#notify("textDocument/didOpen", { textDocument: item }));
    } else if (changes && change) {
      const incremental = change === lsp.TextDocumentSyncKind.Incremental;
      const events = incremental ? contentChanges(sent, changes, text) : [{ text: wireText(text) }];
      writes.push(this.#notify("textDocument/didChange", { textDocument, contentChanges: events }));
    }
    if (saved && save) {
      const content = save !== true && save.includeText && { text: wireText(text) };
      writes.push(
        this.#notify("textDocument/didSave", { textDocument: { uri: textDocument.uri }, ...content }),
      );
    }
    return writes;
  }

  #pullAll(): void {
    if (!this.#capabilities?.diagnosticProvider) return;
    for (const [path, document] of this.#documents) if (document.sent) void this.#pull(path, document);
  }

  /** A failed pull leaves the last answer standing; the next edit or refresh asks again. */
  async #pull(path: string, document: Document): Promise<void> {
    document.pull?.cancel();
    const { token } = (document.pull = new lsp.CancellationTokenSource());
    const identifier = this.#capabilities?.diagnosticProvider?.identifier;
    const params = { textDocument: { uri: uriOf(path) }, identifier };
    try {
      const report = await this.#connection.sendRequest(lsp.DocumentDiagnosticRequest.type, params, token);
      if (!token.isCancellationRequested && report.kind === "full")
        this.#report(this.#pulled, path, report.items);
    } catch (error) {
      const { code, data } = error as lsp.ResponseError<lsp.DiagnosticServerCancellationData | undefined>;
      if (code !== lsp.LSPErrorCodes.ServerCancelled || data?.retriggerRequest === false) return;
      await delay(PULL_AGAIN_MS, undefined, { ref: false });
      if (!token.isCancellationRequested) void this.#pull(path, document);
    }
  }

  #report(store: Map<string, Diagnostic[]>, path: string, items: readonly lsp.Diagnostic[]): void {
    if (items.length > 0) store.set(path, toDiagnostics(path, items));
    else store.delete(path);
    this.#options.onDiagnostics(path);
  }

  async #ask<Result>(
    provider: "hoverProvider" | "definitionProvider",
    method: string,
    path: string,
    position: Position,
  ): Promise<Result | null> {
    const ask = async (): Promise<Result | null> => {
      await this.#sync();
      if (!this.#capabilities?.[provider] || this.#fault !== undefined) return null;
      return this.#connection.sendRequest(method, { textDocument: { uri: uriOf(path) }, position });
    };
    const name = basename(this.#options.program[0] ?? "");
    return within(
      ask(),
      REQUEST_MS,
      `${name} did not answer in ${REQUEST_MS / 1000} seconds; :lsp-restart restarts it`,
    );
  }
}
