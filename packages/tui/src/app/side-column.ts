import type { App } from "./app.ts";
import type { SideTab } from "./layout.ts";

/** Loads the view behind a side tab. */
export async function sideView(app: App, title: SideTab): Promise<void> {
  const tab = app.commands.features.find(({ sideTab }) => sideTab?.title === title)?.sideTab;
  if (tab && !app.layout.sideViews.has(title)) app.layout.sideViews.set(title, await tab.load(app));
}

/** Opens a side tab and gives it the keyboard. */
export async function focusSide(app: App, tab: SideTab): Promise<void> {
  await sideView(app, tab);
  app.layout.showSide(tab);
  app.layout.focus("side");
}

/** Goes to a side tab or, from inside it, closes the column. */
export async function toggleSide(app: App, tab: SideTab): Promise<void> {
  if (app.layout.pane === "side" && app.layout.sideTab === tab) app.layout.hideSide();
  else await focusSide(app, tab);
}
