import { delimiter } from "node:path";
import { describe, expect, it } from "vitest";
import { repository, scratch } from "../../../core/test/support/sandbox.ts";
import { newUser, shj, startEditor } from "../support/editor.ts";
import { isRunning, scripted, serverSettings, TOOLS, trust, TYPESCRIPT_PROJECT } from "./support.ts";

const withTools = { PATH: TOOLS + delimiter + process.env.PATH };

async function startScripted(files, ...modes) {
  const { settings, log } = scripted(...modes);
  const environment = newUser({ settings: serverSettings(settings) });
  const editor = await startEditor({ cwd: scratch(files), args: Object.keys(files), environment });
  trust(editor);
  return { editor, log };
}

describe("language servers in the editor", () => {
  it("mark problems, hover and go to definitions with typescript-language-server, in a CRLF file", async () => {
    const main = 'import { next } from "./lib";\r\n\r\nnext("1");\r\nnext(true);\r\n';
    const cwd = repository({ ...TYPESCRIPT_PROJECT, "main.ts": main });
    const environment = newUser({ environment: withTools });
    const editor = await startEditor({ cwd, args: ["main.ts"], environment, columns: 80, rows: 24 });
    trust(editor);
    await editor.see("2 errors");
    await editor.see(/● +3 next\("1"\)/);

    editor.press("]d");
    await editor.see(/ 3:6[^]*Argument of type 'string'/);
    editor.press("2]d[d");
    await editor.see(/ 4:6[^]*Argument of type 'boolean'/);
    editor.press("gh", "K");
    await editor.see(/typescript 2345[^]*next\(n: number\): number[^]*Adds one\./);
    editor.press("gd");
    await editor.see(/lib\.ts .* 2:17/);
    editor.press("Ctrl+O");
    await editor.see(/main\.ts .* 4:1/);

    editor.press("xd");
    await editor.see("1 error");
    editor.press("Space", "d");
    await editor.see(/main\.ts:3 Argument of type 'string'.* error/);
  });

  it("do not start until the workspace is trusted, and end when it no longer is", async () => {
    const { settings, log } = scripted();
    const cwd = scratch({ "a.x": "BAD\n" });
    const environment = newUser({ settings: serverSettings(settings) });
    const editor = await startEditor({ cwd, args: ["a.x"], environment, columns: 80 });
    await editor.see("1 suggestion");
    editor.press("K");
    await editor.see("once you trust this workspace");
    expect(log("pid")).toEqual([]);
    editor.press(":trust", "Enter");
    await editor.see("• node");
    editor.press("y");
    await editor.see("1 error");
    editor.press(":untrust", "Enter");
    await editor.gone("1 error");
    await expect.poll(() => log("pid").map(isRunning)).toEqual([false]);
  });

  it("cannot be named by a project", async () => {
    const { settings, log } = scripted();
    const cwd = scratch({ "a.x": "BAD\n", ".shijimi/config.toml": serverSettings(settings) });
    const editor = await startEditor({ cwd, args: ["a.x"] });
    await editor.see("a project cannot set this");
    trust(editor);
    editor.press("K");
    await editor.see("No language server is set up");
    expect(log("pid")).toEqual([]);
  });

  it("are given up after repeated crashes, until :lsp-restart", async () => {
    const { editor } = await startScripted({ "a.x": "CRASH\nBAD\n" });
    await editor.see("crashed 4 times");
    editor.press("xd", ":lsp-restart", "Enter");
    await editor.see(/● +1 BAD/);
  });

  it("follow a buffer that is given a name, and forget one that is closed", async () => {
    const { editor } = await startScripted({});
    editor.press("iBAD", "Esc");
    await editor.see(/BAD[^]* NOR /);
    editor.press(":w new.x", "Enter");
    await editor.see("1 error");
    editor.press(":bc", "Enter");
    await editor.gone("1 error");
  });

  it.each(["SIGTERM", "SIGKILL"])("do not outlive an editor that gets %s", async (signal) => {
    const { editor, log } = await startScripted({ "a.x": "BAD\n" }, "stubborn");
    await editor.see("1 error");
    const pids = [...log("pid"), ...log("child")];
    expect(pids.map(isRunning)).toEqual([true, true]);
    await editor.kill(signal);
    await expect.poll(() => pids.map(isRunning)).toEqual([false, false]);
  });
});

describe("shj doctor on language servers", () => {
  const doctor = (settings) =>
    shj(["doctor"], { environment: newUser({ settings, environment: withTools }) });

  it("says what is found, and what a setting names in vain", async () => {
    const { stdout, exitCode } = await doctor(
      '[language-servers.zig]\ncommand = "no-zls"\nfile-types = ["zig"]\n',
    );
    expect(stdout).toMatch(/typescript server .*typescript-language-server \(starts after :trust\)/);
    expect(stdout).toMatch(/zig server .*no-zls: not on PATH/);
    expect(exitCode).not.toBe(0);
  });

  it("names what a new server lacks", async () => {
    const { stdout } = await doctor('[language-servers.zig]\ncommand = "zls"\n');
    expect(stdout).toContain("language-servers.zig.file-types: is needed");
  });
});
