import { existsSync } from "node:fs";
import { join } from "node:path";
import { scriptedProgram } from "@shijimi/acp/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import { CART, GOOD } from "../../../core/test/support/chat-promises.ts";
import { read } from "../../../core/test/support/plans.ts";
import { repository, scratch, writeFiles } from "../../../core/test/support/sandbox.ts";
import { newUser, shj, SHJ } from "../support/editor.ts";
import { Screen } from "../support/screen.ts";
import { chatUser } from "./support.ts";

describe("shj chat", () => {
  const cwd = repository({ "src/cart.js": CART, "src/other.js": "export {};\n", ".env": "total" });
  writeFiles(cwd, { "untracked-name.js": "" });

  it("prints the evidence with no model, and then sends exactly that", async () => {
    const { files, request } = JSON.parse(
      (await shj(["chat", "--evidence", "--json", "the", "total"], { cwd })).stdout,
    );
    expect(files).toEqual([{ path: "src/cart.js", pinned: false, lines: [{ start: 1, end: 3 }] }]);
    const { server, environment } = await chatUser(["Wrong [[src/cart.js:9|x]]", `It sums\x1b[2J ${GOOD}`]);
    const result = await shj(["chat", "-"], { cwd: join(cwd, "src"), environment, input: "the total" });
    expect(result).toEqual({ stdout: "It sums␛[2J [src/cart.js:2]\n", stderr: "", exitCode: 0 });
    expect(JSON.parse(server.requests[0].body).messages).toEqual([
      { role: "system", content: request.system },
      ...request.messages,
    ]);
    expect(server.requests[0].body).not.toContain("untracked-name");
  });

  it("asks the configured agent, and gives JSON", async () => {
    const { command, args } = scriptedProgram(
      { turns: [{ steps: [{ say: `Sums ${GOOD}` }] }] },
      join(scratch(), "script.json"),
    );
    const environment = newUser({
      settings: `[agent]\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}`,
    });
    const { stdout } = await shj(["chat", "--json", "--pin", "src/other.js", "total"], { cwd, environment });
    expect(JSON.parse(stdout)).toMatchObject({
      citations: [{ path: "src/cart.js", lines: { start: 2 } }],
      notices: [],
    });
  });

  it("streams at a terminal", async () => {
    let release;
    const after = new Promise((resolve) => (release = resolve));
    const { environment } = await chatUser([{ text: `First line.\nThen the second line ${GOOD}`, after }]);
    const screen = new Screen(process.execPath, [SHJ, "chat", "total"], { cwd, environment });
    onTestFinished(() => screen.kill());
    await screen.see("First line.");
    release();
    await screen.see("Then the second line [src/cart.js:2]");
    expect(screen.text.match(/First line/g)).toHaveLength(1);
  });

  it("names the cause of each failure", async () => {
    const failure = async (args, options) => {
      const { stdout, stderr, exitCode } = await shj(["chat", ...args], { cwd, ...options });
      expect([stdout, exitCode]).toEqual(["", 1]);
      return stderr;
    };
    expect(await failure(["x"])).toMatch(/no model.*config.toml/);
    expect(await failure(["x"], { cwd: scratch() })).toContain("not in a git repository");
    expect(await failure(["--pin", ".env", "x"])).toContain("looks like a secret");
    expect(await failure(["x"], await chatUser([{ status: 429 }]))).toContain("limiting requests");
    expect(await failure(["x"], await chatUser([], { chat: "enabled = false" }))).toContain("turned off");
    expect(await failure(["x"], await chatUser([], { chat: 'model = "typo"' }))).toContain(
      "There are: local, agent",
    );
    const hostile = repository({ ".shijimi/config.toml": '[chat]\napproval = "auto-all"' });
    expect(await failure(["x"], { cwd: hostile })).toContain("a project cannot set this");
  });
});

describe("shj init", () => {
  const project = () => repository({ "go.mod": "module x\n", "CLAUDE.md": "Mine\n" });

  it("only previews without a terminal, and with --yes overwrites nothing", async () => {
    const cwd = project();
    expect((await shj(["init"], { cwd })).stdout).toMatch(/go test[^]*CLAUDE.md \(exists\)[^]*\+@AGENTS.md/);
    expect(existsSync(join(cwd, "AGENTS.md"))).toBe(false);
    expect((await shj(["init", "--yes"], { cwd })).stdout).toContain(
      "Wrote 3 files: AGENTS.md, .claude/agents/reviewer.md, .claude/settings.json",
    );
    expect(read(cwd, "CLAUDE.md")).toBe("Mine\n");
  });

  it("sends nothing uncommitted when told not to, and says that the model's draft is unverified", async () => {
    const cwd = project();
    writeFiles(cwd, { "go.mod": "module DRAFT\n" });
    const { server, environment } = await chatUser(["# X [[ghost.go:1|x]]"], {
      chat: "committed-only = true",
    });
    const { stderr } = await shj(["init", "--model", "local"], { cwd, environment });
    expect(stderr).toContain("AGENTS.md: 1 citation did not match");
    expect(server.requests[0].body).toContain("module x");
    expect(server.requests[0].body).not.toContain("DRAFT");
  });

  it("guides at a terminal", async () => {
    const cwd = project();
    const screen = new Screen(process.execPath, [SHJ, "init"], { cwd, environment: newUser(), rows: 80 });
    onTestFinished(() => screen.kill());
    const answers = {
      "Claude Code?": "y",
      Gemini: "n",
      Codex: "n",
      reviewer: "n",
      hook: "n",
      "agents know": "Use tabs.",
      "Write AGENTS.md?": "y",
      "Overwrite CLAUDE.md?": "y",
    };
    for (const [question, answer] of Object.entries(answers)) {
      await screen.see(question);
      screen.press(answer, "Enter");
    }
    await screen.see("Wrote 2 files");
    expect([read(cwd, "AGENTS.md"), read(cwd, "CLAUDE.md")]).toEqual([
      expect.stringContaining("Use tabs."),
      "Mine\n\n@AGENTS.md\n",
    ]);
  });
});
