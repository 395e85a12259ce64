import { once } from "node:events";
import { chmodSync, existsSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { scriptedProgram } from "@shijimi/acp/testing";
import { encode } from "jpeg-js";
import { PNG } from "pngjs";
import { expect, it, onTestFinished } from "vitest";
import { CART, GOOD } from "../../../core/test/support/chat-promises.ts";
import { plan } from "../../../core/test/support/chat.ts";
import { project, read } from "../../../core/test/support/plans.ts";
import { git, repository, scratch, writeFiles } from "../../../core/test/support/sandbox.ts";
import { newUser, startEditor } from "../support/editor.ts";
import { chatUser } from "./support.ts";

const shop = (files = {}) =>
  repository({ "src/cart.js": CART, "notes.txt": "one\ntwo\nthree\n", ".env": "x", ...files });

async function open(replies, { cwd = shop(), args = [], ...options } = {}) {
  const { server, environment } = await chatUser(replies, options);
  const editor = await startEditor({ cwd, args, environment, columns: 150, rows: 36 });
  editor.press("Space", "m");
  await editor.see("Ask a question");
  /** Leaves the input, so that letters are commands. */
  const leave = async () => {
    editor.press("Esc");
    await editor.see(" CHAT ");
  };
  return { editor, server, cwd, leave };
}

function agentSettings(steps) {
  const { command, args } = scriptedProgram({ turns: [{ steps }] }, join(scratch(), "script.json"));
  return `[agent]\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}\n`;
}

it("streams an answer whose citation opens the line, shows what was sent, and copies", async () => {
  let release;
  const after = new Promise((resolve) => (release = resolve));
  const { editor, leave } = await open([{ text: `It adds the items up, one by one ${GOOD}`, after }]);
  editor.press("the total?", "Enter");
  await editor.see("It adds the items");
  release();
  await editor.see("src/cart.js:2");
  await editor.gone("Answering");
  const start = editor.locate("It adds");
  editor.drag(start, { ...start, x: start.x + 6 });
  await editor.see("Copied 7 characters from chat");
  await leave();
  editor.press("m");
  await editor.see(/Copy the selection[^]*Copy the link src\/cart.js:2/);
  editor.press("Markdown", "Enter");
  await editor.see("Copied 67 characters");
  editor.press("s");
  await editor.see("Call 1 of 1: system");
  editor.press("q");
  await editor.gone("Call 1");
  editor.click(editor.locate("src/cart.js:2"));
  await editor.see(/ NOR .*cart.js.* 2:1/);
  editor.press("gg", "O", "// moved down");
  await editor.see("moved down");
  editor.click(editor.locate("js:2"));
  await editor.see(/ (NOR|INS) .*cart.js.* 3:1/);
});

it("offers examples, and sends nothing until asked", async () => {
  const { editor, server } = await open([GOOD]);
  editor.press("Up");
  await editor.see("> How is this project laid out?");
  editor.press("Ctrl+U");
  editor.click(editor.locate("Explain my uncommitted"));
  await editor.see("> Explain my uncommitted changes");
  expect(server.requests).toEqual([]);
});

it("pins the open file, a selection and a commit as chips, and says why it refuses one", async () => {
  const { editor, server, leave } = await open([GOOD], { args: ["notes.txt"] });
  editor.click(editor.locate("[+ notes.txt]"));
  await editor.see("[notes.txt ×]");
  editor.click(editor.locate("[notes.txt ×]"));
  await editor.gone("×");
  editor.press("Tab", "j", "x", "Space", "m");
  await editor.see("[+ notes.txt:2]");
  await leave();
  editor.press("p");
  await editor.see("A commit…");
  editor.press("Enter");
  await editor.see("[notes.txt:2 ×]");
  editor.press("p");
  await editor.see("A commit…");
  editor.press("Down", "Enter");
  await editor.see(/\w{7} Start/);
  editor.press("Enter");
  await editor.see(/\[\w{7} ×\]/);
  editor.press(":chat pin .env", "Enter");
  await editor.see(".env looks like a secret");
  editor.press("i", "total", "Enter");
  await editor.see("src/cart.js:2");
  expect(server.requests[0].body).toMatch(/pinned these.*notes.txt:2-2.*git:\w{10}/);
});

it("keeps the question after a failure and a cancel, and switches model", async () => {
  const settings = agentSettings([{ say: `From the agent ${GOOD}` }]);
  const { editor, leave } = await open(
    [{ status: 429 }, { text: "Slowly it goes on and on", then: "hang" }],
    { settings },
  );
  editor.press("total?", "Enter");
  await editor.see("limiting requests");
  await editor.gone("Ask a question");
  editor.press("Enter");
  await editor.see("Slowly");
  editor.press("Ctrl+C");
  await editor.see("Cancelled.");
  await leave();
  editor.press("M");
  await editor.see("Chat model");
  editor.press("agent", "Enter");
  await editor.see("agent ▾");
  editor.press("i", "Enter");
  await editor.see("From the agent src/cart.js:2");
});

it("shows a plan with its diff, runs it, reloads the buffer, and undoes and redoes it", async () => {
  const steps = [
    { type: "edit", path: "notes.txt", oldText: "two", newText: "deux" },
    { type: "commit", message: "In French", paths: ["notes.txt"] },
  ];
  const { editor, cwd, leave } = await open([plan(...steps), "All went well."], {
    args: ["notes.txt"],
    chat: 'actions = ["files", "git"]',
  });
  editor.press("Translate notes.txt", "Enter");
  await editor.see(
    /○ Edit notes.txt[^]*- ?two[^]*\+ ?deux[^]*○ Commit notes.txt to main[^]*\[Run\] \[Dismiss\]/,
  );
  expect(git(cwd, "status", "--short")).toBe("");
  editor.click(editor.locate("[Run]"));
  await editor.see(/● Commit[^]*All went well/);
  await editor.see(/^ +2 +deux/m);
  await leave();
  editor.press("u");
  await editor.see(/Back to main at \w+ “Start”/);
  editor.press("y");
  await editor.see("Undone.");
  expect([git(cwd, "log", "--format=%s"), read(cwd, "notes.txt")]).toEqual(["Start", "one\ntwo\nthree\n"]);
  editor.press("U");
  await editor.see("Done.");
  expect(git(cwd, "log", "-1", "--format=%s")).toBe("In French");
});

it("runs no passed-over plan by key, and asks before clearing away an undo", async () => {
  const [first, second] = ["first", "second"].map((name) => plan({ type: "branch", name }));
  const { editor, cwd, leave } = await open([first, second, "Made it."]);
  editor.press("Make a branch", "Enter");
  await editor.see(/branch first[^]*\[Run\][^]*Enter send/);
  editor.press("No, another name", "Enter");
  await editor.see(/branch second[^]*\[Run\][^]*Enter send/);
  await leave();
  editor.press("y");
  await editor.see("Made it.");
  editor.press("y");
  await editor.see("There is no plan to run");
  expect(git(cwd, "branch", "--format=%(refname:short)")).toBe("main\nsecond");
  editor.press("N");
  await editor.see("no longer be undone");
  editor.press("y");
  await editor.see("For example");
});

it("asks the project's checklist before a push", async () => {
  const { root: cwd, remote } = project();
  writeFiles(cwd, { ".shijimi/config.toml": '[repository]\nchecklist = ["Changelog written"]' });
  const { editor, leave } = await open([plan({ type: "push", branch: "side" }), "Pushed."], {
    cwd,
    chat: 'actions = ["remote"]',
  });
  editor.press("Push side", "Enter");
  await editor.see(/╭ side[^]*● \w+ Work on side[^]*╰▶ origin\/side/);
  await leave();
  editor.press("y");
  await editor.see(/Run the plan\?[^]*Changelog written/);
  expect(git(remote, "branch", "--list", "side")).toBe("");
  editor.press("y");
  await editor.see("Pushed.");
  expect(git(remote, "branch", "--list", "side")).toContain("side");
});

it("hands a conflict to the agent", async () => {
  const settings = agentSettings([{ say: "Resolving them now." }]);
  const { editor, leave } = await open([plan({ type: "rebase", onto: "clash" }), "It conflicts."], {
    cwd: project().root,
    settings,
  });
  editor.press("Rebase", "Enter");
  await editor.see("[Run]");
  await leave();
  editor.press("y");
  await editor.see(/✗ Rebase[^]*\[Resolve conflicts\][^]*It conflicts/);
  editor.press("r");
  await editor.see("Resolving them now.");
});

it("offers a draft after a git command fails in a terminal, and does not send it", async () => {
  const { editor, server } = await open([GOOD]);
  editor.press("Alt+T");
  await editor.see(/^\$ /m);
  editor.press("git switch ghost", "Enter");
  await editor.see("[Ask why git switch ghost failed]");
  editor.click(editor.locate("[Ask why"));
  await editor.see(/`git switch ghost` failed:[^]*Why, and what should I do/);
  expect(server.requests).toEqual([]);
});

it("previews a repository image, loads a remote one only when asked, and opens only web links", async () => {
  const png = new PNG({ width: 4, height: 4 });
  png.data.fill(Buffer.from([255, 0, 0, 255]));
  const bin = scratch({ "xdg-open": '#!/bin/sh\necho "$1" > "$(dirname "$0")/opened"\n' });
  chmodSync(join(bin, "xdg-open"), 0o755);
  const cwd = shop({ "logo.png": PNG.sync.write(png) });
  const { editor, server } = await open([], {
    cwd,
    environment: { PATH: `${bin}:${process.env.PATH}`, COLORTERM: "truecolor" },
  });
  server.play(
    `![logo](logo.png) ![far](${server.url}/x.png)\n\n[site](${server.url}/a?b=1) <file:///tmp/x> ${GOOD}`,
  );
  const tracking = () => editor.terminal.modes.mouseTrackingMode;
  expect(tracking()).toBe("drag");
  editor.press("total", "Enter");
  await editor.see("src/cart.js:2");
  expect(tracking()).toBe("any");
  editor.mouse("move", editor.locate("[image: logo]"));
  await editor.see(/logo.png \(4×4\)[^]*▀▀▀▀/);
  editor.mouse("move", editor.locate("[image: far]"));
  await editor.gone("▀");
  editor.click(editor.locate("[image: logo]"));
  await editor.see("logo.png (4×4)");
  const { x, y } = editor.locate("▀▀▀▀");
  expect(editor.cell(x, y).getFgColor()).toBe(0xff0000);
  editor.press("q");
  await editor.gone("▀");
  editor.click(editor.locate("[image: far]"));
  await editor.see("Load this image from the web?");
  editor.press("n");
  await editor.gone("Load this");
  editor.click(editor.locate("Agent  Chat"));
  await editor.until(() => tracking() === "drag");
  editor.press("Space", "m");
  await editor.see("file:///");
  editor.click(editor.locate("file:///"));
  await editor.see("Not opened");
  expect(server.requests).toHaveLength(1);
  if (process.platform !== "linux") return;
  editor.click(editor.locate("site"));
  await expect
    .poll(() => existsSync(join(bin, "opened")) && read(bin, "opened"))
    .toBe(`${server.url}/a?b=1\n`);
  await editor.see("Opened http");
});

it("previews a JPEG, from the repository and, once agreed, from the web", async () => {
  const jpeg = encode({ width: 8, height: 6, data: Buffer.alloc(8 * 6 * 4, 255) }, 100).data;
  const asked = [];
  const web = createServer(({ url }, response) => {
    asked.push(url);
    if (url !== "/slow") response.writeHead(url === "/gone" ? 404 : 200).end(jpeg);
  });
  await once(web.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => web.close().closeAllConnections());
  const images = ["far", "gone", "slow"].map(
    (name) => `![${name}](http://127.0.0.1:${web.address().port}/${name})`,
  );
  const { editor } = await open(
    [`![near](100%.jpg?raw=true) ![cut](cut.jpg)\n\n${images.join(" ")} ${GOOD}`],
    {
      cwd: shop({ "100%.jpg": jpeg, "cut.jpg": jpeg.subarray(0, 30) }),
      environment: { COLORTERM: "truecolor" },
    },
  );
  const load = async (name) => {
    editor.click(editor.locate(`[image: ${name}]`));
    await editor.see("Load this image from the web?");
    expect(asked).not.toContain(`/${name}`);
    editor.press("y");
  };
  const seeWhite = async () => {
    await editor.see(/\(8×6\)[^]*▀{8}/);
    const { x, y } = editor.locate("▀");
    expect(editor.cell(x, y).getFgColor()).toBe(0xffffff);
    editor.press("q");
    await editor.gone("▀");
  };
  editor.press("total", "Enter");
  await editor.see("src/cart.js:2");
  editor.click(editor.locate("[image: near]"));
  await seeWhite();
  await load("far");
  await seeWhite();
  editor.click(editor.locate("[image: cut]"));
  await editor.see("No preview: ");
  await load("gone");
  await editor.see("No preview: the server answered 404");
  await load("slow");
  editor.press("still typing");
  await editor.see("> still typing");
});

it("is gone when turned off, and says why until there is a repository", async () => {
  const off = await startEditor({
    cwd: shop(),
    environment: newUser({ settings: "[chat]\nenabled = false" }),
    columns: 150,
  });
  await off.until(() => / Agent +$/.test(off.lines[0] + " "));
  const outside = await startEditor({ cwd: scratch(), columns: 200 });
  outside.press(":chat", "Enter");
  await outside.see(/(not in a git|git init)[^]* CHAT /);
  outside.press("Alt+T");
  await outside.see(/^\$ /m);
  outside.press("git init", "Enter");
  await outside.see("Ask a question");
});

it("drafts assistant files from the palette", async () => {
  const cwd = shop();
  const editor = await startEditor({ cwd });
  editor.press("F1", "assistant files");
  await editor.see("Draft assistant files");
  editor.press("Enter");
  for (const [question, ...keys] of [
    ["Claude Code?", "n"],
    ["Gemini", "y"],
    ["Codex", "n"],
    ["agents know", "Be brief.", "Enter"],
    ["Write AGENTS.md?", "y"],
    ["Write GEMINI.md?", "n"],
  ]) {
    await editor.see(question);
    editor.press(...keys);
  }
  await editor.see("Wrote 1 file: AGENTS.md");
  expect(read(cwd, "AGENTS.md")).toContain("Be brief.");
});

it("holds the keyboard while a model drafts, and cancels on Esc", async () => {
  const cwd = shop();
  const { environment } = await chatUser([{ text: "Slowly it goes on and on", then: "hang" }]);
  const editor = await startEditor({ cwd, environment });
  editor.press(":init", "Enter", "n", "n", "y", "Enter");
  await editor.see("Have the chat model");
  editor.press("y");
  await editor.see("Drafting…");
  editor.press("Esc");
  await editor.see("Nothing was written");
  expect(git(cwd, "status", "--short")).toBe("");
});
