import { Readable } from "node:stream";

/** Replaces a file all at once, or leaves it as it was. It keeps the mode and owner, follows links and makes missing folders. */
export async function writeWhole(path: string, data: Uint8Array | string, mode?: number): Promise<void> {
  const { writeFile } = await import("atomically");
  // Given bytes, `atomically` would overlook a short write and keep a cut-off file when the disk is full.
  await writeFile(path, Readable.from([Buffer.from(data)]), {
    timeout: 0,
    ...(mode !== undefined && { mode }),
  });
}
