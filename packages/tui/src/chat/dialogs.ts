// What the Chat tab's keys, chips and buttons do.
import { codeBlock, ShijimiError } from "@shijimi/core";
import type { Exchange, Pin, Plan } from "@shijimi/core/chat";
import { Repository, repositoryFacts } from "@shijimi/core/git";
import { resolveConflicts } from "../agent/feature.ts";
import type { App } from "../app/app.ts";
import { diffCard } from "../diff/card.ts";
import { displayPath, parseLocation } from "../paths.ts";
import { look, span } from "../screen/style.ts";
import { ask } from "../widgets/ask.ts";
import { copyText } from "../widgets/clipboard.ts";
import { confirm } from "../widgets/confirm.ts";
import { page } from "../widgets/pager.ts";
import { type Choice, pick } from "../widgets/picker.ts";
import { pinLabel, requestParts } from "./describe.ts";
import { linksOf, openLink } from "./links.ts";
import { AGENT, modelNames, namedModel } from "./options.ts";
import type { ChatPanel } from "./panel.ts";
import { type Button, pagerWidth } from "./plan-card.ts";

const LISTED_COMMITS = 500;
/** Of a failed command's output, a draft quotes the last lines. */
const DRAFT_LINES = 20;

/** The open file, or its selected lines. */
export function openPin(app: App): Pin | undefined {
  const { path, doc, selection } = app.editor.active;
  if (path === undefined) return undefined;
  const { from, to } = selection.main;
  const lines = to - from > 1 && {
    lines: { start: doc.lineAt(from).number, end: doc.lineAt(to - 1).number },
  };
  return { path: displayPath(app.root, path), ...lines };
}

async function pickCommit(app: App, repository: Repository): Promise<Pin | undefined> {
  const log = ["log", "-z", `-${LISTED_COMMITS}`, "--format=%h %s"];
  const choices = repository
    .run(log, { accept: "any" })
    .then(({ fields }) => fields.map((label) => ({ label, value: { commit: label.split(" ")[0]! } })));
  return pick(app, { title: "Pin a commit", choices });
}

async function pickPin(app: App): Promise<Pin | undefined> {
  const repository = await Repository.open({ root: app.root });
  const open = openPin(app);
  const first: Choice<Pin | "commit" | "disk">[] = [
    ...(open ? [{ label: pinLabel(open), detail: "open", value: open }] : []),
    { label: "A commit…", value: "commit" },
    { label: "Any file on disk…", value: "disk" },
  ];
  const choices = repository
    .trackedFiles()
    .then((paths) => [...first, ...paths.map((path) => ({ label: path, value: { path } }))]);
  const picked = await pick(app, { title: "Pin", choices, cut: "start" });
  if (picked === "commit") return pickCommit(app, repository);
  if (picked !== "disk") return picked;
  const typed = await ask(app, { label: "Path to pin: " });
  return typed ? pathPin(app, typed) : undefined;
}

/** A terminal quotes the path of a file that is dropped on it. */
export function pathPin(app: App, typed: string): Pin {
  const { path, position } = parseLocation(typed.trim().replace(/^(['"])(.*)\1$/, "$2"), app.root);
  return {
    path: displayPath(app.root, path),
    ...(position && { lines: { start: position.line + 1, end: position.line + 1 } }),
  };
}

export async function pin({ app, chat }: ChatPanel, given: Pin | undefined): Promise<void> {
  const wanted = given ?? (await pickPin(app));
  const refusal = wanted && (await chat.pin(wanted));
  if (refusal) app.say(refusal.message, "warning");
}

export async function unpin({ app, chat }: ChatPanel): Promise<void> {
  if (chat.pins.length === 0) return app.say("Nothing is pinned");
  const choices = chat.pins.map((value) => ({ label: pinLabel(value), value }));
  const picked = choices.length === 1 ? chat.pins[0] : await pick(app, { title: "Unpin", choices });
  if (picked) chat.unpin(picked);
}

export async function chooseModel(panel: ChatPanel, given: string): Promise<void> {
  const { app } = panel;
  const { agent, chat } = app.settings;
  const choices = modelNames(app.settings).map((name) => ({
    label: name,
    value: name,
    detail: chat.models[name]?.model ?? (name === AGENT ? agent.command : undefined),
  }));
  const name = given || (await pick(app, { title: "Chat model", choices }));
  if (name === undefined) return;
  namedModel(app.settings, name);
  panel.chosenModel = name;
}

/** Writes a question about a failed git operation, and leaves it to the user to send. */
export function draftQuestion(panel: ChatPanel, plan?: Plan): void {
  const failure = plan ? undefined : panel.gitFailure;
  const step = (plan ?? panel.planIn("failed"))?.steps.findLast(({ status }) => status === "failed");
  const what = failure ? `\`${failure.command}\`` : step && `The step "${step.text.split("\n")[0]}"`;
  if (!what) return panel.app.say("No git operation has failed");
  const output = (failure ?? step)!.output.trim().split("\n").slice(-DRAFT_LINES).join("\n");
  panel.draft(`${what} failed:\n${codeBlock(output)}\nWhy, and what should I do?`);
}

/** Does what a button on a plan's card says. */
export async function planButton(panel: ChatPanel, button: Button, plan: Plan): Promise<void> {
  const { app } = panel;
  if (button === "run") {
    const { confirmations } = plan;
    if (confirmations.length > 0 && !(await confirm(app, "Run the plan?", confirmations.join("\n")))) return;
    app.background(plan.run({ confirmed: true }));
  } else if (button === "undo") {
    if (await confirm(app, "Undo the plan?", plan.undoNotes?.join("\n"))) await plan.undo();
  } else if (button === "diff") {
    const diffs = plan.steps.flatMap((step) => step.diffs);
    if (diffs.length === 0) return app.say("The plan changes no file by itself");
    await page(app, {
      title: plan.title,
      blocks: diffs.map((diff) => ({ lines: diffCard(diff, pagerWidth()), clip: true, gap: true })),
    });
  } else if (button === "resolve") {
    const { conflicts: paths } = await repositoryFacts(await Repository.open({ root: app.root }));
    if (!paths?.length) return app.say("No file is in conflict");
    app.background(resolveConflicts(app, paths));
  } else if (button === "redo") await plan.redo();
  else if (button === "dismiss") plan.dismiss();
  else draftQuestion(panel, plan);
}

function lastExchange({ chat }: ChatPanel): Exchange {
  const last = chat.exchanges.at(-1);
  if (!last) throw new ShijimiError("empty-thread", "Nothing has been asked yet");
  return last;
}

export async function showSent(panel: ChatPanel, { sent } = lastExchange(panel)): Promise<void> {
  if (sent.length === 0) return panel.app.say("Nothing was sent");
  const blocks = sent.flatMap((request, index) =>
    requestParts(request).map(({ role, content }) => ({
      lines: [[span(`Call ${index + 1} of ${sent.length}: ${role}`, look.title)], [span(content)]],
      gap: true,
    })),
  );
  await page(panel.app, { title: "What was sent", blocks });
}

/** Opens one of the thread's citations, links and images, newest answer first. */
export async function pickLink({ app, chat }: ChatPanel): Promise<void> {
  const choices = chat.exchanges
    .toReversed()
    .flatMap((exchange) =>
      linksOf(exchange).map((link) => ({ label: link.label, value: { exchange, link } })),
    );
  if (choices.length === 0) return app.say("There is no link to open");
  const picked = await pick(app, { title: "Open", choices, cut: "start" });
  if (picked) await openLink(app, picked.exchange, picked.link);
}

export async function messageMenu(panel: ChatPanel, exchange = lastExchange(panel)): Promise<void> {
  const { app, text } = panel;
  const copy = (label: string, copied: string): Choice<() => unknown>[] =>
    copied ? [{ label, value: () => copyText(app, copied, "chat") }] : [];
  const choices = [
    ...copy("Copy the selection", text.lastSelection),
    ...copy("Copy the answer as Markdown", [exchange.text, exchange.summary].filter(Boolean).join("\n\n")),
    ...copy("Copy the question", exchange.question),
    { label: "Show what was sent", value: () => showSent(panel, exchange) },
    ...linksOf(exchange).flatMap(({ label }) => copy(`Copy the link ${label}`, label)),
  ];
  await (
    await pick(app, { title: "Message", choices })
  )?.();
}
