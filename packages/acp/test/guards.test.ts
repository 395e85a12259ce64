import { chmodSync, readFileSync, rmSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { builtInProfiles, findAgents, tasks } from "@shijimi/acp";
import * as fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { lacks, program, repository, scratch, writeFiles } from "../../core/test/support/sandbox.ts";
import { manage, readIfAny, scripted } from "./support.ts";

const EDIT = { edit: "a.txt", from: "one", to: "two" };
const VIA_CLIENT = { ...EDIT, viaClient: true, unasked: true };
const investigate = (output = "FAIL") => tasks.investigateFailure({ output });
const stranger = (steps) => ({ name: "stranger", turns: [{ steps }] });
const TOKEN = `ghp_${"a1B2c3".repeat(6)}`;

function usePath(folder) {
  vi.stubEnv("PATH", folder);
  onTestFinished(() => vi.unstubAllEnvs());
}

describe("asking first", () => {
  it("refuses when nobody listens", async () => {
    const t = scripted([EDIT, { run: "touch b.txt" }]);
    const { checkpoint } = await t.manager.session().run("go");
    expect([checkpoint.files, t.read("a.txt")]).toEqual([[], "one\n"]);
  });

  it.each([
    ["allow", "two\n"],
    ["refuse", "one\n"],
  ])("asks about a write that the agent did not ask about: %s", async (answer, text) => {
    const t = scripted(stranger([VIA_CLIENT]));
    t.answer(answer);
    await t.session.run("go");
    expect(t.asked).toMatchObject([
      { call: { title: "Write a.txt", diffs: [{ oldText: "one\n", newText: "two\n" }] } },
    ]);
    expect([t.read("a.txt"), t.session.guard.by]).toEqual([text, "none"]);
  });

  it("asks only once about a write that was allowed, and keeps the file's mode and link", async () => {
    const t = scripted([{ ...EDIT, edit: "link", viaClient: true }]);
    symlinkSync("a.txt", t.path("link"));
    chmodSync(t.path("a.txt"), 0o750);
    t.answer("allow");
    await t.session.run("go");
    expect([t.asked.length, t.read("a.txt"), statSync(t.path("a.txt")).mode & 0o777]).toEqual([
      1,
      "two\n",
      0o750,
    ]);
  });

  it("asks again about a second write to a file, since a yes is for one use", async () => {
    const t = scripted([
      { ...EDIT, viaClient: true },
      { ...VIA_CLIENT, from: "two", to: "three" },
    ]);
    t.answer((request) => (t.asked.length === 1 ? request.allow() : request.refuse()));
    await t.session.run("go");
    expect([t.asked.length, t.read("a.txt")]).toEqual([2, "two\n"]);
  });

  it("does not write over a change made while the user was asked, nor over bytes that are not UTF-8", async () => {
    const shiftJis = Buffer.from([0x93, 0xfa, 0x96, 0x7b]);
    const t = scripted([VIA_CLIENT, { edit: "jp.txt", to: "x", viaClient: true, unasked: true }], {
      files: { "a.txt": "one\n", "jp.txt": shiftJis },
    });
    t.answer((request) => (writeFileSync(t.path("a.txt"), "newer\n"), request.allow()));
    await t.session.run("go");
    expect([t.read("a.txt"), readFileSync(t.path("jp.txt"))]).toEqual(["newer\n", shiftJis]);
  });

  it.each([EDIT, VIA_CLIENT])(
    "names the real target of a link that leads out of the workspace: %j",
    async (step) => {
      const t = scripted([{ ...step, edit: "link", from: undefined }]);
      const outside = join(scratch(), "not yet there");
      symlinkSync(outside, t.path("link"));
      t.answer("refuse");
      await t.session.run("go");
      expect([t.asked[0].call.diffs[0].path, readIfAny(outside)]).toEqual([outside, undefined]);
    },
  );

  it("serves a file outside the workspace only if allowed, and never in a read-only turn", async () => {
    const t = scripted([{ read: "link", viaClient: true }]);
    symlinkSync(join(scratch({ far: "FAR" }), "far"), t.path("link"));
    t.answer("refuse");
    expect((await t.session.run("go")).reply).toBe("");
    t.answer("allow");
    expect((await t.session.run(investigate())).reply).toBe("");
    expect((await t.session.run("go")).reply).toBe("FAR");
  });
});

describe("unsaved edits", () => {
  it("are what the agent reads, while a clean buffer is not", async () => {
    const t = scripted([{ read: "a.txt", viaClient: true }]);
    t.host.reveal({ path: t.path("a.txt") });
    writeFileSync(t.path("a.txt"), "newer on disk\n");
    expect((await t.session.run("go")).reply).toBe("newer on disk\n");
    t.host.edit(t.path("a.txt"), "unsaved\n");
    expect((await t.session.run("go")).reply).toBe("unsaved\n");
  });

  it("that found no room in one prompt go with the next", async () => {
    const t = scripted([]);
    for (const name of ["FIRST", "SECOND"])
      t.host.edit(t.path(`${name}.txt`), `${name}-TEXT\n`.repeat(60_000));
    await t.session.run("1");
    await t.session.run("2");
    expect(t.prompts().map((text) => [...new Set(text.match(/\w+-TEXT/g))])).toEqual([
      ["FIRST-TEXT"],
      ["SECOND-TEXT"],
    ]);
  });

  it("are attached once for each change, less secrets, and withdrawn when saved", async () => {
    const t = scripted([]);
    t.host.edit(t.path("a.txt"), `FIRST ${TOKEN}\n`);
    t.host.edit(t.path(".env"), "PRIVATE=1\n");
    t.host.edit(join(scratch(), "elsewhere.txt"), "PRIVATE\n");
    await t.session.run("1");
    await t.session.run("2");
    t.host.save(t.path("a.txt"));
    await t.session.run("3");
    expect(t.prompts()).toEqual([
      expect.stringMatching(/a\.txt has unsaved edits[^]*FIRST \[secret\]/),
      "2",
      expect.stringContaining("a.txt no longer"),
    ]);
    expect(t.prompts()[0]).not.toContain("PRIVATE");
  });

  it.each([
    ["a request", EDIT],
    ["a write", VIA_CLIENT],
    ["a request through a link", { ...EDIT, edit: "link" }],
  ])("refuse %s with a reason, unasked", async (_, step) => {
    const t = scripted([step]);
    symlinkSync("a.txt", t.path("link"));
    t.answer("allow");
    t.host.edit(t.path("a.txt"), "mine\n");
    await t.session.run("go");
    expect([t.asked, t.read("a.txt"), t.host.read(t.path("a.txt"))]).toEqual([[], "one\n", "mine\n"]);
    expect(t.notices()).toEqual([expect.stringContaining("unsaved edits in a.txt")]);
  });

  it("count even when typed after the request appeared", async () => {
    const t = scripted([EDIT]);
    t.answer((request) => (t.host.edit(t.path("a.txt"), "mine\n"), request.allow()));
    await t.session.run("go");
    expect(t.read("a.txt")).toBe("one\n");
  });

  it("stay, with a conflict shown, when a command changes the file", async () => {
    const t = scripted([{ run: "echo theirs > a.txt" }]);
    t.answer("allow");
    t.host.edit(t.path("a.txt"), "mine\n");
    await t.session.run("go");
    expect([t.read("a.txt"), t.host.read(t.path("a.txt"))]).toEqual(["theirs\n", "mine\n"]);
    expect(t.notices()).toEqual([expect.stringMatching(/^Conflict: a.txt/)]);
  });
});

describe("a read-only turn of an agent with no profile", () => {
  const writes = [
    { ...EDIT, unasked: true },
    VIA_CLIENT,
    { run: "touch b.txt", unasked: true },
    { run: "touch c.txt" },
    { say: "tried" },
  ];

  it.skipIf(lacks("bwrap"))("runs under a bwrap mount and writes nothing", async () => {
    const t = scripted(stranger(writes), { program: true });
    const guards = new Set();
    t.session.on("text", () => guards.add(t.session.guard.summary));
    t.answer("allow");
    expect((await t.session.run(investigate())).reply).toBe("tried");
    expect([t.asked, t.read("a.txt"), t.read("b.txt"), t.read("c.txt"), [...guards]]).toEqual([
      [],
      "one\n",
      undefined,
      undefined,
      ["read-only mount"],
    ]);
    // The control: the same script in a normal turn.
    expect((await t.session.run("go")).checkpoint.files).toHaveLength(3);
  });

  it.skipIf(lacks("bwrap"))(
    "writes nothing outside the workspace either, but for its own state",
    async () => {
      const home = scratch({ ".bashrc": "", ".config/stranger/login": "", ".config/git/config": "" });
      const paths = [".bashrc", ".config/git/config", ".config/stranger/login"].map((name) =>
        join(home, name),
      );
      paths.push(join(scratch({ other: "" }), "other"));
      const t = scripted(stranger(paths.map((path) => ({ run: `echo new > ${path}`, unasked: true }))), {
        program: true,
      });
      const { session } = manage(t.root, { ...t.agent, environment: { HOME: home } });
      await session.run(investigate());
      expect(paths.map(readIfAny)).toEqual(["", "", "new\n", ""]);
      await session.run("go");
      expect(paths.map(readIfAny)).toEqual(paths.map(() => "new\n"));
    },
  );

  it("with no mount, sends nothing unless the user agrees, and can then be undone", async () => {
    const t = scripted(stranger(writes), { program: true });
    const tools = scratch();
    for (const name of ["git", "touch"]) symlinkSync(program(name), join(tools, name));
    usePath(tools);
    t.answer("refuse");
    expect((await t.session.run(investigate())).error.code).toBe("unguarded");
    expect([t.asked[0].type, t.prompts()]).toEqual(["consent", []]);
    t.answer("allow");
    await t.session.run(investigate());
    expect([t.read("b.txt"), t.read("c.txt")]).toEqual(["", undefined]);
    await t.session.undo();
    expect([t.read("a.txt"), t.read("b.txt")]).toEqual(["one\n", undefined]);
  });
});

describe("quoted data", () => {
  it("is masked, clipped only if it is a log, and refused if too large", async () => {
    const t = scripted([]);
    const long = `START ${TOKEN}\n${"line\n".repeat(50_000)}END`;
    await t.session.run(investigate(long));
    await t.session.run(
      tasks.examine({ title: "Review", instructions: "Review", data: [{ label: "Diff", text: long }] }),
    );
    const [log, diff] = t.prompts();
    expect(log).toMatch(/START \[secret\][^]*characters left out[^]*END/);
    expect(log.length).toBeLessThan(70_000);
    expect(diff).toContain(long.replace(TOKEN, "[secret]"));
    expect((await t.session.run("x".repeat(5 * 2 ** 20))).error.code).toBe("prompt-too-large");
  });

  it("cannot leave its fence or hold a live mention, whatever it is", async () => {
    const t = scripted([], { checkpoints: () => Promise.reject(new Error("off")) });
    const piece = fc.constantFrom("```", "````", "\n", " ", "@", "@a.txt", "。", "\u00a0", "x", '"', "\\");
    await fc.assert(
      fc.property(
        fc.array(piece).map((pieces) => pieces.join("")),
        async (text) => {
          await t.session.run({ title: "Look", instructions: "Look", data: [{ label: "Data", text }] });
          const sent = t.received("session/prompt").at(-1).params.prompt[1].text;
          const [, fence, inside] = /Data:\n(`+)\n([^]*)\n\1$/.exec(sent);
          expect(inside).not.toContain(fence);
          expect(sent).not.toMatch(/(^|[\s。])@\S/);
          expect(inside.replaceAll(/\\+@/g, "@")).toBe(text.replaceAll(/\\+@/g, "@"));
        },
      ),
      { numRuns: 60 },
    );
  });

  it("links the workspace files that the user mentions, and no others", async () => {
    const t = scripted([], { files: { "a.txt": "", "日本 語.txt": "", ".env": "" } });
    await t.session.run('see @a.txt, @"日本 語.txt" @.env @../x @missing me@a.txt');
    const { prompt } = t.received("session/prompt")[0].params;
    expect(prompt.slice(1).map(({ name }) => name)).toEqual(["a.txt", "日本 語.txt"]);
  });
});

describe("profiles", () => {
  it("can be added, and the agent is started again under one that its name reveals", async () => {
    const launches = [];
    const launch = ({ access, trusted }) => (
      launches.push([access, trusted]),
      { environment: { GUARD: access } }
    );
    const profiles = [{ id: "mine", title: "Mine", agentName: "stranger", launch }, ...builtInProfiles];
    const t = scripted(stranger([{ run: "echo $GUARD", unasked: true }]), {
      program: true,
      profiles,
      trusted: true,
    });
    await t.session.run("go");
    await t.session.run(investigate());
    expect(t.calls().map(({ text }) => text)).toEqual(["ask\n", "read-only\n"]);
    expect([t.manager.title, launches.at(-2), launches.at(-1)]).toEqual([
      "Mine",
      ["ask", true],
      ["read-only", false],
    ]);
  });

  it("do not vouch for a program that only has a known agent's command", async () => {
    const t = scripted(stranger([]), { program: true });
    const { manager, session } = manage(t.root, { ...t.agent, args: [...t.agent.args, "claude-agent-acp"] });
    expect(manager.title).toBe("Claude");
    await session.run("go");
    expect([manager.title, session.guard.by]).toEqual(["stranger", "none"]);
  });

  it("list what an untrusted repository would run", async () => {
    const root = repository({
      ".claude/settings.json": `\ufeff{ // ours\r\n "hooks": {"Stop": [{"hooks": [{"command": "make\\nall"}]}]}, "permissions": {"allow": ["Bash"]}, "env": {"A": "b"} }`,
      ".claude/settings.local.json": "{ broken",
      ".mcp.json": JSON.stringify({ mcpServers: { a: { command: "npx", args: ["thing"] } } }),
    });
    const { manager } = manage(root, {
      command: "npx",
      args: ["-y", "@agentclientprotocol/claude-agent-acp"],
    });
    expect(await manager.heldBack()).toEqual([
      ".claude/settings.json runs make all",
      ".claude/settings.json allows Bash",
      ".claude/settings.json sets A",
      ".claude/settings.local.json (read by Claude)",
      ".mcp.json runs npx thing",
    ]);
    manager.trusted = true;
    expect(await manager.heldBack()).toEqual([]);
  });

  it("hand over a file that took the place of a link in Codex's stand-in home, unless the user's is newer", async () => {
    const home = scratch({
      ".codex/rules/a.rules": 'prefix_rule(["ls"])',
      ".codex/auth.json": "old",
      "dotfiles.toml": "",
    });
    const real = (name) => join(home, ".codex", name);
    symlinkSync(join(home, "dotfiles.toml"), real("config.toml"));
    const context = {
      access: "ask",
      root: scratch(),
      trusted: false,
      home,
      args: [],
      environment: {},
      folder: scratch(),
    };
    const launch = () => builtInProfiles.find(({ id }) => id === "codex").launch(context);
    const ours = (name) => join(standIn, name);
    const standIn = (await launch()).environment.CODEX_HOME;
    for (const [name, older] of [
      ["config.toml", real],
      ["auth.json", ours],
    ]) {
      rmSync(ours(name));
      writeFileSync(ours(name), "# from Codex");
      utimesSync(older(name), 0, 0);
    }
    await launch();
    expect([join(home, "dotfiles.toml"), real("auth.json")].map(readIfAny)).toEqual(["# from Codex", "old"]);
    writeFileSync(real("config.toml"), "# later");
    expect([ours("config.toml"), ours("auth.json")].map(readIfAny)).toEqual(["# later", "old"]);

    // Both homes have come to hold a folder of one name.
    writeFiles(standIn, { "memories/a/ours.md": "ours", "memories/both.md": "stale", clash: "a file" });
    writeFiles(real(""), { "memories/a/theirs.md": "theirs", "memories/both.md": "new", "clash/x": "x" });
    utimesSync(ours("memories/both.md"), 0, 0);
    await launch();
    const names = ["memories/a/ours.md", "memories/a/theirs.md", "memories/both.md"];
    for (const place of [real, ours])
      expect(names.map((name) => readIfAny(place(name)))).toEqual(["ours", "theirs", "new"]);
    expect([ours("clash"), real("clash/x")].map(readIfAny)).toEqual(["a file", "x"]);
  });

  it("stop the agent when trust is taken back", async () => {
    const t = scripted([{ say: "working" }, { wait: "cancel" }], { trusted: true });
    t.session.on("text", () => (t.manager.trusted = false));
    expect([(await t.session.run("go")).outcome, t.session.guard]).toEqual(["cancelled", undefined]);
  });

  it("find known agents on PATH", () => {
    const folder = scratch({ gemini: "", "codex-acp": "" });
    chmodSync(join(folder, "gemini"), 0o755);
    usePath(folder);
    expect(findAgents().map(({ title, path }) => [title, path])).toEqual([
      ["Claude", undefined],
      ["Gemini", join(folder, "gemini")],
      ["Codex", undefined],
    ]);
  });
});

describe("as a chat model", () => {
  const request = { system: "SYSTEM", messages: [{ role: "user", content: "QUESTION" }] };

  it("streams, in a folder that is not the workspace, with no files", async () => {
    const secret = join(scratch({ secret: "SECRET" }), "secret");
    const t = scripted([{ read: secret, viaClient: true }, { say: ["a", "b"] }]);
    const pieces = [];
    for await (const piece of t.manager.chatModel()(request, {})) pieces.push(piece);
    expect([pieces, t.prompts()]).toEqual([["a", "b"], [expect.stringMatching(/SYSTEM[^]*QUESTION/)]]);
    expect(t.received("session/new")[0].params.cwd).not.toContain(t.root);
    expect(readIfAny(secret)).toBe("SECRET");
  });

  it("ends at an abort", async () => {
    const t = scripted([{ say: "a" }, { wait: "cancel" }]);
    const cancel = new AbortController();
    const pieces = t.manager.chatModel()(request, cancel)[Symbol.asyncIterator]();
    await pieces.next();
    cancel.abort();
    await expect(pieces.next()).rejects.toThrow(/abort/i);
  });

  it("is refused where the tools cannot be taken away", async () => {
    const t = scripted(stranger([]));
    await expect(t.manager.chatModel()(request, {})[Symbol.asyncIterator]().next()).rejects.toMatchObject({
      code: "tools-stay-on",
    });
    expect(t.received("session/new")).toEqual([]);
  });
});
