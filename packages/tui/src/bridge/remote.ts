// The `shj` commands that drive and read a running editor.
import { resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import {
  type Diagnostic,
  type EditorSelection,
  errorCode,
  plural,
  type Position,
  ShijimiError,
} from "@shijimi/core";
import { callEditor, type EditorStatus, findEditor, type RunningEditor } from "@shijimi/ide-bridge";
import { report } from "../cli/output.ts";
import { displayPath, parseLocation, workspaceRoot } from "../paths.ts";

/** How long an agent's `shj open` waits for the user to stop typing. */
const TYPING_WAIT = { tries: 10, pauseMs: 300 };
/** A status shows this many lines of the selection. JSON has them all. */
const SELECTION_LINES = 200;

/** An agent or a script is calling, not someone at a prompt, so the keyboard must stay where it is. */
const passive = !process.stdout.isTTY;

async function editor(): Promise<RunningEditor> {
  const found = await findEditor();
  if (found) return found;
  throw new ShijimiError(
    "no-editor",
    `No editor is running in ${workspaceRoot()}. Start shijimi or shj nvim`,
  );
}

const place = ({ line, character }: Position): string => `${line + 1}:${character + 1}`;
const shown = (path: string): string => displayPath(process.cwd(), path);

export async function open(location: string): Promise<void> {
  const target = await editor();
  const input = { ...parseLocation(location, process.cwd()), passive };
  const opened = (): Promise<boolean> =>
    callEditor("open", input, target).catch((error: unknown) => {
      if (errorCode(error) !== "busy") throw error;
      return false;
    });
  for (let tries = 1; !(await opened()); tries++) {
    if (tries === TYPING_WAIT.tries)
      throw new ShijimiError(
        "busy",
        `The user is typing in the editor, so ${shown(input.path)} was not opened`,
      );
    await delay(TYPING_WAIT.pauseMs);
  }
}

export async function diff(path: string | undefined): Promise<void> {
  await callEditor("diff", { path: path && resolve(path), passive }, await editor());
}

function describeSelection({ path, range, text }: EditorSelection): string[] {
  const start = `${shown(path)}:${place(range.start)}`;
  if (place(range.start) === place(range.end)) return [`Cursor: ${start}`];
  const heading = `Selection: ${start}-${place(range.end)}`;
  if (!text) return [`${heading} (the text of a secret-looking file is left out)`];
  const lines = text.replace(/\n$/, "").split("\n");
  return [
    heading,
    ...lines.slice(0, SELECTION_LINES).map((line) => `  | ${line}`),
    ...(lines.length > SELECTION_LINES ? [`  (${plural(lines.length - SELECTION_LINES, "more line")})`] : []),
  ];
}

function describeStatus({
  editor: name,
  root,
  pid,
  following,
  bridge,
  documents,
  selection,
}: EditorStatus): string[] {
  const clients =
    bridge?.clients.map((client) => `${client.name} ${client.version}`).join(", ") || "no client";
  return [
    `${name} in ${root} (process ${pid})`,
    `Following: ${following ? "on" : "off"}`,
    `IDE bridge: ${bridge ? `port ${bridge.port}, ${clients}` : "not running"}`,
    documents.length > 0 ? "Open files:" : "No file is open",
    ...documents.map(
      ({ path, active, dirty }) => `${active ? "*" : " "} ${shown(path)}${dirty ? " (unsaved)" : ""}`,
    ),
    ...(selection ? describeSelection(selection) : []),
  ];
}

export async function status(options: { json?: boolean }): Promise<void> {
  report(options, await callEditor("status", {}, await editor()), describeStatus);
}

function describeDiagnostic({ path, range, severity, message, source, code }: Diagnostic): string {
  const origin = [source, code].filter(Boolean).join(" ");
  const text = message.replaceAll("\n", "\n  ");
  return `${shown(path)}:${place(range.start)}: ${severity}: ${text}${origin && ` (${origin})`}`;
}

export async function diagnostics(path: string | undefined, options: { json?: boolean }): Promise<void> {
  const found = await callEditor("diagnostics", { path: path && resolve(path) }, await editor());
  report(options, found, () =>
    found.length > 0 ? found.map(describeDiagnostic) : ["No problems are reported"],
  );
}

export async function follow(
  state: "on" | "off" | "toggle" | undefined,
  options: { json?: boolean },
): Promise<void> {
  const target = await editor();
  const following = state
    ? await callEditor("follow", { state }, target)
    : (await callEditor("status", {}, target)).following;
  report(options, { following }, () => [following ? "Agent:ON" : "Agent:OFF"]);
}
