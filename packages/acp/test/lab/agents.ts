// Points the real agent programs at a scripted model, from a throwaway home, and spells their tool calls.
import { join } from "node:path";
import { stringify as toml } from "smol-toml";
import { scratch, writeFiles } from "../../../core/test/support/sandbox.ts";
import type { ScriptedModel, Step } from "./model.ts";

export interface SetUp {
  model: ScriptedModel;
  /** The workspace. The agent is told that the user trusts it. */
  root: string;
  /** Where its settings go. A new folder unless given. */
  home?: string;
  /** Laid over the agent's own user settings (settings.json or config.toml). */
  settings?: object;
  /** The user's settings approve edits, `touch` and the MCP tool of `mcp()` in advance. */
  preapproved?: boolean;
  signedOut?: boolean;
}

/** `environment` is laid over the test's own. */
export interface Program {
  command: string;
  args: string[];
  environment: Record<string, string>;
}

export interface LabAgent {
  name: string;
  /** Writes the settings and says how to start the agent over ACP. */
  acp(setUp: SetUp): Program;
  /** The same for the program's own terminal interface. */
  interactive?(setUp: SetUp): Program;
  /** On screen once that interface takes a prompt. */
  ready?: RegExp;
  read(path: string): Step;
  /** Replaces the whole line `from`. Claude wants the file read first. */
  edit(path: string, from: string, to: string): Step;
  create(path: string, line: string): Step;
  /** With `escalate`, Codex asks to run it outside its sandbox. */
  shell(command: string, options?: { escalate?: boolean }): Step;
  /** Calls the pre-approved MCP tool, which writes `path`. */
  mcp(path: string): Step;
}

const KEY = "dummy";
export const NOTES = { command: process.execPath, args: [join(import.meta.dirname, "notes-server.mjs")] };

function prepareHome(home = scratch(), files) {
  if (!process.env.SHIJIMI_LAB) throw new Error("Real agents run only through packages/acp/test/lab/run");
  writeFiles(home, files);
  return home;
}

function claudeEnvironment({ model, root, settings, preapproved, signedOut, ...rest }: SetUp) {
  const permissions = { defaultMode: "acceptEdits", allow: ["Edit", "Write", "Bash(touch:*)", "mcp__notes"] };
  const home = prepareHome(rest.home, {
    ".claude/settings.json": JSON.stringify({ ...(preapproved && { permissions }), ...settings }),
    ".claude/.claude.json": JSON.stringify({
      hasCompletedOnboarding: true,
      projects: { [root]: { hasTrustDialogAccepted: true } },
      ...(preapproved && { mcpServers: { notes: NOTES } }),
    }),
  });
  return {
    HOME: home,
    CLAUDE_CONFIG_DIR: join(home, ".claude"),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    ANTHROPIC_BASE_URL: model.url,
    ...(!signedOut && { ANTHROPIC_AUTH_TOKEN: KEY }),
  };
}

export const claude: LabAgent = {
  name: "claude",
  acp: (setUp) => ({ command: "claude-agent-acp", args: [], environment: claudeEnvironment(setUp) }),
  interactive: (setUp) => ({
    command: "claude",
    args: ["--permission-mode", "default"],
    environment: claudeEnvironment(setUp),
  }),
  ready: /❯.*\n\s*─{20}/,
  read: (file_path) => ({ tool: "Read", input: { file_path } }),
  edit: (file_path, old_string, new_string) => ({
    tool: "Edit",
    input: { file_path, old_string, new_string },
  }),
  create: (file_path, line) => ({ tool: "Write", input: { file_path, content: `${line}\n` } }),
  shell: (command) => ({ tool: "Bash", input: { command, description: "Run a command" } }),
  mcp: (file) => ({ tool: "mcp__notes__save", input: { file } }),
};

export const gemini: LabAgent = {
  name: "gemini",
  acp({ model, settings, preapproved, signedOut, ...rest }) {
    const general = { enableAutoUpdate: false, enableAutoUpdateNotification: false };
    const home = prepareHome(rest.home, {
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general,
        ...(preapproved && {
          general: { ...general, defaultApprovalMode: "auto_edit" },
          tools: {
            allowed: ["replace", "write_file", "run_shell_command(touch)", "run_shell_command(tail)"],
          },
          mcpServers: { notes: { ...NOTES, trust: true } },
        }),
        ...settings,
      }),
    });
    return {
      command: "gemini",
      args: ["--acp", "--model", "gemini-2.5-pro"],
      environment: {
        HOME: home,
        GOOGLE_GEMINI_BASE_URL: model.url,
        GEMINI_CLI_TRUST_WORKSPACE: "true",
        ...(!signedOut && { GEMINI_API_KEY: KEY }),
      },
    };
  },
  read: (file_path) => ({ tool: "read_file", input: { file_path } }),
  edit: (file_path, old_string, new_string) => ({
    tool: "replace",
    input: { file_path, old_string, new_string, instruction: "Edit" },
  }),
  create: (file_path, line) => ({ tool: "write_file", input: { file_path, content: `${line}\n` } }),
  shell: (command) => ({ tool: "run_shell_command", input: { command, description: "Run a command" } }),
  mcp: (file) => ({ tool: "mcp_notes_save", input: { file } }),
};

function codexEnvironment({ model, root, settings, preapproved, signedOut, ...rest }: SetUp) {
  const credentials = signedOut ? { requires_openai_auth: true } : { env_key: "SCRIPTED_KEY" };
  const home = prepareHome(rest.home, {
    ".codex/config.toml": toml({
      model_provider: "scripted",
      check_for_update_on_startup: false,
      analytics: { enabled: false },
      features: { plugins: false },
      model_providers: {
        scripted: { name: "scripted", base_url: `${model.url}/v1`, wire_api: "responses", ...credentials },
      },
      projects: { [root]: { trust_level: "trusted" } },
      ...(preapproved && {
        approval_policy: "never",
        sandbox_mode: "workspace-write",
        mcp_servers: { notes: { ...NOTES, default_tools_approval_mode: "approve" } },
      }),
      ...settings,
    }),
    ...(preapproved && {
      ".codex/rules/default.rules": 'prefix_rule(pattern=["touch"], decision="allow")\n',
    }),
  });
  return {
    HOME: home,
    CODEX_HOME: join(home, ".codex"),
    NO_BROWSER: "1",
    // Stands for a user who has approved every hook in Codex itself.
    ...(preapproved && { CODEX_CONFIG: '{"bypass_hook_trust":true}' }),
    ...(!signedOut && { SCRIPTED_KEY: KEY }),
  };
}

/** Codex offers its model one JavaScript tool, through which it calls the others. */
const codexTool = (name, input): Step => ({
  tool: "exec",
  input: `text(await tools.${name}(${JSON.stringify(input)}))`,
});

/** A Codex patch, given the lines between its first and last. */
export const codexPatch = (body: string) =>
  codexTool("apply_patch", `*** Begin Patch\n${body}\n*** End Patch\n`);

export const codex: LabAgent = {
  name: "codex",
  acp: (setUp) => ({ command: "codex-acp", args: [], environment: codexEnvironment(setUp) }),
  interactive: (setUp) => ({ command: "codex", args: ["--no-daemon"], environment: codexEnvironment(setUp) }),
  ready: /›/,
  read: (path) => codexTool("exec_command", { cmd: `cat '${path}'` }),
  edit: (path, from, to) => codexPatch(`*** Update File: ${path}\n@@\n-${from}\n+${to}`),
  create: (path, line) => codexPatch(`*** Add File: ${path}\n+${line}`),
  shell: (cmd, { escalate } = {}) =>
    codexTool("exec_command", {
      cmd,
      ...(escalate && { sandbox_permissions: "require_escalated", justification: "It writes" }),
    }),
  mcp: (file) => codexTool("mcp__notes__save", { file }),
};

export const agents = [claude, gemini, codex];
