import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scriptedProgram } from "@shijimi/acp/testing";
import { stringify } from "smol-toml";
import { expect, it } from "vitest";
import { lacks, repository, scratch, writeFiles } from "../../../core/test/support/sandbox.ts";
import { newUser, startEditor } from "../support/editor.ts";
import { command, commandLine, startTerminal } from "./support.ts";

it("a failure becomes a suggestion, a success clears it, and leaving the shell closes the panel", async () => {
  const editor = await startTerminal();
  editor.press("false", "Enter");
  await editor.see("1 suggestion (Alt+I)");
  expect(editor.text).toContain("1 bash  ✗");
  editor.press("shj --version", "Enter");
  await editor.gone("suggestion");
  await editor.see(/^\d+\.\d+\.\d+$/m);
  editor.press("Alt+T");
  await editor.see(" NOR ");
  editor.press("Space", "t", "exit", "Enter");
  await editor.gone("1 bash");
  await editor.see(" NOR ");
});

it("passes on the keys that the editor uses elsewhere, and pastes", async () => {
  const editor = await startTerminal();
  editor.press("stty raw -echo; echo go; cat -v", "Enter");
  await editor.see(/^go/m);
  editor.press("Ctrl+S", "Space", ":", "Tab", "Alt+B", "Ctrl+Space", "F2", "PageUp");
  editor.paste("日本\nx");
  await editor.see(/\^S :\s+\^\[b\^@\^\[OQ\^\[\[5~M-.*\^Mx/);
});

it("after kill -9 during a command, reopening shows the same shell with all its output", async () => {
  const first = await startTerminal();
  const { cwd, environment } = first;
  first.press(
    "mine=kept; echo start$$; until [ -e go ]; do sleep .05; done; seq 300; touch done; false",
    "Enter",
  );
  await first.see(/start\d+/);
  const [started] = /start\d+/.exec(first.text);
  await first.kill("SIGKILL");
  writeFileSync(join(cwd, "go"), "");
  await expect.poll(() => existsSync(join(cwd, "done"))).toBe(true);

  const elsewhere = await startTerminal({ environment });
  expect(elsewhere.text).not.toMatch(/300|2 bash/);
  const second = await startEditor({ cwd, environment, columns: 80, rows: 24 });
  await second.see(/^299\n300\n\$/m);
  await second.see("1 suggestion");
  second.press("Alt+T", "echo $mine start$$", "Enter");
  await second.see(`kept ${started}`);
  command(second, "term scrollback");
  second.press("g");
  await second.see(`${started}\n1\n2\n`);
});

it("two editors that start a terminal at once share one daemon", async () => {
  const environment = newUser();
  await Promise.all([startTerminal({ environment }), startTerminal({ environment })]);
  expect(await commandLine(environment).json("daemon", "status")).toMatchObject({
    running: true,
    terminals: 2,
  });
});

it("reports a dead daemon, keeps the text, refuses input, and opens a new terminal", async () => {
  const editor = await startTerminal();
  editor.press("echo old$((1+1))", "Enter");
  await editor.see("old2");
  process.kill((await commandLine(editor.environment).json("daemon", "status")).pid, "SIGKILL");
  await editor.see("Reconnecting");
  await editor.see("Disconnected");
  expect(editor.text).toMatch(/old2.*Enter Reconnect/s);
  editor.press("x");
  await editor.see("was not sent");
  editor.press("Alt+N", "echo new$((1+1))", "Enter");
  await editor.see("new2");
  expect(editor.text).not.toMatch(/old2|Disconnected/);
});

it("shortens a tab that runs into the link's state", async () => {
  const editor = await startTerminal({ columns: 40 });
  const { run, json } = commandLine(editor.environment, editor.cwd);
  await run("term", "new", "--name", "a-very-long-name", "--", "cat");
  await editor.see("2 a-very-long-name");
  process.kill((await json("daemon", "status")).pid, "SIGKILL");
  await editor.see(/2 a-ver\S*… (Reconnecting|Disconnected)/);
});

it("says why a shell cannot start", async () => {
  const editor = await startEditor({
    cwd: repository(),
    environment: newUser({ settings: '[terminal]\nshell = "no-such-shell"' }),
  });
  editor.press("Alt+T");
  await editor.see("Cannot start no-such-shell: there is no such program");
  expect(editor.text).toContain(" NOR ");
});

it("scrolls, searches and jumps between prompts", async () => {
  const editor = await startTerminal();
  editor.press("seq 100 200", "Enter");
  await editor.see(/^200\n\$/m);
  editor.press("seq 500 600", "Enter");
  await editor.see(/^600\n\$/m);
  editor.mouse("wheel-up", editor.locate("600"));
  await editor.see("↑ 3");
  editor.press("\x1b[5;2~", "[");
  await editor.see(/^\$ seq 500 600 +↑/m);
  editor.press("[");
  await editor.see(/^\$ seq 100 200 +↑/m);
  editor.press("G", "\x1b[5;2~", "/", "50", "Enter");
  await editor.see("Match 13 of 13");
  expect(editor.cell(1, editor.locate("550").y).isInverse()).toBeTruthy();
  editor.press("N");
  await editor.see(/^150$/m);
  editor.press("q", "echo back$?", "Enter");
  await editor.see("back0");
});

it("copies a drag without soft wraps, and keeps it on its text through output and resizing", async () => {
  const long = `BEGIN ${"日本語 word ".repeat(9)}END`;
  const editor = await startTerminal({ files: { "a.txt": "", long: `${long}\n` }, rows: 40 });
  editor.press("clear; seq 30; cat long; until [ -e go ]; do sleep .05; done; seq 3", "Enter");
  await editor.see("END");
  const end = editor.locate("END");
  editor.drag(editor.locate("BEGIN"), { x: end.x + 2, y: end.y });
  await editor.see(`Copied ${long.length} characters from the terminal`);
  expect(editor.copies).toEqual([long]);
  writeFileSync(join(editor.cwd, "go"), "");
  await editor.see(/END\n1\n2\n3\n/);
  editor.resize(50, 40);
  await editor.see(/BEGIN.*\n.*\n.*END\n1\n/);
  const inverse = (text) => Boolean(editor.cell(editor.locate(text).x, editor.locate(text).y).isInverse());
  await editor.until(
    () => editor.text.includes("END") && inverse("BEGIN") && inverse("END") && !inverse("30"),
  );

  editor.click(editor.locate("word"));
  editor.click(editor.locate("word"));
  await editor.until(() => editor.copies.at(-1) === "word");
  editor.mouse("press", { x: 40, y: editor.locate("BEGIN").y - 1 });
  editor.mouse("drag", { x: 0, y: 0 });
  await editor.see(/^1 +↑/m);
  editor.mouse("release", { x: 0, y: 0 });
  await editor.until(() => editor.copies.length === 3);
  expect(editor.copies[2]).toMatch(/(^|\n)1\n2\n3\n.*\n30$/s);
});

it("shows tabs with their state, offers to go to a waiting one, and keeps notifications", async () => {
  const editor = await startTerminal({ columns: 130 });
  editor.press(
    "until [ -e go ]; do sleep .05; done; x=$(shj activity waiting 2>&1); shj notify Build 'is ready'",
    "Enter",
    "Alt+N",
  );
  await editor.see("2 bash");
  editor.press("\x1b[O");
  let output = "";
  editor.process.onData((data) => (output += data));
  editor.press("touch go", "Enter");
  await editor.see("bash is waiting for you");
  await editor.see("2 notifications");
  await editor.see(/\? waiting • +2 bash/);
  expect(output).toContain("\x1b]777;notify;bash is waiting for you;");
  editor.press("\x1b[I", "Alt+T", "Space", "n");
  await editor.see(/• Build: is ready.*\n.*• bash is waiting/);
  editor.press("Enter");
  await editor.gone("notifications");
  await editor.see("until [ -e go ]");
  editor.press("\x1b[6;5~");
  await editor.see("touch go");
  await editor.see("It needs input");
  editor.press("Alt+I", "Enter");
  await editor.see("until [ -e go ]");
  await editor.gone("It needs input");
});

it("the history view copies an entry, and runs an edited one only in a new terminal", async () => {
  const editor = await startTerminal();
  editor.press("echo out | tee -a ran; false", "Enter");
  await editor.see("1 suggestion");
  command(editor, "term history");
  await editor.see(/✗ echo out.*exit 1/);
  editor.press("Enter");
  await editor.see("edit and run");
  editor.press("y");
  await editor.until(() => editor.copies[0] === "out");
  editor.press(":term history", "Enter");
  await editor.see("Command history");
  editor.press("Enter");
  await editor.see("edit and run");
  editor.press("e");
  await editor.see("Run in a new terminal");
  expect(readFileSync(join(editor.cwd, "ran"), "utf8")).toBe("out\n");
  editor.press("; echo again$?", "Enter");
  await editor.see(/2 bash.*again1/s);
});

it("the history view sends an entry to the agent", async () => {
  const turns = [{ when: "Explain this output[^]*sum=42", steps: [{ say: "It is a sum." }] }];
  const agent = scriptedProgram({ turns }, join(scratch(), "script.json"));
  const editor = await startTerminal({ environment: newUser({ settings: stringify({ agent }) }) });
  editor.press("echo sum=$((40+2))", "Enter");
  await editor.see("sum=42\n$");
  command(editor, "term history");
  await editor.see("Command history");
  editor.press("Enter");
  await editor.see("edit and run");
  editor.press("a");
  await editor.see("Ask the agent");
  editor.press("Enter");
  await editor.see("It is a sum.");
});

it("a dismissed failure comes back only after a success, even one typed ahead", async () => {
  const editor = await startTerminal({ columns: 130 });
  editor.press("false", "Enter");
  await editor.see("Investigate the failure?");
  editor.press("Alt+I", "x");
  await editor.gone("Investigate the failure?");
  editor.press("Alt+T", "echo again$?; false", "Enter");
  await editor.see(/again1.*\n\$ /);
  expect(editor.text).not.toContain("Investigate the failure?");
  editor.press("true", "Enter", "false", "Enter");
  await editor.see("Investigate the failure?");
});

it("shows a program started by shj, and keeps its tab after it has ended", async () => {
  const editor = await startTerminal();
  await commandLine(editor.environment, editor.cwd).run(
    "term",
    "new",
    "--name",
    "job",
    "--",
    "sh",
    "-c",
    "echo boom; exit 3",
  );
  await editor.see(/2 job +✗ failed/);
  editor.click(editor.locate("job"));
  await editor.see(/boom.*Exited with code 3/s);
  editor.press("Enter");
  await editor.gone("job");
});

it("asks before closing a terminal in which something runs", async () => {
  const editor = await startTerminal();
  editor.press("sleep 600", "Enter");
  await editor.see("bash: sleep");
  command(editor, "term close");
  await editor.see("sleep is still running");
  editor.press("y");
  await editor.gone("1 bash");
});

it.skipIf(lacks("vim"))("vim works: colour, mouse, paste, resize", async () => {
  const editor = await startTerminal({ files: { "a.txt": "", "b.c": "int one;\nint two;\n" } });
  command(editor, "term zoom");
  editor.press("vim -u NONE -N -i NONE -c 'syntax on | set mouse=a ttymouse=sgr autoindent' b.c", "Enter");
  await editor.see("int two;\n~");
  const { x, y } = editor.locate("int one");
  expect(editor.cell(x, y).isFgDefault()).toBe(false);
  editor.click(editor.locate("two"));
  editor.press("r2o");
  await editor.see("INSERT");
  editor.paste("  a\n  b");
  await editor.see(/^ +b$/m);
  editor.press("Esc");
  await editor.gone("INSERT");
  editor.resize(70, 20);
  await editor.until(() => editor.lines[18].includes("TERM") && editor.lines[17] === "");
  editor.press(":echo 'size' &columns &lines", "Enter");
  await editor.see("size 70 15");
  editor.press(":wq", "Enter");
  await editor.see("$ vim");
  expect(readFileSync(join(editor.cwd, "b.c"), "utf8")).toBe("int one;\nint 2wo;\n  a\n  b\n");
});

it.skipIf(lacks("less"))("less works: arrows, the wheel, and the screen afterwards", async () => {
  const editor = await startTerminal();
  editor.press("seq 1000 2000 | less", "Enter");
  await editor.see(/^1000$/m);
  editor.press("Down");
  await editor.gone(/^1000$/m);
  editor.mouse("wheel-down", editor.locate("1001"));
  await editor.see(/less.*\n1004\n/);
  editor.press("q");
  await editor.see("| less\n$");
});

it("says so when a paste is too large to send", async () => {
  const editor = await startTerminal();
  editor.paste("日".repeat(6_000_000));
  await editor.see("Not sent: a terminal holds at most 16 MiB");
});

it.skipIf(lacks("zsh"))("zsh's completion menu inserts, and never runs", async () => {
  const environment = newUser({ environment: { SHELL: "zsh" } });
  writeFiles(environment.HOME, { ".zshrc": "PS1='$ '\n" });
  const editor = await startTerminal({
    environment,
    files: { "a.txt": "", "my dir/x": "", "more/x": "", "zebra.txt": "" },
  });
  const { json, text } = commandLine(environment);
  editor.press("cd m");
  await editor.see(/more\/\n +my dir\//);
  editor.press("Down", "Down", "Enter");
  await editor.see(/^\$ cd my\\ dir\/$/m);
  const id = (await text("term", "ls")).split(" ")[0];
  expect(await json("term", "history", id)).toEqual([]);

  editor.press("Ctrl+U", "git st");
  await editor.see(/^\$ git st\n {6}status\n {6}stash/m);
  editor.press("Tab");
  await editor.see(/^\$ git status$/m);
  editor.press("Ctrl+U", "git st");
  await editor.see("stash");
  editor.press("Enter");
  await editor.see("'st' is not a git command");

  editor.press("clear", "Enter");
  await editor.gone("git command");
  editor.press("npm i");
  await editor.see("install");
  editor.press("Esc");
  await editor.gone("install");
  editor.press("Ctrl+U", "ls zeb", "Tab");
  await editor.see("ls zebra.txt");
  editor.press("Ctrl+U", "hoam", "Ctrl+Space");
  await editor.see("whoami");
  editor.press("Tab");
  await editor.see(/^\$ whoami$/m);
});

it("passes on a program's copy only from the terminal that has the keyboard", async () => {
  const editor = await startTerminal();
  const copy = (text) => `printf '\\e]52;c;${Buffer.from(text).toString("base64")}\\a'`;
  editor.press(`${copy("日本\n")}; until [ -e go ]; do sleep .05; done; ${copy("unseen")}; exit`, "Enter");
  await editor.see("Copied 3 characters from the terminal");
  editor.press("Alt+T");
  await editor.see(" NOR ");
  writeFileSync(join(editor.cwd, "go"), "");
  await editor.gone("1 bash");
  expect(editor.copies).toEqual(["日本\n"]);
});
