import { readFileSync, statSync } from "node:fs";
import { ShijimiError } from "@shijimi/core";
import { decode, type FileText } from "./bytes.ts";

/** Half of the longest string that Node can hold. */
const MAX_FILE_MIB = 256;

/** A file's text, or `undefined` if there is no such file. */
export function readText(path: string): FileText | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isFile())
    throw new ShijimiError(
      "not-a-file",
      `${path} is ${stats.isDirectory() ? "a folder" : "not a regular file"}`,
    );
  if (stats.size > MAX_FILE_MIB * 2 ** 20)
    throw new ShijimiError("too-large", `${path} is over the limit of ${MAX_FILE_MIB} MiB`);
  return decode(readFileSync(path));
}
