import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { complete } from "@shijimi/shell-integration";
import { expect, it } from "vitest";
import { scratch } from "../../core/test/support/sandbox.ts";

const cwd = scratch({
  "src/lib/x": "",
  "my $dir;/x": "",
  ".hidden/x": "",
  "evil\nrm/x": "",
  "-p/x": "",
  sfile: "",
  "bin/tool": "",
  "bin/retool": "",
  "bin/tool.txt": "",
});
symlinkSync("src", join(cwd, "slink"));
for (const name of ["tool", "retool"]) chmodSync(join(cwd, "bin", name), 0o755);

const keys = async (marked, more = {}) =>
  (await complete({ text: marked.replace("▏", ""), cursor: marked.indexOf("▏"), cwd, ...more })).map(
    (one) => one.keys,
  );

it.each([
  ["cd ▏", ["./-p/", "bin/", "my\\ \\$dir\\;/", "slink/", "src/"]],
  ["make && cd s▏", ["link/", "rc/"]],
  ["cd src/▏", ["lib/"]],
  ["cd my\\ ▏", ["\\$dir\\;/"]],
  ["cd .h▏", ["idden/"]],
  ["cd nowhere/▏", []],
  ["git st▏ --short", ["atus ", "ash "]],
  ["sudo docker  compose u▏", ["p "]],
  ["cargo cl▏", ["ippy ", "ean "]],
  ["npm r▏", ["un "]],
  ["git st▏atus", []],
  ["echo 'x; git st▏", []],
  ["too▏", []],
])("%s", async (marked, expected) => expect(await keys(marked)).toEqual(expected));

it("searches installed programs, those that start with the word first", async () => {
  mkdirSync(join(cwd, "bin/toolbox"));
  expect(await keys("to▏", { searchPath: join(cwd, "bin") })).toEqual(["\x7f\x7ftool ", "\x7f\x7fretool "]);
});
