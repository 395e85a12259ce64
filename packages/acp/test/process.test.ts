import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { repository, scratch } from "../../core/test/support/sandbox.ts";
import { readMessages } from "../src/wire/framing.ts";
import { alive, descendants, manage, scripted, startOwner } from "./support.ts";

const node = (source) => ({ command: process.execPath, args: ["-e", source] });
const pidOf = (t) => t.received("initialize").at(-1).pid;

it.each([
  [{ command: "no-such-agent" }, "agent-missing", /"no-such-agent" was not found/],
  [{ command: "/nowhere/codex-acp" }, "agent-missing", /npm install -g @agentclientprotocol\/codex-acp/],
  [node("\0"), "agent-exited", /could not be started.*null bytes/],
  [node('console.error("bad flag"); process.exit(2)'), "agent-exited", /exited with code 2[^]*bad flag/],
  [node('require("fs").closeSync(1); setInterval(() => {}, 1e3)'), "agent-exited", /SIGTERM/],
  [
    node('process.stdin.once("data", () => console.log(`{"jsonrpc":"2.0","id":0,"result":"hi"}`))'),
    "agent-error",
    /not ACP/,
  ],
  [
    node(
      'process.stdin.once("data", () => console.log(`{"jsonrpc":"2.0","id":0,"result":{"protocolVersion":9}}`))',
    ),
    "agent-error",
    /version 9/,
  ],
  [
    node('const more = () => process.stdout.write("x".repeat(2 ** 20), more); more()'),
    "agent-exited",
    /over 128 MiB/,
  ],
])("says why %j is no agent", async (agent, code, message) => {
  const t = manage(repository(), agent);
  const { outcome, error } = await t.session.run("go");
  expect([outcome, error.code, error.message]).toEqual(["failed", code, expect.stringMatching(message)]);
  expect(t.notices()).toEqual([error.message]);
});

it("takes updates that overtake the session's answer or trail the prompt's", async () => {
  const t = manage(repository(), async (input, output) => {
    const line = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
    const update = (update) => line({ method: "session/update", params: { sessionId: "s", update } });
    for await (const text of createInterface({ input })) {
      const { id, method } = JSON.parse(text);
      const early =
        method === "session/new"
          ? update({ sessionUpdate: "available_commands_update", availableCommands: [{ name: "early" }] })
          : "";
      const late =
        method === "session/prompt"
          ? update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: "late" } })
          : "";
      output.write(
        early + line({ id, result: { protocolVersion: 1, sessionId: "s", stopReason: "end_turn" } }) + late,
      );
    }
    return 0;
  });
  t.answer("allow");
  for (const readOnly of [false, true])
    expect((await t.session.run({ title: "Go", instructions: "Go", readOnly })).reply).toBe("late");
  expect(t.session.commands).toEqual([{ name: "early" }]);
});

it("cancels a start that hangs", async () => {
  const t = manage(repository(), node("setInterval(() => {}, 1e3)"));
  const before = descendants(process.pid);
  const turn = t.session.run("go");
  await expect.poll(() => descendants(process.pid).length).toBeGreaterThan(before.length + 1);
  t.session.cancel();
  expect((await turn).outcome).toBe("cancelled");
});

it("reports a death in mid-turn once, keeps the reply, and starts again", async () => {
  const steps = [{ say: "half" }, { exit: 3, stderr: "out of memory" }];
  const t = scripted({ turns: [{ when: "^die", steps }, { steps: [{ say: "ok" }] }] }, { program: true });
  const turn = await t.session.run("die");
  expect(turn).toMatchObject({
    outcome: "failed",
    reply: "half",
    error: { message: expect.stringMatching(/^Scripted agent exited with code 3[^]*out of memory/) },
  });
  expect((await t.session.run("again")).reply).toBe("ok");
  expect(t.notices()).toEqual([turn.error.message, expect.stringContaining("does not remember")]);
});

it("withdraws the open request of an agent that dies, and reports a death between turns", async () => {
  const t = scripted({ turns: [{ when: "^run", steps: [{ run: "true" }] }] }, { program: true });
  t.answer(() => process.kill(pidOf(t), "SIGKILL"));
  expect((await t.session.run("run")).error.message).toContain("SIGKILL");
  expect(t.session.requests).toEqual([]);
  await t.session.run("hello");
  process.kill(pidOf(t), "SIGKILL");
  await expect.poll(() => t.notices().filter((text) => text.includes("SIGKILL"))).toHaveLength(2);
  expect(t.session.guard).toBeUndefined();
});

it("finds a command under ~", async () => {
  const t = scripted([{ say: "Hello." }], { program: true });
  const HOME = scratch();
  symlinkSync(t.agent.command, join(HOME, "agent"));
  const { session } = manage(t.root, { ...t.agent, command: "~/agent", environment: { HOME } });
  expect((await session.run("go")).reply).toBe("Hello.");
});

it("lays the agent's environment over the inherited one", async () => {
  const t = scripted([{ run: "echo $HOME $EXTRA", unasked: true }], { program: true });
  const { session, calls } = manage(t.root, { ...t.agent, environment: { EXTRA: "extra" } });
  await session.run("go");
  expect(calls()[0].text).toBe(`${process.env.HOME} extra\n`);
});

it("ends what the agent left running, on stop, and a read-only turn's agent with the turn", async () => {
  const t = scripted([{ run: "sleep 600 >/dev/null 2>&1 & echo $!", unasked: true }], { program: true });
  await t.session.run("go");
  const pids = [pidOf(t), Number(t.calls()[0].text)];
  await t.session.run({ title: "Look", instructions: "Look", readOnly: true });
  expect([...pids, pidOf(t)].map(alive)).toEqual([true, true, false]);
  await t.session.stop();
  await expect.poll(() => pids.filter(alive)).toEqual([]);
});

it("leaves no process when its owner is killed, even one that ignores its input and SIGTERM", async () => {
  const t = manage(repository(), node(""));
  const owner = startOwner(t.root, {
    command: "sh",
    args: ["-c", "trap '' TERM; sleep 600 & touch started; sleep 600"],
  });
  await expect.poll(() => t.read("started")).toBe("");
  await expect.poll(() => descendants(owner.pid).length).toBeGreaterThanOrEqual(3);
  const family = descendants(owner.pid);
  owner.kill("SIGKILL");
  await expect.poll(() => family.filter(alive)).toEqual([]);
});

it("reads the same messages from any split of a stream with noise in it", async () => {
  const message = fc.record(
    { jsonrpc: fc.constant("2.0"), params: fc.string({ unit: "binary" }) },
    { noNullPrototype: true },
  );
  const noise = fc.constantFrom(
    "",
    "",
    "Loading…",
    "warning\r\n",
    "\x1b[2K",
    "{oops} ",
    "[1]\n",
    '{"level":"info"}\n',
    "\ufeff",
  );
  await fc.assert(
    fc.property(
      fc.array(fc.tuple(noise, message, fc.constantFrom("\n", "\r\n"))),
      fc.integer({ min: 1, max: 40 }),
      async (lines, size) => {
        const bytes = Buffer.from(
          lines.map(([before, each, ending]) => before + JSON.stringify(each) + ending).join(""),
        );
        const reads = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
          bytes.subarray(at * size, (at + 1) * size),
        );
        const stream = Readable.from(reads, { objectMode: false, highWaterMark: 1 });
        const read = [];
        for await (const messages of readMessages(stream)) read.push(...messages);
        expect(read).toEqual(lines.map(([, each]) => each));
      },
    ),
  );
});
