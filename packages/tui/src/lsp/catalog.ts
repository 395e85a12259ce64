import { existsSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { isWithin } from "@shijimi/core/system";
import which from "which";
import type { Settings } from "../settings/schema.ts";
import type { DEFAULT_SERVERS } from "./settings.ts";

/** A language server, and the files it is for. */
export interface ServerKind {
  readonly name: string;
  /** Command lines. The first whose program is on PATH is used. */
  readonly programs: readonly (readonly string[])[];
  /** Extensions without the dot, or whole file names. */
  readonly fileTypes: readonly string[];
  readonly languageId?: string | undefined;
  /** Files that mark the top of a project. */
  readonly roots: readonly string[];
  readonly environment?: Readonly<Record<string, string>> | undefined;
  /** Its initialization options, and the answer when it asks for configuration. */
  readonly options?: Readonly<Record<string, unknown>> | undefined;
  /** It notices by itself when a file that is not open changes. */
  readonly watches?: boolean;
  /** How to get it. */
  readonly install?: string | undefined;
}

const DEFAULTS: readonly (ServerKind & { name: (typeof DEFAULT_SERVERS)[number] })[] = [
  {
    name: "typescript",
    programs: [["typescript-language-server", "--stdio"]],
    fileTypes: ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"],
    roots: [],
    // Otherwise opening a JavaScript file installs packages from the network.
    options: { disableAutomaticTypingAcquisition: true },
    watches: true,
    install: "npm install -g typescript-language-server typescript",
  },
  {
    name: "python",
    programs: [["basedpyright-langserver", "--stdio"], ["pyright-langserver", "--stdio"], ["pylsp"]],
    fileTypes: ["py", "pyi"],
    roots: ["pyproject.toml", "setup.py"],
    install: "npm install -g pyright",
  },
  {
    name: "go",
    programs: [["gopls"]],
    fileTypes: ["go"],
    roots: ["go.work", "go.mod"],
    install: "go install golang.org/x/tools/gopls@latest",
  },
  {
    name: "rust",
    programs: [["rust-analyzer"]],
    fileTypes: ["rs"],
    roots: ["Cargo.toml"],
    watches: true,
    install: "rustup component add rust-analyzer",
  },
  {
    name: "c",
    programs: [["clangd"]],
    fileTypes: ["c", "h", "cc", "cpp", "cxx", "hh", "hpp"],
    roots: [],
    watches: true,
    install: "apt install clangd",
  },
];

const extensionOf = (path: string): string => extname(path).slice(1).toLowerCase();

/** The defaults with the user's settings laid over them, then the user's own servers. */
export function serverKinds(settings: Settings["language-servers"]): ServerKind[] {
  const names = new Set([...DEFAULTS.map(({ name }) => name), ...Object.keys(settings)]);
  return [...names].flatMap((name) => {
    const base = DEFAULTS.find((kind) => kind.name === name);
    const { enabled = true, command, args, environment, ...own } = settings[name] ?? {};
    if (!enabled) return [];
    const programs = command ? [[command]] : (base?.programs ?? []);
    const kind: ServerKind = {
      // Another program is not told what suits the default one.
      ...(!command && base),
      name,
      programs: programs.map((words) => (args ? [...words.slice(0, 1), ...args] : words)),
      fileTypes: own["file-types"] ?? base?.fileTypes ?? [],
      languageId: own["language-id"],
      roots: own.roots ?? base?.roots ?? [],
      environment,
    };
    return { ...kind, options: { ...kind.options, ...own.options } };
  });
}

export function handles({ fileTypes }: ServerKind, path: string): boolean {
  return fileTypes.includes(extensionOf(path)) || fileTypes.includes(basename(path));
}

/** The command line to run, with its program's full path, if one is installed. */
export function findProgram({ programs, environment }: ServerKind): string[] | undefined {
  for (const [command = "", ...args] of programs) {
    const path = which.sync(command, { nothrow: true, path: environment?.PATH });
    if (path) return [path, ...args];
  }
  return undefined;
}

/** The outermost folder of the workspace, above `path`, that holds a marker. Else the workspace. */
export function projectRoot({ roots }: ServerKind, workspace: string, path: string): string {
  let root = workspace;
  for (let inner = path; inner !== workspace && isWithin(workspace, inner); inner = dirname(inner))
    if (roots.some((marker) => existsSync(join(dirname(inner), marker)))) root = dirname(inner);
  return root;
}
