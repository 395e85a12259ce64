// The editor's IDE bridge, control socket and follower.
import { ShijimiError } from "@shijimi/core";
import { ControlServer, type ControlServerOptions, IdeBridge } from "@shijimi/ide-bridge";
import { Follower, parseToolCall, type ToolCallLike } from "@shijimi/ide-bridge/follow";
import type { App } from "../app/app.ts";
import { isAtWork } from "../diff/attention.ts";
import { showChanges } from "../diff/open.ts";
import { editorHost } from "../editor/host.ts";
import { look, span } from "../screen/style.ts";

export interface Services {
  /** Missing if it could not start. */
  readonly bridge: IdeBridge | undefined;
  readonly follower: Follower;
  /** For terminals. */
  readonly variables: Record<string, string>;
  followCall(call: ToolCallLike): void;
}

/** Starts each part. One that cannot start is reported, and the rest goes on. */
export async function startServices(app: App): Promise<Services> {
  const report = (error: unknown): undefined => void app.report(error);
  const host = editorHost(app);
  const follower = new Follower({ host }).on("change", () => app.redraw()).on("error", report);

  const bridge = await IdeBridge.open({ host }).catch(report);
  bridge?.on("clients", () => app.redraw()).on("error", report);
  app.onQuit(() => bridge?.close());
  app.statusLine.items.add(() => (bridge?.label ? [span(bridge.label, look.accent)] : undefined));
  app.statusLine.items.add(() => [span(follower.label, follower.enabled ? undefined : look.muted)]);

  // Unlike following, `shj open` asks for the file to be seen, so it comes out from under diff mode.
  const showFile: ControlServerOptions["showFile"] = async (target) => {
    // Keys meant for the view that is there would edit the file.
    if (target.passive && app.layout.main !== app.editor.view && isAtWork(app))
      throw new ShijimiError("busy", "The user is typing in the editor");
    await host.reveal(target);
    if (app.editor.active === app.editor.find(target.path)) app.layout.showMain(app.editor.view);
  };
  const showDiff: ControlServerOptions["showDiff"] = (request) => showChanges(app, request);
  const control = await ControlServer.open({ host, follower, bridge, showFile, showDiff }).catch(report);
  control?.on("error", report);
  app.onQuit(() => control?.close());

  return {
    bridge,
    follower,
    variables: { ...bridge?.variables, ...control?.variables },
    followCall: (call) => void follower.follow(parseToolCall(call)),
  };
}
