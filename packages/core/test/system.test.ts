import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { isWithin, realPath } from "@shijimi/core/system";
import { expect, it } from "vitest";
import { scratch } from "./support/sandbox.ts";

it.each([
  ["link/a.txt", "real/a.txt"],
  ["link/new/b.txt", "real/new/b.txt"],
  ["link/a.txt/below", "real/a.txt/below"],
  ["dangling", "real/absent.txt"],
  ["loop", "loop"],
  ["detour", "detour"],
])("follows %s to %s", (given, reached) => {
  const root = scratch({ "real/a.txt": "" });
  const links = { link: "real", dangling: "link/absent.txt", loop: "loop", detour: "missing/../detour" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));
  expect(realPath(join(root, given))).toBe(join(root, reached));
});

it("tells what lies in a folder", () => {
  const paths = ["/a", "/a/b", "/a/..b", "/ab", "/", "/a/../b"];
  expect(paths.filter((path) => isWithin("/a", path))).toEqual(["/a", "/a/b", "/a/..b"]);
});
