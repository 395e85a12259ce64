import { execFileSync } from "node:child_process";
import { cpSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { lacks, scratch } from "../../../core/test/support/sandbox.ts";
import { newUser, shj, SHJ } from "../support/editor.ts";
import { Screen } from "../support/screen.ts";
import { commandLine } from "./support.ts";

function onScreen(environment, ...args) {
  const screen = new Screen(process.execPath, [SHJ, ...args], { environment, columns: 100, rows: 20 });
  onTestFinished(() => screen.kill());
  return screen;
}

it("starts, lists, drives, reads and kills a terminal, and the daemon goes with it", async () => {
  const { run, text, json } = commandLine();
  const cwd = scratch();
  expect([await json("term", "ls"), (await json("daemon", "status")).running]).toEqual([[], false]);
  const id = await text("term", "new", "--cwd", cwd, "--name", "work");
  expect(await json("term", "ls")).toMatchObject([
    { id, name: "work", cwd, pid: expect.any(Number), activity: "unknown" },
  ]);
  await expect.poll(() => text("term", "read", id)).toBe("$");
  await run("term", "send", id, "echo 日本; false", "--enter");
  await expect
    .poll(() => json("term", "history", id))
    .toMatchObject([{ command: "echo 日本; false", exitCode: 1, cwd, output: "日本", failed: true }]);
  expect(await text("term", "read", "work")).toBe("$ echo 日本; false\n日本\n$");
  await run("term", "kill", id);
  await expect.poll(async () => (await json("daemon", "status")).running).toBe(false);
});

it("keeps a short command's output to be read", async () => {
  const { run, text, json } = commandLine();
  const id = await text("term", "new", "--", "sh", "-c", "seq 100; exit 2");
  await expect.poll(() => json("term", "ls")).toMatchObject([{ exitCode: 2, activity: "failed" }]);
  expect(await text("term", "read", id)).toMatch(/^1\n.*\n100$/s);
  expect(await run("term", "send", id, "x")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("has ended"),
  });
});

it.each([
  [["term", "read", "nope"], "There is no terminal nope"],
  [["term", "new", "--", "no-such-program"], "no such program"],
  [["term", "new", "--cwd", "/no/such"], "no such folder"],
  [["activity", "busy"], "running, waiting, done, failed, unknown"],
  [["shell-init", "csh"], "zsh, bash, fish, pwsh"],
])("shj %j fails and says why", async (args, reason) => {
  expect(await commandLine().run(...args)).toMatchObject({
    exitCode: 1,
    stdout: "",
    stderr: expect.stringContaining(reason),
  });
});

it("activity reaches its terminal from a hook with captured output and no controlling terminal", async () => {
  const { text, json } = commandLine();
  const hook = `require("child_process").spawnSync("shj", ["activity", "waiting"], { detached: true }); process.stdin.resume()`;
  await text("term", "new", "--", process.execPath, "-e", hook);
  await expect
    .poll(() => json("term", "ls"))
    .toMatchObject([{ activity: "waiting", reason: "a script reported waiting" }]);
});

it("notify writes to any other terminal", async () => {
  const screen = onScreen(newUser(), "notify", "Build", "done");
  let output = "";
  screen.process.onData((data) => (output += data));
  await screen.exited;
  expect(output).toBe("\x1b]777;notify;Build;done\x07");
});

it("shell-init makes a nested shell's commands count", async () => {
  const { run, text, json } = commandLine();
  const id = await text("term", "new");
  await run("term", "send", id, `PS1='in> ' bash --norc\reval "$(shj shell-init bash)"\r(exit 9)\r`);
  await expect
    .poll(async () => (await json("term", "history", id)).at(-1))
    .toMatchObject({ command: "(exit 9)", exitCode: 9, verified: true });
});

it("attaches and detaches, and restores the window", async () => {
  const { environment, text, json } = commandLine();
  const screen = onScreen(environment, "term", "attach", await text("term", "new"));
  await screen.see("$");
  screen.press("stty size", "Enter");
  await screen.see("20 100");
  screen.press("printf '\\e]52;c;aGk=\\a'", "Enter");
  await expect.poll(() => screen.copies).toEqual(["hi"]);
  screen.press("\x1c");
  expect((await screen.exited).exitCode).toBe(0);
  expect([screen.restored, (await json("term", "ls")).length]).toEqual([true, 1]);
});

it("daemon stop lists the terminals and asks, and the default is no", async () => {
  const { environment, run, text, json } = commandLine();
  const id = await text("term", "new");
  expect(await run("daemon", "stop")).toMatchObject({ exitCode: 1, stdout: expect.stringContaining(id) });
  for (const [answer, running] of [
    ["", true],
    ["y", false],
  ]) {
    const screen = onScreen(environment, "daemon", "stop");
    await screen.see("[y/N]");
    screen.press(answer, "Enter");
    await screen.exited;
    expect((await json("daemon", "status")).running).toBe(running);
  }
});

it("doctor tells of the shell and the daemon", async () => {
  const findings = await commandLine(newUser({ environment: { SHELL: "/bin/sh" } })).json("doctor");
  expect(findings.filter(({ name }) => name === "shell" || name === "daemon")).toMatchObject([
    { status: "absent", detail: expect.stringContaining("without integration") },
    { status: "ok", detail: expect.stringContaining("not running") },
  ]);
});

it("an update ends no terminal: the old installation can go, and its daemon serves the new one", async () => {
  const { environment, run, text } = commandLine();
  const old = scratch();
  cpSync(join(SHJ, "../.."), join(old, "dist"), { recursive: true });
  symlinkSync(join(SHJ, "../../../../../node_modules"), join(old, "node_modules"));
  const options = { env: environment, cwd: environment.HOME, encoding: "utf8" };
  const first = execFileSync(
    process.execPath,
    [join(old, "dist/bundle/shj.cjs"), "term", "new"],
    options,
  ).trim();
  await expect.poll(() => text("term", "read", first)).toBe("$");
  rmSync(old, { recursive: true });
  for (const id of [await text("term", "new"), first]) {
    await run("term", "send", id, "shj daemon status", "--enter");
    await expect.poll(() => text("term", "history", id)).toBe("    0  shj daemon status");
    expect(await text("term", "read", id)).toContain("with 2 terminals");
  }
});

it.skipIf(lacks("tmux"))("has the doctor tell when tmux would turn Esc, i into Alt+I", async () => {
  const socket = join(scratch(), "s");
  const environment = newUser();
  const tmux = (...args) => execFileSync("tmux", ["-S", socket, ...args], { env: environment });
  tmux("-f", "/dev/null", "new-session", "-d", "cat");
  onTestFinished(() => void tmux("kill-server"));
  const finding = async (time) => {
    tmux("set-option", "-s", "escape-time", time);
    const { stdout } = await shj(["doctor", "--json"], {
      environment: { ...environment, TMUX: `${socket},0,0` },
    });
    return JSON.parse(stdout).find(({ name }) => name === "tmux");
  };
  expect(await finding("500")).toMatchObject({
    status: "absent",
    fix: expect.stringContaining("escape-time 10"),
  });
  expect(await finding("10")).toEqual({ name: "tmux", status: "ok", detail: "escape-time is 10 ms" });
});

it("reports a mistake in the command line as it does any other error", async () => {
  expect(await shj(["term", "read"])).toEqual({
    stdout: "",
    stderr: "shj: missing required argument 'id'\nAdd --help to see the usage.\n",
    exitCode: 1,
  });
});
