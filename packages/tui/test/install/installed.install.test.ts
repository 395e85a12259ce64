import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { repository } from "../../../core/test/support/sandbox.ts";
import { stopDaemon } from "../../../shell-integration/test/support/daemon.ts";
import { BROKEN, FIXED, playMainLoop, scriptedSettings } from "../support/main-loop.ts";
import { newUser } from "../support/programs.ts";
import { Screen } from "../support/screen.ts";

const installed = (...names) => join(process.env.SHIJIMI_INSTALLED, ...names);

describe.each(["tarball", "git"])("installed from a %s", (source) => {
  const bin = (name) => installed(source, "node_modules/.bin", name);

  it("the editor runs the main loop", async () => {
    const [cwd, environment] = [repository({ "t.js": BROKEN }), newUser({ settings: scriptedSettings() })];
    const editor = new Screen(bin("shijimi"), ["t.js"], { cwd, environment });
    onTestFinished(() => editor.kill().then(() => stopDaemon(environment)));
    await playMainLoop(editor, cwd);
    editor.press("Alt+T", "shj status | grep -c t.js; echo finished $?", "Enter");
    await editor.see("finished 0");
  });

  it("shj runs it too", async () => {
    const [cwd, env] = [repository({ "t.js": BROKEN }), newUser({ settings: scriptedSettings() })];
    onTestFinished(() => stopDaemon(env));
    const shj = (...args) => execFileSync(bin("shj"), args, { cwd, env, encoding: "utf8", stdio: "pipe" });
    const id = shj("term", "new").trim();
    shj("term", "send", id, "node t.js", "--enter");
    const history = () => JSON.parse(shj("term", "history", id, "--json"));
    await expect.poll(history).toMatchObject([{ command: "node t.js", exitCode: 1, failed: true }]);
    expect(shj("ask", "--read-only", history()[0].output)).toContain("It subtracts.");
    expect(readFileSync(join(cwd, "t.js"), "utf8")).toBe(BROKEN);
    shj("ask", "--yes", "Apply the fix");
    expect(readFileSync(join(cwd, "t.js"), "utf8")).toBe(FIXED);
  });
});

describe("each library, installed without the editor", () => {
  const run = (library, code, ...flags) =>
    execFileSync(process.execPath, ["--input-type=module", ...flags, "-e", code], {
      cwd: installed(library),
      encoding: "utf8",
    }).trim();

  const LIBRARIES = ["core", "acp", "ide-bridge", "shell-integration"];
  function entryPoints(library) {
    const manifest = installed(library, "node_modules/@shijimi", library, "package.json");
    const { name, exports } = JSON.parse(readFileSync(manifest, "utf8"));
    return Object.keys(exports).map((entry) => name + entry.slice(1));
  }

  it.each(LIBRARIES)("%s loads from every entry point, by import and by require", (library) => {
    for (const entry of entryPoints(library)) {
      const imported = run(library, `console.log(Object.keys(await import("${entry}")).join())`);
      expect(imported).not.toBe("");
      const code = `console.log(Object.keys(require("${entry}")).join())`;
      expect(run(library, code, "--input-type=commonjs")).toBe(imported);
    }
    expect(existsSync(installed(library, "node_modules/terminal-kit"))).toBe(false);
  });

  it.each(LIBRARIES)("%s has types that compile strictly, with none but Node's added", (library) => {
    const lines = entryPoints(library).map((entry, index) => `export * as entry${index} from "${entry}";`);
    writeFileSync(installed(library, "all.ts"), lines.join("\n"));
    const flags = "--strict --noEmit --module nodenext --target es2022 --types node".split(" ");
    const tsc = join(import.meta.dirname, "../../../../node_modules/@typescript/native/bin/tsc");
    const checked = spawnSync(process.execPath, [tsc, ...flags, "all.ts"], {
      cwd: installed(library),
      encoding: "utf8",
    });
    expect(checked).toMatchObject({ stdout: "", status: 0 });
  });

  it("core and the OSC parser need no native code", () => {
    const rules = `import { builtInRules, suggest } from "@shijimi/core"; console.log(suggest(builtInRules, { conflicts: ["a"] })[0].id)`;
    expect(run("core", rules, "--no-addons")).toBe("resolve-conflicts");
    const parser = `import { OscParser } from "@shijimi/shell-integration"; console.log(typeof OscParser)`;
    expect(run("shell-integration", parser, "--no-addons")).toBe("function");
  });
});
