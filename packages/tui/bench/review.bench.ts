// A large pull request, through the real gh and a local stand-in for GitHub, whose own time is included.
import { Repository } from "@shijimi/core/git";
import { aiReview, gh, GitHub, Review } from "@shijimi/core/review";
import { MockGitHub } from "../../core/test/support/github.ts";
import { topicBranch } from "../../core/test/support/pull-request.ts";
import { git, program } from "../../core/test/support/sandbox.ts";
import { newUser, spawnEditor } from "../test/support/programs.ts";
import { median, type Row, sideBySide, time } from "./measure.ts";

const pathOf = (index: number): string => `src/d${index % 20}/file-${index}.ts`;

/** 200 lines a file, changed in four places. */
function tree(count: number, version: number): Record<string, string> {
  const line = (file: number, at: number): string =>
    `export const v${at} = compute(${file}, ${at % 50 === 9 ? version : 0}); // a note\n`;
  return Object.fromEntries(
    Array.from({ length: count }, (_, file) => [
      pathOf(file),
      Array.from({ length: 200 }, (_, at) => line(file, at)).join(""),
    ]),
  );
}

async function* measure(count: number): AsyncIterable<Row> {
  const size = `${count.toLocaleString("en")}-file PR`;
  const hub = await MockGitHub.open();
  const cwd = topicBranch(hub, tree(count, 0), tree(count, 1));
  const comments = [{ author: "ann", body: "Is this right?" }];
  const threads = Array.from({ length: 100 }, (_, index) => ({ path: pathOf(index), line: 10, comments }));
  hub.openPullRequest({ head: "topic", title: "Large", threads });
  const repository = await Repository.open({ root: cwd });
  const github = new GitHub({ repository });
  const diff = {
    name: `${git(cwd, "--version").replace("version ", "")} diff`,
    run: () => time(() => git(cwd, "diff", "main...")),
  };

  const [facts, view] = await sideBySide(
    5,
    () => time(() => github.currentPullRequest()),
    () => time(() => gh(["pr", "view", "--json=number,title,headRefOid"], { cwd })),
  );
  const peer = { name: "gh pr view, without threads or checks", value: view };
  yield { work: `Facts of a ${size} with 100 threads`, ours: facts!, unit: "ms", peer };

  const pullRequest = await github.pullRequest(1);
  const [parts, value] = await sideBySide(
    3,
    () =>
      time(async () =>
        aiReview({ review: await Review.open({ repository, pullRequest }), ask: async () => "[]" }),
      ),
    diff.run,
  );
  yield {
    work: `Mask and split a ${size} for AI review`,
    ours: parts!,
    unit: "ms",
    peer: { name: diff.name, value },
  };

  const editor = spawnEditor({
    cwd,
    environment: newUser({ environment: hub.environment }),
    columns: 200,
    rows: 50,
  });
  const answer = (keys: string, text: string): Promise<number> =>
    time(() => Promise.all([editor.see(text), editor.press(keys)]));
  await editor.see("Switch to review mode?");
  const [opening] = await sideBySide(3, async () => {
    const taken = await answer(" g", " DIFF ");
    await answer("q", " NOR ");
    return taken;
  });
  yield {
    work: `Review mode opens on a ${size}`,
    ours: opening!,
    unit: "ms",
    peer: { name: diff.name, value },
  };
  await answer(" g", " DIFF ");
  const steps: number[] = [];
  for (let file = 2; file <= 21; file++) steps.push(await answer("]f", ` ${file} of ${count} files`));
  yield { work: `Next file of a ${size}`, ours: median(steps), unit: "ms" };
  await editor.kill();
  await hub.close();
}

export default async function* (): AsyncIterable<Row> {
  if (!program("gh")) throw new Error("This benchmark needs gh on PATH");
  yield* measure(300);
  yield* measure(3000);
}
