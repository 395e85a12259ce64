// Bundles the two programs. CommonJS starts sooner than ESM, and each dynamic import becomes a file
// that loads at first use.
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";
import manifest from "../package.json" with { type: "json" };

const home = join(import.meta.dirname, "..");
const dist = join(home, "dist");
const PROGRAMS = ["shijimi", "shj"];
const NODE = Number(manifest.engines.node.replace(">=", ""));

/** A version manager may give a project an older Node, which would fail only later, in the middle of work. */
const nodeCheck = (program: string): string => `if (parseInt(process.versions.node) < ${NODE}) {
  console.error("${program}: Node ${NODE} or later is needed, and " + process.execPath + " is " + process.versions.node);
  process.exit(1);
}`;

rmSync(dist, { recursive: true, force: true });
const modules: string[] = [];
// Built apart, so that neither start-up is split into small files by what it shares with the other.
for (const program of PROGRAMS) {
  const { output } = await build({
    cwd: home,
    input: { [program]: `src/bin/${program}.ts` },
    platform: "node",
    checks: { ineffectiveChunkOptimization: false },
    // The manifest's dependencies have native code or files of their own. The other two are optional speed-ups of `ws`.
    external: [...Object.keys(manifest.dependencies), "bufferutil", "utf-8-validate"],
    onLog(level, log, report) {
      report(log.code === "UNRESOLVED_IMPORT" || log.code === "MISSING_EXPORT" ? "error" : level, log);
    },
    output: {
      dir: "dist/bundle",
      format: "cjs",
      entryFileNames: "[name].cjs",
      chunkFileNames: `${program}-[name]-[hash].cjs`,
      dynamicImportInCjs: false,
      intro: ({ isEntry }) => (isEntry ? nodeCheck(program) : ""),
      comments: false,
      minify: { compress: true, mangle: false, codegen: { removeWhitespace: false } },
    },
  });
  modules.push(...output.flatMap((chunk) => (chunk.type === "chunk" ? chunk.moduleIds : [])));
  chmodSync(join(dist, "bundle", `${program}.cjs`), 0o755);
}

// A library finds its shell scripts one folder up from its code, and so does the bundle.
for (const library of ["shell-integration", "ide-bridge"]) {
  const scripts = join(home, "..", library, "shell");
  if (existsSync(scripts)) cpSync(scripts, join(dist, "shell"), { recursive: true });
}

const packages = new Set(
  modules.flatMap(
    (id) => /^(.*node_modules\/(?:@[^/]+\/)?[^/]+)\//.exec(id.replaceAll("\\", "/"))?.[1] ?? [],
  ),
);
const notices = [...packages].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [
    `== ${name} ${version} (${license})`,
    ...texts.map((file) => readFileSync(join(folder, file), "utf8")),
  ].join("\n\n");
});
writeFileSync(join(dist, "THIRD-PARTY-LICENSES.txt"), notices.join("\n\n"));
