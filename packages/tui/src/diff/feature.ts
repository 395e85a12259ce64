import type { App } from "../app/app.ts";
import { type Command, type Feature, lazy } from "../app/feature.ts";
import type { DiffPane } from "./pane.ts";
import type { ProposalView } from "./proposal-view.ts";
import type { DiffView } from "./view.ts";

/** What diff mode keeps for one editor. */
export const diffMode = lazy(async (app) => new (await import("./mode.ts")).DiffMode(app));

/** Diff mode's view, while it is open. */
export function currentDiff(app: App): DiffView | undefined {
  return diffMode.current(app)?.view;
}

/** A key of diff mode. */
function inDiff(
  title: string,
  keys: string[],
  run: (view: DiffView, count: number, app: App) => unknown,
): Command {
  const available = (app: App): boolean => app.layout.main === currentDiff(app);
  return {
    title,
    keys: { diff: keys },
    available,
    run: (app, { count }) => run(currentDiff(app)!, count, app),
  };
}

/** A key of a proposed change. */
function inProposal(title: string, keys: string[], run: (view: ProposalView) => unknown): Command {
  const available = (app: App): boolean => app.layout.main === diffMode.current(app)?.proposals.view;
  return { title, keys: { proposal: keys }, available, run: (app) => run(app.layout.main as ProposalView) };
}

/** A key of both. */
function onLines(
  title: string,
  keys: string[],
  run: (pane: DiffPane, count: number, app: App) => unknown,
): Command {
  const paneOf = (app: App): DiffPane | undefined => (app.layout.main as Partial<DiffView>).pane;
  const available = (app: App): boolean => paneOf(app) !== undefined;
  return {
    title,
    keys: { "diff-lines": keys },
    available,
    run: (app, { count }) => run(paneOf(app)!, count, app),
  };
}

export const diffFeature: Feature = {
  title: "Diff mode",
  commands: [
    {
      title: "Show the changes since HEAD or a commit",
      names: ["diff"],
      argument: "[commit]",
      keys: { menu: ["Space G"] },
      run: async (app, { argument }) => (await diffMode(app)).showCommit(argument || undefined),
    },
    {
      title: "Show the last turn's changes",
      names: ["diff turn"],
      keys: { menu: ["Space D"] },
      run: async (app) => (await diffMode(app)).showLastTurn(),
    },
    {
      title: "Choose a checkpoint to compare with",
      names: ["checkpoints"],
      run: async (app) => (await diffMode(app)).chooseCheckpoint(),
    },
    inDiff("Next hunk", ["] c"], (view, count) => view.jump(count, "changed")),
    inDiff("Previous hunk", ["[ c"], (view, count) => view.jump(-count, "changed")),
    inDiff("Next file", ["] f", "Tab"], (view, count) => view.moveFile(count)),
    inDiff("Previous file", ["[ f", "Shift+Tab"], (view, count) => view.moveFile(-count)),
    inDiff("Next comment", ["] n"], (view, count) => view.jump(count, "note")),
    inDiff("Previous comment", ["[ n"], (view, count) => view.jump(-count, "note")),
    inDiff("Find a changed file", ["f"], (view) => view.chooseFile()),
    inDiff("Revert the hunk", ["x"], (view, _count, app) =>
      diffMode.current(app)?.reverts.revert(view, "hunk"),
    ),
    inDiff("Revert the whole file", ["X"], (view, _count, app) =>
      diffMode.current(app)?.reverts.revert(view, "file"),
    ),
    {
      title: "Revert every file of the checkpoint",
      names: ["revert-all"],
      available: (app) =>
        app.layout.main === currentDiff(app) && currentDiff(app)?.source.context === "checkpoint",
      run: (app) => diffMode.current(app)?.reverts.revertAll(currentDiff(app)!),
    },
    inDiff("Undo the last revert", ["u"], (view, _count, app) =>
      diffMode.current(app)?.reverts.travel(view, "undo"),
    ),
    inDiff("Redo the revert", ["U"], (view, _count, app) =>
      diffMode.current(app)?.reverts.travel(view, "redo"),
    ),
    inDiff("Edit the file here", ["Enter"], (view) => view.edit()),
    inDiff("Read the files again", ["r"], (view) => view.refresh()),
    inDiff("End the selection, or leave", ["Esc"], (view, _count, app) =>
      view.pane?.selecting ? view.pane.select(false) : diffMode.current(app)?.leave(),
    ),
    inDiff("Leave diff mode", ["q"], (_view, _count, app) => diffMode.current(app)?.leave()),

    inProposal("Accept the proposed change", ["Enter"], (view) => view.accept()),
    inProposal("Reject the proposed change", ["Esc", "q"], (view) => view.reject()),
    inProposal("Drop the hunk, or take it back", ["x"], (view) => view.toggle()),
    inProposal("Next hunk of the proposal", ["] c"], (view) => view.pane.jump(1, "changed")),
    inProposal("Previous hunk of the proposal", ["[ c"], (view) => view.pane.jump(-1, "changed")),

    onLines("Line down in the diff", ["j", "Down"], (pane, count) => pane.move(count)),
    onLines("Line up in the diff", ["k", "Up"], (pane, count) => pane.move(-count)),
    onLines("Half a page down in the diff", ["Ctrl+D"], (pane) => pane.page(0.5)),
    onLines("Half a page up in the diff", ["Ctrl+U"], (pane) => pane.page(-0.5)),
    onLines("A page down in the diff", ["PageDown"], (pane) => pane.page(1)),
    onLines("A page up in the diff", ["PageUp"], (pane) => pane.page(-1)),
    onLines("Top of the diff", ["g g", "Home"], (pane) => pane.move(-Infinity)),
    onLines("End of the diff", ["g e", "End"], (pane) => pane.move(Infinity)),
    onLines("The old side", ["h", "Left"], (pane) => (pane.side = "before")),
    onLines("The new side", ["l", "Right"], (pane) => (pane.side = "after")),
    onLines("Select lines of the diff", ["v"], (pane) => pane.select()),
    onLines("Copy lines of the diff", ["y"], (pane, _count, app) => diffMode.current(app)?.copy(pane)),
    onLines("Split or unified", ["s"], (pane) => (pane.preferences.split = !pane.wantsSplit)),
    onLines(
      "Open the fold, or show the whole file",
      ["z"],
      (pane) => pane.openFold() || (pane.preferences.whole = !pane.preferences.whole),
    ),
  ],
};
