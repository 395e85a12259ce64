// How often chat's first five files hold one that a real change touched, beside plain BM25.
//
// BENCH_REPOSITORIES  git repositories, separated like PATH (default: this one). Each recent commit's message is a
//                     question, and the files it changed are the answer. BENCH_QUESTIONS is how many from each.
// BENCH_REPORTS       a JSON Lines file of bug reports: { repository (a path), commit, question, files }.
//
// Files are ranked as they were before the change, in a throwaway clone.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename, delimiter, resolve } from "node:path";
import { Chat } from "@shijimi/core/chat";
import { git, scratch } from "../../core/test/support/sandbox.ts";
import type { Row } from "./measure.ts";

interface Case {
  repository: string;
  commit: string;
  question: string;
  files: string[];
}

const TOP = 5;
const QUESTIONS = Number(process.env.BENCH_QUESTIONS ?? 20);
/** A change to tests or prose alone has no place in the source to find. */
const NOT_SOURCE =
  /(^|\/)(tests?|spec|docs?)\/|[._-](test|spec)\.|Tests?\.|\.(md|rst|txt|json|ya?ml|toml|lock|xml|mod|sum)$|(^|\/)\.?[^/.]+$/;

function changesOf(repository: string): Case[] {
  const format = "--format=%x00%P%x00%B%x00";
  const fields = git(repository, "log", "-1000", "--no-merges", "--diff-filter=M", "--name-only", format)
    .split("\0")
    .slice(1);
  const cases: Case[] = [];
  for (let at = 0; at < fields.length; at += 3) {
    const [commit, message, names] = fields.slice(at, at + 3) as [string, string, string];
    const question = message.replace(/^[\w-]+-by: .*/gim, "").trim();
    const files = names
      .trim()
      .split("\n")
      .filter((path) => !NOT_SOURCE.test(path));
    if (files.length >= 1 && files.length <= 3 && question.split(/\s+/).length >= 8)
      cases.push({ repository, commit, question, files });
  }
  return cases.slice(0, QUESTIONS);
}

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[a-z0-9]+/g) ?? [];

/** Okapi BM25 (k1 1.2, b 0.75) over the path and text of every text file. */
function bm25(root: string): (question: string) => string[] {
  const blobs = new Map<string, { length: number; counts: Map<string, number> } | undefined>();
  return (question) => {
    const files = [...git(root, "ls-tree", "-r", "-z", "HEAD").matchAll(/100\d+ blob (\w+)\t([^\0]*)/g)];
    const unread = files.filter(([entry]) => !blobs.has(entry));
    const input = unread.map(([, id]) => `${id}\n`).join("");
    const output = execFileSync("git", ["cat-file", "--batch"], { cwd: root, input, maxBuffer: 2 ** 31 - 1 });
    let at = 0;
    for (const [entry, , path] of unread) {
      const start = output.indexOf("\n", at) + 1;
      // A partial clone lacks some blobs, which then have no size.
      const size = Number(output.toString("latin1", at, start).split(" ")[2] ?? -1);
      const bytes = output.subarray(start, start + size);
      at = start + size + 1;
      const words = bytes.includes(0) ? undefined : wordsOf(`${path} ${bytes.toString()}`);
      const counts = new Map<string, number>();
      for (const word of words ?? []) counts.set(word, (counts.get(word) ?? 0) + 1);
      blobs.set(entry, words && { length: words.length, counts });
    }
    const documents = files.flatMap(([entry, , path]) =>
      blobs.get(entry) ? { path: path!, score: 0, ...blobs.get(entry)! } : [],
    );
    const mean = documents.reduce((sum, { length }) => sum + length, 0) / documents.length;
    for (const word of wordsOf(question)) {
      const holders = documents.filter(({ counts }) => counts.has(word));
      const rarity = Math.log(1 + (documents.length - holders.length + 0.5) / (holders.length + 0.5));
      for (const document of holders) {
        const count = document.counts.get(word)!;
        document.score += (rarity * count * 2.2) / (count + 1.2 * (0.25 + (0.75 * document.length) / mean));
      }
    }
    return documents.sort((a, b) => b.score - a.score).map(({ path }) => path);
  };
}

async function* measure(cases: Case[], what: string, target?: Row["target"]): AsyncIterable<Row> {
  const total = { ours: 0, theirs: 0 };
  const row = (where: string, count: number, hits: typeof total): Row => ({
    work: `Right file in the top ${TOP}: ${count} ${what}, ${where}`,
    ours: (100 * hits.ours) / count,
    unit: "%",
    peer: { name: "BM25", value: (100 * hits.theirs) / count },
  });
  const repositories = [...new Set(cases.map(({ repository }) => repository))];
  for (const repository of repositories) {
    const root = scratch();
    git(root, "clone", "-q", "--shared", "--no-checkout", resolve(repository), ".");
    const chat = await Chat.open({ root, settings: { committedOnly: true, actions: [] } });
    const plain = bm25(root);
    const own = cases.filter((each) => each.repository === repository);
    const hits = { ours: 0, theirs: 0 };
    for (const { commit, question, files } of own) {
      git(root, "update-ref", "--no-deref", "HEAD", commit);
      const ranked = {
        ours: (await chat.preview(question)).files.map(({ path }) => path),
        theirs: plain(question),
      };
      for (const who of ["ours", "theirs"] as const) {
        if (ranked[who].slice(0, TOP).some((path) => files.includes(path)))
          for (const tally of [hits, total]) tally[who]++;
      }
    }
    yield row(basename(resolve(repository)), own.length, hits);
  }
  const all = row(`${repositories.length} repositories`, cases.length, total);
  if (repositories.length > 1) yield all;
  if (target) yield { ...all, peer: undefined, target };
}

export default async function* (): AsyncIterable<Row> {
  const { BENCH_REPOSITORIES, BENCH_REPORTS } = process.env;
  if (BENCH_REPORTS) {
    const lines = readFileSync(BENCH_REPORTS, "utf8").trim().split("\n");
    yield* measure(
      lines.map((line) => JSON.parse(line) as Case),
      "bug reports",
      { atLeast: 80 },
    );
  }
  const repositories =
    BENCH_REPOSITORIES?.split(delimiter) ?? (BENCH_REPORTS ? [] : [import.meta.dirname + "/../../.."]);
  yield* measure(repositories.flatMap(changesOf), "commit messages");
}
