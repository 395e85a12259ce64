import { errorMessage, plural } from "@shijimi/core";
import { callEditor, findEditor, listEditors } from "@shijimi/ide-bridge";
import { type HookAgent, hookStatus } from "@shijimi/ide-bridge/follow";
import type { Examine, Finding } from "../cli/finding.ts";
import { AGENT_NAMES } from "./set-up.ts";

const ANSWER_MS = 3000;

async function examineEditor(): Promise<Finding[]> {
  const name = "editor socket";
  const editor = await findEditor();
  if (!editor) {
    const detail = `no editor runs here (${plural(listEditors().length, "editor")} elsewhere)`;
    return [
      { name, status: "absent", detail, fix: "Start shijimi or shj nvim; the IDE bridge starts with it." },
    ];
  }
  try {
    const { socket } = editor;
    const { bridge } = await callEditor("status", {}, { socket, signal: AbortSignal.timeout(ANSWER_MS) });
    const fix = "Make Claude Code's folder (~/.claude) writable, and restart the editor.";
    return [
      { name, status: "ok", detail: socket },
      bridge
        ? {
            name: "IDE bridge",
            status: "ok",
            detail: `port ${bridge.port}, ${plural(bridge.clients.length, "client")}`,
          }
        : { name: "IDE bridge", status: "problem", detail: "it could not start", fix },
    ];
  } catch (error) {
    return [{ name, status: "problem", detail: errorMessage(error) }];
  }
}

async function examineHook(agent: HookAgent): Promise<Finding[]> {
  const name = `${AGENT_NAMES[agent]} hook`;
  const fix = `shj hooks install ${agent} lets the editor follow its edits.`;
  try {
    return (await hookStatus({ agents: [agent] })).map(({ installed, path }) =>
      installed
        ? { name, status: "ok", detail: path }
        : { name, status: "absent", detail: "not installed, or outdated", fix },
    );
  } catch (error) {
    return [{ name, status: "problem", detail: errorMessage(error) }];
  }
}

export const examineBridge: Examine = async () =>
  (await Promise.all([examineEditor(), examineHook("claude"), examineHook("codex")])).flat();
