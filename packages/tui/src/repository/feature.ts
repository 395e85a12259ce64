import { plural } from "@shijimi/core";
import type { App } from "../app/app.ts";
import { type Feature, lazy } from "../app/feature.ts";
import { shorten } from "../screen/cells.ts";
import { look, span } from "../screen/style.ts";

const MAX_BRANCH_CELLS = 24;

/** The editor's one checkpoint store. */
export const checkpointStore = lazy(async ({ root }) =>
  (await import("@shijimi/core/git")).CheckpointStore.open({ root }),
);

/** The editor's one watcher. It keeps the git facts of the suggestions current. */
export const repositoryWatcher = lazy(async (app) => {
  const watcher = await (await import("@shijimi/core/git")).RepositoryWatcher.open({ root: app.root });
  app.onQuit(() => watcher.close());
  app.suggestions.update(watcher.facts);
  watcher.on("facts", (facts) => {
    app.suggestions.update(facts);
    app.redraw();
  });
  // The same failure would come back at every save.
  let reported: string | undefined;
  watcher.on("error", ({ message }) => message !== reported && app.say((reported = message), "warning"));
  return watcher;
});

/** Gives a checkpoint to the turn that an earlier editor died in. */
async function recoverTurn(app: App): Promise<void> {
  // The watcher reports a repository that cannot be read.
  const store = await checkpointStore(app).catch(() => undefined);
  const files = (await store?.recover())?.at(-1)?.files;
  if (files)
    app.say(
      `A turn was interrupted, and ${plural(files.length, "file")} changed; Space D shows how`,
      "warning",
    );
}

export const repositoryFeature: Feature = {
  title: "Repository",
  commands: [],
  async start(app) {
    app.statusLine.items.add(() => {
      const { branch } = app.suggestions.facts;
      return branch && [span(shorten(branch.name, MAX_BRANCH_CELLS), look.muted)];
    });
    // A watcher that could not open has been reported once, below; it is tried again quietly.
    const refresh = (): void =>
      void repositoryWatcher(app).then(
        (watcher) => watcher.refresh(),
        () => undefined,
      );
    app.on("workspace-changed", refresh).on("window-focus", (focused) => focused && refresh());
    app.background(recoverTurn(app));
    await repositoryWatcher(app);
  },
};
