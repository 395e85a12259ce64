import { openSync } from "node:fs";
import { text as readAll } from "node:stream/consumers";
import { ReadStream } from "node:tty";
import { AgentManager, type AgentSession, type Entry, type ToolCall, type UserRequest } from "@shijimi/acp";
import { plural, printable, ShijimiError } from "@shijimi/core";
import { askYesNo, report, warn } from "../cli/output.ts";
import { workspaceRoot } from "../paths.ts";
import { requireSettings } from "../settings/read.ts";
import { isTrusted } from "../trust/store.ts";
import { commandLine, noAgent } from "./advice.ts";
import { callTitle, changedLines, describeCall, STATUS_MARKS } from "./calls.ts";

export interface AskOptions {
  readonly readOnly?: boolean;
  readonly yes?: boolean;
  readonly json?: boolean;
}

const INTERRUPTED = 130;

/** The reply goes to stdout, one write for all that arrives together, and everything else to stderr. */
class Output {
  #pending = "";
  #midLine = false;

  reply(text: string): void {
    if (!this.#pending) setImmediate(() => this.#flush());
    this.#pending += text;
  }

  endLine(): void {
    this.#flush();
    if (this.#midLine) process.stdout.write("\n");
    this.#midLine = false;
  }

  aside(text: string): void {
    if (process.stdout.isTTY) this.endLine();
    process.stderr.write(`${printable(text)}\n`);
  }

  #flush(): void {
    if (!this.#pending) return;
    process.stdout.write(printable(this.#pending.replaceAll("\r\n", "\n")));
    [this.#midLine, this.#pending] = [!this.#pending.endsWith("\n"), ""];
  }
}

/** Where the user answers. Once `-` has used up standard input, that is the terminal on which they see the questions. */
function keyboard(inputUsed: boolean): ReadStream | undefined {
  if (!inputUsed) return process.stdin.isTTY ? process.stdin : undefined;
  try {
    return process.stderr.isTTY ? new ReadStream(openSync("/dev/tty", "r")) : undefined;
  } catch {
    return undefined;
  }
}

function describe(call: ToolCall, root: string): string {
  const { title, detail, places } = describeCall(call, root);
  return [title, detail, places, ...changedLines(call, root)].filter(Boolean).join("\n");
}

function progress(entry: Entry, root: string): string | undefined {
  if (entry.type === "tool" && (entry.call.status === "completed" || entry.call.status === "failed"))
    return `${STATUS_MARKS[entry.call.status]} ${callTitle(entry.call, root)}`;
  if (entry.type === "notice" && entry.level !== "error") return entry.text;
  if (entry.type !== "changes") return undefined;
  const paths = [...entry.checkpoint.files.map(({ path }) => path), ...entry.checkpoint.uncovered];
  return `Changed ${plural(paths.length, "file")}: ${paths.join(", ")}`;
}

function show(
  session: AgentSession,
  root: string,
  { yes, json }: AskOptions,
  output: Output,
  keys: ReadStream | undefined,
): void {
  const shown = new Map<number, string | undefined>();
  if (!json) session.on("text", (text) => output.reply(text));
  session.on("entry", (entry) => {
    const line = progress(entry, root);
    if (line && line !== shown.get(entry.id)) output.aside(line);
    if (line) shown.set(entry.id, line);
  });

  async function answer(request: UserRequest): Promise<void> {
    if (!session.requests.includes(request)) return;
    if (request.type === "question") {
      output.aside(`Not answered: ${request.message}`);
      return request.refuse();
    }
    if (request.type === "permission" && yes) return request.allow();
    if (keys) {
      output.aside(request.type === "consent" ? request.message : describe(request.call, root));
      if (await askYesNo(request.type === "consent" ? "Send?" : "Allow?", keys)) return request.allow();
    } else if (request.type === "permission") {
      output.aside(
        `Refused, since there is no terminal to ask at and no --yes: ${callTitle(request.call, root)}`,
      );
    }
    request.refuse();
  }
  let asking = Promise.resolve();
  session.on("request", (request) => void (asking = asking.then(() => answer(request))));
}

export async function ask(words: readonly string[], options: AskOptions): Promise<void> {
  const root = workspaceRoot();
  const { command, args, environment } = requireSettings(root).agent;
  if (!command) throw new ShijimiError("no-agent", noAgent());
  // With other words, standard input is what they are about: `npm test | shj ask why did this fail -`.
  const piped = words.includes("-") ? await readAll(process.stdin) : undefined;
  const typed = words.filter((word) => word !== "-").join(" ");
  const instructions = typed || (piped ?? "");
  if (!instructions.trim()) throw new ShijimiError("empty-prompt", "The prompt is empty");
  const data = typed && piped ? [{ label: "Standard input", text: piped }] : [];

  const host = { root, documents: () => [], read: () => undefined };
  const manager = new AgentManager({ host, agent: { command, args, environment }, trusted: isTrusted(root) });
  const session = manager.session();
  manager.on("error", ({ message }) => warn(message));
  session.on("error", ({ message }) => warn(message));
  const output = new Output();
  const keys = keyboard(piped !== undefined);
  show(session, root, options, output, keys);
  process.once("SIGINT", () => ((process.exitCode = INTERRUPTED), session.cancel()));
  try {
    const { outcome, stopReason, reply, error, checkpoint } = await session.run({
      title: instructions,
      instructions,
      data,
      readOnly: options.readOnly,
    });
    output.endLine();
    const failure = error && { code: error.code, message: error.message };
    if (options.json)
      report(
        options,
        { outcome, stopReason, reply, error: failure, files: checkpoint?.files ?? [] },
        () => [],
      );
    if (error) warn(error.message);
    if (error?.code === "signed-out") {
      const { terminal } = (await manager.signInMethods()).find((method) => method.terminal) ?? {};
      warn(
        terminal
          ? `Sign in with: ${commandLine(terminal)}`
          : "Sign in with the agent's own program, or with :agent login in the editor.",
      );
    }
    if (outcome !== "done" || stopReason !== "end_turn") process.exitCode ??= 1;
  } finally {
    await manager.close();
    // A question may still be open at the terminal.
    keys?.destroy();
  }
}
