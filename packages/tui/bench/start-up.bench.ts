// What loading costs: each entry point's import and each `shj` command, beside bare Node. And many rules.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { defineRule, SuggestionEngine } from "@shijimi/core";
import { repository } from "../../core/test/support/sandbox.ts";
import { newUser, SHJ } from "../test/support/programs.ts";
import { type Row, sideBySide, time } from "./measure.ts";

const PACKAGES = join(import.meta.dirname, "../..");
const COMMANDS = [
  "--help",
  "suggest",
  "status",
  "term ls",
  "daemon status",
  "shell-init bash",
  "activity running",
  "chat --evidence what",
  "doctor",
];

function entryPoints(): string[] {
  return ["core", "acp", "ide-bridge", "shell-integration"].flatMap((folder) => {
    const { name, exports } = JSON.parse(readFileSync(join(PACKAGES, folder, "package.json"), "utf8"));
    return Object.keys(exports).map((entry) => name + entry.slice(1));
  });
}

export default async function* (): AsyncIterable<Row> {
  const env = newUser();
  const node =
    (cwd: string, ...args: string[]) =>
    () =>
      time(() => spawnSync(process.execPath, args, { cwd, env }));
  const root = repository({ "a.txt": "what\n" });
  const works = [
    ...COMMANDS.map((command) => [`\`shj ${command}\``, node(root, SHJ, ...command.split(" "))] as const),
    ...entryPoints().map(
      (entry) =>
        [`Import \`${entry}\``, node(PACKAGES, "--input-type=module", "-e", `import "${entry}"`)] as const,
    ),
  ];
  const [bare, ...figures] = await sideBySide(7, node(root, "-e", "0"), ...works.map(([, run]) => run));
  for (const [index, [work]] of works.entries())
    yield { work, ours: figures[index]!, unit: "ms", peer: { name: "bare Node", value: bare } };

  for (const count of [1000, 10_000]) {
    const rules = Array.from({ length: count }, (_, index) =>
      defineRule(`rule-${index}`, ({ tick }: { tick: number }) =>
        (tick + index) % 10 ? undefined : { title: "Do it?", reason: `${tick}` },
      ),
    );
    const engine = new SuggestionEngine({ rules, facts: { tick: 0 } });
    const [ours] = await sideBySide(50, () => time(() => engine.update({ tick: engine.facts.tick + 1 })));
    yield { work: `One update of ${count.toLocaleString("en")} rules`, ours: ours!, unit: "ms" };
  }
}
