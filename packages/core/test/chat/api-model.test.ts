import { apiModel, Chat } from "@shijimi/core/chat";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { CART, GOOD, keepsItsPromises } from "../support/chat-promises.ts";
import { modelServer } from "../support/chat.ts";
import { repository } from "../support/sandbox.ts";

describe.each(["anthropic", "openai"])("over HTTP, as %s", (api) => {
  async function connect(replies, options = {}) {
    const server = await modelServer(...replies);
    onTestFinished(() => server.close());
    const model = apiModel({ api, model: "scripted", url: server.url, ...options });
    return { server, model, received: () => server.requests.map(({ body }) => body).join("\n") };
  }
  async function open(replies, options = {}) {
    const { server, model } = await connect(replies, options);
    return { server, chat: await Chat.open({ root: repository({ "src/cart.js": CART }), model }) };
  }

  keepsItsPromises((_root, replies) => connect(replies));

  it.each([
    ["model-rate-limited", { status: 429 }, /limiting requests.*in 7 s/],
    ["model-bad-key", { status: 401 }, /refused the key.*Check MY_KEY/],
    ["model-failed", { status: 500 }, /HTTP 500/],
    [
      api === "openai" ? "model-failed" : "model-cut-off",
      { text: `It adds them all up ${GOOD}`, then: "end" },
      /stream ended/i,
    ],
    ["model-timeout", { text: "It adds", then: "hang" }, /said nothing for 0.2 s/],
  ])("says %s, keeps the question and can go on", async (code, reply, message) => {
    vi.stubEnv("MY_KEY", "dummy-value");
    const { chat, server } = await open([reply, GOOD], {
      keyVariable: "MY_KEY",
      timeout: code === "model-timeout" ? 200 : undefined,
    });
    const { state, error } = await chat.ask("total?");
    expect([state, error.code]).toEqual(["failed", code]);
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain("dummy-value");
    expect(chat.exchanges).toMatchObject([{ question: "total?", text: "" }]);
    server.play(GOOD);
    chat.model = apiModel({ api, model: "scripted", url: server.url });
    expect(await chat.ask("total?")).toMatchObject({ state: "answered" });
  });

  it("streams, and keeps the question when cancelled", async () => {
    const { chat } = await open([{ text: "It adds them up, and then some more words follow", then: "hang" }]);
    const asked = chat.ask("total?");
    await expect.poll(() => chat.exchanges[0]?.text).toContain("It adds");
    await expect(chat.ask("Another")).rejects.toMatchObject({ code: "busy" });
    chat.cancel();
    expect(await asked).toMatchObject({ state: "cancelled", question: "total?" });
    expect(chat.busy).toBe(false);
  });

  it("sends only the key it was told of, and says when that is unset or the server is gone", async () => {
    for (const name of ["ANTHROPIC_API_KEY", "OPENAI_API_KEY"]) vi.stubEnv(name, "dummy-value");
    const { chat, server } = await open([GOOD]);
    await chat.ask("total?");
    expect(JSON.stringify(server.requests[0].headers)).not.toContain("dummy-value");
    server.close();
    expect((await chat.ask("total?")).error.message).toMatch(/127.0.0.1:\d+ did not answer/);
    chat.model = apiModel({ api, model: "scripted", url: server.url, keyVariable: "UNSET_KEY" });
    expect((await chat.ask("total?")).error).toMatchObject({ code: "model-no-key" });
  });
});
