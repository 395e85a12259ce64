// Reading and changing whole folders, for tests that compare them.
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { git } from "../support/sandbox.ts";

/** Every file outside `.git`, as Latin-1 text. A link is `-> target`, and an executable starts with `*`. */
export function tree(root, folder = "") {
  const files = {};
  for (const name of readdirSync(join(root, folder)).filter((name) => name !== ".git")) {
    const path = folder + name;
    const stats = lstatSync(join(root, path));
    if (stats.isDirectory()) Object.assign(files, tree(root, `${path}/`));
    else if (stats.isSymbolicLink()) files[path] = `-> ${readlinkSync(join(root, path))}`;
    else files[path] = (stats.mode & 0o100 ? "*" : "") + readFileSync(join(root, path), "latin1");
  }
  return files;
}

/** All of a repository but its working files. */
export function gitState(root) {
  return {
    index: readFileSync(join(root, ".git/index"), "latin1"),
    refs: git(root, "for-each-ref"),
    head: readFileSync(join(root, ".git/HEAD"), "utf8"),
    objects: git(root, "count-objects", "-v"),
  };
}

/** `count` numbered lines, with some replaced. */
export function numbered(count, replaced = {}, ending = "\n") {
  return Array.from({ length: count }, (_, line) => (replaced[line] ?? `line ${line}`) + ending).join("");
}
