import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { parse } from "smol-toml";
import { expect, it, onTestFinished } from "vitest";
import { git, writeFiles } from "../../core/test/support/sandbox.js";
import { referencePages } from "../scripts/reference.js";
import { userSchema } from "../src/settings/schema.js";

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

it("every TypeScript sample and example compiles", async () => {
  mkdirSync(join(ROOT, "node_modules/.cache"), { recursive: true });
  const folder = mkdtempSync(join(ROOT, "node_modules/.cache/samples-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const files = Object.fromEntries(
    samples("ts").map(([name, text]) => [`${name.replaceAll("/", "-")}.ts`, text]),
  );
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: "NodeNext",
    target: "ES2023",
    lib: ["ES2023"],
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
    [join(ROOT, "node_modules/typescript/bin/tsc"), "-p", "."],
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

it.each(samples("toml"))("the settings in %s are valid", (_name, text) => {
  expect(userSchema.safeParse(parse(text)).error).toBeUndefined();
});
