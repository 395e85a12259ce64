import { join } from "node:path";
import { Repository } from "@shijimi/core/git";
import { aiReview, describePlace, Review } from "@shijimi/core/review";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { commit, numbered } from "../support/pull-request.ts";
import { git, repository, writeFiles } from "../support/sandbox.ts";

const BEFORE = { "a.txt": numbered(40), "b.txt": "b\n", "same.txt": "s\n" };
const CHANGES = { "a.txt": numbered(40, { 10: "ten" }), "b.txt": "B\n" };

/** Nothing here may talk to GitHub, so there is none. */
async function open(changes = CHANGES) {
  const root = repository(BEFORE);
  commit(root, changes);
  const [base, head] = git(root, "rev-parse", "HEAD~", "HEAD").split("\n");
  const pullRequest = {
    host: "github.com",
    repository: "acme/app",
    number: 1,
    base,
    head,
    title: "T",
    description: "D",
  };
  return Review.open({ repository: await Repository.open({ root }), pullRequest });
}

async function run(review, replies, options = {}) {
  const asked = [];
  const ask = async (part) => replies[Math.min(asked.push(part), replies.length) - 1];
  const result = await aiReview({ review, ask, ...options });
  const diffs = asked.map(({ data }) => data[1].text);
  return {
    ...result,
    diffs,
    placed: result.added.map((comment) => `${describePlace(comment)} ${comment.body}`),
  };
}

const reply = (...findings) => JSON.stringify({ findings }, undefined, 2);
const FINDING = { path: "a.txt", line: 10, body: "Wrong {word}]" };

describe("AI review", () => {
  it("numbers the lines it shows, and keeps findings as unsent comments by AI, once", async () => {
    const review = await open();
    const { diffs } = await run(review, [reply(FINDING)]);
    expect(diffs).toHaveLength(1);
    expect(diffs[0]).toContain(
      'File "a.txt" (modified)\n@@\n7  line 7\n8  line 8\n9  line 9\n -line 10\n10 +ten\n11 ',
    );
    expect((await run(review, [reply(FINDING)])).added).toEqual([]);
    expect(await review.comments()).toMatchObject([{ author: "AI", lines: { start: 10, end: 10 } }]);
  });

  it.each([
    ["prose and a fence", `I saw {a: [1]} and "quotes.\n\`\`\`json\n${reply(FINDING)}\n\`\`\`\nDone }`],
    ["a bare list", JSON.stringify([FINDING])],
    ["another wrapper", JSON.stringify({ summary: "Hm", findings: [FINDING] })],
    [
      "trailing commas and a quoted number",
      '{"findings": [{"path": "a.txt", "line": "10", "body": "Wrong {word}]",},],}',
    ],
    ["CRLF", reply(FINDING).replaceAll("\n", "\r\n")],
  ])("reads %s", async (_name, text) => {
    expect(await run(await open(), [text])).toMatchObject({
      placed: ["a.txt:10 Wrong {word}]"],
      diffs: { length: 1 },
    });
  });

  it.each([reply(), "Fine.\n[]", '{"summary": "Fine", "findings": []}'])(
    "takes %j as no findings",
    async (text) => {
      expect(await run(await open(), [text])).toMatchObject({
        added: [],
        unreadable: [],
        diffs: { length: 1 },
      });
    },
  );

  it("asks once more after broken JSON, then keeps what is intact and says so", async () => {
    const cut = reply(FINDING, { path: "b.txt", line: 1, body: "Cut short" }).slice(0, -20);
    expect(await run(await open(), ["Looks good to me!", reply(FINDING)])).toMatchObject({
      placed: { length: 1 },
      unreadable: [],
    });
    expect(await run(await open(), [cut, "Sorry"])).toMatchObject({
      placed: { length: 1 },
      unreadable: [1],
      diffs: { length: 2 },
    });
    expect(await run(await open(), [reply({ file: "a.txt" })])).toMatchObject({
      placed: [],
      unreadable: [1],
    });
  });

  it("moves findings outside the diff to the file", async () => {
    const findings = [
      { line: 35 },
      { line: 9, endLine: 20 },
      { line: 11, endLine: 9 },
      { line: -3 },
      { line: 1e300 },
    ];
    const { placed } = await run(await open(), [
      reply(...findings.map((at, n) => ({ path: "a.txt", body: `${n}`, ...at }))),
    ]);
    expect(placed).toEqual(["a.txt Line 35: 0", "a.txt Lines 9-20: 1", "a.txt:9-11 2", "a.txt 3", "a.txt 4"]);
  });

  it("drops and counts findings on foreign and locally changed files", async () => {
    const review = await open({ ...CHANGES, "c.txt": "c\n" });
    const { root } = review.repository;
    writeFiles(root, { "b.txt": "mine\n" });
    const paths = [
      "same.txt",
      "../a.txt",
      "/nowhere/a.txt",
      "b.txt",
      "c.txt",
      "./a.txt",
      "b/a.txt",
      join(root, "a.txt"),
    ];
    const text = reply(...paths.map((path, n) => ({ path, body: `${n}` })));
    expect(await run(review, [text], { unsaved: () => ["c.txt"] })).toMatchObject({
      foreign: 3,
      changedLocally: 2,
      placed: ["a.txt 5", "a.txt 6", "a.txt 7"],
    });
  });

  it("shows no secret, and names the files it holds back", async () => {
    const token = `ghp_${"aB3".repeat(12)}`;
    const review = await open({
      ".env": "A=hunter2\n",
      "logo.png": "\0",
      "c.js": `use("${token}");\nnext();\n`,
    });
    const { diffs, withheld } = await run(review, [reply()]);
    expect(diffs).toEqual(['File "c.js" (added)\n@@\n1 +use("[secret]");\n2 +next();\n']);
    expect(withheld).toEqual([".env", "logo.png"]);
  });

  it("sends a large pull request in parts that add up to the whole", async () => {
    const files = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`f${n}.txt`, numbered(n * 9)]));
    const review = await open({ ...files, "min.js": `${"😀x".repeat(3000)}\n` });
    const [whole] = (await run(review, [reply()], { partSize: Infinity })).diffs;
    const property = fc.property(fc.integer({ min: 1000, max: 30_000 }), async (partSize) => {
      const { diffs, parts } = await run(review, [reply()], { partSize });
      expect(diffs).toHaveLength(parts);
      for (const diff of diffs) expect(diff.length <= partSize && diff.isWellFormed()).toBe(true);
      expect(diffs.map((diff) => diff.replace(/^File .* \(continued\)\n/, "")).join("")).toBe(whole);
    });
    await fc.assert(property, { numRuns: 15 });
  });

  it("keeps the findings of earlier parts when a later one fails", async () => {
    const review = await open({ ...CHANGES, "c.txt": numbered(200) });
    const ask = async ({ number }) =>
      number === 1 ? reply(FINDING) : Promise.reject(new Error("Cancelled"));
    await expect(aiReview({ review, ask, partSize: 1000 })).rejects.toThrow("Cancelled");
    expect(await review.comments()).toHaveLength(1);
  });

  it("finds any body amid any prose, and never throws on a damaged reply", async () => {
    const review = await open();
    const text = fc.string({ unit: fc.constantFrom(...'{}[]",:\\\n aあ') });
    const property = fc.property(text, text, text, fc.nat(80), async (before, after, body, cut) => {
      const json = reply({ ...FINDING, body: `<${body}>` });
      await run(review, [before + json.slice(0, cut) + after]);
      await run(review, [before + json + after]);
      expect((await review.comments()).map((comment) => comment.body)).toContain(`<${body}>`);
    });
    await fc.assert(property, { numRuns: 20 });
    expect(await run(review, ['{"path":"'.repeat(30_000)])).toMatchObject({ unreadable: [1] });
  });
});
