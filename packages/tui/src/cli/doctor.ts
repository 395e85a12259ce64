import { existsSync } from "node:fs";
import { errorMessage } from "@shijimi/core";
import { examineAgents } from "../agent/doctor.ts";
import { examineBridge } from "../bridge/doctor.ts";
import { examineLanguageServers } from "../lsp/doctor.ts";
import { workspaceRoot } from "../paths.ts";
import { examineRepository } from "../repository/doctor.ts";
import { examineGitHub } from "../review/doctor.ts";
import { readSettings, userSettingsPath } from "../settings/read.ts";
import { examineTerminals } from "../terminal/doctor.ts";
import { isTrusted } from "../trust/store.ts";
import type { Examine, Finding } from "./finding.ts";
import { report } from "./output.ts";

const PARTS: Record<string, Examine> = {
  git: examineRepository,
  agents: examineAgents,
  terminals: examineTerminals,
  gh: examineGitHub,
  "language servers": examineLanguageServers,
  bridge: examineBridge,
};
const MARKS = { ok: "✓", absent: "–", problem: "✗" };

export async function doctor(options: { json?: boolean }): Promise<void> {
  const root = workspaceRoot();
  const { settings, problems } = readSettings(root);
  const trusted = isTrusted(root);
  const file = userSettingsPath();
  const findings: Finding[] = [
    {
      name: "workspace",
      status: "ok",
      detail: `${root} (${trusted ? "trusted" : "not trusted; :trust in the editor changes that"})`,
    },
    ...problems.map((detail): Finding => ({ name: "settings", status: "problem", detail })),
  ];
  if (problems.length === 0) {
    findings.push({
      name: "settings",
      status: "ok",
      detail: existsSync(file) ? file : `defaults (${file} does not exist)`,
    });
  }
  const parts = Object.entries(PARTS).map(async ([name, examine]): Promise<readonly Finding[]> => {
    try {
      return await examine({ root, settings, trusted });
    } catch (error) {
      return [{ name, status: "problem", detail: errorMessage(error) }];
    }
  });
  findings.push(...(await Promise.all(parts)).flat());

  const width = Math.max(...findings.map(({ name }) => name.length));
  report(options, findings, () =>
    findings.flatMap(({ name, status, detail, fix }) => [
      `${MARKS[status]} ${name.padEnd(width)}  ${detail}`,
      ...(fix ? [`${" ".repeat(width + 4)}${fix}`] : []),
    ]),
  );
  if (findings.some(({ status }) => status === "problem")) process.exitCode = 1;
}
