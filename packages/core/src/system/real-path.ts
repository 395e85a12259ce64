import { lstatSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { errorCode } from "../conventions.ts";

/** The system's own limit. A link such as `a -> missing/../a` would otherwise be followed for ever. */
const MAX_LINKS = 40;

/** The absolute path that a write to `path` would reach: its links are followed, even one to a file not yet there. */
export function realPath(path: string): string {
  let links = 0;
  const follow = (absolute: string): string => {
    let missing;
    try {
      return realpathSync.native(absolute);
    } catch (error) {
      missing = errorCode(error) === "ENOENT";
    }
    if (dirname(absolute) === absolute) return absolute;
    const folder = follow(dirname(absolute));
    const dangling = missing && lstatSync(absolute, { throwIfNoEntry: false })?.isSymbolicLink();
    return dangling && links++ < MAX_LINKS
      ? follow(resolve(folder, readlinkSync(absolute)))
      : join(folder, basename(absolute));
  };
  return follow(resolve(path));
}

/** Whether `path` is `folder` or lies below it. Both are absolute, and no link is followed. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}
