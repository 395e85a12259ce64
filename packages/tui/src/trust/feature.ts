import type { App } from "../app/app.ts";
import type { Feature } from "../app/feature.ts";
import { confirm } from "../widgets/confirm.ts";
import { setTrusted } from "./store.ts";

async function change(app: App, trusted: boolean): Promise<void> {
  await setTrusted(app.root, trusted);
  app.trusted = trusted;
  app.emit("trust", trusted);
  app.say(trusted ? "This workspace is trusted" : "This workspace is no longer trusted");
}

async function askToTrust(app: App): Promise<void> {
  if (app.trusted) return app.say("This workspace is trusted already; :untrust takes that back");
  const held = app.suggestions.facts.heldBack ?? [];
  const detail = [
    app.root,
    "",
    "Language servers will start, and agents will use this repository's instructions, hooks and MCP servers. They can run any program as you.",
    ...(held.length > 0 ? ["", "Held back now:", ...held.map((thing) => `• ${thing}`)] : []),
  ];
  if (await confirm(app, "Trust this workspace?", detail.join("\n"))) await change(app, true);
}

export const trustFeature: Feature = {
  title: "Trust",
  commands: [
    { title: "Trust this workspace", names: ["trust"], run: askToTrust },
    { title: "Stop trusting this workspace", names: ["untrust"], run: (app) => change(app, false) },
  ],
  actions: { "trust-workspace": askToTrust },
};
