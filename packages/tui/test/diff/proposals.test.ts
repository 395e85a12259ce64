// Proposals come through the host contract, so the editor runs in this process, with keys sent to its dispatcher.
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { describe, expect, it } from "vitest";
import { numbered, tree } from "../../../core/test/git/tree.ts";
import { repository, writeFiles } from "../../../core/test/support/sandbox.ts";
import { App } from "../../src/app/app.ts";
import { CommandTable } from "../../src/app/command-table.ts";
import { Dispatcher } from "../../src/app/dispatcher.ts";
import { diffFeature } from "../../src/diff/feature.ts";
import { showChanges } from "../../src/diff/open.ts";
import { proposeDiff } from "../../src/diff/propose.ts";
import { Surface } from "../../src/screen/surface.ts";

function start(files) {
  const root = repository(files);
  const output = Object.assign(new PassThrough().resume(), { columns: 80, rows: 24, getColorDepth: () => 8 });
  const app = new App(root, output);
  app.commands = new CommandTable([diffFeature]);
  const dispatcher = new Dispatcher(app);
  const screen = () => {
    const surface = Surface.blank(80, 24);
    app.statusLine.draw(app, surface, app.layout.drawPanes(surface.area(0, 0, 80, 22)));
    return surface.frame.rows.map((runs) => runs.map(({ text }) => text).join("")).join("\n");
  };
  return {
    app,
    root,
    screen,
    see: (pattern) => expect.poll(screen).toMatch(pattern),
    press: (...names) => dispatcher.push(names.map((name) => ({ type: "key", name, raw: name }))),
    propose: (name, text, signal = new AbortController().signal) =>
      proposeDiff(app, { path: join(root, name), text, title: `Proposal for ${name}` }, { signal }),
  };
}

describe("a proposal", () => {
  it("is accepted less the dropped hunks, with LF endings, and the file is not written", async () => {
    const { root, see, press, propose } = start({ a: numbered(30, {}, "\r\n") });
    const outcome = propose("a", numbered(30, { 1: "one", 10: "two", 20: "three" }));
    await see("+3 -3");
    press("x", "]", "c", "x", "x", "]", "c", "x");
    await see("2 of 3 hunks dropped");
    press("Enter");
    expect(await outcome).toEqual({ accepted: true, text: numbered(30, { 10: "two" }) });
    expect(tree(root).a).toBe(numbered(30, {}, "\r\n"));
    await see(" NOR ");
  });

  it.each([[["Esc"]], [["q"]], [["x", "Enter"]]])("is rejected by %j", async (keys) => {
    const { see, press, propose } = start({});
    const outcome = propose("new", "text");
    await see("A new");
    press(...keys);
    expect(await outcome).toEqual({ accepted: false });
  });

  it("queues behind others, and closes when it is withdrawn", async () => {
    const { see, press, propose } = start({});
    const controller = new AbortController();
    const outcomes = [propose("a", "1", controller.signal), propose("b", "2"), propose("c", "3")];
    await see(/Proposal for a +2 more waiting/);
    controller.abort();
    await see(/Proposal for b +1 more waiting/);
    press("Enter", "Esc");
    expect(await Promise.all(outcomes)).toEqual([
      { accepted: false },
      { accepted: true, text: "2" },
      { accepted: false },
    ]);
    expect(await propose("d", "4", controller.signal)).toEqual({ accepted: false });
  });

  it("leaves the keyboard in the terminal", async () => {
    const { app, see, press, propose } = start({});
    const typed = [];
    app.layout.showBottom({
      contexts: [],
      typing: true,
      draw() {},
      key: ({ name }) => void typed.push(name),
    });
    app.layout.focus("bottom");
    const outcome = propose("a", "1");
    await see("Alt+T to answer here");
    press("Esc", "x", "Enter");
    app.layout.focus("main");
    press("Enter");
    expect([await outcome, typed]).toEqual([{ accepted: true, text: "1" }, ["Esc", "x", "Enter"]]);
  });

  it("waits until the user has stopped typing", async () => {
    const { app, screen, see, press, propose } = start({});
    app.editor.setMode("insert");
    void propose("a", "1");
    await see("1 proposed change (Space G)");
    expect(screen()).toContain(" INS ");
    app.editor.setMode("normal");
    press("Esc");
    await see("Proposal for a");
  });

  it("can be found again after a file is opened over it", async () => {
    const { app, root, see, press, propose } = start({ a: "" });
    const outcome = propose("a", "1");
    await see("Proposal for a");
    app.editor.reveal({ path: join(root, "a") });
    await see(/ NOR .*1 proposed change/);
    press("Space", "G", "Enter");
    expect(await outcome).toEqual({ accepted: true, text: "1" });
  });

  it("is shown again, not accepted, if the file has changed meanwhile", async () => {
    const { root, see, press, propose } = start({ a: "old\n" });
    const outcome = propose("a", "proposed\n");
    await see("- old");
    writeFiles(root, { a: "mine\n" });
    press("Enter");
    await see(/- mine[^]*changed on disk/);
    press("Esc");
    expect(await outcome).toEqual({ accepted: false });
  });
});

describe("a diff that nobody asked for just now", () => {
  it("only tells a user who is typing", async () => {
    const { app, root, screen } = start({});
    writeFiles(root, { a: "1\n" });
    app.editor.setMode("insert");
    await showChanges(app, { passive: true });
    expect(screen()).toMatch(/ INS [^]*Space G shows them/);
  });
});
