import { describe, expect, it, onTestFinished } from "vitest";
import { alive } from "../../../acp/test/support.ts";
import { newUser, SHJ, shj } from "../support/editor.ts";
import { Screen } from "../support/screen.ts";
import { EDIT, withAgent } from "./support.ts";

function atTerminal(place, ...args) {
  const screen = new Screen(process.execPath, [SHJ, "ask", ...args], place);
  onTestFinished(() => screen.kill());
  return screen;
}

describe("shj ask", () => {
  it("prints only the reply on stdout, made safe", async () => {
    const place = withAgent([
      { think: "Hm." },
      { read: "a.txt" },
      { noise: "NOISE\n" },
      { say: ["日本", "語\r\n\x1b[2J"] },
    ]);
    expect(await shj(["ask", "two", "words"], place)).toEqual({
      stdout: "日本語\n␛[2J\n",
      stderr: "● Read a.txt\n",
      exitCode: 0,
    });
    expect(place.requests().at(-1).params.prompt).toEqual([{ type: "text", text: "two words" }]);
  });

  it("names the files of an edit whose title does not", async () => {
    const call = { toolCallId: "1", title: "Edit files", kind: "edit", status: "completed" };
    const locations = [{ path: "a.txt" }, { path: "src/b.txt" }];
    const place = withAgent([{ update: { sessionUpdate: "tool_call", ...call, locations } }]);
    expect((await shj(["ask", "go"], place)).stderr).toBe("● Edit a.txt, src/b.txt\n");
  });

  it("reads standard input as the prompt or, beside other words, as quoted data", async () => {
    const place = withAgent([]);
    await shj(["ask", "-"], { ...place, input: "piped" });
    expect(place.requests().at(-1).params.prompt).toEqual([{ type: "text", text: "piped" }]);
    await shj(["ask", "why?", "-"], { ...place, input: "a log" });
    expect(place.requests().at(-1).params.prompt[1].text).toContain("```\na log\n```");
  });

  it.each([
    [[], "one\n", /Refused.*--yes/],
    [["--read-only"], "one\n", /^$/],
    [["--yes"], "two\n", /Changed 1 file: a.txt/],
  ])("with no terminal and %j", async (flags, text, told) => {
    const place = withAgent([EDIT]);
    const { stderr, exitCode } = await shj(["ask", ...flags, "go"], place);
    expect([place.read("a.txt"), stderr, exitCode]).toEqual([text, expect.stringMatching(told), 0]);
  });

  it("reports as JSON", async () => {
    const { stdout } = await shj(["ask", "--json", "--yes", "go"], withAgent([EDIT, { say: "Done." }]));
    expect(JSON.parse(stdout)).toMatchObject({
      outcome: "done",
      reply: "Done.",
      files: [{ path: "a.txt", added: 1 }],
    });
  });

  it.each([
    ["a pipe", "echo a log | exec", []],
    ["the terminal", "exec", ["a log", "Enter", "Ctrl+D"]],
  ])("still asks at the terminal after - has read %s", async (_, start, typed) => {
    const place = withAgent([EDIT]);
    const screen = new Screen(
      "/bin/sh",
      ["-c", `${start} "$0" "$1" ask fix it -`, process.execPath, SHJ],
      place,
    );
    onTestFinished(() => screen.kill());
    screen.press(...typed);
    await screen.see("Allow? [y/N]");
    screen.press("y", "Enter");
    expect([(await screen.exited).exitCode, place.read("a.txt")]).toEqual([0, "two\n"]);
  });

  it("asks at a terminal, with the diff or the command, and the default is no", async () => {
    const place = withAgent([EDIT, { run: "touch b.txt" }]);
    const screen = atTerminal(place, "go");
    await screen.see(/- one\n\+ two\nAllow\? \[y\/N\]/);
    screen.press("y", "Enter");
    await screen.see(/\$ touch b.txt\nAllow\?/);
    screen.press("Enter");
    expect([(await screen.exited).exitCode, place.read("a.txt"), place.read("b.txt")]).toEqual([
      0,
      "two\n",
      undefined,
    ]);
  });

  it.each([
    ["while it works", { wait: "cancel" }, "Working"],
    ["at a question", { run: "true" }, "Allow?"],
  ])("Ctrl+C %s cancels and ends the agent", async (_, step, sign) => {
    const place = withAgent([{ say: "Working" }, step, { wait: "cancel" }]);
    const screen = atTerminal(place, "go");
    await screen.see(sign);
    screen.press("Ctrl+C");
    expect([(await screen.exited).exitCode, alive(place.requests()[0].pid)]).toEqual([130, false]);
  });

  it.each([
    ["no agent", () => ({ environment: newUser() }), /No agent is set up.*config\.toml/],
    [
      "a missing agent",
      () => ({ environment: newUser({ settings: '[agent]\ncommand = "nope"' }) }),
      /"nope" was not found/,
    ],
    ["a crash", () => withAgent([{ exit: 7, stderr: "boom" }]), /code 7[^]*boom/],
    ["being signed out", () => withAgent({ signedOut: true, turns: [] }), /not signed in[^]*Sign in/],
    ["a reply cut short", () => withAgent([{ stop: "max_tokens" }]), /cut off/],
  ])("fails clearly on %s", async (_, place, message) => {
    expect(await shj(["ask", "go"], place())).toEqual({
      stdout: "",
      stderr: expect.stringMatching(message),
      exitCode: 1,
    });
  });

  it("takes only one of --read-only and --yes, and no empty prompt", async () => {
    expect((await shj(["ask", "--read-only", "--yes", "go"], withAgent([]))).stderr).toContain(
      "cannot be used with",
    );
    expect((await shj(["ask", "-"], withAgent([]))).stderr).toContain("empty");
  });
});

it("shj doctor greets the agent without opening a session, and names a missing one", async () => {
  const place = withAgent([]);
  expect((await shj(["doctor"], place)).stdout).toMatch(/Scripted agent 1\.0\.0[^]*its profile/);
  expect(place.requests().map(({ method }) => method)).toEqual(["initialize"]);
  const missing = await shj(["doctor"], { environment: newUser({ settings: '[agent]\ncommand = "nope"' }) });
  expect([missing.exitCode, missing.stdout]).toEqual([1, expect.stringContaining('"nope" was not found')]);
});
