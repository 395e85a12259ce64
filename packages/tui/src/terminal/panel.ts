import { plural, ShijimiError } from "@shijimi/core";
import type { TerminalNotification } from "@shijimi/shell-integration";
import type {
  Terminal,
  TerminalClient,
  TerminalExit,
  TerminalOptions,
} from "@shijimi/shell-integration/terminal";
import type { App } from "../app/app.ts";
import type { View } from "../app/view.ts";
import type { Key, Mouse } from "../screen/input.ts";
import { keyHints, type Line, look, span } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";
import { copyText } from "../widgets/clipboard.ts";
import { confirm } from "../widgets/confirm.ts";
import { pick } from "../widgets/picker.ts";
import { scrollKey } from "../widgets/scroll-keys.ts";
import { baseOptions, installShj, openClient } from "./client.ts";
import { CompletionMenu } from "./completion-menu.ts";
import { TerminalFacts } from "./facts.ts";
import { announce } from "./notifications.ts";
import { drawTabs, type TabTarget } from "./tabs.ts";
import { Viewport } from "./viewport.ts";

/** A program for {@link TerminalPanel.run}. `environment` is laid over a new terminal's. */
export interface TerminalProgram {
  readonly name: string;
  readonly command: string;
  readonly args?: readonly string[] | undefined;
  readonly environment?: Readonly<Record<string, string>> | undefined;
}

/** The bottom panel: this workspace's terminals, one a tab. */
export class TerminalPanel implements View {
  readonly typing = true;
  readonly #app: App;
  readonly #client: TerminalClient;
  readonly #viewports = new Map<string, Viewport>();
  /** Every terminal that has had a tab, so that its notifications outlast it. */
  readonly #known = new Set<string>();
  readonly #menu: CompletionMenu;
  readonly #facts: TerminalFacts;
  #current: Viewport | undefined;
  /** The terminal that was last told it has the focus. */
  #attended: Terminal | undefined;
  /** The height to go back to after maximising. */
  #share: number;
  #size = { columns: 80, rows: 24 };
  #targets: (TabTarget | undefined)[] = [];

  private constructor(app: App, client: TerminalClient) {
    this.#app = app;
    this.#client = client;
    this.#share = app.layout.bottomShare;
    this.#menu = new CompletionMenu(app);
    this.#facts = new TerminalFacts(app);
    client.on("change", () => this.#sync()).on("error", (error) => app.report(error));
    let wasOffline = false;
    client.on("state", (state) => {
      // The window may have been resized while the link was down.
      if (state === "connected") this.#current?.rest();
      if (state === "connected" && wasOffline && this.#current && !this.#current.terminal.info.exit)
        app.say("Reconnected");
      wasOffline = this.#offline;
      this.#sync();
    });
    client.on(
      "notification",
      (one) => this.#viewports.has(one.terminalId) && announce(app, one, this.#attended?.info.id),
    );
    client.on("lost", (infos) =>
      app.say(`The terminal daemon died, and ${plural(infos.length, "terminal")} with it.`, "error"),
    );
    app.on("window-focus", () => this.#attend());
    app.onQuit(() => client.close());
    app.statusLine.items.add(() => {
      const unread = this.notifications.filter(({ read }) => !read).length;
      return unread > 0 ? [span(`${plural(unread, "notification")} (Space n)`, look.warning)] : undefined;
    });
    this.#sync();
  }

  static async open(app: App): Promise<TerminalPanel> {
    return new TerminalPanel(app, await openClient());
  }

  get client(): TerminalClient {
    return this.#client;
  }

  get current(): Viewport | undefined {
    return this.#current;
  }

  get visible(): boolean {
    return this.#app.layout.bottom === this;
  }

  get notifications(): TerminalNotification[] {
    return this.#client.notifications.filter(({ terminalId }) => this.#known.has(terminalId));
  }

  get #offline(): boolean {
    return this.#client.state === "reconnecting" || this.#client.state === "disconnected";
  }

  get mode(): string {
    return this.#current?.browsing ? "SCROLL" : "TERM";
  }

  get contexts(): string[] {
    if (this.#current?.browsing) return ["scrollback", "terminal", "menu"];
    if (this.#offline) return ["terminal-offline", "terminal"];
    const ended = this.#current?.terminal.info.exit ? ["terminal-ended"] : [];
    return [...ended, ...(this.#current?.alternate ? [] : ["terminal-prompt"]), "terminal"];
  }

  get hints(): Line {
    const exit = this.#current?.terminal.info.exit;
    if (this.#current?.browsing)
      return keyHints(["j k", "scroll"], ["/", "search"], ["[ ]", "prompts"], ["Esc", "back"]);
    if (this.#offline)
      return keyHints(["Enter", "Reconnect"], ["Alt+N", "new terminal"], ["Alt+T", "editor"]);
    if (exit)
      return [
        span(`Exited with code ${exit.exitCode}.  `),
        ...keyHints(["Enter", "close"], ["Alt+T", "editor"]),
      ];
    if (this.#menu.open) return keyHints(["↑↓", "choose"], ["Tab", "insert"], ["Esc", "close"]);
    const tabs = this.#viewports.size > 1 ? [["Ctrl+PgUp/PgDn", "tabs"] as const] : [];
    return keyHints(["Alt+T", "editor"], ["Alt+I", "agent"], ["Alt+N", "new tab"], ...tabs, ["F1", "more"]);
  }

  /** Shows the terminals that this workspace had when the editor was last open. */
  async restore(): Promise<void> {
    if (!this.#current) return;
    this.#app.layout.showBottom(this);
    await installShj();
  }

  async toggle(): Promise<void> {
    if (this.visible && this.#app.layout.pane === "bottom") this.#app.layout.focus("main");
    else await this.focus();
  }

  /** Gives the current terminal the keyboard, starting one if there is none. */
  async focus(): Promise<Viewport> {
    if (this.#client.state === "idle") await this.#client.reconnect();
    if (!this.#current) return this.create({});
    this.goTo(this.#current.terminal.info.id);
    return this.#current;
  }

  hide(): void {
    this.#current?.rest();
    this.#app.layout.showBottom(undefined);
    this.#attend();
  }

  /** Gives the panel all the height there is, or takes that back. */
  async maximise(): Promise<void> {
    const { layout } = this.#app;
    await this.focus();
    [layout.bottomShare, this.#share] =
      layout.bottomShare < 1 ? [1, layout.bottomShare] : [this.#share, this.#share];
  }

  goTo(id: string): void {
    const viewport = this.#viewports.get(id);
    if (!viewport) throw new ShijimiError("no-terminal", "That terminal has been closed.");
    this.#select(viewport);
    this.#app.layout.showBottom(this);
    this.#app.layout.focus("bottom");
  }

  step(by: number): void {
    const ids = [...this.#viewports.keys()];
    this.goTo(ids.at((ids.indexOf(this.#current!.terminal.info.id) + by) % ids.length)!);
  }

  /** Opens a tab and gives it the keyboard. */
  async create(
    options: TerminalOptions,
    variables: Readonly<Record<string, string>> = {},
  ): Promise<Viewport> {
    const app = this.#app;
    app.layout.showBottom(this);
    app.paint(); // To learn the size, so that the first prompt is drawn for it.
    try {
      const base = await baseOptions(
        app.settings.terminal,
        { ...(await app.environment()), ...variables },
        (error) => app.report(error),
      );
      const theme = app.display.light ? "light" : "dark";
      const terminal = await this.#client.create({
        ...base,
        ...this.#size,
        theme,
        cwd: app.root,
        workspace: app.root,
        ...options,
      });
      const viewport = this.#viewports.get(terminal.info.id) ?? new Viewport(app, terminal);
      this.goTo(terminal.info.id);
      return viewport;
    } finally {
      if (!this.#current) this.hide();
    }
  }

  /** Runs a program in a new tab and tells how it ended. The tab stays only if it failed. */
  async run({ name, command, args = [], environment }: TerminalProgram): Promise<TerminalExit> {
    const { terminal } = await this.create({ name, command, args }, environment);
    const exit =
      terminal.info.exit ?? (await new Promise<TerminalExit>((resolve) => terminal.once("exit", resolve)));
    if (exit.exitCode === 0) await terminal.close();
    return exit;
  }

  /** See `pasteIntoTerminal`. */
  async insert(text: string): Promise<void> {
    const before = this.#current;
    const viewport = await (before?.terminal.info.exit ? this.create({}) : this.focus());
    if (viewport !== before) await viewport.started();
    this.#send({ type: "paste", text, inert: true });
  }

  async closeCurrent(): Promise<void> {
    const { terminal } = this.#current!;
    const { program, busy } = terminal.info;
    if (
      !busy ||
      (await confirm(
        this.#app,
        "Close the terminal?",
        `${program} is still running in it, and will be ended.`,
      ))
    )
      this.#app.background(terminal.close());
  }

  reconnect(): void {
    this.#app.background(this.#client.reconnect());
  }

  draw(surface: Surface, focused: boolean): void {
    const { layout } = this.#app;
    // Maximised, it would hide the text that has just got the keyboard.
    if (layout.bottomShare === 1 && layout.pane === "main") {
      layout.bottomShare = this.#share;
      this.#app.redraw();
    }
    const body = surface.area(0, 1);
    this.#size = { columns: Math.max(2, body.width), rows: Math.max(1, body.height) };
    const unread = new Set(
      this.notifications.filter(({ read }) => !read).map(({ terminalId }) => terminalId),
    );
    const tabs = [...this.#viewports].map(([id, viewport]) => {
      return { info: viewport.terminal.info, current: viewport === this.#current, unread: unread.has(id) };
    });
    const state =
      this.#client.state === "reconnecting"
        ? span("Reconnecting… ", look.warning)
        : span("Disconnected ", look.error);
    this.#targets = drawTabs(surface.area(0, 0, Infinity, 1), tabs, focused, this.#offline ? [state] : []);
    this.#current?.draw(body, focused && !this.#offline);
    if (focused && this.#menu.open) this.#app.layout.popup = this.#menu;
    else if (this.#app.layout.popup === this.#menu) this.#app.layout.popup = undefined;
    this.#attend();
  }

  async key(key: Key): Promise<void> {
    const viewport = this.#current;
    if (!viewport) return;
    if (viewport.browsing) {
      const name = key.name.replace(/^Shift\+Page/, "Page");
      viewport.scroll(scrollKey(name, this.#size.rows) ?? 0);
    } else if (!(await this.#menu.key(key, viewport.terminal)))
      this.#send({ type: "key", sequence: key.raw });
  }

  paste(text: string): void {
    this.#menu.close();
    this.#send({ type: "paste", text });
  }

  async mouse(event: Mouse): Promise<void> {
    if (event.action === "press") this.#menu.close();
    if (event.y !== 0 || event.action !== "press") return this.#current?.mouse({ ...event, y: event.y - 1 });
    const target = this.#targets[event.x];
    if (target === "new") await this.create({});
    else if (target === "menu") await this.#showMenu();
    else if (target) this.goTo(target.id);
  }

  async #showMenu(): Promise<void> {
    const app = this.#app;
    const choices = app.commands.all
      .filter(
        (command) =>
          /^(term |notifications)/.test(command.names?.[0] ?? "") && (command.available?.(app) ?? true),
      )
      .map((command) => ({ value: command, label: command.title, detail: command.keys?.menu?.[0] }));
    await (await pick(app, { title: "Terminal", choices }))?.run(app, { argument: "", count: 1 });
  }

  #send(input: Parameters<Terminal["send"]>[0]): void {
    this.#current?.follow();
    if (this.#current?.terminal.send(input) === false && this.#offline)
      this.#app.say(
        "The terminal is not connected, so that was not sent. Enter tries to reconnect.",
        "warning",
      );
  }

  #select(viewport: Viewport | undefined): void {
    if (viewport === this.#current) return;
    this.#current?.rest();
    this.#current = viewport;
    this.#menu.close();
  }

  /** Matches the tabs to the daemon's terminals. */
  #sync(): void {
    const ours = this.#client.terminals.filter(({ info }) => info.workspace === this.#app.root);
    for (const [id, viewport] of this.#viewports) {
      if (ours.includes(viewport.terminal)) continue;
      viewport.rest();
      this.#viewports.delete(id);
    }
    for (const terminal of ours.filter(({ info }) => !this.#viewports.has(info.id))) {
      this.#viewports.set(terminal.info.id, new Viewport(this.#app, terminal));
      this.#known.add(terminal.info.id);
      terminal.on("command", () => this.#app.emit("workspace-changed"));
      terminal.on("error", (error) => this.#app.say(error.message, "error"));
      terminal.on("copy", (text) => terminal === this.#attended && copyText(this.#app, text, "the terminal"));
    }
    if (!this.#current || !ours.includes(this.#current.terminal)) {
      const closed = this.#current;
      this.#select([...this.#viewports.values()].at(-1));
      if (closed && !this.#current) this.hide();
    }
    if (this.#current) this.#app.background(this.#menu.update(this.#current.terminal));
    this.#attend();
    this.#app.redraw();
  }

  /** Acts on where the user is looking: the facts, focus reports, and reading notifications. */
  #attend(): void {
    const shown = this.visible ? this.#current?.terminal : undefined;
    const infos = [...this.#viewports.values()].map(({ terminal }) => terminal.info);
    this.#facts.update(infos, shown?.info.id);
    const attended = this.#app.layout.pane === "bottom" && this.#app.windowFocused ? shown : undefined;
    if (attended !== this.#attended) {
      this.#attended?.send({ type: "focus", focused: false });
      attended?.send({ type: "focus", focused: true });
      this.#attended = attended;
    }
    const id = attended?.info.id;
    if (this.notifications.some(({ terminalId, read }) => terminalId === id && !read))
      this.#client.markRead(id);
  }
}
