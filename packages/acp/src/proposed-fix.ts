/** How long a summary may be. */
const SUMMARY_CHARACTERS = 200;

/** A heading or label such as "**Proposed fix:**", once its markup is gone. The rest of the line is captured. */
const FIX_LABEL =
  /^(?:(?:the|my|a) )?(?:(?:proposed|suggested|recommended|smallest|minimal|possible) )?(?:fix(?:es)?|solution|remedy|how to fix(?: it| this)?|(?<=ed )changes?|修正案|修正方法|対処法?)(?: ?\([^)]*\))?(?:$| ?[:：—–] ?(.*)| - (.*))/i;
/** What follows a label when there is nothing to propose. */
const NOTHING =
  /^(?:none|n\/a|nothing|unknown|not (?:needed|required|necessary|applicable|possible|known)|no(?:$|[.,])|なし|不要)/i;
const NO_FIX =
  /^no fix\b|\bno (?:\w+ ){0,2}(?:fix(?:es)?|changes?|edits?) (?:\w+ ){0,4}(?:needed|required|necessary|proposed|warranted)|\bnothing (?:\w+ ){0,4}(?:to (?:fix|change)|needs? (?:to )?(?:be )?(?:fix|chang))|\b(?:cannot|can't|couldn't|could not|unable to) (?:\w+ )?(?:propose|suggest) a fix|修正は不要/i;
const FIX_IN_PROSE =
  /\bthe (?:\w+ )?(?:fix|solution) (?:is|would be)\b|\bto fix (?:this|it|that|the)\b|\bfix(?:ed)? (?:this |it |that )?by\b|\bI(?:'d| would)? (?:suggest|propose|recommend) (?:that )?(?:you |we )?(?:chang|replac|add|remov|us|updat|renam|mov)|\bshould (?:be (?:changed|replaced)|read|use)\b|^(?:change|replace) .* (?:to|with) /i;

function plain(line: string): string {
  return line
    .slice(0, 1000)
    .replace(/^[\s#>*+\-\d.)\p{Extended_Pictographic}]+/u, "")
    .replaceAll(/\*\*|__|(?<=\w)[*_](?=:|$| [—–-] )|(?<=:)[*_]/g, "")
    .trim();
}

const shorten = (text: string): string =>
  text.length > SUMMARY_CHARACTERS ? `${[...text].slice(0, SUMMARY_CHARACTERS - 1).join("")}…` : text;

/**
 * One line on the fix that an investigation's reply proposes, if it proposes one. The last labelled verdict
 * decides. Failing that, the usual ways of saying it do, and any "nothing to change" outweighs them.
 */
export function proposedFixIn(reply: string): string | undefined {
  const lines: string[] = [];
  let fence: string | undefined;
  let patch = false;
  for (const line of reply.split("\n")) {
    const [, marks, language] = /^\s*(`{3,}|~{3,})\s*(\w*)/.exec(line) ?? [];
    if (fence) {
      if (marks?.startsWith(fence)) fence = undefined;
    } else if (marks) {
      fence = marks;
      patch ||= language === "diff" || language === "patch";
      lines.push("The change shown in the reply");
    } else if (plain(line)) {
      lines.push(plain(line));
    }
  }

  const at = lines.findLastIndex((line) => FIX_LABEL.test(line) || /^no fix\b/i.test(line));
  if (at >= 0) {
    const label = FIX_LABEL.exec(lines[at]!);
    const summary = label && (label[1] || label[2] || lines[at + 1]);
    return summary && !NOTHING.test(summary) && !NO_FIX.test(summary.split(/[.;] /)[0]!)
      ? shorten(summary)
      : undefined;
  }
  if (lines.some((line) => NO_FIX.test(line))) return undefined;
  const sentence = lines
    .flatMap((line) => line.split(/(?<=[.!?]) /))
    .findLast((each) => FIX_IN_PROSE.test(each));
  return sentence ? shorten(sentence) : patch ? "The change shown in the reply" : undefined;
}
