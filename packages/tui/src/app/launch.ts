// From the arguments to the first frame. Only what the first frame needs is imported here; `start` loads the rest.
import { statSync, writeSync } from "node:fs";
import { errorMessage } from "@shijimi/core";
import { version } from "../../package.json";
import { parseLocation, workspaceRoot } from "../paths.ts";
import { giveBack, takeOver } from "../screen/tty.ts";
import { App } from "./app.ts";

const USAGE = `Usage: shijimi [path[:line]]...

Opens files, or a folder, in the terminal editor. Its workspace is the git root, else the current
folder. F1 lists every command; \`shj --help\` lists those of the command line.
`;

function leave(code: number, text: string): never {
  writeSync(code === 0 ? 1 : 2, code === 0 ? text : `shijimi: ${text}\n`);
  process.exit(code);
}

function operands(args: string[]): string[] {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const option = args.slice(0, end).find((argument) => argument.startsWith("-"));
  if (option === "-h" || option === "--help") leave(0, USAGE);
  if (option === "-V" || option === "--version") leave(0, `${version}\n`);
  if (option) leave(2, `unknown option ${JSON.stringify(option)}. Put -- before a file with such a name.`);
  const paths = args.toSpliced(end, 1);
  // Programs that start $EDITOR name the line as `+12 path`.
  const at = paths.findIndex(
    (text, index) => index < end && index + 1 < paths.length && /^\+\d+$/.test(text),
  );
  return at < 0 ? paths : paths.toSpliced(at, 2, `${paths[at + 1]}:${paths[at]!.slice(1)}`);
}

function run(): void {
  const locations = operands(process.argv.slice(2)).map((text) => parseLocation(text, process.cwd()));
  const { stdin, stdout } = process;
  if (!stdin.isTTY || !stdout.isTTY) {
    leave(1, "the editor needs a terminal, and its input or output is not one. In scripts, use shj.");
  }
  const folder = locations.find(({ path }) => statSync(path, { throwIfNoEntry: false })?.isDirectory());
  const app = new App(workspaceRoot(folder?.path), stdout);
  const files = locations.filter((location) => location !== folder);
  files.forEach(({ path, position }, index) => {
    app.editor.open({ path, range: position && { start: position, end: position }, background: index > 0 });
  });

  takeOver();
  const crash = (error: unknown): void => {
    app.display.stop();
    giveBack();
    writeSync(
      2,
      `shijimi crashed. Unsaved text comes back when you reopen.\n${(error as Error).stack ?? errorMessage(error)}\n`,
    );
    void app.quit(70);
  };
  process.on("uncaughtException", crash).on("unhandledRejection", (error) => app.report(error));
  app.paint();

  const hangUp = (): void => void app.quit(129);
  stdin.on("end", hangUp).on("error", hangUp);
  stdout.on("error", hangUp);
  for (const [signal, number] of Object.entries({ SIGHUP: 1, SIGINT: 2, SIGQUIT: 3, SIGTERM: 15 })) {
    process.on(signal, () => void app.quit(128 + number));
  }
  import("./start.ts").then(({ start }) => start(app)).catch(crash);
}

try {
  run();
} catch (error) {
  leave(1, errorMessage(error));
}
