import { mkdir, realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { ShijimiError } from "@shijimi/core";
import { checkFolder, userFolder, writeWhole } from "@shijimi/core/system";
import which from "which";
import { findMount, mounted, ownFolders } from "./mount.ts";
import type { Access, AgentProfile, AgentLaunch } from "./profiles/profile.ts";
import type { Client, Connection } from "./wire/connection.ts";
import {
  type AgentCommand,
  type RunningProgram,
  type AgentStreams,
  startProgram,
  startStreams,
} from "./wire/process.ts";
import type { Answers } from "./wire/schemas.ts";

/** What holds an agent to its access. */
export interface Guard {
  readonly access: Access;
  /** Its profile, a read-only mount, or nothing but the agent's good manners. */
  readonly by: "profile" | "mount" | "none";
  /** A few words for the user: "asks first". */
  readonly summary: string;
}

/** An agent that has answered `initialize`. */
export interface Started {
  readonly connection: Connection;
  readonly hello: Answers["initialize"];
  readonly profile: AgentProfile | undefined;
  readonly guard: Guard;
  readonly trusted: boolean;
  /** The parameters that open a session. */
  readonly session: { readonly cwd: string };
}

/** Long enough for `npx` to fetch an agent. */
const START_TIMEOUT_MS = 120_000;
const PROTOCOL_VERSION = 1;

const SUMMARIES: Record<Access, Partial<Record<Guard["by"], string>>> = {
  ask: { profile: "asks first", none: "no profile: may not ask" },
  own: {},
  "read-only": { profile: "read-only", mount: "read-only mount", none: "read-only not enforced" },
  "no-tools": { profile: "no tools" },
};

/** Starts the configured agent under the right guard. */
export class Launcher {
  readonly agent: AgentCommand | AgentStreams;
  readonly root: string;
  readonly profiles: readonly AgentProfile[];
  /** A guess from the command until the agent has said who it is. */
  profile: AgentProfile | undefined;
  hello: Answers["initialize"] | undefined;
  trusted = false;
  /** The way the user signed in, for an agent that forgets it when it ends. */
  signedInBy: string | undefined;
  /** The profile whose program the command names. */
  readonly #named: AgentProfile | undefined;
  /** Each process, and the end of the tidying after it. */
  readonly #running = new Map<RunningProgram, Promise<unknown>>();

  constructor(agent: AgentCommand | AgentStreams, root: string, profiles: readonly AgentProfile[]) {
    this.agent = agent;
    this.root = root;
    this.profiles = profiles;
    const words = typeof agent === "function" ? [] : [basename(agent.command), ...(agent.args ?? [])];
    this.profile = this.#named = profiles.find(({ program }) =>
      words.some((word) => program?.pattern.test(word)),
    );
  }

  get title(): string {
    const info = this.hello?.agentInfo;
    const command = typeof this.agent === "function" ? "The agent" : basename(this.agent.command);
    return this.profile?.title ?? info?.title ?? info?.name ?? command;
  }

  /** Aborting `signal`, then or later, ends the agent. */
  async start(access: Access, client: Client, signal: AbortSignal): Promise<Started> {
    checkFolder("host.root", this.root);
    const root = await realpath(this.root);
    const trusted = this.trusted && (access === "ask" || access === "own");
    const assumed = this.profile;
    let launch = await this.#prepare(assumed, access, root, trusted);
    // A wrapper may not pass arguments and variables on.
    const unsure = !assumed || (assumed !== this.#named && Boolean(launch.args ?? launch.environment));
    const mount = access === "read-only" && unsure ? await this.findMount() : undefined;
    const own = this.#ownFolders;
    // Launchers such as npx obey files in their folder, so a known agent does not start in a stranger's.
    const cwd = assumed?.program && !trusted ? await this.#emptyFolder() : root;
    signal.throwIfAborted();
    const process = this.#spawn(launch, cwd, mount ? mounted(mount, own, root, cwd) : []);
    const { Connection } = await import("./wire/connection.ts");
    const connection = new Connection(() => this.title, process, client);
    const close = (): void => connection.close();
    signal.addEventListener("abort", close);
    void connection.lost.then(() => signal.removeEventListener("abort", close));
    try {
      signal.throwIfAborted();
      const hello = await this.#greet(connection);
      const profile = this.profiles.find(({ agentName }) => agentName === hello.agentInfo?.name);
      this.hello = hello;
      this.profile = profile;
      let again = mount !== undefined && String(own) !== String(this.#ownFolders);
      if (profile !== assumed) {
        launch = await this.#prepare(profile, access, root, trusted);
        again ||= Boolean(
          assumed ?? mount ?? launch.args ?? launch.environment ?? profile?.program ?? profile?.readsFromDisk,
        );
      }
      if (again) {
        close();
        return await this.start(access, client, signal);
      }
      if (access === "no-tools" && !profile?.toolless) throw this.keepsTools();
      const by = access === "own" ? "none" : profile ? "profile" : mount ? "mount" : "none";
      const guard: Guard = { access, by, summary: SUMMARIES[access][by] ?? "may not ask" };
      const session = {
        cwd: access === "no-tools" ? await this.#emptyFolder() : root,
        mcpServers: [],
        ...launch.session,
      };
      return { connection, hello, profile, guard, trusted, session };
    } catch (error) {
      close();
      throw error;
    }
  }

  /** How to put the agent on a read-only mount, if it can be. */
  async findMount(): Promise<string[] | undefined> {
    return typeof this.agent === "function" ? undefined : findMount(this.#home);
  }

  keepsTools(): ShijimiError {
    const able = this.profiles
      .filter(({ toolless, program }) => toolless && program)
      .map(({ title }) => title);
    const message = `${this.title} cannot be run with its tools off, so it cannot be the chat model. Use ${able.join(" or ")}, or a model API.`;
    return new ShijimiError("tools-stay-on", message);
  }

  /** Ends every process that is still there. */
  async endAll(): Promise<void> {
    await Promise.all([...this.#running].flatMap(([process, tidied]) => [process.end(), tidied]));
  }

  async #greet(connection: Connection): Promise<Answers["initialize"]> {
    const clientCapabilities = {
      fs: { readTextFile: !this.profile?.readsFromDisk, writeTextFile: true },
      auth: { terminal: true },
      elicitation: { form: {}, url: {} },
      session: { notices: {} },
    };
    const params = {
      protocolVersion: PROTOCOL_VERSION,
      clientInfo: { name: "shijimi", version: "0.1.0" },
      clientCapabilities,
    };
    const silent = `${this.title} did not answer. Does its command start it in ACP mode?`;
    const late = Promise.withResolvers<never>();
    using _timer = setTimeout(() => late.reject(new ShijimiError("agent-silent", silent)), START_TIMEOUT_MS);
    const hello = await Promise.race([connection.request("initialize", params, "initialize"), late.promise]);
    if (hello.protocolVersion === PROTOCOL_VERSION) return hello;
    throw new ShijimiError(
      "agent-error",
      `${this.title} speaks ACP version ${hello.protocolVersion}, not ${PROTOCOL_VERSION}.`,
    );
  }

  get #environment(): NodeJS.ProcessEnv {
    return { ...process.env, ...(typeof this.agent === "function" ? {} : this.agent.environment) };
  }

  get #home(): string {
    return this.#environment.HOME ?? homedir();
  }

  get #ownFolders(): string[] {
    return ownFolders(this.hello?.agentInfo?.name, this.#home, this.#environment);
  }

  #folder(name: string): string {
    return join(userFolder("state", this.#environment), "agents", name);
  }

  async #emptyFolder(): Promise<string> {
    await mkdir(this.#folder("empty"), { recursive: true, mode: 0o700 });
    return realpath(this.#folder("empty"));
  }

  async #prepare(
    profile: AgentProfile | undefined,
    access: Access,
    root: string,
    trusted: boolean,
  ): Promise<AgentLaunch> {
    if (!profile)
      return {
        environment: Object.fromEntries(
          trusted ? [] : this.profiles.flatMap(({ distrust = {} }) => Object.entries(distrust)),
        ),
      };
    if (access === "no-tools" && !profile.toolless) throw this.keepsTools();
    const context = {
      access,
      root,
      trusted,
      home: this.#home,
      args: typeof this.agent === "function" ? [] : (this.agent.args ?? []),
      environment: this.#environment,
      folder: this.#folder(profile.id),
    };
    const launch = await profile.launch(context);
    if (typeof this.agent === "function" && (launch.args || launch.environment))
      throw new ShijimiError(
        "needs-command",
        `${profile.title} is guarded by how it is started, so give its command, not streams.`,
      );
    for (const [path, text] of Object.entries(launch.files ?? {})) await writeWhole(path, text);
    return launch;
  }

  #spawn(launch: AgentLaunch, cwd: string, prefix: readonly string[]): RunningProgram {
    const { agent } = this;
    const environment = { ...this.#environment, ...launch.environment };
    const process =
      typeof agent === "function"
        ? startStreams(agent)
        : startProgram(
            [...prefix, this.#find(agent.command), ...(agent.args ?? []), ...(launch.args ?? [])],
            { cwd, environment },
          );
    const tidied = process.exited.then(launch.ended).catch(() => {});
    this.#running.set(process, tidied);
    void tidied.then(() => this.#running.delete(process));
    return process;
  }

  #find(command: string): string {
    const given = command.replace(/^~(?=[\\/])/, () => this.#home);
    const name = basename(given) === given ? given : resolve(this.root, given);
    const path = which.sync(name, { nothrow: true, path: this.#environment.PATH });
    if (path) return resolve(path);
    const install = this.profile?.program?.install;
    const cure = install ? `Install it with: ${install}` : "Check the agent's command in the settings.";
    throw new ShijimiError(
      "agent-missing",
      `The agent program "${command}" was not found, or is not executable. ${cure}`,
    );
  }
}
