// Which editors run, and which one a command is meant for. Each has, in an owner-only folder:
//   NAME.sock       the control socket
//   NAME.d/root     a link to its workspace
//   NAME.d/owner    one line: format version, process id, tmux window
//   NAME.d/inbox/   payloads left by the follow hook: PID.json, then an empty PID.ready
// shell/follow-hook.sh reads the same entries, and must choose as `findEditor` does.
import { execFile } from "node:child_process";
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { ShijimiError } from "@shijimi/core";
import { isRunning, realPath } from "@shijimi/core/system";
import { type Environment, workspaceHash } from "../paths.ts";

/** An editor that has a control socket. */
export interface RunningEditor {
  readonly socket: string;
  /** Its workspace, with symbolic links resolved. */
  readonly root: string;
  readonly pid: number;
  /** The id of its tmux window, such as `@3`. */
  readonly window?: string;
}

/** Options of {@link findEditor}. */
export interface FindEditorOptions {
  /** `process.cwd()` unless given. */
  readonly cwd?: string;
  /** `process.env` unless given. */
  readonly environment?: Environment;
}

const FORMAT_VERSION = "1";
/** macOS's limit, the lowest. Node cuts a longer path short without a word. */
const MAX_SOCKET_PATH_BYTES = 103;
const MAX_NAME_LENGTH = 24;
const TMUX_TIMEOUT_MS = 2000;

function editorsFolder({ XDG_RUNTIME_DIR, TMPDIR }: Environment): string {
  return XDG_RUNTIME_DIR
    ? join(XDG_RUNTIME_DIR, "shijimi-editors")
    : join(TMPDIR || "/tmp", `shijimi-editors-${process.getuid?.()}`);
}

function isPrivate(folder: string): boolean {
  const found = lstatSync(folder, { throwIfNoEntry: false });
  return !!found?.isDirectory() && found.uid === process.getuid?.() && (found.mode & 0o077) === 0;
}

/** Makes the folder of sockets, and refuses one that somebody else could have prepared. */
export function privateFolder(environment: Environment): string {
  const folder = editorsFolder(environment);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (isPrivate(folder)) return folder;
  throw new ShijimiError("unsafe-folder", `${folder} must be a folder of your own with mode 700. Remove it`);
}

export function tmuxWindow(environment: Environment): Promise<string | undefined> {
  const { TMUX, TMUX_PANE } = environment;
  if (!TMUX || !TMUX_PANE) return Promise.resolve(undefined);
  return new Promise((done) => {
    const options = { env: environment, timeout: TMUX_TIMEOUT_MS };
    execFile("tmux", ["display-message", "-p", "-t", TMUX_PANE, "#{window_id}"], options, (_, output) =>
      done(/^@\d+/.exec(output)?.[0]),
    );
  });
}

/** `repo-1a2b3c4d-w3.sock`. `copy` tells apart editors that share a workspace and a window. */
export function socketPath(folder: string, root: string, window: string | undefined, copy: number): string {
  const tail = `-${workspaceHash(root)}${window?.replace("@", "-w") ?? ""}${copy > 1 ? `.${copy}` : ""}.sock`;
  const room = MAX_SOCKET_PATH_BYTES - Buffer.byteLength(join(folder, tail));
  if (room < 1)
    throw new ShijimiError("path-too-long", `${folder} is too long for a socket. Set XDG_RUNTIME_DIR`);
  const name = basename(realPath(root)).replace(/[^\w]+/g, "_") || "_";
  return join(folder, name.slice(0, Math.min(room, MAX_NAME_LENGTH)) + tail);
}

const entryOf = (socket: string): string => socket.replace(/\.sock$/, ".d");

/** Lists this process as the owner of `socket`, and returns the path of its inbox. */
export function register(socket: string, root: string, window: string | undefined): string {
  const entry = entryOf(socket);
  rmSync(entry, { recursive: true, force: true });
  mkdirSync(join(entry, "inbox"), { recursive: true, mode: 0o700 });
  symlinkSync(realPath(root), join(entry, "root"));
  writeFileSync(join(entry, "draft"), `${FORMAT_VERSION} ${process.pid} ${window ?? ""}\n`);
  // Its time says which editor is the newest, and the file clock is too coarse to tell near ones apart.
  const started = Math.max(Date.now(), (datedEntries(dirname(socket))[0]?.started ?? 0) + 1) / 1000;
  utimesSync(join(entry, "draft"), started, started);
  renameSync(join(entry, "draft"), join(entry, "owner"));
  return join(entry, "inbox");
}

export function unregister(socket: string): void {
  rmSync(entryOf(socket), { recursive: true, force: true, maxRetries: 3, retryDelay: 5 });
  rmSync(socket, { force: true });
}

/** The entries of a folder, dead ones too, newest first. `started` is by `Date.now`. */
function datedEntries(folder: string): { editor: RunningEditor; started: number }[] {
  if (!isPrivate(folder)) return [];
  const found = readdirSync(folder).flatMap((name) => {
    if (!name.endsWith(".sock")) return [];
    const socket = join(folder, name);
    try {
      const owner = join(entryOf(socket), "owner");
      const [version, pid, window] = readFileSync(owner, "utf8").trim().split(" ");
      const editor = { socket, root: readlinkSync(join(entryOf(socket), "root")), pid: Number(pid), window };
      return version === FORMAT_VERSION ? [{ editor, started: statSync(owner).mtimeMs }] : [];
    } catch {
      return []; // It is just starting or ending.
    }
  });
  return found.sort((a, b) => b.started - a.started);
}

const entries = (folder: string): RunningEditor[] => datedEntries(folder).map(({ editor }) => editor);

/** Removes what killed editors left behind. */
export function sweep(folder: string): void {
  for (const { socket, pid } of entries(folder)) if (!isRunning(pid)) unregister(socket);
}

/** This user's running editors, newest first. */
export function listEditors(environment: Environment = process.env): RunningEditor[] {
  return entries(editorsFolder(environment)).filter(({ pid }) => isRunning(pid));
}

/**
 * The editor that a command run in `cwd` is meant for: that of the nearest workspace around it, short of
 * leaving its repository. Of several there, the one in `SHIJIMI_SOCKET` wins, then the one in this tmux
 * window, then the newest. Elsewhere it is the editor that this terminal belongs to, if any.
 */
export async function findEditor(options: FindEditorOptions = {}): Promise<RunningEditor | undefined> {
  const { cwd = process.cwd(), environment = process.env } = options;
  const named = environment.SHIJIMI_SOCKET ?? "";
  const editors = listEditors(environment);
  if (named && dirname(named) !== editorsFolder(environment))
    editors.push(...entries(dirname(named)).filter(({ pid }) => isRunning(pid)));
  const own = editors.find(({ socket }) => socket === named);

  for (let folder = realPath(resolve(cwd)); ; folder = dirname(folder)) {
    const here = editors.filter(({ root }) => root === folder);
    if (own && here.includes(own)) return own;
    const window = here.length > 1 ? await tmuxWindow(environment) : undefined;
    if (here.length > 0) return here.find((editor) => window && editor.window === window) ?? here[0];
    if (existsSync(join(folder, ".git")) || dirname(folder) === folder) break;
  }
  // A terminal outlives its editor, which may come back in another window and so under another name.
  return own ?? editors.find(({ root }) => basename(named).includes(`-${workspaceHash(root)}`));
}
