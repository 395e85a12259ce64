import { mkdir } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { readContent, writeEdits } from "@shijimi/core/git";

/** Replaces the file at a real path whole or not at all, keeping its mode. Missing folders are made. */
export async function writeAtomically(target: string, text: string): Promise<void> {
  const [folder, path] = [dirname(target), basename(target)];
  await mkdir(folder, { recursive: true });
  const from = await readContent(folder, path);
  const bytes = Buffer.from(text);
  if (from?.bytes.equals(bytes)) return;
  await writeEdits(folder, [
    { path, from, to: { mode: from?.mode === "executable" ? "executable" : "file", bytes } },
  ]);
}
