import { chmodSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { ChangeSet, Text } from "@codemirror/state";
import * as fc from "fast-check";
import { afterEach, describe, expect, it } from "vitest";
import { repository, scratch, writeFiles } from "../../../core/test/support/sandbox.ts";
import { serverKinds } from "../../src/lsp/catalog.ts";
import { LanguageServers } from "../../src/lsp/servers.ts";
import { isRunning, programFolder, scripted, TYPESCRIPT_PROJECT } from "./support.ts";

const START = { line: 0, character: 0 };
const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((servers) => servers.close())));

/** The part of an editor that language servers see. */
function workspace(settings, root = scratch()) {
  const servers = new LanguageServers({ root, kinds: serverKinds(settings) });
  const [texts, reported, problems] = [new Map(), new Map(), []];
  opened.push(servers);
  servers
    .on("diagnostics", (path, list) => reported.set(path, list))
    .on("problem", (text) => problems.push(text));
  return {
    root,
    servers,
    problems,
    reported,
    text: (name) => texts.get(name).toString(),
    open(name, text = readFileSync(join(root, name), "utf8")) {
      texts.set(name, Text.of(text.split("\n")));
      servers.openFile(join(root, name), texts.get(name), name.endsWith(".ts") ? "typescript" : "x");
    },
    edit(name, specs) {
      const changes = ChangeSet.of(specs, texts.get(name).length, "\n");
      texts.set(name, changes.apply(texts.get(name)));
      servers.changeFile(join(root, name), changes, texts.get(name));
    },
    errors: () =>
      [...reported.values()]
        .flat()
        .filter(({ severity }) => severity === "error")
        .map(
          ({ path, range: { start }, message }) =>
            `${relative(root, path)}:${start.line}:${start.character} ${message}`,
        ),
  };
}

const TSC = { tsc: "@typescript/native/bin/tsc" };

/** Writes a shell script into a folder. */
function addProgram(folder, name, script) {
  writeFiles(folder, { [name]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(folder, name), 0o755);
}

describe.each([
  ["typescript-language-server", { "typescript-language-server": ".bin/typescript-language-server" }],
  ["tsc", TSC],
])("the real %s", (_name, programs) => {
  const NAME = "日本 語#[1].ts";
  const typescript = { environment: { PATH: programFolder(programs) } };

  it("is heard to call a file clean, so that the IDE bridge knows to wait for it", async () => {
    const { root, open, reported } = workspace({ typescript }, scratch(TYPESCRIPT_PROJECT));
    open("lib.ts");
    await expect.poll(() => reported.get(join(root, "lib.ts"))).toEqual([]);
  });

  it("reports, follows edits here and on disk, hovers and finds definitions", async () => {
    const root = repository({
      ...TYPESCRIPT_PROJECT,
      [NAME]: 'import { next } from "./lib";\n/* 😀 */ next("1");\n',
    });
    const { servers, open, edit, errors, text } = workspace({ typescript }, root);
    open(NAME);
    await expect.poll(errors).toEqual([expect.stringContaining(`${NAME}:1:14 Argument of type 'string'`)]);
    const call = { line: 1, character: 10 };
    expect(await servers.hover(join(root, NAME), call)).toMatch(/next\(n: number\): number[^]*Adds one\./);
    expect(await servers.definition(join(root, NAME), call)).toContainEqual({
      path: join(root, "lib.ts"),
      range: { start: { line: 1, character: 16 }, end: { line: 1, character: 20 } },
    });

    const from = text(NAME).indexOf('"1"');
    edit(NAME, { from, to: from + 3, insert: "1" });
    await expect.poll(errors).toEqual([]);
    writeFiles(root, { "lib.ts": "export const next = (n: boolean) => n;\n" });
    await servers.checkDisk();
    await expect.poll(errors).toEqual([expect.stringContaining("type 'boolean'")]);
    await servers.close();
    expect(errors()).toEqual([]);
  });

  const STRICT = TYPESCRIPT_PROJECT["tsconfig.json"];
  it.each([
    [
      "an extended tsconfig",
      "export const same = (n) => n;",
      "'any'",
      { "base.json": STRICT.replace("true", "false") },
    ],
    [
      "an install",
      'export { a } from "dep";',
      "Cannot find module",
      { "node_modules/dep/index.d.ts": "export const a: 1;" },
    ],
  ])("follows %s on disk", async (_what, text, complaint, change) => {
    const root = repository({
      ".gitignore": "node_modules",
      "package.json": "{}",
      "tsconfig.json": '{"extends":"./base.json"}',
      "base.json": STRICT,
      "a.ts": text,
    });
    const { servers, open, errors } = workspace({ typescript }, root);
    open("a.ts");
    await expect.poll(errors).toEqual([expect.stringContaining(complaint)]);
    await servers.checkDisk();
    writeFiles(root, change);
    await servers.checkDisk();
    await expect.poll(errors).toEqual([]);
  });
});

describe("the choice of a TypeScript server", () => {
  it("goes on to tsc when typescript-language-server does not start", async () => {
    const PATH = programFolder(TSC);
    addProgram(PATH, "typescript-language-server", "exit 1");
    const root = scratch({ ...TYPESCRIPT_PROJECT, "a.ts": 'export const n: number = "1";\n' });
    const { open, errors, problems } = workspace({ typescript: { environment: { PATH } } }, root);
    open("a.ts");
    await expect.poll(errors).toEqual([expect.stringContaining("Type 'string' is not assignable")]);
    expect(problems).toEqual([]);
  });

  it("gives each one's reason when none starts", async () => {
    const PATH = programFolder(TSC);
    addProgram(PATH, "typescript-language-server", "echo 'Error: no tsserver' >&2; exit 1");
    const { open, problems } = workspace({ typescript: { environment: { PATH }, args: ["--no-such-flag"] } });
    open("a.ts", "");
    await expect
      .poll(() => problems)
      .toEqual([
        expect.stringMatching(/^tsc did not start.*; nor did typescript-language-server .*no tsserver/),
      ]);
  });

  it("passes over a tsc that is too old to be one", async () => {
    const PATH = programFolder({ tsc: "typescript/bin/tsc" });
    const { servers, root, open } = workspace({ typescript: { environment: { PATH } } });
    open("a.ts", "");
    await expect(servers.hover(join(root, "a.ts"), START)).rejects.toThrow("tsc 7+ is not on PATH");
  });

  it.each([undefined, "tsc"])(
    "lets tsc install no types, as it would by itself (command: %s)",
    async (command) => {
      const installs = async (options) => {
        const PATH = programFolder(TSC);
        addProgram(PATH, "npm", `: > '${PATH}/ran'`);
        const root = scratch({
          "package.json": '{"dependencies":{"jquery":"3"}}',
          "a.js": 'require("jquery");',
        });
        const { servers, open, reported } = workspace(
          { typescript: { command, environment: { PATH }, options } },
          root,
        );
        open("a.js");
        await expect.poll(() => reported.has(join(root, "a.js"))).toBe(true);
        await servers.hover(join(root, "a.js"), START);
        return () => existsSync(join(PATH, "ran"));
      };
      const [guarded, control] = [await installs({}), await installs({ typescript: {} })];
      await expect.poll(control).toBe(true);
      expect(guarded()).toBe(false);
    },
  );
});

describe("a language server", () => {
  it.each(["incremental", "full"])("has the editor's text after any edits (%s)", async (mode) => {
    const { servers, root, open, edit, text } = workspace({ x: scripted(mode).settings });
    const words = fc.string({
      unit: fc.constantFrom("a", "\n", "\r", "\r\n", "あ", " ", "\u2028"),
      maxLength: 6,
    });
    const change = fc.record({ at: fc.nat(), length: fc.nat(4), insert: words });
    open("a.x", "😀 start\nend");
    const property = fc.property(
      fc.array(fc.array(change, { maxLength: 3 }), { maxLength: 4 }),
      async (edits) => {
        for (const changes of edits) {
          const size = text("a.x").length;
          const within = (offset) => Math.min(Math.max(offset, 2), size);
          edit(
            "a.x",
            changes.map(({ at, length, insert }) => ({
              from: within(at % size),
              to: within((at % size) + length),
              insert,
            })),
          );
        }
        const theirs = JSON.parse(await servers.hover(join(root, "a.x"), START));
        const lines = text("a.x").split("\n");
        expect(theirs).toBe(
          lines.map((line) => line.replace(/\r$/, "").replace(/[\r\u2028]/g, " ")).join("\n"),
        );
      },
    );
    await fc.assert(property);
  });

  it("is sent only the lines that changed, a burst of keys at once, and then the save", async () => {
    const { settings, log } = scripted();
    const { servers, root, open, edit } = workspace({ x: { ...settings, options: { a: { b: 7 } } } });
    open("a.x", "long\n".repeat(1000));
    await expect.poll(() => log("settings")).toEqual([[7, null]]);
    await servers.hover(join(root, "a.x"), START);
    for (const [from, insert] of [..."abc"].entries()) edit("a.x", { from, insert });
    servers.saveFile(join(root, "a.x"));
    await expect.poll(() => log("saved")).toHaveLength(1);
    expect(log("sent")).toEqual([["abclong"]]);
  });

  it("is asked for diagnostics if it pushes none, beside another that does", async () => {
    const { servers, root, open, edit, errors } = workspace({
      pulls: { ...scripted("pull", "loading").settings, environment: { MESSAGE: "Pulled" } },
      pushes: scripted().settings,
    });
    open("a.x", "ok BAD");
    await expect.poll(errors).toEqual(["a.x:0:3 Pulled", "a.x:0:3 Bad word"]);
    edit("a.x", { from: 0, insert: "\n" });
    await expect.poll(errors).toEqual(["a.x:1:3 Pulled", "a.x:1:3 Bad word"]);
    servers.closeFile(join(root, "a.x"));
    await expect.poll(errors).toEqual([]);
  });

  it("starts once for each project, and only for files of its kind in the workspace", async () => {
    const { settings, log } = scripted();
    const root = scratch({ "one/mark": "", "one/inner/mark": "", "two/mark": "" });
    const { servers, open, errors } = workspace({ x: { ...settings, roots: ["mark"] } }, root);
    for (const name of ["one/a.x", "one/inner/b.x", "two/c.x", "d.txt", "../outside.x"]) open(name, "BAD");
    await expect.poll(errors).toHaveLength(3);
    expect(log("rootUri").sort()).toEqual(["one", "two"].map((name) => pathToFileURL(join(root, name)).href));
    await expect(servers.hover(join(root, "../outside.x"), START)).rejects.toThrow(
      "only for files in the workspace",
    );
    await expect(servers.hover(join(root, "d.txt"), START)).rejects.toThrow("No language server is set up");
  });

  it("is told what changed on disk", async () => {
    const { settings, log } = scripted();
    const root = repository({ "a.x": "", "b.x": "", "c.x": "", "same.x": "" });
    const { servers, open } = workspace({ x: settings }, root);
    open("a.x");
    await servers.checkDisk();
    writeFiles(root, { "b.x": "new", "d.x": "", "other.txt": "" });
    rmSync(join(root, "c.x"));
    await servers.checkDisk();
    const event = (name, type) => ({ uri: pathToFileURL(join(root, name)).href, type });
    await expect.poll(() => log("changes")).toEqual([[event("b.x", 2), event("c.x", 3), event("d.x", 1)]]);
  });

  it("is restarted with the unsaved text, three times and no more", async () => {
    const { settings, log } = scripted();
    const { servers, root, open, edit, errors, problems } = workspace({ x: settings });
    open("a.x", "BAD");
    edit("a.x", { from: 0, insert: "\n" });
    await expect.poll(errors).toEqual(["a.x:1:0 Bad word"]);
    process.kill(log("pid")[0], "SIGKILL");
    await expect.poll(() => problems).toEqual(["node crashed and was restarted (was ended by SIGKILL)"]);
    await expect.poll(errors).toEqual(["a.x:1:0 Bad word"]);

    edit("a.x", { from: 0, insert: "CRASH" });
    const last = "node crashed 4 times; :lsp-restart tries again (exited with code 3: Error: told to crash)";
    await expect.poll(() => problems.at(-1)).toBe(last);
    expect([log("pid").length, errors()]).toEqual([4, []]);
    await expect(servers.hover(join(root, "a.x"), START)).rejects.toThrow("has stopped");
  });

  it.each([
    [
      { command: "sh", args: ["-c", "echo error: not installed >&2; exit 1"] },
      "exited with code 1: error: not installed",
    ],
    [scripted("noisy").settings, "it broke the protocol"],
  ])("is reported once if it cannot start", async (settings, reason) => {
    const { open, problems } = workspace({ x: { "file-types": ["x"], ...settings } });
    open("a.x", "");
    await expect
      .poll(() => problems)
      .toEqual([expect.stringContaining(`did not start; :lsp-restart tries again (${reason}`)]);
  });

  it("is named, with how to get it, if it is not installed", async () => {
    const { servers, root, open, problems } = workspace({ go: { environment: { PATH: scratch() } } });
    open("a.go", "");
    await expect(servers.hover(join(root, "a.go"), START)).rejects.toThrow(
      "gopls is not on PATH. Run `go install",
    );
    expect(problems).toEqual([]);
  });

  it("may send sloppy diagnostics", async () => {
    const { open, errors } = workspace({ x: scripted("sloppy").settings });
    open("a.x", "");
    await expect.poll(errors).toEqual([expect.stringMatching(/sloppy:0:0 No range$/)]);
  });

  it("ends with its children, although it ignores being asked", async () => {
    const { settings, log } = scripted("stubborn");
    const { servers, open, errors } = workspace({ x: settings });
    open("a.x", "BAD");
    await expect.poll(errors).toHaveLength(1);
    const pids = [...log("pid"), ...log("child")];
    expect(pids.map(isRunning)).toEqual([true, true]);
    await servers.close();
    await expect.poll(() => pids.map(isRunning)).toEqual([false, false]);
  });
});
