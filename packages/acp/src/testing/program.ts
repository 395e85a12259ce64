// The scripted agent as a program: `node program.js script.json`.
import { readFileSync } from "node:fs";
import { serve } from "./agent.ts";
import type { Script } from "./script.ts";

const script = JSON.parse(readFileSync(process.argv[2] ?? "script.json", "utf8")) as Script;
process.stdout.on("error", () => process.exit());
void serve(script, process.stdin, process.stdout).then(({ code, stderr }) => {
  process.stderr.write(stderr, () => process.stdout.write("", () => process.exit(code)));
});
