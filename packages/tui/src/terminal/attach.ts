import { ShijimiError } from "@shijimi/core";
import type { Screen, Terminal, TerminalClient } from "@shijimi/shell-integration/terminal";
import { print } from "../cli/output.ts";
import { Painter } from "../screen/painter.ts";
import { readInput } from "../screen/reader.ts";
import { look, span } from "../screen/style.ts";
import { Surface } from "../screen/surface.ts";
import { giveBack, takeOver } from "../screen/tty.ts";
import { setClipboard } from "../widgets/clipboard.ts";
import { mouseInput, piecesOf } from "./rows.ts";

/** Ctrl+\ */
const DETACH = "\x1c";

/** Shows one terminal in the whole window until it ends or the user detaches. */
export async function attach(terminal: Terminal, client: TerminalClient): Promise<void> {
  const { stdin, stdout } = process;
  const { id } = terminal.info;
  if (!stdin.isTTY || !stdout.isTTY)
    throw new ShijimiError("no-tty", `Attaching needs a terminal. "shj term read ${id}" prints the text.`);
  if (process.env.SHIJIMI_TERMINAL === id)
    throw new ShijimiError("attach-to-self", "A terminal cannot be attached inside itself.");

  const painter = new Painter({ depth: 24, light: false });
  let screen: Screen | undefined;
  /** Why the last input was not sent. */
  let refusal: string | undefined;
  const draw = (): void => {
    const surface = Surface.blank(stdout.columns, stdout.rows);
    surface.lines(screen?.rows.map((row) => piecesOf(row)) ?? []);
    if (screen?.cursor.visible) surface.cursor(screen.cursor.column, screen.cursor.row, screen.cursor.shape);
    const notice = client.state === "reconnecting" ? "Reconnecting…" : refusal;
    if (notice) surface.right(0, [span(` ${notice} `, { ...look.warning, inverse: true })]);
    stdout.write(painter.paint(surface.frame));
  };
  const fit = (): void => {
    painter.forget();
    terminal.resize(Math.max(2, stdout.columns), Math.max(1, stdout.rows));
  };

  takeOver();
  fit();
  stdout.on("resize", fit);
  const unwatch = terminal.watch((next) => {
    screen = next;
    draw();
  });
  terminal.on("error", ({ message }) => {
    refusal = message;
    draw();
  });
  let focused = true;
  terminal.on("copy", (text) => focused && setClipboard(stdout, text));
  await new Promise<void>((finish) => {
    if (terminal.info.exit) finish();
    terminal.on("exit", () => finish());
    client.on("state", (state) => (state === "disconnected" ? finish() : draw()));
    for (const signal of ["SIGTERM", "SIGHUP", "SIGINT"]) process.once(signal, () => finish());
    readInput(stdin, (inputs) => {
      for (const input of inputs) {
        refusal = undefined;
        if (input.type === "key" && input.raw === DETACH) return finish();
        if (input.type === "focus") ({ focused } = input);
        if (input.type === "key") terminal.send({ type: "key", sequence: input.raw });
        else if (input.type === "mouse") terminal.send(mouseInput(input));
        else if (input.type === "paste" || input.type === "focus") terminal.send(input);
      }
    });
  });
  unwatch();
  client.removeAllListeners("state");
  giveBack();
  stdin.destroy();
  const { exit } = terminal.info;
  if (client.state === "disconnected")
    throw new ShijimiError("link-lost", "Disconnected: the terminal daemon does not answer.");
  print(
    exit ? `Terminal ${id} exited with code ${exit.exitCode}.` : `Detached. Terminal ${id} goes on running.`,
  );
}
