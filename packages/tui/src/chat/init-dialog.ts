// `shj init` inside the editor.
import { draftAssistantFiles } from "@shijimi/core/chat";
import type { App } from "../app/app.ts";
import { diffCard } from "../diff/card.ts";
import { keyHints, look, span } from "../screen/style.ts";
import { ask } from "../widgets/ask.ts";
import { drawBox } from "../widgets/box.ts";
import { choose } from "../widgets/confirm.ts";
import { page } from "../widgets/pager.ts";
import {
  chooseDrafts,
  describeWritten,
  draftQuestion,
  modelQuestion,
  NOTES_QUESTION,
  writeDrafts,
} from "./init-flow.ts";
import { modelFor } from "./model.ts";
import { readyModel } from "./options.ts";
import { pagerWidth } from "./plan-card.ts";

const TITLE = "Assistant files";

/** Holds the keyboard meanwhile, or a `y` typed into a file could answer the question that comes next. */
async function whileDrafting<T>(app: App, work: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
  const stop = new AbortController();
  const close = app.layout.openOverlay({
    contexts: [],
    draw(screen) {
      const box = { title: TITLE, width: 40, height: 1, hints: keyHints(["Esc", "cancel"]) };
      drawBox(screen, box).line(0, [span("Drafting…")], look.popup);
    },
    key({ name }) {
      if (name === "Esc" || name === "Ctrl+C") stop.abort();
    },
  });
  try {
    return await work(stop.signal);
  } catch (error) {
    if (stop.signal.aborted) return undefined;
    throw error;
  } finally {
    close();
  }
}

export async function initDialog(app: App): Promise<void> {
  let left = false;
  const agree = async (question: string): Promise<boolean> => {
    const answer = left ? undefined : await choose(app, TITLE, question, { y: "yes", n: "no" });
    left = answer === undefined;
    return answer === "y";
  };
  const wanted = await chooseDrafts(agree);
  const notes =
    left || wanted.kinds.length === 0
      ? undefined
      : await ask(app, { label: NOTES_QUESTION, multiline: true });
  if (notes === undefined) return;
  const name = readyModel(app.settings);
  const model = name && (await agree(modelQuestion(name))) ? await modelFor(app, name) : undefined;
  if (left) return;

  const committedOnly = app.settings.chat["committed-only"];
  const drafted = await whileDrafting(app, (signal) =>
    draftAssistantFiles({ root: app.root, ...wanted, notes, model, committedOnly, signal }),
  );
  if (!drafted) return app.say(describeWritten([]));
  const written = await writeDrafts(drafted, async (draft) => {
    const { path, existing, text } = draft;
    const lines = diffCard({ path, before: existing, after: text }, pagerWidth());
    const answer = left
      ? undefined
      : await page(app, {
          title: draftQuestion(draft),
          blocks: [{ lines, clip: true }],
          answers: { y: "yes", n: "no" },
        });
    left = answer === undefined;
    return answer === "y";
  });
  app.emit("workspace-changed");
  app.say(
    [describeWritten(written), ...drafted.notices].join("\n"),
    drafted.notices.length > 0 ? "warning" : "info",
  );
}
