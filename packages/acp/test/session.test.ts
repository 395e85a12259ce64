import { writeFileSync } from "node:fs";
import { tasks } from "@shijimi/acp";
import { describe, expect, it, vi } from "vitest";
import { scratch } from "../../core/test/support/sandbox.ts";
import { scripted } from "./support.ts";

const FAILURE = { command: "npm test", exitCode: 1, output: "FAIL expected two" };
const EDIT = { edit: "a.txt", from: "one", to: "two" };
const chunk = (text, more = {}) => ({
  update: { sessionUpdate: "agent_message_chunk", content: { type: "text", text }, ...more },
});

describe("the main loop", () => {
  const script = {
    turns: [
      {
        readOnly: true,
        steps: [{ read: "a.txt" }, EDIT, { say: ["It says one.\n\n", "Proposed fix: say two."] }],
      },
      { when: "Apply the fix", steps: [EDIT, { say: "Changed." }] },
    ],
  };

  it.each([false, true])("goes from a failure to an allowed edit (as a program: %s)", async (program) => {
    const t = scripted(script, { program });
    const { proposedFix } = await t.session.run(tasks.investigateFailure(FAILURE));
    expect(proposedFix.summary).toBe("say two.");
    expect(t.asked).toEqual([]);

    const applying = t.session.run(tasks.applyFix(proposedFix));
    await expect.poll(() => t.session.requests).toHaveLength(1);
    expect(t.asked[0].call.diffs).toEqual([{ path: t.path("a.txt"), oldText: "one\n", newText: "two\n" }]);
    expect(t.session.guard).toEqual({ access: "ask", by: "profile", summary: "asks first" });
    expect(t.read("a.txt")).toBe("one\n");
    t.asked[0].allow();
    expect(await applying).toMatchObject({
      outcome: "done",
      reply: "Changed.",
      checkpoint: { files: [{ path: "a.txt" }] },
    });
    expect(t.read("a.txt")).toBe("two\n");
    // The turn that may write gets the report once, and never the log.
    expect(t.prompts()[1].split("It says one.")).toHaveLength(2);
    expect(t.prompts()[1]).not.toContain("FAIL");
  });

  it.each([
    ["fails", { fail: "overloaded" }],
    ["is cut off", { stop: "max_tokens" }],
    ["is cancelled", { stop: "cancelled" }],
  ])("proposes nothing when the investigation %s", async (_, step) => {
    const t = scripted([{ say: "Proposed fix: say two." }, step]);
    expect((await t.session.run(tasks.investigateFailure(FAILURE))).proposedFix).toBeUndefined();
  });

  it("tells the conversation, once, what an investigation found", async () => {
    const t = scripted({ turns: [{ readOnly: true, steps: [{ say: "A typo." }] }] });
    await t.session.run(tasks.investigateFailure(FAILURE));
    for (const prompt of ["/status", "why?", "and?"]) await t.session.run(prompt);
    expect(t.prompts().map((text) => text.includes("A typo."))).toEqual([false, false, true, false]);
  });
});

describe("the transcript", () => {
  it("takes an argument named command for a shell command only in a tool that runs one", async () => {
    const call = (kind) => ({
      update: {
        sessionUpdate: "tool_call",
        toolCallId: kind,
        kind,
        rawInput: { command: "ls", host: "prod" },
      },
    });
    const t = scripted([call("execute"), call("other")]);
    await t.session.run("go");
    expect(t.session.entries.slice(1).map((entry) => entry.call.command)).toEqual(["ls", undefined]);
  });

  it("joins text, merges tool calls and replaces the plan", async () => {
    const plan = (status) => ({
      update: { sessionUpdate: "plan", entries: [{ content: "Look", priority: "high", status }] },
    });
    const t = scripted([
      { think: "Hm." },
      plan("pending"),
      { say: ["A", "B"] },
      { update: { sessionUpdate: "tool_call", toolCallId: "1", title: "Edit", kind: "edit", locations: [] } },
      {
        update: {
          sessionUpdate: "tool_call_update",
          toolCallId: "1",
          locations: [{ path: "a.txt", line: 3 }],
        },
      },
      {
        update: { sessionUpdate: "tool_call_update", toolCallId: "1", status: "completed", locations: null },
      },
      { update: { sessionUpdate: "tool_call_update", toolCallId: "never announced", kind: "teleport" } },
      plan("completed"),
      { update: { sessionUpdate: "usage_update", used: 5, size: 10 } },
      chunk("C", { messageId: "1" }),
      chunk("D", { messageId: "2" }),
    ]);
    const [pieces, followed] = [[], []];
    t.session.on("text", (text) => pieces.push(text));
    t.manager.on("locations", ({ locations, call }) => followed.push([locations, call.status]));
    const { reply } = await t.session.run("go");
    const locations = [{ path: t.path("a.txt"), line: 3 }];
    expect(t.session.entries).toMatchObject([
      { type: "prompt", text: "go" },
      { type: "thought", text: "Hm." },
      { type: "plan", steps: [{ content: "Look", status: "completed" }] },
      { type: "reply", text: "AB" },
      { type: "tool", call: { title: "Edit", kind: "edit", status: "completed", locations } },
      { type: "tool", call: { kind: "other", status: "failed" } },
      { type: "reply", text: "C" },
      { type: "reply", text: "D" },
    ]);
    expect([reply, pieces.join("")]).toEqual(["AB\n\nC\n\nD", "AB\n\nC\n\nD"]);
    expect(t.session.usage).toEqual({ used: 5, size: 10 });
    expect(followed).toEqual([
      [locations, "pending"],
      [locations, "completed"],
    ]);
  });

  it("passes over noise, unknown updates and stray answers without printing", async () => {
    const printed = vi.spyOn(console, "error");
    const t = scripted(
      [
        {
          noise:
            'Loaded credentials.\n[1]\nnull\n{"jsonrpc":"2.0","id":99,"result":{}}\n{"jsonrpc":"2.0"}\n\x1b]0;{title}\x07',
        },
        { say: "glued" },
        { update: { sessionUpdate: "from_the_future" } },
        { update: { sessionUpdate: "agent_message_chunk" } },
        {
          noise:
            '{"jsonrpc":"2.0","method":"auth/status_update","params":5}\n{"jsonrpc":"2.0","id":"x","method":"terminal/create"}\n',
        },
        { say: " on" },
      ],
      { program: true },
    );
    expect(await t.session.run("go")).toMatchObject({ outcome: "done", reply: "glued on" });
    expect(printed).not.toHaveBeenCalled();
  });

  it("cancels a reply that never ends", async () => {
    const t = scripted([{ say: "x".repeat(2 ** 20), times: 1e6 }]);
    const { outcome, reply } = await t.session.run("go");
    expect([outcome, reply.length < 2 ** 27, t.notices()[0]]).toEqual([
      "cancelled",
      true,
      expect.stringContaining("grown past"),
    ]);
  });

  it("survives a listener that throws", async () => {
    const t = scripted([{ say: "fine" }]);
    const errors = [];
    t.session.on("error", (error) => errors.push(error.message));
    t.session.on("text", () => {
      throw new Error("bug");
    });
    expect((await t.session.run("go")).reply).toBe("fine");
    expect(errors).toEqual(['A listener of "text" failed: bug']);
  });
});

describe("queueing and cancelling", () => {
  const script = {
    turns: [
      { when: "^wait", steps: [{ say: "waiting" }, { wait: "cancel" }] },
      { when: "^deaf", steps: [{ say: "waiting" }, { wait: "forever" }] },
      { when: "^edit", steps: [EDIT] },
      { steps: [{ say: "ok" }] },
    ],
  };
  const streaming = (t) => new Promise((resolve) => t.session.once("text", resolve));

  it("runs turns in order, and drops a queued one whose signal aborts", async () => {
    const t = scripted(script);
    const dropped = new AbortController();
    const turns = [t.session.run("wait"), t.session.run("never", dropped), t.session.run("last")];
    await streaming(t);
    expect(t.session.queued.map(({ title }) => title)).toEqual(["never", "last"]);
    dropped.abort();
    expect((await turns[1]).outcome).toBe("cancelled");
    t.session.cancel();
    expect((await Promise.all(turns)).map(({ outcome }) => outcome)).toEqual([
      "cancelled",
      "cancelled",
      "done",
    ]);
    expect(t.prompts()).toEqual(["wait", "last"]);
    expect(t.received("session/new")).toHaveLength(1);
  });

  it("withdraws an open request, which a late yes cannot revive", async () => {
    const t = scripted(script);
    t.answer((request) => (t.session.cancel(), request.allow()));
    expect((await t.session.run("edit")).outcome).toBe("cancelled");
    expect([t.session.requests, t.read("a.txt"), t.calls()[0].status]).toEqual([[], "one\n", "failed"]);
  });

  it("ends an agent that ignores a cancel", async () => {
    const t = scripted(script, { program: true });
    const turn = t.session.run("deaf");
    await streaming(t);
    t.session.cancel();
    expect((await turn).outcome).toBe("cancelled");
    expect((await t.session.run("next")).reply).toBe("ok");
  });

  it("settles everything on close, which may be called twice", async () => {
    const t = scripted(script);
    const turns = [t.session.run("wait"), t.session.run("queued")];
    await streaming(t);
    await Promise.all([t.manager.close(), t.manager.close()]);
    expect((await Promise.all(turns)).map(({ outcome }) => outcome)).toEqual(["cancelled", "cancelled"]);
    expect(await t.session.run("more")).toMatchObject({ outcome: "failed", error: { code: "closed" } });
  });

  it("runs several sessions at once", async () => {
    const t = scripted(script);
    const waiting = t.session.run("wait");
    await streaming(t);
    const other = t.manager.session();
    expect((await other.run("hello")).reply).toBe("ok");
    await other.close();
    expect([t.manager.sessions.length, t.session.running.title]).toEqual([1, "wait"]);
    t.session.cancel();
    expect((await waiting).reply).toBe("waiting");
  });
});

describe("the conversation", () => {
  it("asks until the user chooses a mode that does not, and keeps choices through a restart", async () => {
    const t = scripted({ commands: ["status"], turns: [{ steps: [EDIT] }] });
    t.answer("refuse");
    await t.session.run("go");
    expect([t.asked.length, t.read("a.txt"), t.session.commands[0].name]).toEqual([1, "one\n", "status"]);
    await t.session.choose("model", "large");
    await t.session.choose("mode", "auto");
    await expect(t.session.choose("mode", "wild")).rejects.toMatchObject({ code: "no-such-choice" });
    await t.session.stop();
    await t.session.run("go");
    expect([t.asked.length, t.read("a.txt"), t.session.guard.summary]).toEqual([
      1,
      "two\n",
      "auto: may not ask",
    ]);
    expect(t.session.settings.map(({ value }) => value)).toEqual(["auto", "large"]);
  });

  it("puts the agent's questions to the user", async () => {
    const t = scripted([{ ask: "Which?", choices: ["this", "that"] }]);
    t.answer((request) => request.answer({ answer: "that" }));
    expect((await t.session.run("go")).reply).toBe("Answer: that");
    expect(t.asked[0]).toMatchObject({
      message: "Which?",
      fields: [{ name: "answer", required: true, choices: [{ value: "this" }, { value: "that" }] }],
    });
    t.answer("refuse");
    expect((await t.session.run("go")).reply).toBe("Answer: decline");
  });

  it("signs in", async () => {
    const t = scripted({ signedOut: true, turns: [{ steps: [{ say: "ok" }] }] });
    expect((await t.session.run("go")).error).toMatchObject({
      code: "signed-out",
      message: expect.stringContaining("not signed in"),
    });
    const [method] = await t.manager.signInMethods();
    await t.manager.signIn(method.id);
    expect((await t.session.run("go")).reply).toBe("ok");
  });

  it("lists and resumes conversations, and goes on with one after a stop", async () => {
    const t = scripted({ conversations: scratch(), turns: [{ steps: [{ say: "ok" }] }] });
    await t.session.run("first");
    await t.session.stop();
    await t.session.run("second");
    const texts = ({ entries }) => entries.map(({ text }) => text);
    expect(texts(t.session)).toEqual(["first", "ok", "second", "ok"]);
    const conversations = await t.manager.conversations();
    expect(conversations).toEqual([{ id: t.session.id, title: "first" }]);
    const resumed = t.manager.session({ resume: conversations[0] });
    expect((await resumed.run("third")).reply).toBe("ok");
    expect(texts(resumed)).toEqual([...texts(t.session), "third", "ok"]);
    await expect(scripted([]).manager.conversations()).rejects.toMatchObject({ code: "cannot-list" });
  });
});

describe("undo", () => {
  it("takes back shell writes too, turn by turn, and can be undone", async () => {
    const t = scripted({ turns: [{ when: "^1", steps: [EDIT] }, { steps: [{ run: "echo new > b.txt" }] }] });
    t.answer("allow");
    t.host.reveal({ path: t.path("a.txt") });
    await t.session.run("1");
    await t.session.run("2");
    const state = () => [t.read("a.txt"), t.host.read(t.path("a.txt")), t.read("b.txt")];
    expect(state()).toEqual(["two\n", "two\n", "new\n"]);
    await t.session.undo();
    await t.session.undo();
    expect(state()).toEqual(["one\n", "one\n", undefined]);
    await expect(t.session.undo()).rejects.toMatchObject({ code: "nothing-to-undo" });
    await t.session.redo();
    expect(state()).toEqual(["two\n", "two\n", undefined]);
    await t.session.run("1");
    expect(t.prompts().at(-1)).toContain("The user undid your changes");
  });

  it("refuses over unsaved edits and over later edits to the same lines", async () => {
    const t = scripted([EDIT]);
    t.answer("allow");
    await t.session.run("go");
    t.host.edit(t.path("a.txt"), "mine\n");
    await expect(t.session.undo()).rejects.toMatchObject({ code: "unsaved" });
    t.host.save(t.path("a.txt"));
    await expect(t.session.undo()).rejects.toMatchObject({ code: "conflict" });
    expect(t.read("a.txt")).toBe("mine\n");
  });

  it("leaves alone what the user saved during the turn", async () => {
    const t = scripted([EDIT], { files: { "a.txt": "one\n", "mine.txt": "old\n" } });
    t.host.edit(t.path("mine.txt"), "new\n");
    t.answer((request) => (t.host.save(t.path("mine.txt")), request.allow()));
    const { checkpoint } = await t.session.run("go");
    expect(checkpoint.files.map(({ path }) => path)).toEqual(["a.txt"]);
    await t.session.undo();
    expect([t.read("a.txt"), t.read("mine.txt")]).toEqual(["one\n", "new\n"]);
  });

  it("works without git history, and after the agent died in mid-turn", async () => {
    const t = scripted([{ ...EDIT, unasked: true }, { exit: 1 }], { root: scratch({ "a.txt": "one\n" }) });
    expect((await t.session.run("go")).outcome).toBe("failed");
    expect(t.read("a.txt")).toBe("two\n");
    await t.session.undo();
    expect(t.read("a.txt")).toBe("one\n");
  });

  it("does not blame a guarded read-only turn for changes, but mentions them", async () => {
    const t = scripted([{ say: "looking" }, { wait: { file: "b.txt" } }]);
    t.session.once("text", () => writeFileSync(t.path("b.txt"), "from a terminal\n"));
    expect((await t.session.run(tasks.investigateFailure(FAILURE))).checkpoint).toBeUndefined();
    expect(t.notices()).toEqual(["Files changed while this read-only turn ran: b.txt"]);
  });
});
