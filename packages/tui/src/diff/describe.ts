import type { FileContent, FileDiff, TextDiff } from "@shijimi/core/git";

const MODES = { file: "a plain file", executable: "executable", symlink: "a symbolic link" };

const size = ({ bytes }: FileContent): string => `${bytes.length.toLocaleString("en")} bytes`;

/** What there is to say about a file that its lines do not show. */
export function describeDiff({ file, kind, before, after, text, encoding }: FileDiff): string[] {
  const remarks: string[] = [];
  const sizes = [before, after].flatMap((side) => (side ? size(side) : [])).join(" → ");
  if (kind === "binary") remarks.push(`Binary file: ${sizes}.`);
  if (kind === "large")
    remarks.push(before || after ? `Too large to compare: ${sizes}.` : "Too large to read.");
  if (before && after && before.mode !== after.mode)
    remarks.push(`Was ${MODES[before.mode]}, now ${MODES[after.mode]}.`);
  else if ((after ?? before)?.mode === "symlink") remarks.push("A symbolic link, shown by its target.");
  if (encoding === "latin1") remarks.push("Not UTF-8: bytes shown as � are kept exactly.");
  if (kind === "text" && text.hunks.length === 0 && remarks.length === 0)
    remarks.push(
      file.status === "renamed"
        ? "Renamed, with the same content."
        : before && after
          ? "No changes."
          : "An empty file.",
    );
  return remarks;
}

/** A diff's lines as they should look. The hunks are the diff's own. */
export function readableText({ text, encoding }: FileDiff): TextDiff {
  if (encoding === "utf8") return text;
  const decode = (line: string): string => Buffer.from(line, encoding).toString();
  return { ...text, before: text.before.map(decode), after: text.after.map(decode) };
}
