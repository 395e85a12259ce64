import { basename, dirname, join } from "node:path";
import type { EditorSelection, Line as DocLine } from "@codemirror/state";
import type { Awaitable, Diagnostic } from "@shijimi/core";
import type { App } from "../app/app.ts";
import type { View } from "../app/view.ts";
import { lineWidth, toRuns } from "../screen/cells.ts";
import type { Key, Mouse } from "../screen/input.ts";
import { keyHints, type Line, look, span, type Style, tabLabel } from "../screen/style.ts";
import type { Surface } from "../screen/surface.ts";
import type { Settings } from "../settings/schema.ts";
import { Colours, NO_TOKENS, type Token } from "../syntax/colours.ts";
import type { TextBuffer } from "./buffer.ts";
import { cellsOf, FAR, offsetAtCell } from "./columns.ts";
import { styleLine } from "./draw-line.ts";
import type { Editor } from "./editor.ts";
import { cursorOf, extentOf, lineEnd, toOffset } from "./text.ts";
import { drawWelcome } from "./welcome.ts";

/** Rows and cells kept between the cursor and the edge. */
const MARGIN = 3;
/** Enough UTF-16 units for the widest text that real files put in a cell. */
const UNITS_PER_CELL = 4;
const SEVERITIES: Record<Diagnostic["severity"], Style> = {
  error: look.error,
  warning: look.warning,
  info: { fg: "info" },
  hint: look.muted,
};
const MODES = { normal: "NOR", insert: "INS", select: "SEL" };
const HINTS = keyHints(
  ["Space", "menu"],
  ["Alt+T", "terminal"],
  ["Alt+I", "agent"],
  ["F1", "commands"],
  ["Ctrl+Q", "quit"],
);
const INSERT_HINTS = keyHints(["Esc", "stop typing"], ["Ctrl+S", "save"]);

/** Draws the active buffer under a row of tabs, and maps cells back to the text. */
export class EditorView implements View {
  options: Settings["editor"] = { "tab-width": 4, "line-numbers": "absolute" };
  /** Set when the editing commands have loaded. */
  input: Required<Pick<View, "key" | "paste" | "mouse">> | undefined;
  /** Takes the next key, whatever it is, as after `f`. */
  nextKey: ((key: Key) => void) | undefined;
  /** The text area in the last frame. */
  body = { x: 0, y: 1, width: 80, height: 20 };
  /** The buffer tabs in the last frame, each with the column that it ends at. */
  tabs: { buffer: TextBuffer; end: number }[] = [];

  readonly #app: App;
  readonly #editor: Editor;
  readonly #colours = new Map<string, Colours>();
  /** Each row of the last frame, with all that it was made from. */
  readonly #rows: { inputs: readonly unknown[]; runs: Line }[] = [];
  #seen: { selection: EditorSelection; width: number; height: number } | undefined;
  #centre = false;
  /** The cursor is far into a long line, so `scroll.left` counts UTF-16 units. */
  #far = false;

  constructor(app: App, editor: Editor) {
    this.#app = app;
    this.#editor = editor;
    editor.on("closed", ({ path }) => this.#colours.delete(path ?? ""));
  }

  get contexts(): string[] {
    if (this.nextKey) return [];
    return this.typing ? ["insert", "editor", "app"] : ["normal", "editor", "menu", "app"];
  }

  get typing(): boolean {
    return this.#editor.mode === "insert";
  }

  get mode(): string {
    return MODES[this.#editor.mode];
  }

  /** The problem under the cursor, if there is one. */
  get hints(): Line {
    const { active, cursor } = this.#editor;
    const [worst] = this.#problemsOn(active.doc.lineAt(cursor).number - 1, this.#problems());
    if (worst) return [span(worst.message.split("\n", 1)[0]!, SEVERITIES[worst.severity])];
    return this.typing ? INSERT_HINTS : HINTS;
  }

  key(key: Key): Awaitable<void> {
    return this.input?.key(key);
  }

  paste(text: string): Awaitable<void> {
    return this.input?.paste(text);
  }

  mouse(event: Mouse): Awaitable<void> {
    return this.input?.mouse(event);
  }

  /** At the next frame, a cursor that is off screen comes to the middle. */
  centre(): void {
    this.#centre = true;
  }

  /** The offset at a cell of this view, clamped to the text. */
  offsetAt(x: number, y: number): number {
    const { doc, scroll } = this.#editor.active;
    const line = doc.line(Math.max(1, Math.min(scroll.top + y - this.body.y + 1, doc.lines)));
    const { text, start, skip } = this.#window(line);
    return line.from + start + offsetAtCell(text, skip + x - this.body.x, this.options["tab-width"]);
  }

  draw(surface: Surface, focused: boolean): void {
    const { active: buffer, cursor } = this.#editor;
    const { doc, scroll } = buffer;
    const numbers = this.options["line-numbers"];
    const digits = numbers === "off" ? 0 : Math.max(3, String(doc.lines).length);
    this.#drawTabs(surface, focused);
    const body = surface.area(digits + 2, 1);
    this.body = { x: digits + 2, y: 1, width: body.width, height: body.height };
    const here = doc.lineAt(cursor);
    this.#follow(here, cursor - here.from);

    const problems = this.#problems().filter(
      ({ range }) => range.start.line < scroll.top + body.height && range.end.line >= scroll.top,
    );
    for (let y = 0; y < body.height && scroll.top + y < doc.lines; y++) {
      const line = doc.line(scroll.top + y + 1);
      const own = this.#problemsOn(line.number - 1, problems);
      const current = line.number === here.number;
      const number = numbers === "relative" && !current ? Math.abs(line.number - here.number) : line.number;
      const { text, start, skip, whole } = this.#window(line);
      const marks = this.#marks(line, own, focused);
      const inputs = [
        own[0],
        digits,
        number,
        current,
        text,
        start,
        skip,
        whole,
        marks,
        this.options,
        surface.width,
      ];
      if (!this.#rows[y]?.inputs.every((input, index) => input === inputs[index])) {
        const spans = [
          own[0] ? span("●", SEVERITIES[own[0].severity]) : span(" "),
          span(`${digits ? String(number).padStart(digits) : ""} `, current ? undefined : look.muted),
          // The space stands for the line ending, which can be selected too.
          ...styleLine(whole ? `${text} ` : text, marks, start, skip, this.options["tab-width"]),
        ];
        this.#rows[y] = { inputs, runs: toRuns(spans, surface.width) };
      }
      surface.put(0, y + 1, this.#rows[y]!.runs);
      if (!current || !focused) continue;
      const x =
        cellsOf(text.slice(0, Math.max(0, cursor - line.from - start)), this.options["tab-width"]) - skip;
      body.cursor(x, y, this.typing ? "bar" : "block");
    }
    if (buffer.path === undefined && doc.length === 0 && !this.typing) drawWelcome(surface.area(0, 1));
  }

  #drawTabs(surface: Surface, focused: boolean): void {
    const { buffers, active } = this.#editor;
    const names = buffers.map(({ path }) => basename(path ?? "[scratch]"));
    const tabs = buffers.map((buffer, index) => {
      let name = names[index]!;
      if (buffer.path && names.indexOf(name) !== names.lastIndexOf(name))
        name = join(basename(dirname(buffer.path)), name);
      return { buffer, label: tabLabel(buffer.dirty ? `${name} +` : name, buffer === active, focused) };
    });
    const endOfActive = (): number =>
      lineWidth(
        tabs.slice(0, tabs.findIndex(({ buffer }) => buffer === active) + 1).map(({ label }) => label),
      );
    while (tabs[0]?.buffer !== active && endOfActive() > surface.width) tabs.shift();
    surface.line(
      0,
      tabs.map(({ label }) => label),
      look.bar,
    );
    let end = 0;
    this.tabs = tabs.map(({ buffer, label }) => ({ buffer, end: (end += lineWidth([label])) }));
  }

  /** The part of a line that can be on screen: its text from offset `start`, less `skip` cells. */
  #window(line: DocLine): { text: string; start: number; skip: number; whole: boolean } {
    const { doc, scroll } = this.#editor.active;
    const length = lineEnd(doc, line) - line.from;
    const [start, skip] = this.#far ? [scroll.left, 0] : [0, scroll.left];
    const end = Math.min(length, start + (skip + this.body.width) * UNITS_PER_CELL);
    return { text: line.text.slice(start, end), start, skip, whole: end === length && start <= length };
  }

  /** Scrolls to the cursor when it has moved. The wheel may leave it off screen until then. */
  #follow(line: DocLine, character: number): void {
    const { scroll, selection, doc } = this.#editor.active;
    const { width, height } = this.body;
    const seen = this.#seen;
    scroll.top = Math.min(scroll.top, doc.lines - 1);
    if (seen?.selection === selection && seen.width === width && seen.height === height) return;
    this.#seen = { selection, width, height };
    if (seen?.selection !== selection) this.#editor.emit("moved");

    const row = line.number - 1;
    const margin = Math.min(MARGIN, (height - 1) >> 1);
    if (this.#centre && (row < scroll.top || row >= scroll.top + height))
      scroll.top = Math.min(row - (height >> 1), doc.lines - height);
    this.#centre = false;
    scroll.top = Math.max(
      0,
      Math.min(scroll.top, row - margin),
      Math.min(row + margin + 1, doc.lines) - height,
    );

    const tab = this.options["tab-width"];
    const room = Math.max(1, width - MARGIN);
    this.#far = character >= FAR;
    if (!this.#far) {
      const column = cellsOf(line.text.slice(0, character), tab);
      scroll.left = column < room ? 0 : Math.max(Math.min(scroll.left, column - MARGIN), column - room + 1);
      return;
    }
    scroll.left = Math.max(Math.min(scroll.left, character - MARGIN), character - room + 1);
    const insidePair = (): boolean => /[\udc00-\udfff]/.test(line.text[scroll.left] ?? "");
    while (
      scroll.left < character &&
      (insidePair() || cellsOf(line.text.slice(scroll.left, character), tab) >= room)
    )
      scroll.left++;
  }

  #problems(): readonly Diagnostic[] {
    const { path } = this.#editor.active;
    return path === undefined ? [] : this.#app.diagnostics.get(path);
  }

  /** The problems that start on a 0-based line, worst first. */
  #problemsOn(line: number, among: readonly Diagnostic[]): Diagnostic[] {
    const rank = ({ severity }: Diagnostic): number => Object.keys(SEVERITIES).indexOf(severity);
    return among.filter(({ range }) => range.start.line === line).sort((a, b) => rank(a) - rank(b));
  }

  /** A line's syntax colours, problems, selections and other cursors, in offsets from its start. */
  #marks(line: DocLine, problems: readonly Diagnostic[], focused: boolean): readonly Token[] {
    const { doc, selection, path, lines } = this.#editor.active;
    const tokens = path === undefined ? NO_TOKENS : this.#coloursOf(path).tokens(lines, line.number - 1);
    const marks: Token[] = [];
    const mark = (from: number, to: number, style: Style): void =>
      void marks.push({ from: from - line.from, to: to - line.from, style });
    for (const { range } of problems)
      mark(toOffset(doc, range.start), toOffset(doc, range.end), { underline: true });
    for (const range of selection.ranges) {
      if (range.to < line.from || range.from > line.to) continue;
      if (!range.empty) mark(range.from, range.to, look.chosen);
      if (range === selection.main && focused) continue;
      const at = cursorOf(doc, range);
      mark(
        at,
        range.empty ? Math.max(at + 1, extentOf(doc, range).to) : at + 1,
        range === selection.main ? look.chosen : { inverse: true },
      );
    }
    return marks.length > 0 ? [...tokens, ...marks] : tokens;
  }

  #coloursOf(path: string): Colours {
    return this.#colours.getOrInsertComputed(path, () => new Colours({ path }, () => this.#app.redraw()));
  }
}
