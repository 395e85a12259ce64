import { maskSecrets } from "../secrets/mask.ts";
import type { FilePatch } from "./patch.ts";

/** The rows of a file's diff. Each starts with its line number at the head, so that a model need not count. */
async function rowsOf({ hunks }: FilePatch): Promise<string[]> {
  // Masked without marks and numbers, which would hide a secret that is known by how its line starts.
  const bare = hunks.flatMap(({ lines }) => lines.map((line) => line.slice(1).replace(/\r$/, "")));
  const masked = (await maskSecrets(bare.join("\n"))).split("\n").values();
  return hunks.flatMap(({ newStart, lines }) => {
    let number = newStart;
    const rows = lines.map((line) => {
      const mark = line[0] ?? " ";
      return `${mark === " " || mark === "+" ? number++ : ""} ${mark}${masked.next().value}\n`;
    });
    return ["@@\n", ...rows];
  });
}

/**
 * Lays diffs out in texts of at most `size` UTF-16 units, leaving nothing out. A file is split only if it
 * cannot fit in one text, and a line likewise.
 */
export async function splitIntoParts(patches: Iterable<FilePatch>, size: number): Promise<string[]> {
  const parts: string[] = [];
  let part = "";
  for (const patch of patches) {
    const heading = (note: string): string => `File ${JSON.stringify(patch.path)} (${note})\n`;
    const rows = await rowsOf(patch);
    const length = rows.reduce((sum, row) => sum + row.length, heading(patch.status).length);
    if (part && part.length + length > size) {
      parts.push(part);
      part = "";
    }
    part += heading(patch.status);
    const again = heading("continued");
    const room = Math.max(size - again.length, 2);
    for (let row of rows) {
      while (row) {
        const piece = row.length > room ? row.slice(0, room).replace(/[\ud800-\udbff]$/, "") : row;
        if (part.length + piece.length > size) {
          parts.push(part);
          part = again;
        }
        part += piece;
        row = row.slice(piece.length);
      }
    }
  }
  return part ? [...parts, part] : parts;
}
