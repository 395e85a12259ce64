// Reads a model's reply as it streams. Nothing comes out as a citation until it has been checked.
import type { Document } from "./evidence/excerpts.ts";
import type { LineRange } from "./evidence/pins.ts";
import type { TicketLink } from "./settings.ts";

/** What stands in an answer in place of a citation that failed its check. */
const UNVERIFIED = "*(unverified citation removed)*";
/** What follows a line of prose that quotes words found in no source. */
const UNQUOTED = "*(quotation not found in the sources)*";
/** Fewer words in quotation marks are a name or a turn of phrase. */
const QUOTE_WORDS = 3;
/** A longer line is shown only once it is complete, which keeps streaming linear. */
const MAX_PREVIEW_LENGTH = 4000;

/** Lines that the model was shown, and that hold the words it quoted. */
export interface Citation {
  /** Relative to the root; absolute for a pin from outside; `git:…` for a commit or the repository's state. */
  readonly path: string;
  readonly lines: LineRange;
  /** The text of those lines, as it was sent. */
  readonly text: string;
  /** The Markdown link that stands for it in the answer: `[path:lines](href)`. */
  readonly link: string;
  /** That link's target. */
  readonly href: string;
}

const FENCE = /^[ \t>]*(`{3,}|~{3,})([^`]*)$/;
const REFERENCE = /^(.+?)(?::|#L)(\d+)(?:[-–]L?(\d+))?(?::\d+)?$/;
const PLAIN_NAME = /^[\w./@-]+$/;
/** A path and line anywhere in a text. */
const PLACE = /\.[a-z]\w{0,15}(?::L?|#L)\d/i;
const TOKEN = [
  /`?\[\[(?<cited>[^|\]]{0,200}(?:\][^|\]]{1,200}){0,4}?)(?:\|(?<quote>.{0,2000}?))?\]\](?!\])`?/u,
  /(?<image>!?)\[(?<label>[^[\]]{0,300})\]\(<?(?<target>[^()<>]{0,1000})>?\)/u,
  /https?:\/\/[^\s<>]+/u,
  /`(?<code>[^`]{1,1000})`/u,
  /(?<![\w./@-])(?<bare>(?:NAMES|[\w./@-]{1,400})(?::|#L)\d+(?:[-–]L?\d+)?(?::\d+)?)/u,
  /(?<![\w/#-])(?<ticket>(?:[A-Za-z][\w]{0,20}-|#))(?<id>\d+)\b/u,
]
  .map(({ source }) => source)
  .join("|");
const QUOTED = /"[^"\n]*"|“[^”\n]{0,1000}”/g;
const FILE_NAME = /^\S*\.(?!(?:com|org|net|io|dev|local|internal|test)$)[a-z]\w*$/i;

/** Nothing marks where a name with spaces or another script starts in prose, so those of `names` are spelled out. */
function tokenPattern(names: Iterable<string>): RegExp {
  const spelled = [...names]
    .filter((name) => !PLAIN_NAME.test(name))
    .map((name) => `${RegExp.escape(name)}|`);
  return new RegExp(
    TOKEN.replace("NAMES|", () => spelled.join("")),
    "gu",
  );
}

const squeeze = (text: string): string => text.replace(/\s+/g, " ").trim();
const escape = (text: string): string => text.replace(/[\\`*_[\]<>~|]/g, "\\$&");

/** An answer with each citation reduced to the name of its file, for use where line numbers would go stale. */
export function withFileNames({ text, citations }: { text: string; citations: readonly Citation[] }): string {
  return citations.reduce((plain, { link, path }) => plain.replaceAll(link, () => `(\`${path}\`)`), text);
}

/**
 * The 1-based line to open for a citation in its file's present text, which may differ from what the model was
 * shown: the nearest where the cited text stands, else the one cited.
 */
export function citedLine({ text, lines }: Citation, present: string): number {
  const buffer = present.split(/\r?\n/);
  const cited = text.split("\n");
  const was = lines.start - 1;
  const holds = (line: number): boolean => cited.every((each, index) => buffer[line + index] === each);
  for (let away = 0; away < Math.max(was + 1, buffer.length); away++) {
    const line = [was + away, was - away].find(holds);
    if (line !== undefined) return line + 1;
  }
  return lines.start;
}

export class Reply {
  readonly #documents: ReadonlyMap<string, Document>;
  /** The user's words, which the model may repeat, such as the lines of a stack trace. */
  readonly #question: string;
  readonly #tickets: readonly TicketLink[];
  /** As the model wrote it. */
  raw = "";
  readonly citations: Citation[] = [];
  /** What failed its check, in words for the model. */
  readonly problems: string[] = [];
  /** The contents of its `shijimi` blocks, which are never shown. */
  readonly blocks: string[] = [];
  /** It says that it rests on no source. */
  sourceless = false;
  readonly #token: RegExp;
  #checked = "";
  #line = "";
  #everything: string | undefined;
  #fence: { mark: string; hidden: boolean } | undefined;

  constructor(
    documents: ReadonlyMap<string, Document>,
    question: string,
    tickets: readonly TicketLink[] = [],
  ) {
    this.#documents = documents;
    this.#question = question;
    this.#tickets = tickets;
    this.#token = tokenPattern(documents.keys());
  }

  /** The Markdown that may be shown so far. Words that could still become a citation are held back. */
  get text(): string {
    const line = this.#line;
    if (this.#fence?.hidden || line.length > MAX_PREVIEW_LENGTH || /^[ \t>]*[`~]/.test(line))
      return this.#checked.trim();
    if (this.#fence) return (this.#checked + line).trim();
    let settled = line.slice(0, line.lastIndexOf(" ") + 1);
    const open = settled.lastIndexOf("[[");
    if (open > settled.lastIndexOf("]]")) settled = settled.slice(0, open);
    return (this.#checked + this.#check(settled, false)).trim();
  }

  push(piece: string): void {
    this.raw += piece;
    const [first, ...rest] = piece.split("\n");
    this.#line += first;
    for (const next of rest) {
      this.#take(this.#line.replace(/\r$/, ""));
      this.#line = next;
    }
  }

  end(): void {
    this.#take(this.#line);
    this.#line = "";
  }

  #take(line: string): void {
    const [, mark, info = ""] = FENCE.exec(line) ?? [];
    const inside = this.#fence;
    if (inside && mark?.startsWith(inside.mark) && info.trim() === "") this.#fence = undefined;
    else if (inside?.hidden) this.blocks.push(`${this.blocks.pop()}${line}\n`);
    else if (!inside && mark) {
      this.#fence = { mark, hidden: info.trim() === "shijimi" };
      if (this.#fence.hidden) this.blocks.push("");
    }
    const fence = inside ?? this.#fence;
    if (!fence?.hidden) this.#checked += `${fence ? line : this.#checkLine(line)}\n`;
  }

  /** Words set off as a quotation, or put in quotation marks beside a citation, must be someone's real words. */
  #checkLine(line: string): string {
    const checked = this.#check(line, true);
    const prose = line.replace(this.#token, (token) =>
      token.startsWith("`") && line.startsWith(">") ? token.slice(1, -1) : "\n",
    );
    const cites = this.citations.some(({ link }) => checked.includes(link));
    const quotes = line.startsWith(">")
      ? prose.replace(/^[> ]+/, "").split("\n")
      : cites
        ? (prose.match(QUOTED) ?? [])
        : [];
    const invented = quotes
      .map((quote) =>
        squeeze(quote)
          .replace(/^["“—(-]+|["”.,:)]+$/g, "")
          .trim(),
      )
      .find((words) => words.split(" ").length >= QUOTE_WORDS && !this.#shownText.includes(words));
    if (invented === undefined) return checked;
    this.problems.push(`"${invented}": no source holds these words`);
    return `${checked} ${UNQUOTED}`;
  }

  get #shownText(): string {
    const shown = ({ lines, shown }: Document): string[] =>
      lines.filter((_line, index) => shown.has(index + 1));
    return (this.#everything ??= squeeze(
      [this.#question, ...[...this.#documents.values()].flatMap(shown)].join("\n"),
    ));
  }

  #check(line: string, record: boolean): string {
    return line.replace(this.#token, (whole: string, ...rest: unknown[]) => {
      const { cited, quote, image, label, target, code, bare, ticket, id } = rest.at(-1) as Record<
        string,
        string | undefined
      >;
      const cite = (reference: string, words?: string): string => {
        const result = this.#verify(reference, words);
        if (typeof result === "string") {
          if (record) this.problems.push(`${whole}: ${result}`);
          return UNVERIFIED;
        }
        if (record && !this.citations.some(({ href }) => href === result.href)) this.citations.push(result);
        return result.link;
      };
      if (cited === "none") {
        this.sourceless = true;
        return "";
      }
      // Brackets around anything else are code, such as a shell test or a TOML table.
      if (cited !== undefined)
        return /:\d+(?:[-–]\d+)?$/.test(cited.trim()) ||
          PLACE.test(cited) ||
          (quote !== undefined && !cited.includes(" "))
          ? cite(cited.trim(), quote ?? "")
          : whole;
      if (target !== undefined) {
        if (image) return whole;
        if (/^https?:\/\//.test(target))
          return this.#isReference(label!.replaceAll("`", "")) ? target : whole;
        return REFERENCE.test(target) ? cite(target) : this.#check(label!, record);
      }
      const reference = code ?? bare;
      if (reference !== undefined) return this.#isReference(reference) ? cite(reference) : whole;
      const link = this.#tickets.find(({ prefix }) => prefix === ticket);
      return link ? `[${whole}](<${link.url.replaceAll("{id}", id!)}>)` : whole;
    });
  }

  /** Whether plain words such as `src/a.ts:12` point at a file, rather than name a port or repeat the question. */
  #isReference(text: string): boolean {
    const name = REFERENCE.exec(text)?.[1];
    if (name === undefined) return false;
    if (typeof this.#verify(text, undefined) !== "string") return true;
    return (this.#documents.has(name) || FILE_NAME.test(name)) && !this.#question.includes(text);
  }

  /** The citation, or what is wrong with it. Plain references in prose have no `quote`. */
  #verify(reference: string, quote: string | undefined): Citation | string {
    const [, name, first, last = first] = REFERENCE.exec(reference) ?? [];
    if (name === undefined) return "it has no line number";
    const alike = [...this.#documents.values()].filter((other) => other.name.endsWith(`/${name}`));
    const document =
      this.#documents.get(name.replace(/^\.\//, "")) ?? (alike.length === 1 ? alike[0] : undefined);
    if (!document?.shown.size) return "no source of that name was shown";
    const lines = { start: Number(first), end: Number(last) };
    if (lines.end < lines.start) return "its lines run backwards";
    for (let line = lines.start; line <= lines.end; line++) {
      if (!document.shown.has(line)) return `line ${line} was not shown`;
    }
    const text = document.lines.slice(lines.start - 1, lines.end).join("\n");
    if (quote !== undefined) {
      const words = squeeze(quote).replace(/^(["`])(.+)\1$/, "$2");
      if (words === "") return "it quotes no words";
      if (!squeeze(text).includes(words)) return "those lines do not hold the quoted words";
    }
    const path = encodeURI(document.name).replace(/[()#?]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
    const href = `${path}#L${lines.start}-L${lines.end}`;
    const label = `${escape(document.name)}:${lines.start}${lines.end > lines.start ? `-${lines.end}` : ""}`;
    return { path: document.name, lines, text, href, link: `[${label}](${href})` };
  }
}
