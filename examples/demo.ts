// `npm run demo`: the main loop in a throwaway repository. The agent is scripted: it needs no account,
// calls no model, and knows only this one bug.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type Script, scriptedProgram } from "@shijimi/acp/testing";

const TEST = `// This demo's agent is SCRIPTED: no model, no account.
//
// 1. Alt+T opens a terminal. Run: node t.js
// 2. Alt+I, then Enter, investigates.
// 3. Enter applies the fix; y allows it.
// 4. Review the diff. Ctrl+Q quits.

const assert = require("node:assert");

function add(a, b) {
  return a - b;
}

assert.equal(add(2, 3), 5);
console.log("The test passes.");
`;

const CAUSE = `*(A scripted reply, not a model's.)*

The test expects \`add(2, 3)\` to be 5 and gets -1, because \`add\` subtracts.

Proposed fix: return \`a + b\` in t.js.`;

const script: Script = {
  turns: [
    { readOnly: true, steps: [{ read: "t.js" }, { say: CAUSE.split(/(?<= )/), pause: 25 }] },
    {
      when: "Apply the fix",
      steps: [{ edit: "t.js", from: "a - b", to: "a + b" }, { say: "Now run `node t.js` again." }],
    },
  ],
};

const home = mkdtempSync(join(tmpdir(), "shijimi-"));
const cwd = join(home, "demo");
const { PATH = "", TERM, COLORTERM, NO_COLOR, LANG } = process.env;
const env = {
  PATH,
  TERM,
  COLORTERM,
  NO_COLOR,
  LANG,
  HOME: home,
  XDG_RUNTIME_DIR: home,
  SHELL: "/bin/bash",
  DEMO_PATH: PATH,
};
const { command, args } = scriptedProgram(script, join(home, "script.json"));
const files = {
  "demo/t.js": TEST,
  ".bash_profile": `PS1='$ ' PATH=$PATH:$DEMO_PATH\n`,
  ".gitconfig": "[user]\nname = Demo\nemail = demo@example.com\n",
  ".config/shijimi/config.toml": `[agent]\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}\n`,
};
const bundle = join(import.meta.dirname, "../packages/tui/dist/bundle");

try {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), text);
  }
  for (const words of ["init -qb main", "add t.js", "commit -qm Start"])
    execFileSync("git", words.split(" "), { cwd, env });
  const { status } = spawnSync(process.execPath, [join(bundle, "shijimi.cjs"), "t.js"], {
    cwd,
    env,
    stdio: "inherit",
  });
  process.exitCode = status ?? 1;
} finally {
  execFileSync(process.execPath, [join(bundle, "shj.cjs"), "daemon", "stop", "--yes"], { env });
  rmSync(home, { recursive: true, force: true, maxRetries: 5 });
}
