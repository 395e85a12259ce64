import { unescape as percentDecode } from "node:querystring";
import type { OscMessage, ProgramState } from "./events.ts";

const PROGRESS_STATES = ["clear", "value", "error", "busy", "paused"] as const;
const PROGRAM_STATES: readonly ProgramState[] = ["idle", "working", "blocked", "done", "error", "clear"];
/** Unfinished OSC 99 notifications kept at once, and the characters kept of each part. */
const MAX_PARTIAL_NOTIFICATIONS = 16;
const MAX_NOTIFICATION_PART = 8192;

/** `text` before and after the first `separator`. */
function cut(text: string, separator = ";"): [string, string] {
  const at = text.indexOf(separator);
  return at < 0 ? [text, ""] : [text.slice(0, at), text.slice(at + 1)];
}

const pairs = (text: string, separator: string): Map<string, string> =>
  new Map(text.split(separator).map((pair) => cut(pair, "=")));

const base64 = (text: string): string => Buffer.from(text, "base64").toString();

/** VS Code's escaping: a doubled backslash, and `\xHH`. */
const unescape = (text: string): string =>
  text.replace(/\\(?:\\|x([0-9a-f]{2}))/gi, (_, hex?: string) =>
    hex ? String.fromCharCode(parseInt(hex, 16)) : "\\",
  );

const C_ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r", E: "\x1b", e: "\x1b" };

/** Undoes the shells' `%q`, which kitty's scripts use. */
const unquote = (text: string): string =>
  text.replace(
    /\$'((?:\\.|[^'\\])*)'|'([^']*)'|\\(.)/gs,
    (_, ansi?: string, plain?: string, one?: string) => {
      return ansi?.replace(/\\(.)/gs, (_all, char: string) => C_ESCAPES[char] ?? char) ?? plain ?? one ?? "";
    },
  );

function mark(body: string): OscMessage | undefined {
  const [letter, rest] = cut(body.trimEnd());
  const options = pairs(rest, ";");
  const nonce = options.get("nonce");
  switch (letter) {
    case "A":
    case "N":
    case "P":
      return (options.get("k") ?? "i") === "i" ? { type: "prompt-start", nonce } : undefined;
    case "B":
    case "I":
      return { type: "input-start", nonce };
    case "C": {
      const encoded = options.get("cmdline_url");
      const quoted = /(?:^|;)cmdline=(.*)/s.exec(rest)?.[1];
      const command = encoded === undefined ? quoted && unquote(quoted) : percentDecode(encoded);
      return { type: "command-start", command, nonce };
    }
    case "D": {
      const [code] = cut(rest);
      return { type: "command-end", exitCode: /^-?\d{1,10}$/.test(code) ? Number(code) : undefined, nonce };
    }
    default:
      return undefined;
  }
}

function vscode(body: string): OscMessage | undefined {
  const [letter, value = "", nonce] = body.split(";", 3);
  if (letter === "E") return { type: "command-line", command: unescape(value), nonce };
  if (letter === "P")
    return value.startsWith("Cwd=") ? { type: "cwd", path: unescape(value.slice(4)), nonce } : undefined;
  return /^[A-D]/.test(body) ? mark(body) : undefined;
}

/** OSC 7770, which the scripts in `shell/` use for what no standard covers: `<nonce>;<kind>;<value>`. */
function own(body: string): OscMessage | undefined {
  const [nonce, rest] = cut(body);
  const [kind, value] = cut(rest);
  if (kind === "path") return { type: "search-path", path: unescape(value), nonce };
  if (kind === "history") {
    // The output of bash's `history 1`, after the terminal driver has turned LF into CR LF.
    const command = /^ *\d+[ *] (.*?)\r*\n$/s.exec(value)?.[1]?.replaceAll("\r\n", "\n");
    return command === undefined ? undefined : { type: "command-line", command, nonce };
  }
  if (kind !== "edit") return undefined;
  const [left, right] = value.split(";", 2).map(unescape);
  if (left === undefined || right === undefined) return { type: "edit", cursor: 0, nonce };
  return { type: "edit", text: left + right, cursor: left.length, nonce };
}

function directory(url: string): OscMessage | undefined {
  const [, scheme, host, path] = /^(file|kitty-shell-cwd):\/\/([^/]*)(\/.*)$/s.exec(url) ?? [];
  if (path === undefined) return undefined;
  const decoded = scheme === "file" ? percentDecode(path).replace(/^\/(?=[a-z]:\/)/i, "") : path;
  return { type: "cwd", path: decoded, host: host || undefined };
}

function iterm(body: string): OscMessage | undefined {
  const [key, value] = cut(body, "=");
  if (key === "CurrentDir") return { type: "cwd", path: value };
  if (key === "RemoteHost") return { type: "remote-host", host: value };
  if (key !== "SetUserVar") return undefined;
  const [name, encoded] = cut(value, "=");
  return { type: "user-variable", name, value: base64(encoded) };
}

/** OSC 9 is a notification, unless it is one of ConEmu's numbered commands. */
function nine(body: string): OscMessage | undefined {
  const [number, rest] = cut(body);
  if (number === "9" && rest) return { type: "cwd", path: rest.replace(/^"(.*)"$/s, "$1") };
  if (number === "4") {
    const [index, amount] = cut(rest);
    const state = PROGRESS_STATES[Number(index)];
    const percent = /^\d+$/.test(amount) ? Math.min(100, Number(amount)) : undefined;
    return state && { type: "progress", state, percent };
  }
  return /^([1-9]|1[0-2])$/.test(number) || !body
    ? undefined
    : { type: "notification", title: body, body: "" };
}

function status(body: string): OscMessage | undefined {
  if (body === "?") return { type: "status-query" };
  const fields = pairs(body, ":");
  const state = PROGRAM_STATES.find((known) => known === fields.get("state"));
  const [id, app, kind, message] = ["id", "app", "kind", "msg"].map((key) => fields.get(key));
  return state && { type: "status", state, id, app, kind, message: message && base64(message) };
}

/** Gives OSC bodies their meaning. It has state only because OSC 99 comes in parts. */
export class OscDecoder {
  readonly #partial = new Map<string, { title: string; body: string }>();

  decode(text: string): OscMessage | undefined {
    const [number, body] = cut(text);
    switch (number) {
      case "0":
      case "2":
        return { type: "title", title: body };
      case "7":
        return directory(body);
      case "9":
        return nine(body);
      case "99":
        return this.#kitty(body);
      case "133":
        return mark(body);
      case "633":
        return vscode(body);
      case "777": {
        const [kind, rest] = cut(body);
        const [title, detail] = cut(rest);
        return kind === "notify" ? { type: "notification", title, body: detail } : undefined;
      }
      case "1337":
        return iterm(body);
      case "7501":
        return status(body);
      case "7770":
        return own(body);
      default:
        return undefined;
    }
  }

  /** https://sw.kovidgoyal.net/kitty/desktop-notifications/ */
  #kitty(text: string): OscMessage | undefined {
    if (!text.includes(";")) return undefined;
    const [metadata, payload] = cut(text);
    const options = pairs(metadata, ":");
    const id = options.get("i") ?? "";
    const part = options.get("p") ?? "title";
    const parts = this.#partial.get(id) ?? { title: "", body: "" };
    if (part === "title" || part === "body") {
      const more = options.get("e") === "1" ? base64(payload) : payload;
      parts[part] = (parts[part] + more).slice(0, MAX_NOTIFICATION_PART);
    }
    this.#partial.delete(id);
    if (options.get("d") !== "0")
      return parts.title || parts.body ? { type: "notification", ...parts } : undefined;
    if (this.#partial.size >= MAX_PARTIAL_NOTIFICATIONS) this.#partial.clear();
    this.#partial.set(id, parts);
    return undefined;
  }
}
