// What running each of the agent's suggestions does.
import { resolve } from "node:path";
import { type Task, tasks } from "@shijimi/acp";
import type { CommandFailure, Diagnostic } from "@shijimi/core";
import type { App } from "../app/app.ts";
import { editorHost } from "../editor/host.ts";
import { displayPath } from "../paths.ts";
import { confirm } from "../widgets/confirm.ts";
import type { Agents } from "./agents.ts";

export async function investigateFailure(agents: Agents, failure: CommandFailure): Promise<void> {
  const task = tasks.investigateFailure(failure);
  if (!agents.underWay(task)) await agents.run(task, { terminalId: failure.terminalId });
}

export async function applyFix(agents: Agents): Promise<void> {
  const { fix } = agents;
  if (fix) await agents.run(tasks.applyFix(fix), { thenDiff: true, applies: fix });
}

/** The agent may not touch a file with unsaved edits, so saving those that the task is about comes first. */
async function edit(app: App, agents: Agents, task: Task, paths: readonly string[]): Promise<void> {
  if (agents.underWay(task)) return;
  const host = editorHost(app);
  const wanted = new Set(paths.map((path) => resolve(app.root, path)));
  const unsaved = (await host.documents()).flatMap(({ path, dirty }) =>
    dirty && wanted.has(path) ? path : [],
  );
  if (unsaved.length > 0) {
    const names = unsaved.map((path) => displayPath(app.root, path)).join("\n");
    if (
      !(await confirm(app, "Save first?", `The agent cannot change files that have unsaved edits:\n${names}`))
    )
      return;
    for (const path of unsaved) await host.save(path);
  }
  await agents.run(task, { thenDiff: true });
}

export function resolveConflicts(app: App, agents: Agents, paths: readonly string[]): Promise<void> {
  return edit(app, agents, tasks.resolveConflicts({ paths }), paths);
}

export function fixErrors(app: App, agents: Agents, errors: readonly Diagnostic[]): Promise<void> {
  return edit(
    app,
    agents,
    tasks.fixErrors({ errors }),
    errors.map(({ path }) => path),
  );
}
