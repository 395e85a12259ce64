// The real Claude Code and Codex, on a scripted model, with both editors.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { IdeBridge } from "@shijimi/ide-bridge";
import { describe, expect, it, onTestFinished } from "vitest";
import { claude, codex, codexPatch } from "../../../acp/test/lab/agents.ts";
import { ScriptedModel } from "../../../acp/test/lab/model.ts";
import { lacks, repository, writeFiles } from "../../../core/test/support/sandbox.ts";
import { scripted, serverSettings, trust } from "../lsp/support.ts";
import { newUser, shj } from "../support/editor.ts";
import { editors, numbered, startProgram } from "./support.ts";

const NAME = "日本 語.txt";
const SIZE = { columns: 150, rows: 70 };
const crlf = (changes) => numbered(changes, "\r\n");

async function setUp(agent, files, options = {}) {
  const model = await ScriptedModel.open();
  onTestFinished(() => model.close());
  const cwd = repository(files);
  const user = newUser();
  const program = agent.interactive({ model, root: cwd, home: user.HOME, ...options });
  return { model, program, cwd, place: { cwd, environment: { ...user, ...program.environment }, ...SIZE } };
}

let turns = 0;

/** Submits a prompt whose turn plays `steps`. The result's `ended` waits for its last words. */
async function prompt(screen, model, ...steps) {
  const turn = ++turns;
  model.play(...steps, { text: `Ended ${turn}.` });
  screen.press(`Turn ${turn}.`);
  await screen.see(`Turn ${turn}.`);
  // Enter right behind other keys is taken for part of a paste, so it is sent until it has submitted.
  const asked = () => model.requests.some(({ raw }) => raw.includes(`Turn ${turn}.`));
  await expect
    .poll(() => asked() || (screen.press("Enter"), false), { interval: 1000, timeout: 60_000 })
    .toBe(true);
  return { ended: () => screen.see(`Ended ${turn}.`) };
}

/** How each editor starts Claude Code, and how its user gets from there to a proposal and answers it. */
const WAYS = {
  shijimi: {
    async start(editor, { program }) {
      editor.press("Alt+T");
      await editor.see(/^\$( |$)/m);
      editor.press([program.command, ...program.args].join(" "), "Enter");
      return editor;
    },
    showing: "Alt+T to answer here",
    async answer(editor, keys) {
      editor.press("Alt+T");
      await editor.see("drop hunk");
      editor.press(...keys);
      await editor.gone("drop hunk");
      editor.press("Alt+T");
    },
    drop: "x",
    async inEditor(editor, act) {
      editor.press("Alt+T");
      await editor.see(" NOR ");
      act();
      editor.press("Alt+T");
      await editor.gone(" NOR ");
    },
    selectLine: (line) => `gg${line - 1}jx`,
    send: ["Alt+A"],
    serverFiles: (server) => ({ ".config/shijimi/config.toml": serverSettings(server) }),
    trust,
  },
  nvim: {
    start: (_, { program, place }) => startProgram(program.command, [...program.args, "--ide"], place),
    showing: /Proposal:gt|do drop hunk/,
    async answer(editor, keys) {
      editor.press(":tablast", "Enter", ...keys);
      await editor.gone(/Proposal:gt|do drop hunk/);
    },
    drop: "do",
    inEditor: (_, act) => act(),
    selectLine: (line) => `\x1c\x0e${line}GV`,
    send: [":ShijimiSend", "Enter"],
    serverFiles: ({ command, args }) => ({
      ".config/nvim/init.vim": `autocmd BufRead *.x lua vim.lsp.start({ cmd = { "${command}", "${args[0]}" } })`,
    }),
    trust() {},
  },
};

for (const [name, way] of Object.entries(WAYS)) {
  describe.skipIf(name === "nvim" && lacks("nvim"))(name, () => {
    async function connected(files, args, withServer = false) {
      const context = await setUp(claude, files);
      if (withServer) writeFiles(context.place.environment.HOME, way.serverFiles(scripted().settings));
      const editor = await editors[name]({ ...context.place, args });
      if (withServer) {
        way.trust(editor);
        await expect
          .poll(async () => (await shj(["diagnostics"], context.place)).stdout)
          .toContain("Bad word");
      }
      const agent = await way.start(editor, context);
      await editor.see("IDE:Claude");
      await agent.see(/manual mode|for shortcuts/);
      return { ...context, editor, agent };
    }

    it("Claude Code connects by itself, and every answer to its diff leaves the right bytes", async () => {
      const { model, cwd, editor, agent } = await connected({ [NAME]: crlf(), "a.txt": "" }, ["a.txt"]);
      const path = join(cwd, NAME);
      const bytes = () => readFileSync(path, "utf8");
      const propose = async (from, to) => {
        const before = bytes();
        const turn = await prompt(agent, model, claude.read(path), claude.edit(path, from, to));
        await editor.see(way.showing);
        expect(bytes()).toBe(before);
        return turn;
      };

      let turn = await propose("line 5\n", "五\n");
      await way.answer(editor, ["Enter"]);
      await turn.ended();
      expect(bytes()).toBe(crlf({ 5: "五" }));

      turn = await propose(numbered({ 5: "五" }), numbered({ 2: "dropped", 5: "五", 28: "kept" }));
      await way.answer(editor, [way.drop, "Enter"]);
      await turn.ended();
      expect(bytes()).toBe(crlf({ 5: "五", 28: "kept" }));

      await propose("line 9\n", "rejected\n");
      await way.answer(editor, ["Esc"]);
      await agent.see(/rejected (update|edit)/i);
      expect(bytes()).toBe(crlf({ 5: "五", 28: "kept" }));

      turn = await propose("line 12\n", "in the terminal\n");
      await agent.see(/1\. Yes/);
      agent.press("1");
      await turn.ended();
      await editor.gone(way.showing);
      expect(bytes()).toBe(crlf({ 5: "五", 12: "in the terminal", 28: "kept" }));
    });

    it("the selection, sent context and fresh diagnostics reach Claude Code's model", async () => {
      const files = { "a.x": numbered({ 3: "CHOSEN-WORDS", 4: "BAD" }) };
      const { model, cwd, editor, agent } = await connected(files, ["a.x"], true);
      const path = join(cwd, "a.x");
      const lastRequest = () => model.requests.at(-1).raw;
      await way.inEditor(editor, () => editor.press(way.selectLine(3)));
      await agent.see(/1 line selected/);
      await (await prompt(agent, model)).ended();
      expect(lastRequest()).toContain("CHOSEN-WORDS");
      expect(lastRequest()).not.toContain("Bad word");

      await way.inEditor(editor, () => editor.press(way.selectLine(4), ...way.send));
      await agent.see("@a.x#L4");
      await (await prompt(agent, model)).ended();
      expect(lastRequest()).toContain("line 4, error: Bad word");

      const turn = await prompt(agent, model, claude.read(path), claude.edit(path, "line 20", "BAD"));
      await editor.see(way.showing);
      await way.answer(editor, ["Enter"]);
      await turn.ended();
      expect(lastRequest()).toMatch(/new-diagnostics.*\[Line 20:1\] Bad word/);
      expect(lastRequest()).not.toContain("[Line 4:1]");
    });

    it.each([
      ["Claude Code", claude, (path) => [claude.read(path), claude.edit(path, "line 17", "changed")], []],
      [
        "Codex",
        codex,
        () => [codexPatch(`*** Update File: ${NAME}\n@@\n line 16\n-line 17\n+changed\n line 18`)],
        ["--dangerously-bypass-hook-trust"],
      ],
    ])("an edit by %s moves the cursor there, and not in another project", async (_, agent, steps, flags) => {
      const files = { [NAME]: numbered(), "a.txt": "a\n" };
      const { model, program, cwd, place } = await setUp(agent, files, { preapproved: true });
      expect((await shj(["hooks", "install", agent.name], place)).exitCode).toBe(0);
      const editor = await editors[name]({ ...place, args: ["a.txt"] });
      const other = await editors[name]({ ...place, cwd: repository(files), args: ["a.txt"] });
      // As with Codex's shared server, the agent's environment names the wrong editor.
      const environment = { ...place.environment, SHIJIMI_SOCKET: other.socket };
      const screen = startProgram(program.command, [...program.args, ...flags], { ...place, environment });
      await screen.see(agent === codex ? /Ask Codex/ : agent.ready);

      await (await prompt(screen, model, ...steps(join(cwd, NAME)))).ended();
      await expect.poll(editor.where).toBe(`${NAME}:17`);
      await editor.see("changed");
      expect(screen.text).not.toMatch(/hook (error|failed)/i);
      expect((await other.status()).documents).toHaveLength(1);
      expect(await other.where()).toBe("a.txt:1");
    });
  });
}

it("Claude Code in the terminal panel is connected again after the editor is killed and reopened", async () => {
  const context = await setUp(claude, { "a.txt": "" });
  const editor = await editors.shijimi(context.place);
  await WAYS.shijimi.start(editor, context);
  await editor.see("IDE:Claude");
  await editor.kill("SIGKILL");
  await (await editors.shijimi(context.place)).see("IDE:Claude");
});

it("with a host that cannot show diffs, Claude Code asks in its own terminal", async () => {
  const { model, program, cwd, place } = await setUp(claude, { "a.txt": "one\n" });
  const host = { root: cwd, documents: () => [], read: () => undefined };
  const bridge = await IdeBridge.open({ host, environment: place.environment });
  onTestFinished(() => bridge.close());
  const environment = { ...place.environment, ...bridge.variables };
  const screen = startProgram(program.command, program.args, { ...place, environment });
  await screen.see(claude.ready);
  await expect.poll(() => bridge.label).toBe("IDE:Claude");
  const path = join(cwd, "a.txt");
  await prompt(screen, model, claude.read(path), claude.edit(path, "one", "two"));
  await screen.see(/1\. Yes/);
  screen.press("Esc");
  await screen.see(/rejected (update|edit)/i);
  expect(readFileSync(path, "utf8")).toBe("one\n");
});
