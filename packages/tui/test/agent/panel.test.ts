import { chmodSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { alive } from "../../../acp/test/support.ts";
import { program, repository, scratch, writeFiles } from "../../../core/test/support/sandbox.ts";
import { newUser } from "../support/editor.ts";
import { EDIT, startPanel, withAgent } from "./support.ts";

const turns = (named) => ({
  turns: [
    ...Object.entries(named).map(([when, steps]) => ({ when: `^${when}`, steps })),
    { steps: [{ say: "Fine." }] },
  ],
});

describe("a turn", () => {
  it("streams, shows the edit on a card, waits for y, and can be undone and redone", async () => {
    const plan = {
      sessionUpdate: "plan",
      entries: [{ content: "Mend it", priority: "high", status: "in_progress" }],
    };
    const usage = { sessionUpdate: "usage_update", used: 25, size: 100 };
    const place = withAgent([
      { update: plan },
      { update: usage },
      { say: ["It is **wr", "ong**."] },
      EDIT,
      { say: "Mended." },
    ]);
    const editor = await startPanel(place, { columns: 80, rows: 24 });
    editor.ask("mend it");
    await editor.see("allow once");
    for (const text of [
      "› mend it",
      "◐ Mend it",
      "It is wrong.",
      "○ Edit a.txt",
      /- ?one/,
      /\+ ?two/,
      "asks first",
      "25%",
    ])
      await editor.see(text);
    expect(place.read("a.txt")).toBe("one\n");
    editor.press("y");
    await editor.see(/● Edit a.txt[^]*Mended\.[^]*a\.txt \+1 -1/);
    await editor.see(/1 +two/);
    editor.press("u");
    await editor.see("(undone)");
    await editor.see(/1 +one/);
    expect(place.read("a.txt")).toBe("one\n");
    editor.press("U");
    await editor.gone("(undone)");
    expect(place.read("a.txt")).toBe("two\n");
    editor.press("d");
    await editor.see(" DIFF ");
  });

  it("shows all of a flood of text, to its last character", async () => {
    const editor = await startPanel(withAgent([{ say: `${"word 🙂 日本語\n\n".repeat(2000)}THE-END` }]));
    editor.ask("go");
    await editor.see(/word 🙂 日本語[^]*THE-END/);
  });

  it("shows a long command whole on request, and n refuses it", async () => {
    const place = withAgent([{ run: `touch b.txt\n${"# filler\n".repeat(25)}# THE-END` }]);
    const editor = await startPanel(place, { rows: 20 });
    editor.ask("go");
    await editor.see(/\$ touch b.txt[^]*more lines: v shows all/);
    editor.press("v");
    await editor.see("Esc close");
    editor.press("PageDown", "PageDown");
    await editor.see(/│ # THE-END +│/);
    editor.press("n");
    await editor.see("✗ touch");
    expect(place.read("b.txt")).toBeUndefined();
  });

  it("leaves the keyboard with someone who is typing, and takes it from someone who is not", async () => {
    const place = withAgent([
      { wait: { file: "first" } },
      { run: "touch b.txt" },
      { wait: { file: "second" } },
      { run: "touch c.txt" },
    ]);
    const editor = await startPanel(place);
    editor.ask("go");
    editor.press("Alt+I", "i");
    await editor.see(" INS ");
    writeFiles(place.cwd, { first: "" });
    await editor.see("Alt+I, then y");
    editor.press("yyy");
    await editor.see("yyyone");
    expect(place.read("b.txt")).toBeUndefined();
    editor.press("Esc");
    await editor.see(" NOR ");
    editor.press("Alt+I", "y", "Alt+I");
    await editor.gone("touch b.txt");
    // Being idle is the condition under test.
    await new Promise((resolve) => setTimeout(resolve, 2500));
    writeFiles(place.cwd, { second: "" });
    await editor.see(/\$ touch c.txt[^]* AGENT /);
    expect(place.read("b.txt")).toBe("");
  });

  it("refuses an edit to unsaved text", async () => {
    const place = withAgent([EDIT]);
    const editor = await startPanel(place);
    editor.press("Tab", "i", "mine ", "Alt+I");
    editor.ask("go");
    await editor.see(/Refused[^]*unsaved/);
    expect([place.read("a.txt"), editor.lines[1], JSON.stringify(place.requests())]).toEqual([
      "one\n",
      expect.stringContaining("mine one"),
      expect.stringContaining("mine one"),
    ]);
  });

  it("is cancelled with a card open, and the queued prompt runs next", async () => {
    const place = withAgent(turns({ edit: [EDIT] }));
    const editor = await startPanel(place);
    editor.ask("edit");
    await editor.see("allow once");
    editor.ask("next");
    await editor.see("queued: next");
    editor.press("c");
    await editor.see(/✗ Edit a.txt[^]*Cancelled\.[^]*› next[^]*Fine\./);
    expect([editor.text.includes("Allow?"), place.read("a.txt")]).toEqual([false, "one\n"]);
  });
});

describe("a misbehaving agent", () => {
  it("cannot garble the screen with noise, unknown updates or escape sequences", async () => {
    const evil = "\x1b[2J\x1b]52;c;ZXZpbA==\x07\x1b[?1049l\x9b2J";
    const place = withAgent([
      { noise: `NOISE ${evil}\n{"jsonrpc":"2.0","id":77,"result":1}\nNOISE` },
      { update: { sessionUpdate: "from_the_future" } },
      { say: `before ${evil} after` },
      { run: `echo '${evil}'` },
      { say: "Over." },
    ]);
    const editor = await startPanel(place);
    editor.ask("go");
    await editor.see("allow once");
    editor.press("y");
    await editor.see(/before ␛\[2J[^]*Over\./);
    expect([
      editor.copies,
      editor.restored,
      editor.lines[1],
      /NOISE|Error|unknown/.test(editor.text),
    ]).toEqual([[], false, expect.stringMatching(/1 +one/), false]);
  });

  it("dies in mid-turn: the cause is shown, the prompt is kept, and the next request restarts it", async () => {
    const editor = await startPanel(
      withAgent(turns({ die: [{ say: "Half" }, { exit: 3, stderr: "out of memory" }] })),
    );
    editor.ask("die now");
    await editor.see(/Half[^]*code 3[^]*out of memory[^]*› die now/);
    editor.press("i", "Ctrl+U", "hello", "Enter");
    await editor.see("Fine.");
  });

  it("is signed out: L signs in and r runs the prompt again", async () => {
    const editor = await startPanel(withAgent({ signedOut: true, ...turns({}) }));
    editor.ask("hello");
    await editor.see(/not signed in[^]*L sign in/);
    editor.press("L");
    await editor.see("Scripted sign-in");
    editor.press("Enter");
    await editor.see("Signed in");
    editor.press("r");
    await editor.see("Fine.");
  });

  it("is missing: the suggestion stays", async () => {
    const cwd = repository({ "a.txt": "<<<<<<< a\n1\n=======\n2\n>>>>>>> b\n" });
    writeFiles(cwd, { "a.txt": "<<<<<<< a\n1\n=======\n3\n>>>>>>> b\n" });
    const editor = await startPanel({
      cwd,
      environment: newUser({ settings: '[agent]\ncommand = "no-such-agent"' }),
    });
    await editor.see("Resolve conflicts?");
    editor.press("Enter");
    await editor.see(/Resolve conflicts\?[^]*"no-such-agent"/);
  });
});

describe("choosing an agent", () => {
  function pathWith(files) {
    const folder = scratch(files);
    for (const name of Object.keys(files)) chmodSync(join(folder, name), 0o755);
    symlinkSync(program("git"), join(folder, "git"));
    return { PATH: folder };
  }

  it("says where the settings are and how to install one, and keeps the prompt", async () => {
    const editor = await startPanel(
      { cwd: repository(), environment: newUser({ environment: pathWith({}) }) },
      { columns: 200 },
    );
    editor.ask("hello");
    await editor.see(/› hello[^]*npm install -g[^]*config\.toml/);
  });

  it("offers those on PATH, and adds the choice to the settings", async () => {
    const { cwd, agent } = withAgent(turns({}));
    const environment = newUser({
      settings: "# mine\r\n",
      environment: pathWith({
        "codex-acp": `#!/bin/sh\nexec '${agent.command}' '${agent.args.join("' '")}'`,
      }),
    });
    const editor = await startPanel({ cwd, environment });
    editor.ask("hello");
    await editor.see(/Choose your agent[^]*Codex/);
    editor.press("Enter");
    await editor.see("Fine.");
    expect(readFileSync(join(environment.HOME, ".config/shijimi/config.toml"), "utf8")).toMatch(
      /^# mine\r\n\r\n\[agent\]\r\ncommand = "codex-acp"/,
    );
  });

  it("holds back the repository's settings until it is trusted", async () => {
    const cwd = repository({ ".mcp.json": '{"mcpServers": {"a": {"command": "their-server"}}}' });
    const editor = await startPanel({
      cwd,
      environment: newUser({ settings: '[agent]\ncommand = "claude-agent-acp"' }),
    });
    await editor.see("Trust this workspace?");
    editor.press("Enter");
    await editor.see("• .mcp.json runs their-server");
    editor.press("y");
    await editor.gone("Trust this workspace?");
  });
});

describe("the conversation", () => {
  it("completes files and commands, and recalls earlier prompts", async () => {
    const place = withAgent({ commands: ["status"], ...turns({}) }, { "src/日本 語.ts": "" });
    const editor = await startPanel(place);
    editor.press("i", "see @src");
    await editor.see('▸ @"src/日本 語.ts"');
    editor.press("Tab", "Enter");
    await editor.see("Fine.");
    editor.press("i", "/st");
    await editor.see("▸ /status");
    editor.press("Enter", "Enter");
    await editor.see(/› \/status[^]*Fine\./);
    const prompts = place
      .requests()
      .flatMap(({ params }) => (params.prompt ? [params.prompt.map(({ text, name }) => text ?? name)] : []));
    expect(prompts).toEqual([['see @"src/日本 語.ts"', "日本 語.ts"], ["/status"]]);
    editor.press("i", "Up", "Up");
    await editor.see(/› \/status[^]*› see @/);
  });

  it("changes mode and model, and shows the guard in force", async () => {
    const place = withAgent([EDIT]);
    const editor = await startPanel(place, { columns: 200 });
    editor.press("m");
    await editor.see(/auto +may not ask/);
    editor.press("auto", "Enter");
    await editor.see("auto: may not ask");
    editor.press("M");
    await editor.see("large");
    editor.press("large", "Enter");
    await editor.see("Model: large");
    editor.ask("go");
    await editor.see("Changed 1 file");
  });

  it("answers the agent's questions", async () => {
    const editor = await startPanel(
      withAgent([{ ask: "Which one?", choices: ["this", "that"] }, { ask: "Its name?" }]),
    );
    editor.ask("go");
    await editor.see(/Which one\?[^]*• that/);
    editor.press("y");
    await editor.see("type to search");
    editor.press("that", "Enter");
    await editor.see(/Answer: that[^]*Its name\?/);
    editor.press("y", "しじみ", "Enter");
    await editor.see("Answer: しじみ");
  });

  it("runs beside another, and can be resumed by the next editor", async () => {
    const place = withAgent({
      conversations: scratch(),
      ...turns({ first: [{ say: "Working." }, { wait: "cancel" }] }),
    });
    const editor = await startPanel(place);
    editor.ask("first");
    await editor.see("Working.");
    editor.press("N");
    await editor.see("2/2");
    editor.ask("second");
    await editor.see("Fine.");
    editor.press("s");
    await editor.see(/first +working/);
    editor.press("first", "Enter");
    await editor.see(/Working\.[^]*1\/2/);
    editor.press("Ctrl+Q");
    await editor.exited;
    expect(place.requests().filter(({ pid }) => alive(pid))).toEqual([]);

    const next = await startPanel(place);
    next.press(":agent resume", "Enter");
    await next.see("second");
    next.press("second", "Enter");
    await next.see(/› second[^]*Fine\./);
  });

  it("ends the agent at :agent stop, and starts another", async () => {
    const place = withAgent(turns({ wait: [{ say: "Working." }, { wait: "forever" }] }));
    const editor = await startPanel(place);
    editor.ask("wait");
    await editor.see("Working.");
    editor.press(":agent stop", "Enter");
    await editor.see("has stopped");
    expect(alive(place.requests()[0].pid)).toBe(false);
    editor.press(":agent ask hello", "Enter");
    await editor.see("Fine.");
  });

  it("scrolls, and copies a wrapped reply as its source", async () => {
    const sentence = "START a sentence long enough to wrap in the panel, with 日本語 and `code` in it END";
    const editor = await startPanel(
      withAgent([{ say: sentence }, { say: "\n\nfiller", times: 40 }, { say: "\n\nLAST" }]),
    );
    editor.ask("go");
    await editor.see("LAST");
    editor.press("Ctrl+U");
    await editor.gone("LAST");
    editor.press("gg");
    await editor.see("START");
    const end = editor.locate("END");
    editor.drag(editor.locate("START"), { ...end, x: end.x + 2 });
    await editor.see(/Copied \d+ characters from the agent panel/);
    expect(editor.copies).toEqual([sentence]);
  });
});

it("resolves conflicts, and ends in diff mode on the turn's changes", async () => {
  const place = withAgent({
    turns: [{ when: "merge conflicts[^]*a.txt", steps: [{ edit: "a.txt", to: "both\n" }] }],
  });
  writeFiles(place.cwd, { "a.txt": "<<<<<<< a\n1\n=======\n2\n>>>>>>> b\n" });
  const editor = await startPanel(place);
  await editor.see("Resolve conflicts?");
  editor.press("Tab", "ge", "o", "unsaved", "Alt+I", "Enter");
  await editor.see("Save first?");
  editor.press("y");
  await editor.see("allow once");
  editor.press("y");
  await editor.see(" DIFF ");
  await editor.gone("Resolve conflicts?");
  expect(place.read("a.txt")).toBe("both\n");
});
