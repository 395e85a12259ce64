import { execFile } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import * as fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { git, repository, scratch } from "../../core/test/support/sandbox.ts";
import { Decoder } from "../src/screen/decoder.ts";
import { Framer } from "../src/screen/framer.ts";
import { newUser, SHIJIMI, SHJ, startEditor } from "./support/editor.ts";
import { Screen } from "./support/screen.ts";

const show = (files, options = {}) =>
  startEditor({
    cwd: scratch(files),
    args: Object.keys(files).slice(0, 1),
    columns: 80,
    rows: 24,
    ...options,
  });

describe("terminal input", () => {
  const UNITS = [
    "a",
    "日",
    "😀",
    "\r",
    "\x7f",
    "\x1b[A",
    "\x1bOP",
    "\x1bt",
    "\x1b[<0;10;5M",
    "\x1b[99;7z",
    "\x1b]11;rgb:ffff/ffff/ffff\x1b\\",
  ];
  const frames = (chunks) => {
    const framer = new Framer();
    return [...chunks.flatMap((chunk) => framer.push(chunk)), ...framer.flush()];
  };
  const split = (bytes, cuts) =>
    [0, ...cuts.map((cut) => cut % (bytes.length + 1))]
      .sort((a, b) => a - b)
      .map((from, index, all) => bytes.subarray(from, all[index + 1]));

  it("is framed the same however it is split", async () => {
    const frame = fc.oneof(
      fc.constantFrom(...UNITS).map((text) => ({ paste: false, text })),
      fc.array(fc.constantFrom(...UNITS, "\x1b[201")).map((units) => ({ paste: true, text: units.join("") })),
    );
    await fc.assert(
      fc.property(fc.array(frame), fc.array(fc.nat()), (sent, cuts) => {
        const bytes = Buffer.from(
          sent.map(({ paste, text }) => (paste ? `\x1b[200~${text}\x1b[201~` : text)).join(""),
        );
        expect(frames(split(bytes, cuts))).toEqual(sent);
      }),
      { numRuns: 300 },
    );
  });

  it("never throws or drops text, whatever the bytes", async () => {
    const decoder = new Decoder();
    const byte = fc.oneof(fc.constantFrom(...Buffer.from("\x1b\x1b[[<;0123MmO]R\x07\\")), fc.nat(255));
    await fc.assert(
      fc.property(fc.array(byte, { size: "medium" }), fc.array(fc.nat()), (noise, cuts) => {
        const bytes = Buffer.from([...noise, 10]);
        const all = frames(split(bytes, cuts));
        all.forEach((frame) => decoder.decode(frame));
        expect(all.map(({ text }) => text).join("")).toBe(bytes.toString());
      }),
      { numRuns: 500 },
    );
  });

  it("goes on after a sequence that it does not know", async () => {
    const editor = await show({ "a.txt": "" });
    editor.press("ia\x1b[99;7zb");
    await editor.see("1 ab");
    expect(editor.cursor).toEqual({ x: 7, y: 1 });
  });
});

describe("the screen", () => {
  it("shows control characters in text and names, and obeys none", async () => {
    const editor = await show({ "a\x1b[2J.txt": "x\x1b]52;c;aGk=\x07\x1b[31my\u009b2J\n" });
    await editor.see("x␛]52;c;aGk=␇␛[31my\ufffd2J");
    expect(editor.lines[0]).toBe(" a␛[2J.txt");
    expect(editor.copies).toEqual([]);
  });

  it("puts the real cursor on the caret, past tabs and wide characters", async () => {
    const editor = await show({ "a.txt": "日\tb本\n" });
    editor.press("A");
    await editor.see(" INS ");
    expect(editor.lines[1]).toBe("   1 日  b本");
    expect(editor.cursor).toEqual({ x: 12, y: 1 });
  });

  it("follows the cursor along a 1 MB line", async () => {
    const editor = await show({ "a.txt": `start${"日x".repeat(250_000)}end\n` });
    editor.press("A", "!");
    await editor.see("日xend!");
    expect(editor.cursor).toEqual({ x: editor.locate("end!").x + 4, y: 1 });
    editor.press("Home");
    await editor.see("1 start日x");
  });

  it("drops whole hints where the row is too short for all", async () => {
    const editor = await show({ "a.txt": "" }, { columns: 34 });
    await editor.see("Space menu");
    expect(editor.lines.at(-1)).toBe(" Space menu  Alt+T terminal");
    editor.press("Space", "f");
    await editor.see(/↑↓ move {2}Enter choose {2}─+╯/);
  });

  it("opens at a line", async () => {
    const editor = await show(
      { "a.txt": Array.from({ length: 500 }, (_, index) => `line ${index + 1}\n`).join("") },
      { args: ["a.txt:300:2"] },
    );
    expect(editor.lines[editor.cursor.y]).toBe(" 300 line 300");
    expect(editor.text).toContain("300:2");
  });

  it("selects with the mouse and scrolls with the wheel", async () => {
    const editor = await show({ "a.txt": `one two three\n${"more\n".repeat(50)}` });
    editor.drag(editor.locate("two"), editor.locate("hree"));
    editor.press("Space", "y");
    await editor.see("Copied 6 characters from the editor");
    expect(editor.copies).toEqual(["two th"]);
    editor.mouse("wheel-down", { x: 10, y: 5 });
    await editor.until(() => editor.lines[1] === "   4 more");
  });

  it("colours syntax for a dark or a light terminal", async () => {
    const editor = await show({ "a.ts": "const a = 1;\n" });
    await editor.until(() => editor.cell(6, 1).getFgColor() === 140);
    editor.press("\x1b]11;rgb:ffff/ffff/ffff\x1b\\");
    await editor.until(() => editor.cell(6, 1).getFgColor() === 91);
    expect(editor.cell(11, 1).isFgDefault()).toBe(true);
  });

  it("keeps a comment readable when it is selected", async () => {
    const editor = await show({ "a.ts": "// note\n" });
    await editor.see("// note");
    const { x, y } = editor.locate("note");
    await editor.until(() => editor.cell(x, y).getFgColor() === 245);
    editor.press("x");
    await editor.until(() => editor.cell(x, y).getBgColor() === 239);
    expect(editor.cell(x, y).getFgColor()).toBe(252);
  });

  it("shows the selection without colour under NO_COLOR", async () => {
    const editor = await show(
      { "a.ts": "const a = 1;\n" },
      { environment: newUser({ environment: { NO_COLOR: "1" } }) },
    );
    editor.press("e");
    await editor.until(() => editor.cell(6, 1).isInverse());
    const cells = editor.lines.flatMap((line, y) => [...line].map((_, x) => editor.cell(x, y)));
    expect(cells.filter((cell) => !cell.isFgDefault() || !cell.isBgDefault())).toEqual([]);
  });

  it("opens the side column only where 80 columns are left, and its border drags", async () => {
    expect((await show({}, { columns: 119 })).lines[0]).not.toContain("Agent");
    const editor = await show({}, { columns: 120 });
    expect(editor.locate("│")).toEqual({ x: 80, y: 0 });
    editor.drag({ x: 80, y: 5 }, { x: 60, y: 5 });
    await editor.until(() => editor.locate("│").x === 60);
  });
});

describe("finding", () => {
  const files = {
    "src/日本 語.ts": "first\nthe Needle here\n",
    "src/other.ts": "x\n",
    ".gitignore": "secret.txt\n",
    "secret.txt": "needle\n",
  };

  it.each([
    ["a repository", repository],
    ["a plain folder", scratch],
  ])("picks files and searches in %s", async (_name, make) => {
    const editor = await startEditor({ cwd: make(files) });
    editor.press("Space", "f", "oth", "Enter");
    await editor.see("NOR  src/other.ts");
    editor.press("Space", "/", "needle");
    await editor.see("src/日本 語.ts:2  the Needle here");
    expect(editor.text).not.toContain("secret.txt");
    editor.press("Enter", "d");
    await editor.see("2 the  here");
  });

  it("keeps a match in sight behind a long path and a long line, and marks it", async () => {
    const path = `${"deep/".repeat(20)}a.txt`;
    const editor = await show({
      "b.txt": "",
      [path]: `${"長い文".repeat(30)}needle${" and more".repeat(30)}\n`,
    });
    const boldIn = (text) => {
      const { x, y } = editor.locate(text);
      return [...text].filter((_, index) => editor.cell(x + index, y).isBold()).join("");
    };
    editor.press("Space", "/");
    await editor.see("Search the workspace");
    expect(editor.text).not.toMatch(/Nothing found|Looking/);
    editor.press("needle");
    await editor.see(/….*deep\/a.txt:1 {2}….*長い文needle and.*…/);
    expect(boldIn("needle and")).toBe("needle");
    editor.press("Esc");
    await editor.gone("Search the workspace");
    editor.press("Space", "f", "atxt");
    await editor.see(/› atxt.*\n.*….*deep\/a.txt/);
    expect(boldIn("p/a.txt")).toBe("atxt");
  });

  it("offers the files of a folder that is opened", async () => {
    const editor = await startEditor({ cwd: scratch(files) });
    editor.press(":o src", "Enter");
    await editor.see(/› src\/[^]*src\/other.ts/);
    expect(editor.text).not.toContain("secret.txt");
    editor.press("oth", "Enter");
    await editor.see("NOR  src/other.ts");
  });

  it("lists the files of submodules, and none that is deleted", async () => {
    const cwd = repository({ "note-gone.txt": "", "note-kept.txt": "" });
    git(
      cwd,
      "-c",
      "protocol.file.allow=always",
      "submodule",
      "add",
      repository({ "note-in.txt": "" }),
      "lib",
    );
    rmSync(join(cwd, "note-gone.txt"));
    const editor = await startEditor({ cwd });
    editor.press("Space", "f");
    await editor.see("note-kept.txt");
    expect(editor.text.match(/\S*note-\S+/g)).toEqual(["lib/note-in.txt", "note-kept.txt"]);
  });

  it("goes back over every kind of jump", async () => {
    const editor = await startEditor({
      cwd: repository({ ...files, "a.txt": "1\n2\n3\nfour\n" }),
      args: ["a.txt:2"],
    });
    editor.press("ge", "gg", "/3\r", "Space", "/", "needle", "Enter");
    await editor.see("NOR  src/日本 語.ts");
    for (const line of [3, 1, 4, 2]) {
      editor.press("Ctrl+O");
      await editor.see(new RegExp(`NOR  a.txt .* ${line}:1`));
    }
    editor.press("Ctrl+O");
    await editor.see("There is no jump to go back from");
  });

  it("hints at keys after Space, and runs commands from the palette", async () => {
    const editor = await show({ "a.txt": "a\n" });
    editor.press("Space");
    await editor.see(/f +Pick a file/);
    expect(editor.text).toMatch(/T +Terminals…/);
    editor.press("?", "save every", "Enter");
    await editor.see("Saved 0 files");
    editor.press(":nonsense\r");
    await editor.see('There is no command "nonsense"');
  });

  it("finds a command in the palette by its name too, and closes at a click outside", async () => {
    const editor = await startEditor({ cwd: repository() });
    for (const [query, title] of [
      ["init", "Draft assistant files"],
      [":wq", "Save and quit"],
      [":lsp-r", "Restart the language servers"],
    ]) {
      editor.press("F1", query);
      await editor.see(new RegExp(`› ${query}.*\\n.*${title}`));
      editor.click({ x: 1, y: 29 });
      await editor.gone("Commands");
    }
  });

  it("stops a pattern that would hang", async () => {
    const editor = await show({ "a.txt": `x${"a".repeat(60)}!\n` });
    editor.press("/");
    editor.paste("(a+)+$");
    await editor.see("took too long and was stopped");
    expect(editor.running).toBe(true);
  });
});

describe("the terminal", () => {
  it.each([
    ["Ctrl+Q", (editor) => editor.press("Ctrl+Q"), 0],
    ["SIGTERM", (editor) => editor.kill("SIGTERM"), 143],
    ["SIGINT", (editor) => editor.kill("SIGINT"), 130],
    ["SIGHUP", (editor) => editor.kill("SIGHUP"), 129],
  ])("is restored after %s", async (_name, end, exitCode) => {
    const editor = await show({});
    editor.press("i");
    await editor.see(" INS ");
    expect(editor.restored).toBe(false);
    end(editor);
    expect(await editor.exited).toMatchObject({ exitCode });
    expect(editor.restored).toBe(true);
  });

  it("goes to the shell on Ctrl+Z, and comes back to new text and a new size", async () => {
    const cwd = scratch({ "a.txt": "old\n" });
    const shell = new Screen("bash", ["-l"], { cwd, environment: newUser(), columns: 80, rows: 24 });
    onTestFinished(() => shell.kill("SIGHUP"));
    const { buffer } = shell.terminal;
    const atTheShell = () =>
      buffer.active.type === "normal" && shell.terminal.modes.mouseTrackingMode === "none";
    shell.press(`node '${SHIJIMI}' a.txt\r`);
    await shell.see(" NOR ");
    shell.press("Space");
    await shell.see("Pick a file");
    shell.press("Ctrl+C", "Ctrl+Z");
    await shell.see("Stopped");
    expect(atTheShell()).toBe(true);
    writeFileSync(join(cwd, "a.txt"), "new\n");
    shell.resize(90, 30);
    shell.press("fg\r");
    await shell.see("1 new");
    await shell.until(() => shell.lines[28].includes(" NOR "));
    shell.press("Ctrl+Q");
    await shell.until(atTheShell);
  });

  it("stays usable on Ctrl+Z with no shell to go to", async () => {
    const editor = await show({ "a.txt": "a\n" });
    editor.press("Ctrl+Z", "ikept");
    await editor.see("1 kepta");
    expect(editor.restored).toBe(false);
  });

  it("is restored after a crash, which loses no text", async () => {
    const fault = scratch({
      "fault.cjs": 'process.on("SIGUSR2", () => { throw new Error("a planted fault"); });',
    });
    const environment = newUser({ environment: { NODE_OPTIONS: `--require ${fault}/fault.cjs` } });
    const cwd = scratch({ "a.txt": "a\n" });
    const editor = await show({}, { cwd, args: ["a.txt"], environment, rows: 60 });
    editor.press("ikept");
    await editor.see("kepta");
    expect(await editor.kill("SIGUSR2")).toMatchObject({ exitCode: 70 });
    expect(editor.restored).toBe(true);
    expect(editor.text).toContain("a planted fault");
    await (await show({}, { cwd, environment })).see("kepta");
  });

  it("says when it is too small, and loses nothing", async () => {
    const editor = await show({ "a.txt": "a\n" }, { columns: 20, rows: 5 });
    expect(editor.text).toMatch(/Window too small:\s+30×8 needed/);
    editor.resize(80, 24);
    await editor.see(" NOR ");
    editor.press("ikept");
    await editor.see("kepta");
    editor.resize(20, 5);
    await editor.see("too small");
    editor.press("blind", "Ctrl+S");
    await editor.see("Saved a.txt");
    editor.resize(80, 24);
    await editor.see("1 kepta");
    editor.resize(20, 5);
    editor.press("Ctrl+Q");
    await editor.exited;
    expect(editor.restored).toBe(true);
  });

  it("is needed, and the editor says so", async () => {
    await expect(promisify(execFile)(process.execPath, [SHIJIMI], { env: newUser() })).rejects.toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("the editor needs a terminal"),
    });
  });
});

it.each([SHIJIMI, SHJ])("an older Node is named before anything else runs (%#)", async (program) => {
  const older = 'data:text/javascript,Object.defineProperty(process.versions,"node",{value:"24.1.0"})';
  const run = promisify(execFile)(process.execPath, ["--import", older, program, "--help"], {
    env: newUser(),
  });
  await expect(run).rejects.toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining(`Node 26 or later is needed, and ${process.execPath} is 24.1.0`),
  });
});

it("shows after any keys just what a fresh frame would", async () => {
  const text = Array.from(
    { length: 80 },
    (_, line) => `const 名${line} = "${"x".repeat(line)}";\t// ${line}\n`,
  ).join("");
  const editor = await show({ "a.ts": text });
  const picture = () =>
    editor.lines.map((line, y) =>
      [line, ...Array.from({ length: 80 }, (_, x) => editor.cell(x, y).getBgColor())].join(),
    );
  const keys = fc.array(
    fc.constantFrom("j", "9k", "w", "x", "d", "u", "C", ",", "gl", "ge", "gg", ">", "y", "p", "v", ";"),
    { minLength: 5 },
  );
  let round = 0;
  await fc.assert(
    fc.property(keys, async (pressed) => {
      // Each key gets a frame of its own, which ends with a message that says so.
      for (const key of pressed) {
        editor.press(key, `:n${++round}\r`);
        await editor.see(`"n${round}"`);
      }
      const reused = picture();
      // Another width leaves nothing of the old frames in use.
      for (const columns of [20, 80]) {
        editor.resize(columns, 24);
        await editor.see(columns === 20 ? "too small" : / (NOR|SEL) /);
      }
      await editor.see(`"n${round}"`);
      expect(picture()).toEqual(reused);
    }),
    { numRuns: 10, endOnFailure: true },
  );
});
