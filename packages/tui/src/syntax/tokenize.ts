import { basename } from "node:path";
import { setImmediate } from "node:timers/promises";
import { LanguageDescription } from "@codemirror/language";
import { languages } from "@codemirror/language-data";
import type { Parser } from "@lezer/common";
import { highlightTree, type Tag, tagHighlighter, tags } from "@lezer/highlight";
import type { Style } from "../screen/style.ts";
import type { LanguageHint, Token } from "./colours.ts";

const STYLES: readonly (readonly [Tag[], Style])[] = [
  [[tags.comment, tags.meta], { fg: "muted" }],
  [[tags.keyword], { fg: "keyword" }],
  [[tags.string, tags.regexp, tags.inserted, tags.monospace], { fg: "string" }],
  [[tags.number, tags.bool, tags.null, tags.atom, tags.escape], { fg: "number" }],
  [
    [tags.function(tags.variableName), tags.function(tags.propertyName), tags.macroName, tags.tagName],
    { fg: "function" },
  ],
  [[tags.typeName, tags.className, tags.namespace, tags.attributeName], { fg: "type" }],
  [[tags.heading], { fg: "accent", bold: true }],
  [[tags.link, tags.url], { fg: "accent" }],
  [[tags.strong], { bold: true }],
  [[tags.emphasis], { italic: true }],
  [[tags.deleted], { fg: "error" }],
];
const highlighter = tagHighlighter(STYLES.map(([tag], index) => ({ tag, class: String(index) })));

/** The parser gives way to input this often, in milliseconds. */
const SLICE_MS = 0.5;

/** Loads the language's parser, if there is one. */
export async function findParser(hint: LanguageHint): Promise<Parser | undefined> {
  const file = "path" in hint ? basename(hint.path) : `code.${hint.language}`;
  const named =
    "language" in hint ? LanguageDescription.matchLanguageName(languages, hint.language, false) : null;
  return (await (named ?? LanguageDescription.matchFilename(languages, file))?.load())?.language.parser;
}

/** The tokens of each line. */
export async function tokenize(parser: Parser, lines: readonly string[]): Promise<Token[][]> {
  const parse = parser.startParse(lines.join("\n"));
  let tree = null;
  while (!tree) {
    await setImmediate();
    for (const until = performance.now() + SLICE_MS; !tree && performance.now() < until;)
      tree = parse.advance();
  }
  const tokens = lines.map((): Token[] => []);
  let [line, start] = [0, 0];
  highlightTree(tree, highlighter, (from, to, classes) => {
    const [, style] = STYLES[Number(classes.slice(classes.lastIndexOf(" ") + 1))]!;
    for (let text = lines[line]; text !== undefined; text = lines[++line]) {
      const end = start + text.length;
      if (from < end)
        tokens[line]!.push({ from: Math.max(from - start, 0), to: Math.min(to, end) - start, style });
      if (to <= end + 1) break;
      start = end + 1;
    }
  });
  return tokens;
}
