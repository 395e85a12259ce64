import { existsSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, extname, join, parse } from "node:path";
import { isWithin } from "@shijimi/core/system";
import which from "which";
import type { Settings } from "../settings/schema.ts";
import type { DEFAULT_SERVERS } from "./settings.ts";

/** One program that can be a kind's server. */
export interface ServerProgram {
  readonly command: string;
  readonly args?: readonly string[] | undefined;
  /** It notices by itself when a file that is not open changes. */
  readonly watches?: boolean;
  /** The first major version of its npm package that has a server. */
  readonly since?: number | undefined;
}

/** A language server, and the files it is for. */
export interface ServerKind {
  readonly name: string;
  /** The first that is on PATH and starts is used. */
  readonly programs: readonly ServerProgram[];
  /** Extensions without the dot, or whole file names. */
  readonly fileTypes: readonly string[];
  readonly languageId?: string | undefined;
  /** Files that mark the top of a project. */
  readonly roots: readonly string[];
  readonly environment?: Readonly<Record<string, string>> | undefined;
  /** Its initialization options, and the answer when it asks for configuration. */
  readonly options?: Readonly<Record<string, unknown>> | undefined;
  /** Other file types that it reads, and must be told of if it does not watch. */
  readonly alsoReads?: readonly string[];
  /** The ignored folder, beside each manifest, that an install changes. */
  readonly packages?: { readonly manifest: string; readonly folder: string };
  /** How to get it. */
  readonly install?: string | undefined;
}

const DEFAULTS: readonly (ServerKind & { name: (typeof DEFAULT_SERVERS)[number] })[] = [
  {
    name: "typescript",
    programs: [
      { command: "typescript-language-server", args: ["--stdio"], watches: true },
      { command: "tsc", args: ["--lsp", "--stdio"], since: 7 },
    ],
    fileTypes: ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"],
    roots: [],
    alsoReads: ["json"],
    packages: { manifest: "package.json", folder: "node_modules" },
    // Otherwise opening a JavaScript file installs packages from the network. Each program has its own word.
    options: {
      disableAutomaticTypingAcquisition: true,
      typescript: { disableAutomaticTypeAcquisition: true },
    },
    install: "npm install -g typescript",
  },
  {
    name: "python",
    programs: [
      { command: "basedpyright-langserver", args: ["--stdio"] },
      { command: "pyright-langserver", args: ["--stdio"] },
      { command: "pylsp" },
    ],
    fileTypes: ["py", "pyi"],
    roots: ["pyproject.toml", "setup.py"],
    install: "npm install -g pyright",
  },
  {
    name: "go",
    programs: [{ command: "gopls" }],
    fileTypes: ["go"],
    roots: ["go.work", "go.mod"],
    install: "go install golang.org/x/tools/gopls@latest",
  },
  {
    name: "rust",
    programs: [{ command: "rust-analyzer", watches: true }],
    fileTypes: ["rs"],
    roots: ["Cargo.toml"],
    install: "rustup component add rust-analyzer",
  },
  {
    name: "c",
    programs: [{ command: "clangd", watches: true }],
    fileTypes: ["c", "h", "cc", "cpp", "cxx", "hh", "hpp"],
    roots: [],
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
    const known = base?.programs.find((program) => command && program.command === parse(command).name);
    const programs = command ? [{ ...known, command, since: undefined }] : (base?.programs ?? []);
    const kind: ServerKind = {
      // Another program is not told what suits the default one.
      ...((!command || known) && base),
      name,
      programs: args ? programs.map((program) => ({ ...program, args })) : programs,
      fileTypes: own["file-types"] ?? base?.fileTypes ?? [],
      languageId: own["language-id"],
      roots: own.roots ?? base?.roots ?? [],
      environment,
    };
    return { ...kind, options: { ...kind.options, ...own.options } };
  });
}

export function handles({ fileTypes }: Pick<ServerKind, "fileTypes">, path: string): boolean {
  return fileTypes.includes(extensionOf(path)) || fileTypes.includes(basename(path));
}

/** Of the package whose `bin` folder holds it. Read, since nothing may run before the workspace is trusted. `NaN` if there is none. */
function majorVersion(program: string): number {
  try {
    const manifest = readFileSync(join(realpathSync(program), "../../package.json"), "utf8");
    return parseInt((JSON.parse(manifest) as { version: string }).version);
  } catch {
    return NaN;
  }
}

/** Those of its programs that are installed, each with its full path. */
export function findPrograms({ programs, environment }: ServerKind): ServerProgram[] {
  return programs.flatMap((program) => {
    const command = which.sync(program.command, { nothrow: true, path: environment?.PATH });
    return command && (!program.since || majorVersion(command) >= program.since)
      ? { ...program, command }
      : [];
  });
}

/** Its programs, for a message that none is there. */
export function programNames({ programs }: ServerKind): string {
  return programs.map(({ command, since }) => (since ? `${command} ${since}+` : command)).join(" or ");
}

/** The outermost folder of the workspace, above `path`, that holds a marker. Else the workspace. */
export function projectRoot({ roots }: ServerKind, workspace: string, path: string): string {
  let root = workspace;
  for (let inner = path; inner !== workspace && isWithin(workspace, inner); inner = dirname(inner))
    if (roots.some((marker) => existsSync(join(dirname(inner), marker)))) root = dirname(inner);
  return root;
}
