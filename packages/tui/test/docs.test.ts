import { execFile } from "node:child_process";
import { chmodSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { scriptedProgram } from "@shijimi/acp/testing";
import { parse } from "smol-toml";
import { describe, expect, it } from "vitest";
import { git, repository, scratch, writeFiles } from "../../core/test/support/sandbox.ts";
import { referencePages } from "../scripts/reference.ts";
import { userSchema } from "../src/settings/schema.ts";

const ROOT = join(import.meta.dirname, "../../..");
const read = (path) => readFileSync(join(ROOT, path), "utf8");
const PAGES = git(ROOT, "-c", "safe.directory=*", "ls-files", "*.md")
  .split("\n")
  .filter((path) => !path.includes("/test/"));
const samples = (language) =>
  PAGES.flatMap((page) =>
    [...read(page).matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, "gm"))].map(
      ([, text], index) => [`${page}.${index}`, text],
    ),
  );

it("the reference pages are current (npm run docs)", async () => {
  for (const [name, text] of Object.entries(await referencePages())) expect(read(`docs/${name}`)).toBe(text);
});

it("every link between pages leads somewhere", () => {
  const links = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => join(dirname(page), target)),
  );
  expect(links.length).toBeGreaterThan(10);
  expect(links.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});

/** A folder from which the packages can be imported by name. */
function sampleFolder() {
  const folder = scratch();
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  return folder;
}

it("every TypeScript sample and example compiles", async () => {
  const folder = sampleFolder();
  const files = Object.fromEntries(
    samples("ts").map(([name, text]) => [`${name.replaceAll("/", "-")}.ts`, text]),
  );
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: "NodeNext",
    target: "ESNext",
    lib: ["ESNext"],
    types: ["node"],
  };
  const config = {
    compilerOptions,
    files: Object.keys(files),
    include: [join(ROOT, "examples")],
    exclude: [join(ROOT, "examples/*.test.ts")],
  };
  writeFiles(folder, {
    ...files,
    "package.json": '{"type":"module"}',
    "tsconfig.json": JSON.stringify(config),
  });
  const tsc = promisify(execFile)(
    process.execPath,
    [join(ROOT, "node_modules/@typescript/native/bin/tsc"), "-p", "."],
    { cwd: folder },
  );
  expect(Object.keys(files).length).toBeGreaterThan(4);
  expect(
    await tsc.then(
      () => "",
      (error) => error.stdout || error.message,
    ),
  ).toBe("");
});

describe("the first sample of a page, when run", () => {
  const turns = [
    { readOnly: true, steps: [{ say: "It subtracts.\nProposed fix: add.\n" }] },
    { steps: [{ edit: "add.js", from: "a - b", to: "a + b" }] },
  ];

  /** Runs it in a repository, with a scripted agent on PATH in Claude's place. */
  async function run(page, adapt = (text) => text) {
    const [folder, bin] = [sampleFolder(), scratch()];
    const { command, args } = scriptedProgram({ turns }, join(bin, "script.json"));
    writeFiles(bin, { "claude-agent-acp": `#!/bin/sh\nexec '${[command, ...args].join("' '")}'\n` });
    chmodSync(join(bin, "claude-agent-acp"), 0o755);
    writeFiles(folder, { "sample.mts": adapt(Object.fromEntries(samples("ts"))[`${page}.0`]) });
    const { stdout } = await promisify(execFile)(process.execPath, [join(folder, "sample.mts")], {
      cwd: repository({ "add.js": "a - b\n" }),
      env: { ...process.env, PATH: `${bin}:${process.env.PATH}` },
    });
    return stdout;
  }

  it.each([
    ["packages/core/README.md", "[ 'Resolve conflicts?', 'Run npm install?' ]\n[ 'Run npm install?' ]\n"],
    ["packages/acp/README.md", /It subtracts[^]*path: 'add.js'/],
    ["packages/shell-integration/README.md", /ls \/nowhere exited with [12][^]*No such file/],
  ])("%s prints what it promises", async (page, printed) => {
    expect(await run(page)).toMatch(printed);
  });

  it("docs/embedding.md goes from a failed command to a fix", async () => {
    const host = 'const host = new (await import("@shijimi/core")).MemoryHost({ root: process.cwd() });';
    const user = `
      terminal.send("false\\r");
      await run(await new Promise((resolve) => engine.once("change", ([first]) => resolve(first))));
      await Promise.all([terminal.close(), session.close()]);`;
    const adapt = (text) =>
      text.replace(/declare const host.*/, host).replace(".refuse()", ".allow()") + user;
    expect(await run("docs/embedding.md", adapt)).toContain("path: 'add.js'");
  });
});

it.each(samples("toml"))("the settings in %s are valid", (_name, text) => {
  expect(userSchema.safeParse(parse(text)).error).toBeUndefined();
});
