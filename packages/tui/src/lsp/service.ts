import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { plural } from "@shijimi/core";
import { isWithin } from "@shijimi/core/system";
import type { App } from "../app/app.ts";
import type { TextBuffer } from "../editor/buffer.ts";
import { type Line, look, span } from "../screen/style.ts";
import { findPrograms, handles, serverKinds, type ServerKind } from "./catalog.ts";
import type { LanguageServers } from "./servers.ts";

/** A check of a whole project reports file by file. The total is worked out once for this many milliseconds of that. */
const GATHER_MS = 20;

/** Ties language servers to one editor: its buffers go in, their diagnostics come out, and trust gates it all. */
export class LanguageService {
  readonly #app: App;
  /** The path under which the servers know each buffer. Saving can give a buffer another. */
  readonly #told = new Map<TextBuffer, string>();
  #kinds: readonly ServerKind[];
  #servers: LanguageServers | undefined;
  #work: Promise<unknown> = Promise.resolve();
  #gathering: NodeJS.Timeout | undefined;
  #count: Line | undefined;
  #closed = false;

  constructor(app: App) {
    this.#app = app;
    this.#kinds = serverKinds(app.settings["language-servers"]);
    const update = (): void => app.background(this.#queue(() => this.#update(false)));
    app.editor
      .on("opened", update)
      .on("closed", update)
      .on("changed", (buffer, changes) => {
        const path = this.#told.get(buffer);
        if (path !== undefined) this.#servers?.changeFile(path, changes, buffer.doc);
      })
      .on("saved", (buffer) => {
        if (buffer.path !== undefined && buffer.path === this.#told.get(buffer))
          this.#servers?.saveFile(buffer.path);
        else update();
      });
    app
      .on("trust", () => app.background(this.restart()))
      .on("settings", () => {
        if (!isDeepStrictEqual(this.#kinds, serverKinds(app.settings["language-servers"])))
          app.background(this.restart());
      })
      .on("workspace-changed", () => app.background(this.#servers?.checkDisk()))
      .on("window-focus", (focused) => focused && app.background(this.#servers?.checkDisk()))
      .on("diagnostics", () => (this.#gathering ??= setTimeout(() => this.#publish(), GATHER_MS)));
    app.statusLine.items.add(() => this.#count);
    app.onQuit(() => {
      this.#closed = true;
      return this.#servers?.close();
    });
    update();
  }

  /** The servers, told of every open file. `undefined` while the workspace is not trusted. */
  async servers(): Promise<LanguageServers | undefined> {
    await this.#queue(() => this.#update(true));
    return this.#servers;
  }

  /** Ends every server, and starts those that the open files need now. */
  restart(): Promise<void> {
    return this.#queue(async () => {
      const old = this.#servers;
      this.#servers = undefined;
      this.#told.clear();
      await old?.close();
      this.#kinds = serverKinds(this.#app.settings["language-servers"]);
      await this.#update(false);
    });
  }

  #queue(step: () => Promise<void>): Promise<void> {
    const done = this.#work.then(step);
    this.#work = done.catch(() => undefined);
    return done;
  }

  /** The protocol's code loads only when a server is to start, or `anyway`. */
  async #update(anyway: boolean): Promise<void> {
    const app = this.#app;
    const paths = app.editor.buffers.flatMap(({ path }) =>
      path !== undefined && isWithin(app.root, path) ? path : [],
    );
    const wanted = this.#servers
      ? []
      : this.#kinds
          .filter((kind) => paths.some((path) => handles(kind, path)))
          .flatMap((kind) => findPrograms(kind)[0]?.command ?? []);
    app.holdBack("lsp", app.trusted ? [] : wanted.map((program) => basename(program)));
    if (!this.#servers && (anyway || wanted.length > 0) && app.trusted) {
      const { LanguageServers } = await import("./servers.ts");
      this.#servers = new LanguageServers({ root: app.root, kinds: this.#kinds })
        .on("diagnostics", (path, diagnostics) => app.diagnostics.set(path, diagnostics))
        .on("problem", (text) => app.say(text, "warning"));
    }
    if (!this.#servers || !app.trusted || this.#closed) return;

    for (const [buffer, path] of this.#told) {
      if (buffer.path === path && app.editor.buffers.includes(buffer)) continue;
      this.#told.delete(buffer);
      this.#servers.closeFile(path);
    }
    for (const buffer of app.editor.buffers) {
      if (buffer.path === undefined || this.#told.has(buffer)) continue;
      this.#told.set(buffer, buffer.path);
      this.#servers.openFile(buffer.path, buffer.doc, buffer.languageId);
    }
  }

  #publish(): void {
    this.#gathering = undefined;
    const diagnostics = this.#app.diagnostics.get();
    const count = (wanted: "error" | "warning"): number =>
      diagnostics.filter(({ severity }) => severity === wanted).length;
    const worst = count("error") > 0 ? "error" : "warning";
    this.#count = count(worst) > 0 ? [span(plural(count(worst), worst), look[worst])] : undefined;
    this.#app.suggestions.update({ diagnostics });
    this.#app.redraw();
  }
}
