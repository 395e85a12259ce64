import type { App } from "../app/app.ts";
import { type Feature, lazy } from "../app/feature.ts";
import { pick } from "../widgets/picker.ts";

const search = lazy(async (app) => new (await import("./search.ts")).Search(app));

async function pickBuffer(app: App): Promise<void> {
  const { editor, layout } = app;
  const choices = editor.buffers.map((value) => ({
    value,
    label: editor.nameOf(value),
    detail: value.dirty ? "unsaved" : "",
  }));
  const buffer = await pick(app, { title: "Go to a buffer", choices, cut: "start" });
  if (!buffer || !editor.buffers.includes(buffer)) return;
  editor.activate(buffer);
  layout.showMain(editor.view);
  layout.focus("main");
}

export const findFeature: Feature = {
  title: "Finding",
  commands: [
    {
      title: "Pick a file",
      names: ["files"],
      keys: { menu: ["Space f"], editor: ["Ctrl+P"] },
      run: async (app) => (await import("./project.ts")).pickFile(app),
    },
    { title: "Pick a buffer", names: ["buffers"], keys: { menu: ["Space b"] }, run: pickBuffer },
    {
      title: "Search the workspace",
      names: ["grep"],
      keys: { menu: ["Space /"] },
      run: async (app) => (await import("./project.ts")).searchProject(app),
    },
    { title: "Search forward", keys: { normal: ["/"] }, run: async (app) => (await search(app)).ask(true) },
    { title: "Search backward", keys: { normal: ["?"] }, run: async (app) => (await search(app)).ask(false) },
    {
      title: "Select the matches in the selection",
      keys: { normal: ["s"] },
      run: async (app) => (await search(app)).select(),
    },
    {
      title: "Go to the next match",
      keys: { normal: ["n"] },
      run: async (app, { count }) => (await search(app)).again(true, count),
    },
    {
      title: "Go to the previous match",
      keys: { normal: ["N"] },
      run: async (app, { count }) => (await search(app)).again(false, count),
    },
    {
      title: "Search for the selection",
      keys: { normal: ["*"] },
      run: async (app) => (await search(app)).useSelection(),
    },
  ],
};
