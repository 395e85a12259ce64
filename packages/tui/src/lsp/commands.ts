import { type Diagnostic, type Position, type RevealTarget, ShijimiError } from "@shijimi/core";
import type { App } from "../app/app.ts";
import { toOffset, toPosition } from "../editor/text.ts";
import { displayPath } from "../paths.ts";
import { look, span } from "../screen/style.ts";
import type { Block } from "../widgets/blocks.ts";
import { pick } from "../widgets/picker.ts";
import { languageService } from "./feature.ts";
import { showHover } from "./hover.ts";
import type { LanguageServers } from "./servers.ts";

/** A larger count only goes round and round. */
const MAX_STEPS = 20_000;
const SEVERITIES = ["error", "warning", "info", "hint"];

const at = (path: string, start: Position): RevealTarget => ({ path, range: { start, end: start } });
const placeName = (app: App, path: string, { line }: Position): string =>
  `${displayPath(app.root, path)}:${line + 1}`;

/** Asks about the cursor. An answer that comes after the user has gone on is `undefined`. */
async function askAtCursor<Answer>(
  app: App,
  ask: (servers: LanguageServers, path: string, position: Position) => Promise<Answer>,
): Promise<Answer | undefined> {
  const { editor, layout } = app;
  const { path, doc, selection } = editor.active;
  const position = toPosition(doc, editor.cursor);
  if (path === undefined)
    throw new ShijimiError("no-name", "Language servers need a file. Name one: :w path");
  const servers = await (await languageService(app)).servers();
  if (!servers)
    throw new ShijimiError("not-trusted", "Language servers start once you trust this workspace: :trust");
  const answer = await ask(servers, path, position);
  return editor.active.selection === selection && layout.focused === editor.view && !app.typing
    ? answer
    : undefined;
}

export async function goToDefinition(app: App): Promise<void> {
  const places = await askAtCursor(app, (servers, path, position) => servers.definition(path, position));
  if (!places) return;
  if (places.length === 0) return app.say("No definition found");
  const choices = places.map(({ path, range }) => ({
    value: at(path, range.start),
    label: placeName(app, path, range.start),
  }));
  const target =
    choices.length === 1 ? choices[0]?.value : await pick(app, { title: "Definitions", choices });
  if (target) app.editor.reveal(target);
}

export async function describeCursor(app: App): Promise<void> {
  const { active, cursor } = app.editor;
  const { line } = toPosition(active.doc, cursor);
  const problems = (active.path === undefined ? [] : app.diagnostics.get(active.path))
    .filter(({ range }) => range.start.line <= line && line <= range.end.line)
    .map(({ severity, message, source, code }): Block => {
      const origin = span(` ${[source, code].filter(Boolean).join(" ")}`, look.muted);
      return {
        lines: [
          [
            span(message, severity === "error" || severity === "warning" ? look[severity] : undefined),
            origin,
          ],
        ],
      };
    });
  const markdown = await askAtCursor(app, (servers, path, position) => servers.hover(path, position));
  if (markdown === undefined) return;
  const blocks = [...problems, ...(markdown ? [{ markdown }] : [])];
  if (blocks.length === 0) app.say("The language server has nothing to say about this");
  else await showHover(app, blocks);
}

/** Goes round at either end of the file. */
export function stepToProblem(app: App, by: number): void {
  const { active, cursor } = app.editor;
  const problems = active.path === undefined ? [] : app.diagnostics.get(active.path);
  if (active.path === undefined || problems.length === 0) return app.say("This file has no problems");
  const startOf = (index: number): number =>
    toOffset(active.doc, problems.at(index % problems.length)!.range.start);
  const countBefore = (offset: number): number => {
    let [low, high] = [0, problems.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (startOf(middle) < offset) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  let offset = cursor;
  for (let left = Math.min(Math.abs(by), MAX_STEPS); left > 0; left--)
    offset = startOf(by > 0 ? countBefore(offset + 1) : countBefore(offset) - 1);
  app.editor.reveal(at(active.path, toPosition(active.doc, offset)));
}

export async function listProblems(app: App): Promise<void> {
  const rank = ({ severity }: Diagnostic): number => SEVERITIES.indexOf(severity);
  const choices = app.diagnostics
    .get()
    .toSorted((a, b) => rank(a) - rank(b))
    .map(({ path, range: { start }, message, severity }) => ({
      value: at(path, start),
      label: `${placeName(app, path, start)} ${message.split("\n", 1)[0]}`,
      detail: severity,
    }));
  if (choices.length === 0) return app.say("No problems are reported");
  const target = await pick(app, { title: "Problems", choices });
  if (target) app.editor.reveal(target);
}
