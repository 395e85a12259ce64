import { describe, expect, it } from "vitest";
import { repository, scratch } from "../../core/test/support/sandbox.ts";
import { newUser, shj, startEditor } from "./support/editor.ts";

async function problems(settings, project) {
  const cwd = scratch(project === undefined ? {} : { ".shijimi/config.toml": project });
  const environment = newUser({ settings });
  const { stdout } = await shj(["doctor", "--json"], { cwd, environment });
  return JSON.parse(stdout)
    .filter(({ name, status }) => name === "settings" && status === "problem")
    .map(({ detail }) =>
      detail.replaceAll(`${environment.HOME}/.config/shijimi`, "user").replace(cwd, "project"),
    );
}

describe("a bad setting is reported with its file, key and what was expected", () => {
  it.each([
    ['[agent]\nargs = "--acp"', "user/config.toml: agent.args: expected array, received string"],
    ['[agent]\nargs = ["a", 1]', "user/config.toml: agent.args.1: expected string, received number"],
    ['theme = "blue"', 'user/config.toml: theme: expected one of "auto"|"dark"|"light"'],
    [
      '[agent]\ncomand = "x"',
      expect.stringMatching(
        /^user\/config.toml: agent.comand: unknown setting; expected one of command, args/,
      ),
    ],
    ['[agent]\ncommand = "x', expect.stringMatching(/^user\/config.toml:2:\d+: /)],
    ['theme\u3000= "dark"', expect.stringContaining("a space that is not the plain one (U+3000)")],
    ['# a\r\ntheme =\u00a0"dark"\r\n', expect.stringContaining("a space that is not the plain one (U+00A0)")],
    ["theme = \u201cdark\u201d", expect.stringContaining("a curly quote (U+201C)")],
    ['theme = "dark"\r[editor]\r', expect.stringContaining("a carriage return with no line feed")],
    ['\u200btheme = "dark"', expect.stringContaining("an invisible character (U+200B)")],
    [
      Buffer.from("\ufefftheme = 'dark'", "utf16le"),
      "user/config.toml: it is not UTF-8 text; save it as UTF-8",
    ],
  ])("%j", async (settings, expected) => expect(await problems(settings)).toEqual([expected]));
});

it("does not let a project choose a program", async () => {
  expect(await problems("", 'theme = "light"\n[agent]\ncommand = "touch"')).toEqual([
    "project/.shijimi/config.toml: agent: a project cannot set this; it belongs in user/config.toml",
  ]);
});

it("reads a file with a BOM, CRLF and odd spacing", async () => {
  const environment = newUser({
    settings: '\ufeff# 設定\r\n\t[ editor ]  \r\n  line-numbers\t=  "off"  \r\n',
  });
  const editor = await startEditor({
    cwd: scratch({ "a.txt": "text\n" }),
    args: ["a.txt"],
    environment,
    columns: 80,
  });
  await editor.until(() => editor.lines[1] === "  text");
  expect(editor.text).not.toContain("config.toml");
});

it("starts with a broken setting, says why, and applies the others", async () => {
  const environment = newUser({ settings: '[editor]\ntab-width = 0\nline-numbers = "off"' });
  const editor = await startEditor({
    cwd: scratch({ "a.txt": "text\n" }),
    args: ["a.txt"],
    environment,
    columns: 119,
  });
  await editor.see(/config.toml: editor.tab-width:/);
  expect(editor.lines[1]).toBe("  text");
});

it("remembers trust for that workspace alone, and Enter does not give it", async () => {
  const [cwd, other, environment] = [repository(), repository(), newUser()];
  const trusted = async (folder) =>
    !(await shj(["doctor"], { cwd: folder, environment })).stdout.includes("not trusted");
  const editor = await startEditor({ cwd, environment });
  editor.press(":trust\r", "Enter");
  await editor.see("Language servers will start");
  expect(await trusted(cwd)).toBe(false);
  editor.press("y");
  await editor.see("This workspace is trusted");
  expect([await trusted(cwd), await trusted(other)]).toEqual([true, false]);
  editor.press(":untrust\r");
  await editor.see("no longer trusted");
  expect(await trusted(cwd)).toBe(false);
});
