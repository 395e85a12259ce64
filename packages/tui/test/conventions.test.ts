// The Conventions table of docs/embedding.md, held against the classes of all four libraries.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { AgentManager } from "@shijimi/acp";
import { scriptedAgent } from "@shijimi/acp/testing";
import { defineRule, MemoryHost, suggest, SuggestionEngine } from "@shijimi/core";
import { apiModel, Chat } from "@shijimi/core/chat";
import { CheckpointStore, Repository, RepositoryWatcher, runGit } from "@shijimi/core/git";
import { gh, GitHub, PullRequestWatcher } from "@shijimi/core/review";
import { callEditor, ControlServer, IdeBridge } from "@shijimi/ide-bridge";
import { Follower, hookStatus } from "@shijimi/ide-bridge/follow";
import { NeovimHost } from "@shijimi/ide-bridge/neovim";
import { CommandTracker } from "@shijimi/shell-integration";
import { LocalTerminal, TerminalClient } from "@shijimi/shell-integration/terminal";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { scripted } from "../../acp/test/support.ts";
import { scriptedModel } from "../../core/test/support/chat.ts";
import { propose } from "../../core/test/support/plans.ts";
import { git, repository, scratch } from "../../core/test/support/sandbox.ts";
import { Client, diskHost } from "../../ide-bridge/test/support/client.ts";
import { stopDaemon } from "../../shell-integration/test/support/daemon.ts";
import { exited, homeOptions } from "../../shell-integration/test/support/shell.ts";

const FILES = { "a.txt": "one\n" };
const EDIT = { edit: "a.txt", from: "one", to: "two" };
const TAG = { type: "tag", name: "v1" };
const agent = scriptedAgent({ turns: [] });
const never = () => new Promise(() => {});
const boom = () => {
  throw new Error("boom");
};
/** What a call throws or rejects with, or else gives. */
const outcome = (call) =>
  Promise.resolve()
    .then(call)
    .catch((error) => error);
const closing = (thing) => (onTestFinished(() => thing.close()), thing);

async function terminalClient() {
  onTestFinished(() => stopDaemon());
  return closing(await TerminalClient.open());
}
const TERMINALS = Object.entries({
  LocalTerminal: async (options) => closing(await LocalTerminal.open({ ...homeOptions(), ...options })),
  "a daemon's terminal": async (options) => (await terminalClient()).create({ ...homeOptions(), ...options }),
});
const ON_A_ROOT = Object.entries({ Repository, CheckpointStore, RepositoryWatcher, Chat });
const ON_A_HOST = Object.entries({
  AgentManager: (host) => new AgentManager({ host, agent }),
  IdeBridge: (host) => IdeBridge.open({ host }),
  ControlServer: (host) => ControlServer.open({ host }),
  Follower: (host) => new Follower({ host }),
  Chat: (host) => Chat.open({ root: repository(), host }),
});

describe("a caller's bug", () => {
  it.each(ON_A_ROOT)("%s tells a root that is left out from one that is no folder", async (_name, Thing) => {
    await expect(Thing.open({})).rejects.toThrow(TypeError);
    const folder = scratch(FILES);
    for (const name of ["missing", "a.txt", "a.txt/below"])
      await expect(Thing.open({ root: join(folder, name) })).rejects.toMatchObject({ code: "no-directory" });
  });

  it.each(ON_A_HOST)("%s names what its host lacks", async (_name, make) => {
    const host = { root: scratch(), documents: () => [], read: () => undefined };
    for (const [change, error] of [
      [{ root: undefined }, new TypeError("host.root must be a path, not undefined")],
      [{ root: "." }, new RangeError('host.root must be absolute, not "."')],
      [{ read: undefined }, new TypeError("host.read must be a function")],
    ])
      expect(await outcome(() => make({ ...host, ...change }))).toEqual(error);
  });

  const rule = (evaluate) => suggest([defineRule("mine", evaluate)], {});
  it.each([
    ["root must", RangeError, () => new MemoryHost({ root: "." })],
    ["path must", RangeError, () => diskHost(scratch()).edit("a.txt", "")],
    ["host must", TypeError, () => new Follower({})],
    ["agent must", TypeError, () => new AgentManager({ host: diskHost(scratch()), agent: "claude" })],
    ["prompt must", TypeError, () => scripted([]).session.run(undefined)],
    ["question must", TypeError, async () => (await Chat.open({ root: repository() })).ask()],
    ["api must", RangeError, () => apiModel({ api: "gemini", model: "m" })],
    ["model must", TypeError, () => apiModel({ api: "openai" })],
    ["repository must", TypeError, () => new GitHub({})],
    ["github must", TypeError, () => new PullRequestWatcher({})],
    ["socket must", TypeError, () => new NeovimHost({ root: scratch() })],
    ["socket must", TypeError, () => callEditor("status", {}, {})],
    ["agent must", RangeError, () => hookStatus({ agents: ["gemini"] })],
    ["cwd must", TypeError, () => runGit(["status"], {})],
    ["approval must", RangeError, () => Chat.open({ root: repository(), settings: { approval: "auto" } })],
    ["action must", RangeError, () => Chat.open({ root: repository(), settings: { actions: ["file"] } })],
    ["heartbeatMs must", RangeError, () => TerminalClient.open({ heartbeatMs: 0 })],
    ["args must", TypeError, () => LocalTerminal.open({ command: "ls", args: "-l" })],
    ["cannot be a promise", TypeError, () => rule(async () => undefined)],
    ...TERMINALS.map(([, open]) => [
      "input must",
      TypeError,
      async () => (await open({ command: "cat" })).send(),
    ]),
  ])("throws: %s", async (words, Kind, call) => {
    const error = await outcome(call);
    expect(error).toBeInstanceOf(Kind);
    expect(error.message).toContain(words);
  });

  it("is not made of a rule that answers false", () => expect(rule(() => false)).toEqual([]));

  it("is not made of a workspace that has gone", async () => {
    const { root, session } = scripted([], { root: join(scratch(), "missing") });
    for (const run of [runGit, gh])
      await expect(run(["version"], { cwd: root })).rejects.toMatchObject({ code: "no-directory" });
    expect((await session.run("go")).error.code).toBe("no-directory");
  });
});

/** Each gives an emitter, one of its events, and the way to cause it. */
const EMITTERS = Object.entries({
  SuggestionEngine() {
    const rule = defineRule("on", ({ on }) => on && { title: "On?", reason: "It is on" });
    const engine = new SuggestionEngine({ rules: [rule], facts: {} });
    return [engine, "change", () => engine.update({ on: true })];
  },
  async RepositoryWatcher() {
    const root = repository();
    const watcher = closing(await RepositoryWatcher.open({ root }));
    return [watcher, "facts", () => (git(root, "checkout", "-qb", "other"), watcher.refresh())];
  },
  PullRequestWatcher() {
    const watcher = closing(new PullRequestWatcher({ github: { currentPullRequest: async () => null } }));
    return [watcher, "change", () => watcher.refresh()];
  },
  async Chat() {
    const chat = await Chat.open({ root: repository(), model: scriptedModel("Hello.") });
    return [chat, "change", async () => expect((await chat.ask("Hello?")).state).toBe("answered")];
  },
  AgentSession() {
    const { session } = scripted([{ say: "Hello." }]);
    return [session, "text", async () => expect((await session.run("go")).reply).toBe("Hello.")];
  },
  AgentManager() {
    const { manager, session } = scripted([{ read: "a.txt" }]);
    return [manager, "locations", () => session.run("go")];
  },
  async IdeBridge() {
    const bridge = closing(await IdeBridge.open({ host: diskHost(scratch()) }));
    return [bridge, "clients", () => Client.open(bridge)];
  },
  Follower() {
    const follower = new Follower({ host: diskHost(scratch()) });
    return [follower, "change", () => (follower.enabled = false)];
  },
  NeovimHost() {
    const host = new NeovimHost({ root: scratch(), socket: never() });
    return [host, "close", () => host.close()];
  },
  CommandTracker() {
    const tracker = new CommandTracker();
    return [tracker, "osc", () => tracker.write("\x1b]133;A\x07")];
  },
  async TerminalClient() {
    const client = await terminalClient();
    return [client, "state", () => client.create({ command: "cat" })];
  },
  ...Object.fromEntries(
    TERMINALS.map(([name, open]) => [
      name,
      () => open({ command: "cat" }).then((terminal) => [terminal, "exit", () => terminal.close()]),
    ]),
  ),
});

describe("events", () => {
  it.each(EMITTERS)("%s reports a listener that throws or rejects, and goes on", async (_name, make) => {
    const [emitter, event, cause] = await make();
    const errors = [];
    let heard = 0;
    emitter.on("error", boom).on("error", (error) => errors.push([error.code, error.cause.message]));
    emitter.once(event, boom).once(event, async () => boom());
    emitter.once(event, () => heard++);
    await cause();
    await expect.poll(() => errors).toEqual(Array(2).fill(["listener-failed", "boom"]));
    expect(heard).toBe(1);
  });

  it.each(TERMINALS)("%s goes on showing its screen to a watcher that throws", async (_name, open) => {
    const terminal = await open({ command: "cat" });
    const codes = [];
    terminal.on("error", ({ code }) => codes.push(code)).watch(boom);
    await expect.poll(() => codes[0]).toBe("listener-failed");
    terminal.send("x");
    await expect.poll(() => codes[1]).toBe("listener-failed");
  });

  it.each(TERMINALS)("%s has its failure up to date when a command is told of", async (_name, open) => {
    const terminal = await open({ command: "bash" });
    const seen = [];
    terminal.on("command", () => seen.push(terminal.info.failure?.exitCode));
    terminal.send("(exit 3)\rtrue\r(exit 4)\rexit\r");
    await exited(terminal);
    expect(seen.slice(0, 3)).toEqual([3, undefined, 4]);
  });
});

describe("a signal that has aborted already", () => {
  const reason = new Error("stop");
  const signal = AbortSignal.abort(reason);

  it.each(ON_A_ROOT)("keeps %s from opening", async (_name, Thing) => {
    await expect(Thing.open({ root: repository(), signal })).rejects.toBe(reason);
  });

  it("leaves a plan to be run later", async () => {
    const { plan } = await propose(repository(FILES), [TAG]);
    await expect(plan.run({ signal })).rejects.toBe(reason);
    expect(plan.state).toBe("proposed");
  });

  it("stops each call to an agent, though it has started", async () => {
    const { manager, session } = scripted([]);
    await session.start();
    await expect(session.start({ signal })).rejects.toBe(reason);
    for (const name of ["greet", "conversations", "signInMethods"])
      await expect(manager[name]({ signal })).rejects.toBe(reason);
    const request = { system: "", messages: [{ role: "user", content: "Hello?" }] };
    await expect(manager.chatModel()(request, { signal }).next()).rejects.toBe(reason);
  });
});

describe("after close", () => {
  it.each(
    Object.entries({
      AgentManager() {
        const { manager, session } = scripted([]);
        const run = async () => (await session.run("go")).error;
        const choose = () => session.choose("mode", "auto");
        const ofSession = [run, choose, () => session.start(), () => session.undo()];
        return [manager, ...ofSession, () => manager.session(), () => manager.greet()];
      },
      async Chat() {
        const { chat, plan } = await propose(repository(FILES), [TAG]);
        const pin = () => chat.pin({ path: "a.txt" });
        return [chat, pin, () => chat.ask("Why?"), () => chat.preview("Why?"), () => plan.run()];
      },
      async TerminalClient() {
        const client = await terminalClient();
        const terminal = await client.create({ command: "cat" });
        const pending = terminal.history().catch((error) => error);
        return [
          client,
          () => pending,
          () => client.create(),
          () => client.reconnect(),
          () => terminal.read(),
        ];
      },
    }),
  )("%s refuses work as `closed`", async (_name, make) => {
    const [thing, ...calls] = await make();
    await Promise.all([thing.close(), thing.close()]);
    for (const call of calls) expect(await outcome(call)).toMatchObject({ code: "closed" });
  });

  it("is where `await using` leaves each thing", async () => {
    const root = repository(FILES);
    const host = diskHost(root);
    const manager = new AgentManager({ host, agent });
    const things = [
      manager.session(),
      manager,
      new PullRequestWatcher({ github: { currentPullRequest: async () => null } }),
      new NeovimHost({ root, socket: never() }),
      await terminalClient(),
      ...(await Promise.all(
        [Chat, RepositoryWatcher, IdeBridge, ControlServer].map((Thing) => Thing.open({ root, host })),
      )),
      ...(await Promise.all(TERMINALS.map(([, open]) => open({ command: "cat" })))),
    ];
    for (const thing of things) {
      const close = vi.spyOn(thing, "close");
      {
        await using _thing = thing;
      }
      expect(close.mock.settledResults).toEqual([{ type: "fulfilled", value: undefined }]);
    }
  });

  it("the process ends by itself, having printed nothing", async () => {
    const program = `
      import { AgentManager } from "@shijimi/acp";
      import { scriptedProgram } from "@shijimi/acp/testing";
      import { MemoryHost } from "@shijimi/core";
      import { Chat } from "@shijimi/core/chat";
      import { RepositoryWatcher, runGit } from "@shijimi/core/git";
      import { ControlServer, IdeBridge } from "@shijimi/ide-bridge";
      import { LocalTerminal, TerminalClient } from "@shijimi/shell-integration/terminal";
      const [, root, script] = process.argv;
      const host = new MemoryHost({ root });
      const turns = [{ steps: [{ say: "Working." }, { wait: "cancel" }] }];
      const manager = new AgentManager({ host, agent: scriptedProgram({ turns }, script) });
      const chat = await Chat.open({ root, host, model: async function* () { await new Promise(() => {}); } });
      const client = await TerminalClient.open();
      (await client.create({ command: "cat" })).watch(() => {});
      const opened = [RepositoryWatcher, IdeBridge, ControlServer].map((Thing) => Thing.open({ root, host }));
      const all = [manager, chat, client, ...(await Promise.all([...opened, LocalTerminal.open({ command: "cat" })]))];
      const session = manager.session();
      const work = [session.run("go"), chat.ask("Why?")];
      await new Promise((resolve) => session.once("text", resolve));
      await Promise.all([...all, ...all].map((thing) => thing.close()));
      await Promise.all(work);`;
    onTestFinished(() => stopDaemon());
    const args = ["--input-type=module", "-e", program, repository(FILES), join(scratch(), "script.json")];
    const printed = await promisify(execFile)(process.execPath, args, {
      cwd: import.meta.dirname,
      timeout: 60_000,
    });
    expect(printed).toEqual({ stdout: "", stderr: "" });
  });
});

describe("a faulty host", () => {
  /** Makes one member hang, and settles when it has been called. */
  const hang = (host, member) => new Promise((called) => (host[member] = () => (called(), never())));

  it.each([
    ["documents", "cancelled"],
    ["read", "cancelled"],
    ["reload", expect.stringMatching(/done|cancelled/)],
  ])("whose `%s` hangs does not keep a session from closing", async (member, outcome) => {
    const t = scripted([EDIT]);
    t.answer("allow");
    t.host.reveal({ path: t.path("a.txt") });
    t.host.edit(t.path("b.txt"), "unsaved");
    const called = hang(t.host, member);
    const turn = t.session.run("go");
    await called;
    await t.manager.close();
    expect(await turn).toMatchObject({ outcome });
  });

  it("that hangs does not keep a chat from closing", async () => {
    const host = diskHost(repository(FILES));
    const chat = await Chat.open({ root: host.root, host, model: scriptedModel("Hello.") });
    await chat.pin({ path: "a.txt" });
    const called = hang(host, "read");
    const exchange = chat.ask("Why?");
    await called;
    await chat.close();
    expect((await exchange).state).toBe("cancelled");
  });

  it("that hangs does not keep a mention waiting after the bridge has closed", async () => {
    const host = diskHost(scratch(FILES));
    const bridge = await IdeBridge.open({ host });
    await Client.open(bridge);
    host.selection = never;
    const mentioned = bridge.mention({ path: join(host.root, "a.txt") });
    await bridge.close();
    expect(await mentioned).toBe(false);
  });

  it("that throws is blamed, and neither the agent nor the model", async () => {
    const { host, root, session } = scripted([EDIT]);
    const chat = await Chat.open({ root, host, model: scriptedModel("Hello.") });
    await chat.pin({ path: "a.txt" });
    host.documents = boom;
    for (const { error } of [await session.run("go"), await chat.ask("Why?")])
      expect(error).toMatchObject({ code: "host-failed", message: "boom" });
  });

  it("that cannot be subscribed to costs a turn its undo, and says so", async () => {
    const host = Object.assign(diskHost(repository()), { subscribe: boom });
    const t = scripted([{ say: "Hello." }], { host });
    expect((await t.session.run("go")).outcome).toBe("done");
    expect(t.notices()).toEqual(["This turn cannot be undone: boom"]);
  });

  it("that cannot be subscribed to leaves no bridge behind", async () => {
    const folder = scratch();
    const host = Object.assign(diskHost(scratch()), { subscribe: boom });
    await expect(IdeBridge.open({ host, environment: { CLAUDE_CONFIG_DIR: folder } })).rejects.toThrow(
      "boom",
    );
    expect(readdirSync(join(folder, "ide"))).toEqual([]);
  });
});

it("chat reads and reloads the buffers of a workspace that was opened through a link", async () => {
  const root = join(scratch(), "link");
  symlinkSync(repository({ ...FILES, "b.txt": "saved\n" }), root);
  const host = diskHost(root);
  host.reveal({ path: join(root, "a.txt") });
  host.edit(join(root, "b.txt"), "still being typed\n");
  const edit = { type: "edit", path: "a.txt", oldText: "one", newText: "two" };
  const { chat, plan } = await propose(root, [edit], { host });
  await plan.run();
  expect([readFileSync(join(root, "a.txt"), "utf8"), host.read(join(root, "a.txt"))]).toEqual([
    "two\n",
    "two\n",
  ]);
  await chat.pin({ path: "b.txt" });
  expect((await chat.preview("Why?")).request.messages.at(-1).content).toContain("still being typed");
});
