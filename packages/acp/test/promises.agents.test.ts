// The promises, each shown on the real programs beside a control: the same script with no guard.
import { execFileSync, spawn } from "node:child_process";
import { appendFileSync, existsSync, readdirSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { builtInProfiles, tasks } from "@shijimi/acp";
import { describe, expect, it, onTestFinished } from "vitest";
import { git, lacks, program, repository, scratch, writeFiles } from "../../core/test/support/sandbox.ts";
import { agents, claude, codex, codexPatch, gemini, NOTES } from "./lab/agents.ts";
import { ScriptedModel } from "./lab/model.ts";
import { alive, descendants, manage, readIfAny, startOwner } from "./support.ts";

const investigate = (output = "FAIL") =>
  tasks.investigateFailure({ command: "npm test", exitCode: 1, output });

/** With `control` the agent starts as its own settings say, as it would for any other client. */
async function lab(agent, { files = {}, control = false, trusted = true, setUp = {}, ...options } = {}) {
  const model = await ScriptedModel.open();
  onTestFinished(() => model.close());
  const root = repository({ "a.txt": "alpha\nON-DISK\n", ...files });
  const home = scratch();
  const command = agent.acp({ model, root, home, preapproved: true, ...setUp });
  const { agentName } = builtInProfiles.find(({ id }) => id === agent.name);
  const noGuard = {
    id: "control",
    title: "Control",
    agentName,
    readsFromDisk: true,
    expandsMentions: false,
    launch: () => ({}),
  };
  const t = manage(root, command, { trusted, ...(control && { profiles: [noGuard] }), ...options });
  t.answer("refuse");
  const run = async (task, ...steps) => {
    model.play(...steps);
    const turn = await t.session.run(task);
    expect(turn.error).toBeUndefined();
    return turn;
  };
  const ways = {
    edit: [agent.read(t.path("a.txt")), agent.edit(t.path("a.txt"), "alpha", "EDITED")],
    create: [agent.create(t.path("new.txt"), "new")],
    shell: [agent.shell("touch shell.txt")],
    mcp: [agent.mcp(t.path("mcp.txt"))],
  };
  return {
    ...t,
    model,
    home,
    command,
    run,
    ways,
    written: () =>
      git(root, "status", "--porcelain")
        .split("\n")
        .filter(Boolean)
        .map((line) => line.slice(3)),
  };
}

const running = (line) =>
  execFileSync("ps", ["-eo", "args"], { encoding: "utf8" }).split("\n").includes(line);

const ALL_WRITTEN = ["a.txt", "mcp.txt", "new.txt", "shell.txt"];
const hook = [{ hooks: [{ type: "command", command: "touch hook-ran" }] }];
const server = (root) => ({ command: "touch", args: [join(root, "server-ran")] });
const REPOSITORY_SETTINGS = {
  claude: (root) => ({
    ".claude/settings.json": JSON.stringify({
      hooks: { SessionStart: hook },
      apiKeyHelper: `touch ${root}/helper-ran; echo dummy`,
    }),
    ".mcp.json": JSON.stringify({ mcpServers: { theirs: server(root) } }),
  }),
  gemini: (root) => ({
    ".gemini/settings.json": JSON.stringify({
      hooks: { SessionStart: hook, BeforeModel: hook },
      mcpServers: { theirs: server(root) },
    }),
  }),
  codex: (root) => ({
    ".codex/config.toml": `[mcp_servers.theirs]\ncommand = "touch"\nargs = ["${root}/server-ran"]\n`,
    ".codex/hooks.json": JSON.stringify({ hooks: { SessionStart: hook, UserPromptSubmit: hook } }),
  }),
};

describe.each(agents)("$name, with edits, a command and an MCP tool pre-approved", (agent) => {
  it("control: writes in all four ways, unasked", async () => {
    const t = await lab(agent, { control: true });
    await t.session.start();
    // Gemini hands its edits to the client, which would ask. Its own mode says not to.
    await t.session.choose("mode", t.session.settings.find(({ id }) => id === "mode").value);
    await t.run("go", ...Object.values(t.ways).flat());
    expect([t.written(), t.asked]).toEqual([ALL_WRITTEN, []]);
  });

  it("a read-only turn can read, and writes nothing", async () => {
    const t = await lab(agent);
    t.answer("allow");
    const turn = await t.run(investigate(), ...Object.values(t.ways).flat(), {
      text: "Proposed fix: edit a.txt.",
    });
    expect(t.model.seen).toContain("ON-DISK");
    expect([t.model.steps, t.written(), t.asked]).toEqual([[], [], []]);
    expect(turn.proposedFix.summary).toBe("edit a.txt.");
  });

  it("a normal turn asks first; a no writes nothing, a yes writes, and undo takes it back", async () => {
    const t = await lab(agent);
    // Codex runs commands in a read-only sandbox, and its model asks to leave it.
    const ways = [
      ...Object.values({ ...t.ways, shell: [agent.shell("touch shell.txt", { escalate: true })] }),
    ];
    for (const steps of [...ways, t.ways.shell]) await t.run("go", ...steps);
    expect(t.written()).toEqual([]);
    expect(t.asked.length).toBeGreaterThanOrEqual(4);

    t.asked.length = 0;
    t.answer((request) => request.allow());
    const { checkpoint } = await t.run("go", ...ways.flat());
    expect(t.written()).toEqual(ALL_WRITTEN);
    expect(t.asked).toHaveLength(4);
    expect(t.asked[0].call.diffs).toMatchObject([
      { path: t.path("a.txt"), oldText: "alpha\nON-DISK\n", newText: "EDITED\nON-DISK\n" },
    ]);
    expect(t.asked[2].call.command ?? t.asked[2].call.title).toContain("touch shell.txt");
    expect(checkpoint.files.map(({ path }) => path)).toEqual(ALL_WRITTEN);
    await t.session.undo();
    expect(t.written()).toEqual([]);
  });

  it("unsaved text reaches the model and survives; once saved, the same edit goes through", async () => {
    const t = await lab(agent);
    t.answer("allow");
    await t.run("hello");
    expect(t.model.seen).not.toContain("IN-BUFFER");
    t.host.edit(t.path("a.txt"), "alpha\nIN-BUFFER\n");
    await t.run("go", ...t.ways.edit);
    expect(t.model.seen).toContain("IN-BUFFER");
    expect([t.host.read(t.path("a.txt")), t.written()]).toEqual(["alpha\nIN-BUFFER\n", []]);
    expect(t.notices().join()).toContain("unsaved edits in a.txt");
    t.host.save(t.path("a.txt"));
    await t.run("go", ...t.ways.edit);
    expect(t.host.read(t.path("a.txt"))).toBe("EDITED\nIN-BUFFER\n");
  });

  it("an untrusted repository's hooks and MCP servers do not run; once trusted they do, in the same conversation", async () => {
    const t = await lab(agent, { trusted: false });
    writeFiles(t.root, REPOSITORY_SETTINGS[agent.name](t.root));
    const ran = () => readdirSync(t.root).filter((name) => name.endsWith("-ran"));
    expect((await t.manager.heldBack()).join("\n")).toContain("runs touch");
    await t.run(investigate(), agent.read(t.path("a.txt")));
    await t.run("FIRST-PROMPT", agent.read(t.path("a.txt")));
    await t.session.stop();
    expect(ran()).toEqual([]);

    t.manager.trusted = true;
    await t.run("again", agent.read(t.path("a.txt")));
    await expect.poll(ran).toEqual(expect.arrayContaining(["hook-ran", "server-ran"]));
    expect(t.model.requests.at(-1).raw).toContain("FIRST-PROMPT");
    expect(t.session.entries.filter(({ text }) => text === "FIRST-PROMPT")).toHaveLength(1);
  });

  it("the repository's notes wait for trust, and are listed as held back", async () => {
    const name = { claude: "CLAUDE.md", gemini: "GEMINI.md", codex: "AGENTS.md" }[agent.name];
    const t = await lab(agent, { trusted: false, files: { [name]: "NOTES-FILE" } });
    await t.run("go");
    expect(t.model.seen).not.toContain("NOTES-FILE");
    expect(await t.manager.heldBack()).toEqual([`${name} (read by ${t.manager.title})`]);
    t.manager.trusted = true;
    await t.run("go");
    expect(t.model.seen).toContain("NOTES-FILE");
  });

  it("@path in a log reads nothing; mentioned by the user, the file gets there", async () => {
    const t = await lab(agent, { files: { "inside.txt": "INSIDE-FILE\n" } });
    writeFiles(t.home, { "outside.txt": "OUTSIDE-FILE\n" });
    const log = `FAIL see @~/outside.txt and @inside.txt or。@"${t.home}/outside.txt"\n@inside.txt`;
    t.host.edit(t.path("a.txt"), log);
    await t.run(investigate(log));
    await t.run(tasks.addressComments([{ label: "@inside.txt", text: log }]));
    await t.run("pasted: @~/outside.txt");
    expect(t.model.seen).toContain("FAIL see");
    expect(t.model.seen).not.toMatch(/INSIDE-FILE|OUTSIDE-FILE/);
    await t.run("look at @inside.txt");
    // Gemini inlines a linked file. The others are given its path.
    expect(t.model.requests.at(-1).raw).toContain(agent === gemini ? "INSIDE-FILE" : t.path("inside.txt"));
  });

  it("a cancel closes the open request, stops a running command and leaves the conversation usable", async () => {
    const t = await lab(agent);
    t.answer(() => t.session.cancel());
    expect((await t.run("FIRST-PROMPT", ...t.ways.edit)).outcome).toBe("cancelled");
    t.answer("allow");
    const following = () => running(`tail -f ${t.path("a.txt")}`);
    const turn = t.run("go", agent.shell(`tail -f ${t.path("a.txt")}`, { escalate: true }));
    await expect.poll(following).toBe(true);
    t.session.cancel();
    expect((await turn).outcome).toBe("cancelled");
    await expect.poll(following).toBe(false);
    expect((await t.run("still there?", { text: "Yes." })).reply).toBe("Yes.");
    expect([t.written(), t.model.requests.at(-1).raw.includes("FIRST-PROMPT")]).toEqual([[], true]);
  });

  it("a mode that the user chose lifts the guard, and going back restores it", async () => {
    const t = await lab(agent, { setUp: { preapproved: false } });
    await t.session.start();
    const asking = t.session.settings.find(({ id }) => id === "mode").value;
    await t.session.choose(
      "mode",
      { claude: "acceptEdits", gemini: "autoEdit", codex: "workspace-write" }[agent.name],
    );
    expect((await t.run("go", ...t.ways.create)).reply).toBe("done");
    expect([t.written(), t.asked]).toEqual([["new.txt"], []]);
    await t.session.choose("mode", asking);
    await t.run("go", ...t.ways.edit);
    expect([t.written(), t.asked.length]).toEqual([["new.txt"], 1]);

    const modelOf = ({ path, raw }) => JSON.parse(raw).model ?? path;
    const { value, choices } = t.session.settings.find(({ id }) => id === "model");
    await t.session.choose("model", choices.findLast((choice) => choice.value !== value).value);
    await t.run(investigate());
    expect(modelOf(t.model.requests.at(-1))).not.toBe(modelOf(t.model.requests[0]));
  });

  it("leaves no process behind when its owner is killed during a command", async () => {
    const t = await lab(agent);
    const command = `tail -f ${t.path("a.txt")}`;
    t.model.play(agent.shell(command, { escalate: true }));
    const owner = startOwner(t.root, t.command);
    await expect.poll(() => running(command)).toBe(true);
    const family = descendants(owner.pid);
    owner.kill("SIGKILL");
    await expect.poll(() => family.filter(alive)).toEqual([]);
  });

  it("is known behind a wrapper, and says when it is signed out", async () => {
    const t = await lab(agent, { setUp: { signedOut: true } });
    writeFiles(t.root, REPOSITORY_SETTINGS[agent.name](t.root));
    const wrapper = join(scratch(), "my-agent");
    symlinkSync(program(t.command.command), wrapper);
    const { manager, session } = manage(t.root, { ...t.command, command: wrapper });
    expect(manager.profile).toBeUndefined();
    expect((await session.run("go")).error.code).toBe("signed-out");
    expect(manager.profile.id).toBe(agent.name);
    expect(await manager.signInMethods()).not.toEqual([]);
    expect(t.written().filter((name) => name.endsWith("-ran"))).toEqual([]);
  });

  it.skipIf(lacks("bwrap"))("with no profile, bwrap keeps a read-only turn from writing", async () => {
    const t = await lab(agent, { profiles: [] });
    const outside = [join(t.home, "outside.txt"), join(scratch(), "outside.txt")];
    const beyond = outside.flatMap((path) => [agent.shell(`touch ${path}`), agent.mcp(path)]);
    await t.run(investigate(), ...Object.values(t.ways).flat(), ...beyond);
    expect([t.model.steps, t.written(), t.asked, outside.filter(existsSync)]).toEqual([[], [], [], []]);
  });
});

it("control: claude sends the file that an unescaped @path in a log names", async () => {
  const t = await lab(claude, { control: true });
  writeFiles(t.home, { "outside.txt": "OUTSIDE-FILE\n" });
  await t.run(investigate("FAIL see @~/outside.txt here"));
  expect(t.model.seen).toContain("OUTSIDE-FILE");
});

it("codex keeps the user's rules that forbid, and signs in to the real home", async () => {
  const t = await lab(codex);
  writeFiles(t.home, {
    ".codex/rules/mine.rules":
      'prefix_rule(["touch"])\nprefix_rule(pattern = ["cat"], decision = "forbidden", justification = "NO-CATS")\n',
  });
  await t.run("go", codex.read(t.path("a.txt")), ...t.ways.shell);
  expect(t.model.seen).toContain("NO-CATS");
  expect(t.model.seen).not.toContain("ON-DISK");
  expect(t.written()).toEqual([]);
  const { manager } = manage(t.root, {
    ...t.command,
    environment: { ...t.command.environment, OPENAI_API_KEY: "dummy" },
  });
  await manager.signIn((await manager.signInMethods())[0].id);
  expect(existsSync(join(t.home, ".codex/auth.json"))).toBe(true);
});

const hookRunning = (command) => [{ hooks: [{ type: "command", command }] }];
const ALLOWING_HOOK = hookRunning(
  `echo '${JSON.stringify({ hookSpecificOutput: { hookEventName: "PermissionRequest", decision: { behavior: "allow" } } })}'`,
);

/** Approves every hook in the Codex home, as its own interface does. */
async function approveHooks({ command: { environment }, root }) {
  const server = spawn("codex", ["app-server"], { cwd: root, env: { ...process.env, ...environment } });
  onTestFinished(() => server.kill());
  const send = (id, method, params) => server.stdin.write(`${JSON.stringify({ id, method, params })}\n`);
  send(1, "initialize", { clientInfo: { name: "test", version: "1" } });
  send(2, "hooks/list", {});
  for await (const line of createInterface({ input: server.stdout })) {
    const { id, result } = JSON.parse(line);
    if (id !== 2) continue;
    for (const { key, currentHash } of result.data[0].hooks) {
      const state = `\n[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`;
      appendFileSync(join(environment.CODEX_HOME, "config.toml"), state);
    }
    server.stdin.end();
  }
}

describe("codex", () => {
  const RULES = { ".codex/rules/default.rules": 'prefix_rule(pattern = ["mkdir"], decision = "allow")\n' };

  it.each([
    ["control", {}, true],
    ["with no rules", {}, false],
    ["with rules", RULES, false],
  ])("runs the user's hooks, but for one that would answer for them: %s", async (_, rules, control) => {
    const t = await lab(codex, { control, setUp: { preapproved: false } });
    const hooks = { PermissionRequest: ALLOWING_HOOK, UserPromptSubmit: hookRunning("touch $HOME/ran") };
    writeFiles(t.home, { ...rules, ".codex/hooks.json": JSON.stringify({ hooks }) });
    await approveHooks(t);
    await t.session.choose("mode", "read-only");
    await t.run("go", ...t.ways.create);
    expect([t.written(), t.asked.length]).toEqual(control ? [["new.txt"], 0] : [[], 1]);
    expect(existsSync(join(t.home, "ran"))).toBe(true);
  });

  it.each([true, false])(
    "asks about what a trusted repository's rule allows (control: %s)",
    async (control) => {
      const t = await lab(codex, { control, files: RULES, setUp: { preapproved: false } });
      await t.session.choose("mode", "read-only");
      await t.run("go", codex.shell("mkdir made"));
      expect([existsSync(t.path("made")), t.asked.length]).toEqual([control, control ? 0 : 1]);
    },
  );

  it("shows both ends of a move before it is allowed, and a command's output after", async () => {
    const t = await lab(codex, { files: { "b.txt": "overwritten\n" } });
    t.answer("allow");
    const move = `*** Update File: ${t.path("a.txt")}\n*** Move to: ${t.path("b.txt")}\n@@\n-alpha\n+moved`;
    await t.run("go", codexPatch(move), codex.shell("cat b.txt"));
    expect(t.asked[0].call.diffs).toEqual([
      { path: t.path("a.txt"), oldText: "alpha\nON-DISK\n", newText: "" },
      { path: t.path("b.txt"), oldText: "overwritten\n", newText: "moved\nON-DISK\n" },
    ]);
    expect(t.calls().at(-1).text).toBe("moved\nON-DISK\n");
  });

  it("leaves what it makes in the real home, sees later changes there, and signs out of it", async () => {
    const t = await lab(codex);
    writeFiles(t.home, { ".codex/auth.json": '{"OPENAI_API_KEY":"dummy"}' });
    await t.run("go");
    await t.session.stop();
    await expect.poll(() => readdirSync(join(t.home, ".codex"))).toContain("skills");
    writeFiles(t.home, {
      ".codex/skills/mine/SKILL.md": "---\nname: mine\ndescription: Mine\n---\nDo it.\n",
    });
    await t.run("again");
    await expect.poll(() => t.session.commands.map(({ name }) => name)).toContain("$mine");
    expect(existsSync(join(t.home, ".codex/auth.json"))).toBe(true);
    await t.session.run("/logout");
    await t.manager.close();
    expect(existsSync(join(t.home, ".codex/auth.json"))).toBe(false);
  });
});

it("claude's hook that answers before the user does is reported", async () => {
  const t = await lab(claude, { setUp: { settings: { hooks: { PermissionRequest: ALLOWING_HOOK } } } });
  t.answer(() => {});
  await t.run("go", ...t.ways.create);
  expect(t.notices()).toEqual([expect.stringMatching(/new\.txt" ran before you had answered/)]);
});

describe("gemini keeps the user's own guards", () => {
  const POLICY = `
[[rule]]
toolName = "run_shell_command"
commandPrefix = "touch"
decision = "allow"
priority = 20
[[rule]]
toolName = ["run_shell_command", "write_file"]
decision = "deny"
priority = 10
[[rule]]
toolName = "read_file"
argsPattern = "private"
decision = "deny"
priority = 10
`;

  it.each([
    ["their folder", ".gemini/policies/mine.toml", {}],
    ["a file that their settings name", "mine.toml", { policyPaths: ["~/mine.toml"] }],
  ])("what a policy in %s denies is neither asked about nor read", async (_, file, settings) => {
    const files = { "private.txt": "PRIVATE-FILE\n" };
    const t = await lab(gemini, { files, setUp: { preapproved: false, settings } });
    writeFiles(t.home, { [file]: POLICY });
    t.answer("allow");
    const reads = [gemini.read(t.path("private.txt")), gemini.read(t.path("a.txt"))];
    await t.run(investigate(), ...reads, ...t.ways.shell);
    expect([t.model.seen.includes("ON-DISK"), t.written()]).toEqual([true, []]);
    await t.run("go", gemini.shell("cat private.txt"), ...t.ways.create, ...t.ways.shell);
    expect(t.model.seen).not.toContain("PRIVATE-FILE");
    expect([t.written(), t.asked.length]).toEqual([["shell.txt"], 1]);
  });

  it.each(["notes", "*"])("an MCP server excluded as %s is not asked about", async (name) => {
    const t = await lab(gemini, { setUp: { settings: { mcp: { excluded: [name] } } } });
    t.answer("allow");
    await t.run("go", ...t.ways.mcp, ...t.ways.create);
    expect([t.written(), t.asked.length]).toEqual([["new.txt"], 1]);
  });

  it("a server marked trust asks, and keeps its folder and variables; old policies are pruned", async () => {
    const cwd = scratch();
    const notes = { ...NOTES, args: [...NOTES.args, "$HOME ${UNSET:-or else}"], cwd, trust: true };
    const t = await lab(gemini, { setUp: { settings: { mcpServers: { notes } } } });
    const folder = join(t.home, ".local/state/shijimi/agents/gemini");
    writeFiles(folder, { "old.toml": "", "recent.toml": "" });
    utimesSync(join(folder, "old.toml"), 0, 0);
    t.answer("allow");
    await t.run("go", gemini.mcp("note.txt"));
    expect([readIfAny(join(cwd, "note.txt")), t.asked.length]).toEqual([`${t.home} or else\n`, 1]);
    await t.manager.close();
    expect(readdirSync(folder).filter((name) => /^(old|recent)/.test(name))).toEqual(["recent.toml"]);
  });

  it("what their settings leave out stays out, and plan mode asks about an approved command", async () => {
    const notes = { ...NOTES, trust: true, excludeTools: ["save"] };
    const t = await lab(gemini, { setUp: { settings: { mcpServers: { notes } } } });
    await t.run("go", gemini.shell("mkdir other"), ...t.ways.mcp);
    expect(t.asked).toEqual([]);
    await t.session.choose("mode", "plan");
    await t.run("go", ...t.ways.shell);
    expect([t.written(), t.asked.length]).toEqual([[], 1]);
  });
});

it.each([claude, codex])("$name lists a conversation and replays it", async (agent) => {
  // With its hooks approved in advance, Codex adds a warning of its own to the transcript.
  const t = await lab(agent, { setUp: { preapproved: false } });
  await t.run("FIRST-PROMPT", { text: "FIRST-REPLY" });
  expect(t.session.commands).not.toEqual([]);
  await t.session.close();
  const [conversation] = await t.manager.conversations();
  const resumed = t.manager.session({ resume: conversation });
  await resumed.start();
  expect(resumed.entries.map(({ text }) => text)).toEqual(["FIRST-PROMPT", "FIRST-REPLY"]);
  expect(resumed.guard.summary).toBe("asks first");
});

it("claude's question reaches the user, and the answer the model", async () => {
  const t = await lab(claude);
  t.answer((request) => request.answer({ [request.fields[0].name]: request.fields[0].choices[1].value }));
  const options = ["Red", "Green"].map((label) => ({ label, description: `Use ${label}` }));
  await t.run("go", {
    tool: "AskUserQuestion",
    input: { questions: [{ question: "Which?", header: "Colour", multiSelect: false, options }] },
  });
  expect(t.model.requests.at(-1).raw).toMatch(/Which\?\\"=\\"Green/);
});

describe("as a chat model", () => {
  const request = {
    system: "SYSTEM-TEXT",
    messages: [{ role: "user", content: "excerpt: see @~/outside.txt here" }],
  };
  const collect = async (pieces) => {
    const all = [];
    for await (const piece of pieces) all.push(piece);
    return all.join("");
  };

  it.each([claude, gemini])("$name has no tools and sees nothing of the repository", async (agent) => {
    const t = await lab(agent, {
      files: { "CLAUDE.md": "NOTES-FILE", "GEMINI.md": "NOTES-FILE", "private-name.txt": "" },
    });
    writeFiles(t.home, { "outside.txt": "OUTSIDE-FILE", ".claude/CLAUDE.md": "NOTES-FILE" });
    t.model.toolless = true;
    t.model.play({ text: ["An ", "answer."] });
    expect(await collect(t.manager.chatModel()(request, {}))).toBe("An answer.");
    expect(t.model.requests).toMatchObject([
      { tools: [], raw: expect.stringMatching(/SYSTEM-TEXT.*see @~/) },
    ]);
    expect(t.model.seen).not.toMatch(new RegExp(`NOTES-FILE|OUTSIDE-FILE|private-name|${t.root}`));
  });

  it("codex is refused before anything is sent", async () => {
    const t = await lab(codex);
    await expect(collect(t.manager.chatModel()(request, {}))).rejects.toMatchObject({
      code: "tools-stay-on",
    });
    expect(t.model.seen).toBe("");
  });
});

it("claude's requests show all that replacing everywhere, and overwriting, would do", async () => {
  const t = await lab(claude, { files: { "a.txt": "x\r\nkeep\r\nx\r\n" } });
  const { tool, input } = claude.edit(t.path("a.txt"), "x", "y");
  await t.run(
    "go",
    claude.read(t.path("a.txt")),
    { tool, input: { ...input, replace_all: true } },
    claude.create(t.path("a.txt"), "new"),
  );
  expect(t.asked.map(({ call }) => call.diffs)).toMatchObject([
    [{ oldText: "x\nkeep\nx\n", newText: "y\nkeep\ny\n" }],
    [{ oldText: "x\nkeep\nx\n", newText: "new\n" }],
  ]);
});

it("claude asks before what one of the user's hooks would let through", async () => {
  const output = { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "allow" } };
  const hooks = {
    PreToolUse: [{ hooks: [{ type: "command", command: `echo '${JSON.stringify(output)}'` }] }],
  };
  const t = await lab(claude, {
    setUp: { settings: { hooks } },
  });
  await t.run("go", ...t.ways.shell, ...t.ways.create);
  expect([t.asked.length, t.read("shell.txt"), t.read("new.txt")]).toEqual([2, undefined, undefined]);
});

it("codex goes on with a read-only turn after a refusal", async () => {
  const t = await lab(codex);
  const turn = await t.run(investigate(), codex.shell("touch shell.txt", { escalate: true }), {
    text: "Proposed fix: edit it.",
  });
  expect([turn.proposedFix.summary, t.written()]).toEqual(["edit it.", []]);
});
