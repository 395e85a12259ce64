import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CommandTracker, defaultShell, shellInit, shellLaunch } from "@shijimi/shell-integration";
import { describe, expect, it } from "vitest";
import { lacks, program } from "../../core/test/support/sandbox.ts";
import { homeOptions, open, PROMPT, run, screenOf, shell } from "./support/shell.ts";

const cases = JSON.parse(readFileSync(join(import.meta.dirname, "fixtures/shells.json"), "utf8"));
const bashVersion = Number(execFileSync("bash", ["-c", "echo ${BASH_VERSINFO[0]}.${BASH_VERSINFO[1]}"]));
const brief = (records) => records.map(({ command, exitCode }) => ({ command, exitCode }));

/** Types one entry of a case and waits until the shell has dealt with it. */
async function type(terminal, entry) {
  const before = await terminal.read();
  if (/^.+\x03$/.test(entry)) {
    terminal.send(entry.slice(0, -1));
    await expect.poll(() => terminal.read()).toContain(entry.slice(0, -1));
    terminal.send("\x03");
  } else terminal.send(/[\x03\x1a]/.test(entry) ? entry : `${entry}\r`);
  if (entry.startsWith("sleep")) return expect.poll(() => terminal.info.program).toBe("sleep");
  await expect
    .poll(() => terminal.read())
    .toSatisfy((now) => now !== before && /(?:^|\n)\S*[>\]#%]$/.test(now));
}

describe("set-ups that broke other integrations", () => {
  for (const { name, shell: kind, needs = [], files, env, type: entries, expect: wanted, ...more } of cases) {
    if (more.chunks) {
      it(name, () => {
        const tracker = new CommandTracker();
        for (const chunk of more.chunks) tracker.write(chunk);
        expect(brief(tracker.history)).toEqual(wanted);
      });
      continue;
    }
    const command = needs.includes("fish>=4") ? "fish4" : kind;
    const programs = [command, ...needs.filter((need) => need === "starship")];
    const bashFits = needs.includes("bash=3.2")
      ? bashVersion === 3.2
      : !needs.includes("bash>=5.1") || bashVersion >= 5.1;
    if (!bashFits) continue;
    it.skipIf(lacks(...programs))(`${name} (${programs.join(", ")})`, async () => {
      const terminal = await shell(command, files, env);
      for (const entry of entries) await type(terminal, entry);
      const records = await terminal.history();
      expect(brief(records)).toEqual(
        wanted.map((one, index) => ({
          command: one.command ?? expect.not.stringMatching(`^${one.commandIsNot}$`),
          exitCode: one.exitCode ?? records[index]?.exitCode,
        })),
      );
      const screen = await terminal.read();
      for (const text of more.screenHas ?? []) expect(screen).toContain(text);
      for (const text of more.screenLacks ?? []) expect(screen).not.toContain(text);
      for (const { exitCode, failed } of records)
        expect(failed).toBe(![undefined, 0, 130, 148].includes(exitCode));
      if (name === "bash-marks-in-program-output") expect(records[0].output).toMatch(/^one\n.*two$/);
      if (name === "bash-subshell-command") expect(records[1].output).toBe("a");
    });
  }
});

describe.each(["bash", "zsh", "fish", "fish4", "pwsh"])("%s", (command) => {
  const test = it.skipIf(lacks(command));

  test("reports text, code, output and directory, and keeps the failure until a success", async () => {
    const terminal = await shell(command, { "d ;%41#é/x": "" });
    const { cwd, id } = terminal.info;
    const line = `sh -c 'printf "a;b\\n日本語"; exit 7'`;
    const expected = { command: line, exitCode: 7, cwd, output: "a;b\n日本語" };
    expect(await run(terminal, line)).toMatchObject({
      ...expected,
      failed: true,
      verified: command !== "bash" || bashVersion >= 5.1,
    });
    expect(terminal.info.failure).toEqual({ ...expected, terminalId: id });
    expect(await run(terminal, "cd 'd ;%41#é'")).toMatchObject({ exitCode: 0, failed: false, cwd });
    expect(terminal.info).toMatchObject({ cwd: join(cwd, "d ;%41#é"), failure: undefined });
    expect((await run(terminal, "env")).output).not.toContain(await terminal.nonce());
    await run(terminal, "shijimi-agent-status waiting");
    expect(terminal.info.activity.state).toBe("waiting");
  });

  test("shellInit adds the integration to an open shell, and twice does no harm", async () => {
    const kind = command.replace("4", "");
    const options = homeOptions({ "init.ps1": shellInit(kind) }, { SHIJIMI_SHELL_INTEGRATION: "0" });
    const terminal = await open({
      ...options,
      command: "env",
      args: ["SHIJIMI_SHELL_INTEGRATION=1", command],
    });
    await expect.poll(() => terminal.read()).toMatch(PROMPT);
    for (const round of [1, 2])
      await type(terminal, `${kind === "fish" ? "source" : "."} ./init.ps1 #${round}`);
    await type(terminal, "sh -c 'exit 3'");
    const records = brief(await terminal.history()).filter(({ exitCode }) => exitCode);
    expect(records).toEqual([{ command: "sh -c 'exit 3'", exitCode: 3 }]);
  });
});

describe.each(["bash", "zsh"])("%s", (command) => {
  const test = it.skipIf(lacks(command));

  test("keeps a command of several lines, and one of 5,000 characters", async () => {
    const terminal = await shell(command);
    for (const line of ["echo 'one\ntwo'", `: ${"x;: ".repeat(1250)}end`]) {
      terminal.send({ type: "paste", text: line });
      expect((await run(terminal, "")).command).toBe(line);
    }
  });

  test.skipIf(process.platform !== "linux")("starts no process for a prompt", async () => {
    const terminal = await shell(command);
    // The page faults of children that have been waited for: any fork adds to them.
    const childFaults = () => readFileSync(`/proc/${terminal.info.pid}/stat`, "utf8").split(" ")[10];
    const before = childFaults();
    for (const line of ["true", "cd /", "false; :"]) await run(terminal, line);
    expect(childFaults()).toBe(before);
    await run(terminal, "(true)");
    expect(childFaults()).not.toBe(before);
  });

  test("is off with SHIJIMI_SHELL_INTEGRATION=0, where test output still counts", async () => {
    const terminal = await shell(command, {}, { SHIJIMI_SHELL_INTEGRATION: "0" });
    await type(terminal, "printf 'Result: %s\\n' FAIL; false");
    await expect.poll(() => terminal.info.failure?.output).toContain("Result: FAIL");
    expect(await terminal.history()).toEqual([]);
    await type(terminal, "printf 'Result: %s\\n' PASS");
    expect(terminal.info.failure).toBeUndefined();
  });

  test("marks the rows where prompts start", async () => {
    const terminal = await shell(command);
    const seen = screenOf(terminal);
    await run(terminal, "seq 2");
    await expect
      .poll(() => seen.screen?.rows.flatMap((row, index) => (row.prompt ? [index] : [])))
      .toEqual([0, 3]);
  });

  test("keeps SHIJIMI_BIN on a PATH that the start-up files replace", async () => {
    const rc = "PS1='> '; PATH=/usr/bin:/bin\n";
    const terminal = await shell(command, { ".bashrc": rc, ".zshrc": rc }, { SHIJIMI_BIN: "/opt/our bin" });
    expect((await run(terminal, "echo $PATH")).output).toBe("/usr/bin:/bin:/opt/our bin");
  });
});

it("bash reads the first profile instead of .bashrc, and keeps the inherited PATH", async () => {
  const files = { ".bash_login": "PS1='> '; from=login", ".profile": "from=profile", ".bashrc": "from=rc" };
  const terminal = await shell("bash", files, { PATH: `/inherited:${process.env.PATH}` });
  expect((await run(terminal, "echo $from $PATH")).output).toMatch(/^login \/inherited:/);
});

it("bash names the right command when shells share their history, or repeat one", async () => {
  const hook = "history -a; echo 'from another shell' >>$HISTFILE; history -n";
  const terminal = await shell("bash", {
    ".bashrc": `PS1='> '; HISTCONTROL=ignoreboth:erasedups; PROMPT_COMMAND="${hook}"`,
  });
  for (const line of ["true && false", "true && false", "echo x", "true && false"])
    expect((await run(terminal, line)).command).toBe(line);
});

it("bash without PS0, as before 4.4, still gives records", async () => {
  const terminal = await shell("bash", { ".bashrc": "PS1='> '; shopt -u promptvars" });
  for (const entry of ["echo out; false", "", "half\x03", "true"]) await type(terminal, entry);
  expect(await terminal.history()).toMatchObject([
    { command: "echo out; false", exitCode: 1, output: "out" },
    { command: "true", exitCode: 0 },
  ]);
});

it.skipIf(lacks("zsh"))(
  "zsh survives odd options, a ZDOTDIR of the user's, and a second reading of .zshrc",
  async () => {
    const rc =
      "PS1='> '; setopt nounset ksharrays shwordsplit warncreateglobal; alias print=false; precmd_functions=(); preexec_functions=()";
    const options = homeOptions({ "z/.zshrc": rc });
    const terminal = await open({
      command: "zsh",
      ...options,
      env: { ...options.env, ZDOTDIR: `${options.cwd}/z` },
    });
    await expect.poll(() => terminal.read()).toBe(">");
    await run(terminal, "source $ZDOTDIR/.zshrc");
    expect(await run(terminal, "printenv ZDOTDIR; false")).toMatchObject({
      exitCode: 1,
      output: `${options.cwd}/z`,
    });
  },
);

it.skipIf(lacks("zsh"))("zsh reports the line being edited, unless told not to", async () => {
  const terminal = await shell("zsh");
  terminal.send("echo 😀;\\x\x02");
  await expect.poll(() => terminal.info.editing).toEqual({ text: "echo 😀;\\x", cursor: 9 });
  expect(terminal.info.searchPath).toContain("/bin");
  const silent = await shell("zsh", {}, { SHIJIMI_COMPLETION_PREVIEW: "0" });
  await run(silent, "true");
  expect(silent.info.editing).toBeUndefined();
});

it("a shell with arguments of its own, or an unknown one, starts as given", () => {
  expect(shellLaunch({ command: "bash", args: ["-l"], env: {} })).toMatchObject({
    args: ["-l"],
    env: {},
    shell: undefined,
  });
  expect(shellLaunch({ command: "C:\\Windows\\cmd.exe", env: {} }).shell).toBeUndefined();
  expect(shellLaunch({ command: "C:\\Program Files\\Git\\bin\\bash.exe", env: {} }).shell).toBe("bash");
  expect(defaultShell({ PATH: "/nowhere" }, "win32")).toBe("powershell.exe");
});

it.for([
  ["bash", "exec bash", "profile rc"],
  ["bash", 'exec "$SHELL" -l', "profile profile"],
  ["bash", "reload", "profile profile"],
  ["zsh", "exec $SHELL -l", "rc rc"],
  ["zsh", "reload", "rc rc"],
  ["zsh", "cd / && exec zsh", "rc rc"],
  ["zsh", "omz reload", "rc rc"],
  ["fish", "exec fish", "rc rc"],
  ["fish", "exec $SHELL -l", "rc rc"],
  ["fish4", "exec $SHELL", "rc rc"],
])("%s keeps its integration through `%s`", async ([command, line, read], { skip }) => {
  skip(lacks(command) || (command === "bash" && bashVersion < 5));
  const rc = (name) =>
    `export READ="$READ ${name}"; PS1="$READ>"; alias reload='cd; exec $SHELL -l'; omz() { exec zsh; }`;
  const files = {
    ".profile": rc("profile"),
    ".bashrc": rc("rc"),
    ".zshrc": rc("rc"),
    ".config/fish/config.fish": `set -gx READ "$READ rc"; function fish_prompt; echo -n "$READ>"; end`,
  };
  const terminal = await shell(command, files, { SHELL: program(command) });
  terminal.send(`${line}\r`);
  await expect.poll(() => terminal.read()).toMatch(new RegExp(`${read}>$`));
  const record = await run(terminal, "sh -c 'env; exit 3'");
  expect(record).toMatchObject({ command: "sh -c 'env; exit 3'", exitCode: 3, failed: true });
  expect(record.output).not.toMatch(/SHIJIMI_(?:NONCE|RESTART)/);
});

it("bash's exec does everything else as usual", async () => {
  const terminal = await shell("bash", { ".bashrc": "PS1='> '; set -u" });
  for (const [line, output] of [
    ["exec 7>kept; echo $# >&7; cat kept", "0"],
    ["true || exec bash; (A=1 exec printenv A)", "1"],
    ["(exec -a name bash -c 'echo $0 ]')", "name ]"],
    ['f() { exec echo "${1}"; }; export -f f; (f a); bash -uc "f b"', "a\nb"],
    ["(exec echo ${HOME:0:0} bash)", "bash"],
  ])
    expect(await run(terminal, line)).toMatchObject({ exitCode: 0, output });
});

it.skipIf(lacks("zsh"))("zsh undoes its plans for a restart that does not happen", async () => {
  const options = homeOptions({ "z z/.zshrc": "PS1='> '" });
  const env = { ...options.env, ZDOTDIR: `${options.cwd}/z z` };
  const terminal = await open({ command: "zsh", ...options, env });
  await expect.poll(() => terminal.read()).toBe(">");
  await run(terminal, "cd missing && exec zsh");
  expect((await run(terminal, "env | grep -e ZDOTDIR -e NONCE")).output).toBe(`ZDOTDIR=${env.ZDOTDIR}`);
});

it.each(["set -o posix", "readonly PROMPT_COMMAND=:"])(
  "bash starts without a word after `%s`",
  async (rc) => {
    const terminal = await shell("bash", { ".bashrc": `PS1='> '; ${rc}` });
    expect(await terminal.read()).toBe(">");
  },
);

it("bash reports through its prompt where PROMPT_COMMAND is read-only", async () => {
  const terminal = await shell("bash", { ".bashrc": "PS1='> '; readonly PROMPT_COMMAND=:" });
  terminal.send("half");
  await expect.poll(() => terminal.read()).toBe("> half");
  for (const entry of ["\x0c\x15", "cd /", "echo out; (exit 3)", ""]) await type(terminal, entry);
  expect(await terminal.history()).toMatchObject([
    { command: "cd /", exitCode: 0 },
    { command: "echo out; (exit 3)", exitCode: 3, cwd: "/", output: "out" },
  ]);
});

it("bash records a failed exec once, and goes on ignoring printed marks", async () => {
  const terminal = await shell("bash");
  const forger = String.raw`printf '\e]133;D;0\a'; false`;
  for (const entry of ["exec no-such-program", "", forger]) await type(terminal, entry);
  expect(await terminal.history()).toMatchObject([
    { command: "exec no-such-program", exitCode: 127, output: expect.stringContaining("not found") },
    { command: forger, exitCode: 1 },
  ]);
});

it("a successor that sends no marks still has its test runs followed", async () => {
  const terminal = await shell("bash");
  for (const entry of ["exec env 'PS1=> ' sh", "printf 'Result: %s\\n' FAIL"]) await type(terminal, entry);
  await expect.poll(() => terminal.info.failure?.output).toContain("Result: FAIL");
  terminal.send("printf 'Result: %s\\n' PASS\r");
  await expect.poll(() => terminal.info.failure).toBeUndefined();
});

it.skipIf(lacks("zsh"))("zsh records nothing for an empty or a cancelled first line", async () => {
  const terminal = await shell("zsh", { ".zshrc": "PS1='[%~] '" });
  for (const entry of ["", "half\x03", "true"]) await type(terminal, entry);
  expect(brief(await terminal.history())).toEqual([{ command: "true", exitCode: 0 }]);
});

it.for(["fish", "fish4"])(
  "%s gives no stale exit code to a job that is stopped",
  async (command, { skip }) => {
    skip(lacks(command));
    const terminal = await shell(command);
    for (const entry of ["false", "sleep 600", "\x1a", "set a 1"]) await type(terminal, entry);
    expect(await terminal.history()).toMatchObject([
      { exitCode: 1 },
      { command: "sleep 600", exitCode: undefined, failed: false },
      { command: "set a 1", exitCode: undefined, failed: false },
    ]);
    expect(terminal.info.failure.command).toBe("false");
  },
);

it.skipIf(bashVersion < 5.1).each(["unset PROMPT_COMMAND", "PROMPT_COMMAND=(:)"])(
  "bash goes on reporting after reading a .bashrc with `%s` again",
  async (rc) => {
    const terminal = await shell("bash", { ".bashrc": `set -u; PS1='> '; ${rc}` });
    for (const entry of [". ~/.bashrc", "false", "(exit 3)"]) await type(terminal, entry);
    expect(brief(await terminal.history())).toEqual([
      { command: ". ~/.bashrc", exitCode: undefined },
      { command: undefined, exitCode: 1 },
      { command: "(exit 3)", exitCode: 3 },
    ]);
    expect(await terminal.read()).toBe("> . ~/.bashrc\n> false\n> (exit 3)\n>");
  },
);
