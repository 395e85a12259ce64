import { realPath } from "@shijimi/core/system";
import type { App } from "../app/app.ts";
import type { Feature } from "../app/feature.ts";
import { projectSettingsPath, readSettings, userSettingsPath } from "./read.ts";

/** Reads the settings into the editor. Returns whether they had no problem. */
export function applySettings(app: App): boolean {
  const { settings, problems } = readSettings(app.root);
  app.settings = settings;
  app.editor.view.options = settings.editor;
  app.display.setTheme(settings.theme);
  app.emit("settings");
  if (problems.length > 0) app.say(problems.join("\n"), "error");
  return problems.length === 0;
}

function reload(app: App): void {
  if (applySettings(app)) app.say("Settings read again");
}

export const settingsFeature: Feature = {
  title: "Settings",
  commands: [
    {
      title: "Open your settings",
      names: ["config"],
      run: (app) => app.editor.reveal({ path: userSettingsPath() }),
    },
    { title: "Read the settings again", names: ["config-reload"], run: reload },
  ],
  start(app) {
    app.editor.on("saved", ({ path }) => {
      if ([userSettingsPath(), projectSettingsPath(app.root)].some((file) => realPath(file) === path))
        reload(app);
    });
  },
};
