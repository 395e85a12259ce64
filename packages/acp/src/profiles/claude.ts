import type { Access, AgentProfile } from "./profile.ts";

/** An `ask` rule beats every allow rule and mode, in subagents too. */
const ASKED = [
  "Edit",
  "Write",
  "NotebookEdit",
  "Bash",
  "PowerShell",
  "Monitor",
  "EnterWorktree",
  "CronCreate",
  "mcp__*",
];
const SEALED = { strictMcpConfig: true, verbatimPrompts: true, persistSession: false };

/** Options of the Claude Agent SDK, which the adapter passes on. */
const OPTIONS: Record<Access, object> = {
  ask: { settings: { permissions: { ask: ASKED }, sandbox: { autoAllowBashIfSandboxed: false } } },
  own: {},
  "read-only": { ...SEALED, tools: ["Read", "Grep", "Glob"], settings: { disableAllHooks: true } },
  // The user's settings stay, since credentials may be in them; their notes do not.
  "no-tools": {
    ...SEALED,
    tools: [],
    settings: { disableAllHooks: true, autoMemoryEnabled: false },
    env: { CLAUDE_CODE_DISABLE_CLAUDE_MDS: "1" },
  },
};

const PLAIN_MODEL = {
  mode: "override",
  content: [{ type: "text", text: "Follow the instructions in the message." }],
};

export const claude: AgentProfile = {
  id: "claude",
  title: "Claude",
  agentName: "@agentclientprotocol/claude-agent-acp",
  program: {
    command: "claude-agent-acp",
    args: [],
    pattern: /claude-agent-acp/,
    install: "npm install -g @agentclientprotocol/claude-agent-acp",
  },
  askingModes: ["default", "plan"],
  toolless: true,
  expandsMentions: true,
  repositoryFiles: [
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".mcp.json",
    "CLAUDE.md",
    "CLAUDE.local.md",
    ...["CLAUDE.md", "rules", "skills", "commands", "agents"].map((name) => `.claude/${name}`),
  ],
  launch: ({ access, trusted }) => ({
    session: {
      _meta: {
        claudeCode: { options: { ...OPTIONS[access], ...(!trusted && { settingSources: ["user"] }) } },
      },
      ...(access === "no-tools" && { systemPrompt: PLAIN_MODEL }),
    },
  }),
};
