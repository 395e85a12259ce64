import type { NewComment } from "./comment-store.ts";
import type { LineSpan } from "./pull-request.ts";

/** "12", or "12-14". */
const numbers = ({ start, end }: LineSpan): string => (start === end ? `${start}` : `${start}-${end}`);

/** The same comment on the whole file, starting with the lines it was about. */
export function onFile<Comment extends NewComment>(comment: Comment, commit?: string): Comment {
  const { lines, body } = comment;
  if (!lines) return comment;
  const version = commit ? ` at ${commit.slice(0, 7)}` : lines.side === "before" ? " of the old file" : "";
  const place = `${lines.start === lines.end ? "Line" : "Lines"} ${numbers(lines)}${version}:`;
  // A fence, list or quotation only counts as one at the start of a line.
  return { ...comment, lines: undefined, body: place + (/^(```|[-*>#]+ )/.test(body) ? "\n" : " ") + body };
}

/** What GitHub gives back may have lost white space, and had its controls spelled out by gh. This is the rest. */
export const essence = (body: string): string => body.replace(/\^[@-_]|[\s\p{Cc}]/gu, "");

/** Where a comment or thread is: `src/a.ts`, `src/a.ts:12-14` or `src/a.ts:3 (old file)`. */
export function describePlace({ path, lines }: Pick<NewComment, "path" | "lines">): string {
  return lines ? `${path}:${numbers(lines)}${lines.side === "before" ? " (old file)" : ""}` : path;
}
