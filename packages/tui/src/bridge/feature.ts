import type { ToolCallLike } from "@shijimi/ide-bridge/follow";
import type { App } from "../app/app.ts";
import { type Feature, lazy } from "../app/feature.ts";

const services = lazy(async (app) => (await import("./services.ts")).startServices(app));

/** Takes the editor to where a tool call of the agent panel edits. */
export function followAgent(app: App, call: ToolCallLike): void {
  services.current(app)?.followCall(call);
}

export const bridgeFeature: Feature = {
  title: "Claude Code and following",
  start: (app) => app.addEnvironment(services(app).then(({ variables }) => variables)),
  commands: [
    {
      title: "Send the selection to the agent in the terminal",
      names: ["send-context"],
      keys: { global: ["Alt+A"], menu: ["Space a"] },
      run: async (app) => (await import("./send-context.ts")).sendContext(app, (await services(app)).bridge),
    },
    {
      title: "Follow the agent's edits, or stop",
      names: ["follow"],
      argument: "[on|off]",
      async run(app, { argument }) {
        if (!["", "on", "off", "toggle"].includes(argument))
          throw new Error(`:follow takes on or off, not ${argument}`);
        const { follower } = await services(app);
        follower.enabled = argument === "on" || (argument !== "off" && !follower.enabled);
        app.say(follower.enabled ? "Following the agent's edits" : "Not following the agent");
      },
    },
  ],
};
