import { join } from "node:path";
import { MemoryHost } from "@shijimi/core";
import { Chat } from "@shijimi/core/chat";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { CART, GOOD } from "../support/chat-promises.ts";
import { more, scriptedModel } from "../support/chat.ts";
import { git, repository, scratch, writeFiles } from "../support/sandbox.ts";

const filler = (count, name = "filler") =>
  Array.from({ length: count }, (_, n) => `const ${name}${n} = ${n}; // nothing to see here\n`).join("");
const sentText = ({ messages }) => messages.at(-1).content;
async function preview(root, question, settings = {}) {
  const { files, request } = await (await Chat.open({ root, settings })).preview(question);
  return { paths: files.map(({ path }) => path), files, text: sentText(request), system: request.system };
}

describe("evidence", () => {
  const root = repository({
    ...Object.fromEntries(
      Array.from({ length: 500 }, (_, n) => [`a/module${n}.js`, `export const value = ${n};\n`]),
    ),
    "z/deep/down/retry.go": `${filler(900)}func (c *Client) backoffDelay(n int) int {\n  return n * 2\n}\n${filler(900)}`,
    "z/caller.go": "x := c.backoffDelay(1)\n",
    "z/retry_test.go": "c.backoffDelay(1)\nc.backoffDelay(2) // the backoff delay\n",
    "docs/retry.md": "The backoff delay, backoffDelay, doubles.\n",
    "app/billing/views.py": filler(900),
    "app/users/views.py": filler(900),
    "src/在庫 管理.js": "// 在庫を引き当てる\nexport const reserve = 1;\n",
    ":(odd)/-dash [1].js": "export const oddlyNamed = 1;\n",
  });

  it.each([
    ["Where is the backoff delay worked out?", "z/deep/down/retry.go", "901| func (c *Client) backoffDelay"],
    ["backoff_delay is wrong", "z/deep/down/retry.go", "902|   return n * 2"],
    ["Which tests cover the backoff delay?", "z/retry_test.go", "the backoff delay"],
    ["What does docs/retry.md say?", "docs/retry.md", "doubles"],
    [
      'It crashes\n  File "/srv/venv/app/users/views.py", line 700, in show',
      "app/users/views.py",
      "700| const filler699",
    ],
    ["在庫の引き当てはどこ？", "src/在庫 管理.js", "在庫を引き当てる"],
    ["oddlyNamed", ":(odd)/-dash [1].js", "oddlyNamed = 1"],
  ])("answers %j from %s", async (question, path, line) => {
    for (const committedOnly of [false, true]) {
      const { paths, text } = await preview(root, question, { committedOnly });
      expect(paths[0]).toBe(path);
      expect(text).toContain(line);
      expect(text.length).toBeLessThan(42_000);
    }
  });

  it("lists files for the model to choose from when nothing matches", async () => {
    const { paths, text } = await preview(repository({ "src/cart.js": CART }), "合計はどこ？");
    expect([paths, text]).toEqual([[], expect.stringContaining('["src/cart.js"]')]);
  });

  it("reads CRLF and a BOM as it reads a clean file", async () => {
    const [clean, saved] = [CART, `\ufeff${CART.replaceAll("\n", "\r\n")}`].map((text) =>
      repository({ "cart.js": text }),
    );
    const source = async (root) => (await preview(root, "total")).text.split("</source>")[0];
    expect(await source(saved)).toBe(await source(clean));
  });

  it("shows staged and unstaged changes, but nothing of the working tree when reading HEAD only", async () => {
    const root = repository({ "src/cart.js": CART });
    writeFiles(root, { "src/cart.js": `${CART}// total DRAFT one\n`, "new.js": "total DRAFT two\n" });
    git(root, "add", "new.js");
    expect((await preview(root, "Write a message")).text).toMatch(
      /\+total DRAFT two[^]*\+\/\/ total DRAFT one/,
    );
    const model = scriptedModel(
      more({ files: [{ path: "new.js" }, { path: "git:changes" }], searches: ["draft"] }),
      GOOD,
    );
    const chat = await Chat.open({ root, model, settings: { committedOnly: true } });
    expect(await chat.pin({ path: "new.js" })).toMatchObject({ reason: "untracked" });
    await chat.pin({ path: "src/cart.js" });
    expect(JSON.stringify((await chat.ask("total")).sent)).not.toContain("DRAFT");
  });

  it("gives each changed file its own diff, whatever its name or git's settings, and no excluded file's", async () => {
    const names = ['a "b".js', "c d.js", "tab\t.js", "日本.js"];
    const others = { "made.js": "// @generated\n", "big.js": "", was: "file\n" };
    const root = repository({ ...Object.fromEntries(names.map((name) => [name, "old\n"])), ...others });
    git(root, "config", "diff.mnemonicPrefix", "true");
    git(root, "rm", "-q", "was");
    writeFiles(root, { "was/.env": "HIDDEN\n", "made.js": "// @generated\nHIDDEN\n" });
    git(root, "add", ".");
    writeFiles(root, Object.fromEntries(names.map((name, index) => [name, `new${index}\n`])));
    writeFiles(root, { "big.js": "HIDDEN\n".repeat(200_000) });
    const { text } = await preview(root, "?");
    const changes = text.split('"git:changes"')[1].replace(/^\d+\| /gm, "");
    expect(changes).toContain("=== was\n@@ -1 +0,0 @@\n-file\n");
    names.forEach((name, index) =>
      expect(changes).toContain(`=== ${name}\n@@ -1 +1 @@\n-old\n+new${index}\n`),
    );
    expect(text).not.toContain("HIDDEN");
  });

  it("keeps a pinned selection on its text, at HEAD and through later edits", async () => {
    const root = repository({ "a.js": "one\r\ntwo\r\nthree\r\nfour\r\n" });
    let buffer = "new\nnewer\none\ntwo\n3\nfour\n";
    const host = { root, documents: () => [], read: () => buffer };
    const pinned = async (chat) =>
      /pinned these.*\["(.*)"\]/.exec(sentText((await chat.preview("?")).request))?.[1];
    const [head, working] = await Promise.all(
      [true, false].map((committedOnly) => Chat.open({ root, host, settings: { committedOnly } })),
    );
    for (const chat of [head, working]) await chat.pin({ path: "a.js", lines: { start: 4, end: 5 } });
    expect([await pinned(head), await pinned(working)]).toEqual(["a.js:2-3", "a.js:4-5"]);
    expect((await head.pin({ path: "a.js", lines: { start: 1, end: 2 } })).message).toContain(
      "not committed",
    );
    buffer = "one\ntwo\nbetween\n3\nafter\nfour\n";
    expect([await pinned(head), await pinned(working)]).toEqual(["a.js:2-3", "a.js:2-4"]);
    buffer = "one\nfour\n";
    expect(await pinned(working)).toBeUndefined();
  });

  it("names untracked files only while actions are on, and then no action at all", async () => {
    const root = repository({ "a.js": "" });
    writeFiles(root, { "plans-for-monday.txt": "" });
    expect((await preview(root, "a")).text).toContain("plans-for-monday");
    const { text, system } = await preview(root, "a", { actions: [] });
    expect(text).not.toContain("plans-for-monday");
    expect(system).not.toMatch(/plan|stage|merge/i);
  });

  it("does not show a secret file with the diff of a file whose place its folder took", async () => {
    const root = repository({ config: "OLD\n" });
    git(root, "rm", "-q", "config");
    writeFiles(root, { "config/.env": "LEAK\n" });
    git(root, "add", ".");
    const { text } = await preview(root, "What changed?");
    expect(text).toContain("-OLD");
    expect(text).not.toContain("LEAK");
  });

  it("works before the first commit", async () => {
    const root = scratch({ "cart.js": CART });
    git(root, "init", "-q");
    git(root, "add", ".");
    expect((await preview(root, "total")).paths).toEqual(["cart.js"]);
    expect((await preview(root, "total", { committedOnly: true })).paths).toEqual([]);
  });

  it("gives a later round its own budget, any range of a file, and searches over every file", async () => {
    const wanted = more({
      files: [{ path: "app/users/views.py", start: 880, end: 890 }],
      searches: ["VALUE = 499"],
    });
    const chat = await Chat.open({
      root,
      model: scriptedModel(wanted, "[[app/users/views.py:885|filler884]] [[a/module499.js:1|499]]"),
    });
    for (const path of ["app/users/views.py", "app/billing/views.py"]) await chat.pin({ path });
    const { sent, citations, notices } = await chat.ask("What is there to see here?");
    expect(sentText(sent[0]).length).toBeGreaterThan(19_000);
    expect(sentText(sent[0])).not.toContain("filler884 ");
    expect([citations.length, notices]).toEqual([2, []]);
  });

  it("does not let a search confirm a guess at a secret", async () => {
    const root = repository({ "run.sh": "API_KEY=abcdefgh\n" });
    const { sent } = await (
      await Chat.open({ root, model: scriptedModel(more({ searches: ["key=abc"] }), "[[none]] No.") })
    ).ask("Hello");
    expect(sentText(sent[1])).toContain("is in no file");
  });
});

describe("pins", () => {
  it("reads them first, takes eight, and keeps them until the thread is cleared", async () => {
    const names = [..."abcdefghi"].map((name) => `${name}.js`);
    const root = repository({
      "src/cart.js": CART,
      ...Object.fromEntries(names.map((name) => [name, filler(400)])),
    });
    const chat = await Chat.open({ root, model: scriptedModel(GOOD) });
    const refusals = [];
    for (const path of [join(root, "a.js"), ...names]) refusals.push((await chat.pin({ path }))?.reason);
    expect(refusals.filter(Boolean)).toEqual(["too-many"]);
    await chat.ask("total");
    const { files } = await chat.preview("total");
    expect(files.map(({ path, pinned }) => (pinned ? "pin" : path))).toEqual([
      ...Array(8).fill("pin"),
      "src/cart.js",
    ]);
    await chat.clear();
    expect([chat.pins, chat.exchanges]).toEqual([[], []]);
  });

  it.each(["inside", "outside"])(
    "reads a selection from the unsaved text, %s the repository",
    async (where) => {
      const root = repository({ "a.js": filler(900) });
      const path = where === "inside" ? "a.js" : join(scratch({ "a.js": "" }), "a.js");
      const text = `${filler(500)}UNSAVED\n${filler(400)}`;
      const host = Object.assign(new MemoryHost({ root }), { read: () => text });
      const chat = await Chat.open({ root, host });
      await chat.pin({ path, lines: { start: 501, end: 501 } });
      expect(sentText((await chat.preview("Explain")).request)).toContain("501| UNSAVED");
    },
  );

  it("gives a commit's message and twelve hunks", async () => {
    const root = repository();
    writeFiles(root, Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`f${n}.js`, "x\n"])));
    git(root, "add", ".");
    git(root, "commit", "-qm", "Twenty files\n\nFor a reason.");
    const chat = await Chat.open({ root });
    await chat.pin({ commit: "HEAD" });
    const text = sentText((await chat.preview("Explain")).request);
    expect(text).toContain("For a reason.");
    expect(text.match(/\| @@/g)).toHaveLength(12);
  });

  it("says why one is refused, even if it was fine when pinned", async () => {
    const outside = scratch({ "big.log": "x".repeat(512_001), "a.bin": "\0" });
    const root = repository({ "src/cart.js": CART, "later.js": "" });
    const chat = await Chat.open({ root, model: scriptedModel(GOOD) });
    expect((await chat.pin({ path: join(outside, "big.log") })).message).toContain("over 512 KB");
    expect((await chat.pin({ path: join(outside, "a.bin") })).reason).toBe("binary");
    expect((await chat.pin({ path: outside })).reason).toBe("missing");
    expect((await chat.pin({ path: "src" })).message).toContain("it is not a file");
    expect((await chat.pin({ path: "typo.js" })).message).toContain("no such file");
    expect((await chat.pin({ commit: "--all" })).reason).toBe("no-such-commit");
    await chat.pin({ path: "later.js" });
    writeFiles(root, { ".gitignore": "later.js" });
    expect((await chat.ask("total")).notices).toEqual([expect.stringContaining("later.js is ignored")]);
  });
});

describe("answers", () => {
  const root = repository({ "src/cart.js": CART, "app/[id]/page (1).js": "const total = rows[list[0]];\n" });
  const ask = async (replies, question = "total", settings = {}) =>
    (await Chat.open({ root, model: scriptedModel(...replies), settings })).ask(question);

  it("repairs a bad citation once, telling the model what was wrong", async () => {
    const { text, notices, sent } = await ask(["It sums [[src/cart.js:9|reduce]]", `It sums ${GOOD}`]);
    expect([text, notices]).toEqual(["It sums [src/cart.js:2](src/cart.js#L2-L2)", []]);
    expect(sentText(sent[1])).toContain("line 9 was not shown");
  });

  it("does not let an answer without citations pass for a sourced one", async () => {
    expect(await ask(["Trust me."])).toMatchObject({
      sent: { length: 2 },
      notices: ["This answer cites no source."],
    });
    expect(await ask(["Hello. [[none]]"])).toMatchObject({
      text: "Hello.",
      sent: { length: 1 },
      notices: { length: 1 },
    });
  });

  it("takes brackets in names and quotes, and leaves ports, code and the user's own words alone", async () => {
    const rest = " at example.com:8080, 127.0.0.1:80, 12:30, `[[ -f x ]]`, lib/x.js:3\n```\nghost.js:1\n```";
    const { text, citations, notices } = await ask(
      [`[[app/[id]/page (1).js:1|rows[list[0]]]]${rest}`],
      "total in lib/x.js:3",
    );
    expect([citations[0].path, notices]).toEqual(["app/[id]/page (1).js", []]);
    expect(text.endsWith(rest)).toBe(true);
  });

  it("checks a citation that is written loosely, and a name with spaces or another script in prose", async () => {
    const loose = await ask([`${GOOD} [[ghost.js#L2]] [[ghost.js:2, 5]] [[see ghost.js:L2 there]]`]);
    expect(loose.text).not.toContain("ghost");
    const model = scriptedModel("合計はsrc/在庫 管理.js:1にあります");
    const chat = await Chat.open({ root: repository({ "src/在庫 管理.js": CART }), model });
    expect(await chat.ask("total")).toMatchObject({
      text: expect.stringMatching(/^合計は\[src\/在庫 管理.js:1\]/),
      notices: [],
    });
  });

  it("marks a quotation in prose that no source holds", async () => {
    const lines = [
      `It says "export function total" ${GOOD}`,
      `It says "sums every last item" ${GOOD}`,
      "> return `items.reduce(add,` 0);",
      "> never fails at all",
    ];
    const { text, notices } = await ask([lines.join("\n")]);
    expect(text.split("\n").map((line) => line.includes("not found in the sources"))).toEqual([
      false,
      true,
      false,
      true,
    ]);
    expect(notices).toHaveLength(1);
  });

  it("links tickets", async () => {
    const conventions = { tickets: [{ prefix: "APP-", url: "https://example.com/t/{id}" }] };
    expect((await ask([`APP-12, not UTF-8 ${GOOD}`], "total", { conventions })).text).toContain(
      "[APP-12](<https://example.com/t/12>), not UTF-8",
    );
  });

  it("gives up on a model that only asks for more, or says nothing", async () => {
    expect(await ask([more({ searches: ["total"] })])).toMatchObject({
      error: { code: "no-answer" },
      sent: { length: 4 },
    });
    expect(await ask([""])).toMatchObject({ error: { code: "no-answer" } });
  });

  it("gives a follow-up the thread and the lines last cited", async () => {
    const chat = await Chat.open({ root, model: scriptedModel(`It sums ${GOOD}`) });
    await chat.ask("total");
    const { sent, citations } = await chat.ask("Why?");
    expect(sent[0].messages.slice(0, 2)).toMatchObject([{ content: "total" }, { role: "assistant" }]);
    expect(citations).toHaveLength(1);
  });

  it("reads any reply the same however it is split, and links only what it checked", async () => {
    const piece = fc.constantFrom(
      GOOD,
      "[[",
      "]]",
      "|",
      " ",
      "\n",
      "`",
      "\n```\n",
      "\n```shijimi\n",
      "{}",
      '{"plan":3}',
      "src/cart.js",
      ":2",
      ":99",
      "[a](",
      "#L1",
      ")",
      "日本",
    );
    await fc.assert(
      fc.property(fc.array(piece, { maxLength: 25 }), async (pieces) => {
        const answer = async (parts) => {
          const model = async function* () {
            yield* parts;
          };
          const { text, citations, error } = await (await Chat.open({ root, model })).ask("total");
          expect([undefined, "no-answer"]).toContain(error?.code);
          return { text, citations };
        };
        const [whole, split] = await Promise.all([answer([pieces.join("")]), answer([...pieces.join("")])]);
        expect(split).toEqual(whole);
        for (const { lines } of whole.citations) expect(lines.end).toBeLessThanOrEqual(3);
      }),
      { numRuns: 30 },
    );
  });
});
