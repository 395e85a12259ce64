// The tools of Claude Code's IDE protocol. Each group is listed only if the host can serve it.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import {
  type EditorHost,
  type EditorSelection,
  type OpenDocument,
  positionAt,
  type Range,
  ShijimiError,
} from "@shijimi/core";
import { realPath } from "@shijimi/core/system";
import { z } from "zod";
import { sharedSelection } from "../selection.ts";
import type { FreshDiagnostics } from "./fresh-diagnostics.ts";
import { pathOf, uriOf, wireDiagnostics, wireSelection } from "./wire.ts";

/** What the tools of all clients share. */
export interface ToolContext {
  readonly host: EditorHost;
  readonly fresh: FreshDiagnostics;
  /** The last selection that had text, else the cursor. */
  readonly latestSelection: () => Promise<EditorSelection | undefined>;
}

const filePath = z.string().describe("Absolute, or relative to the workspace");

function say(...texts: string[]): CallToolResult {
  return { content: texts.map((text) => ({ type: "text", text })) };
}

const json = (value: unknown): CallToolResult => say(JSON.stringify(value));
const failure = (message: string): CallToolResult => json({ success: false, message });

async function documentAt(host: EditorHost, path: string): Promise<OpenDocument | undefined> {
  const real = realPath(path);
  return (await host.documents()).find((document) => realPath(document.path) === real);
}

function workspaceTools(server: McpServer, { host }: ToolContext): void {
  server.registerTool("getWorkspaceFolders", { description: "The folder that the editor works in" }, () => {
    const folder = { name: basename(host.root), uri: uriOf(host.root), path: host.root };
    return json({ success: true, folders: [folder], rootPath: host.root });
  });

  server.registerTool("getOpenEditors", { description: "The files that are open" }, async () => {
    const tabs = (await host.documents()).map(({ path, active, dirty, languageId = "plaintext" }) => ({
      uri: uriOf(path),
      isActive: active,
      label: basename(path),
      languageId,
      isDirty: dirty,
    }));
    return json({ tabs });
  });

  server.registerTool(
    "checkDocumentDirty",
    { description: "Whether an open file has unsaved edits", inputSchema: { filePath } },
    async (input) => {
      const path = pathOf(host.root, input.filePath);
      const document = await documentAt(host, path);
      if (!document) return failure(`Document not open: ${path}`);
      return json({ success: true, filePath: path, isDirty: document.dirty, isUntitled: false });
    },
  );
}

function saveTool(server: McpServer, { host }: ToolContext): void {
  server.registerTool(
    "saveDocument",
    { description: "Write an open file's unsaved edits to disk", inputSchema: { filePath } },
    async (input) => {
      const path = pathOf(host.root, input.filePath);
      const document = await documentAt(host, path);
      if (!document) return failure(`Document not open: ${path}`);
      // A clean document may be older than the disk; writing it would undo the agent's edit.
      if (document.dirty) await host.save?.(document.path);
      return json({ success: true, filePath: path, saved: true, message: "Document saved" });
    },
  );
}

function selectionTools(server: McpServer, { host, latestSelection }: ToolContext): void {
  const answer = (selection: EditorSelection | undefined, otherwise: string): CallToolResult =>
    selection ? json({ success: true, ...wireSelection(selection) }) : failure(otherwise);

  server.registerTool(
    "getCurrentSelection",
    { description: "The selection, or the cursor, in the active file" },
    async () => answer(await sharedSelection(host), "No active editor found"),
  );
  server.registerTool(
    "getLatestSelection",
    { description: "The text that was selected last, even if the cursor has moved on" },
    async () => answer(await latestSelection(), "No selection available"),
  );
}

function diagnosticsTool(server: McpServer, { host, fresh }: ToolContext): void {
  server.registerTool(
    "getDiagnostics",
    {
      description: "Errors and warnings that the editor's language servers report",
      inputSchema: { uri: z.string().optional().describe("One file's URI or path; leave out for all files") },
    },
    async ({ uri }) => {
      const path = uri ? pathOf(host.root, uri) : undefined;
      if (path === undefined) await fresh.settle();
      const diagnostics = (await host.diagnostics?.(path)) ?? [];
      if (path !== undefined) fresh.expect(path, diagnostics.length > 0);
      return json(wireDiagnostics(diagnostics, path));
    },
  );
}

/** From `startText` to the end of the next `endText`; `startText` alone where that is missing. */
function rangeBetween(text: string, startText: string, endText = "", wholeLine = false): Range | undefined {
  const from = text.indexOf(startText);
  if (from < 0) return undefined;
  let to = from + startText.length;
  const end = text.indexOf(endText, to);
  if (end >= 0) to = end + endText.length;
  if (wholeLine) to = `${text}\n`.indexOf("\n", to);
  return { start: positionAt(text, from), end: positionAt(text, to) };
}

function openFileTool(server: McpServer, { host }: ToolContext): void {
  server.registerTool(
    "openFile",
    {
      description: "Open a file, and select a part of it",
      inputSchema: {
        filePath,
        startText: z.string().optional().describe("The selection starts at this text"),
        endText: z.string().optional().describe("and ends after this"),
        selectToEndOfLine: z.boolean().optional(),
        makeFrontmost: z.boolean().optional().describe("False opens it without showing it"),
      },
    },
    async ({ startText, endText, selectToEndOfLine, makeFrontmost = true, ...input }) => {
      const path = pathOf(host.root, input.filePath);
      if (!existsSync(path) && !(await documentAt(host, path)))
        throw new ShijimiError("no-such-file", `File not found: ${path}`);
      await host.reveal?.({ path, background: true });
      const text = (await host.read(path)) ?? "";
      const range = startText ? rangeBetween(text, startText, endText, selectToEndOfLine) : undefined;
      await host.reveal?.({ path, range, background: !makeFrontmost });
      if (makeFrontmost)
        return say(`Opened file: ${path}${startText && !range ? " (startText was not found)" : ""}`);
      const { languageId = "plaintext" } = (await documentAt(host, path)) ?? {};
      const lineCount = positionAt(text, text.length).line + 1;
      return json({ success: true, filePath: path, languageId, lineCount });
    },
  );
}

/** The accepted text, with the line endings that the proposal came in. */
function acceptedContents(contents: string, proposed: string, accepted: string): string {
  if (accepted === proposed) return contents;
  return contents !== proposed && !/(?<!\r)\n/.test(contents) ? accepted.replaceAll("\n", "\r\n") : accepted;
}

function diffTools(server: McpServer, { host }: ToolContext): void {
  // This client's diffs by tab name. It can close no others.
  const tabs = new Map<string, AbortController>();

  server.registerTool(
    "openDiff",
    {
      description: "Show a change and wait until the user accepts or rejects it. The caller writes the file",
      inputSchema: {
        old_file_path: z.string(),
        new_file_path: z.string().optional(),
        new_file_contents: z.string(),
        tab_name: z.string().optional(),
      },
    },
    async (input, { signal }) => {
      const path = pathOf(host.root, input.new_file_path ?? input.old_file_path);
      const title = input.tab_name ?? basename(path);
      const text = input.new_file_contents.replaceAll("\r\n", "\n");
      const tab = new AbortController();
      tabs.get(title)?.abort();
      tabs.set(title, tab);
      signal.addEventListener("abort", () => tab.abort());
      if (signal.aborted) tab.abort();
      try {
        const outcome = await host.proposeDiff?.({ path, text, title }, { signal: tab.signal });
        // FILE_SAVED accepts only together with the text. TAB_CLOSED would accept too, so it is never sent.
        return outcome?.accepted
          ? say("FILE_SAVED", acceptedContents(input.new_file_contents, text, outcome.text))
          : say("DIFF_REJECTED", title);
      } finally {
        if (tabs.get(title) === tab) tabs.delete(title);
      }
    },
  );

  server.registerTool(
    "close_tab",
    { description: "Reject and close a diff that this client opened", inputSchema: { tab_name: z.string() } },
    ({ tab_name }) => {
      tabs.get(tab_name)?.abort();
      return say("TAB_CLOSED");
    },
  );

  server.registerTool(
    "closeAllDiffTabs",
    { description: "Reject and close every diff that this client opened" },
    () => {
      const open = [...tabs.values()];
      for (const tab of open) tab.abort();
      return say(`CLOSED_${open.length}_DIFF_TABS`);
    },
  );
}

/** Gives one client's server its tools. */
export function registerTools(server: McpServer, context: ToolContext): void {
  const { host } = context;
  workspaceTools(server, context);
  if (host.selection) selectionTools(server, context);
  if (host.diagnostics) diagnosticsTool(server, context);
  if (host.reveal) openFileTool(server, context);
  if (host.save) saveTool(server, context);
  if (host.proposeDiff) diffTools(server, context);
}
