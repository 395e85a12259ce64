// Which files chat may neither read nor write.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { isBinary } from "../../git/edits.ts";
import type { Repository } from "../../git/repository.ts";
import { nulTerminated } from "../../git/run.ts";
import { isSecretPath } from "../../secrets/paths.ts";

/** Why a file is kept from the model. */
export type Exclusion =
  "secret" | "ignored" | "generated" | "binary" | "symlink" | "untracked" | "too-large" | "missing";

/** Each completes the sentence "The file …". */
export const EXCLUSION_WORDS: Readonly<Record<Exclusion, string>> = {
  secret: "looks like a secret",
  ignored: "is ignored by git",
  generated: "is generated",
  binary: "is binary",
  symlink: "is reached through a symbolic link",
  untracked: "is not tracked by git",
  "too-large": "is too large",
  missing: "cannot be read",
};

const BINARY_NAME =
  /\.(?:png|jpe?g|gif|webp|avif|ico|icns|bmp|tiff?|psd|svgz?|pdf|mp[34]|mov|webm|wav|ogg|flac|woff2?|[ot]tf|eot|zip|[gx]z|tgz|bz2|zst|7z|[jtwr]ar|exe|dll|so|dylib|class|pyc|wasm|mo|sqlite3?)$/i;
const GENERATED_NAME =
  /(?:^|\/)(?:node_modules|dist|generated|__generated__|__pycache__|\.next|\.nuxt|\.venv|\.yarn|Pods)\/|(?:\.(?:lock|lockb|map|snap)|-lock\.(?:json|yaml)|npm-shrinkwrap\.json|go\.sum|[.-]min\.(?:[cm]?js|css)|[._](?:generated|gen|pb|g)\.\w+|_pb2\.pyi?)$/;
const GENERATED_HEADER =
  /^\W*(?:@generated\b|(?:code |this file (?:is|was|has been) )?(?:auto-?|automatically )?generated\b.{0,200}\bdo not (?:edit|modify))/im;
const HEADER_BYTES = 600;
/** These filters keep a file encrypted in git and plain in the working tree. */
const ENCRYPTING_FILTER = /crypt|sops|secret/;

export function exclusionByName(path: string): Exclusion | undefined {
  if (isSecretPath(path)) return "secret";
  if (BINARY_NAME.test(path)) return "binary";
  return GENERATED_NAME.test(path) ? "generated" : undefined;
}

export function exclusionByContent(bytes: Buffer): Exclusion | undefined {
  if (isBinary(bytes)) return "binary";
  const header = bytes.toString("latin1", 0, HEADER_BYTES);
  return /generated/i.test(header) && GENERATED_HEADER.test(header) ? "generated" : undefined;
}

/** Tells whether one of the folders above a path is a symbolic link, asking once for each folder. */
function linkFinder(root: string): (path: string) => boolean {
  const known = new Map([["", false]]);
  const isLink = (folder: string): boolean => {
    try {
      return lstatSync(join(root, folder)).isSymbolicLink();
    } catch {
      return false;
    }
  };
  return function isBehindLink(path: string): boolean {
    const folder = path.slice(0, Math.max(0, path.lastIndexOf("/")));
    return known.getOrInsertComputed(folder, () => isBehindLink(folder) || isLink(folder));
  };
}

/** The reason for each of `paths` that is excluded whatever it holds, tracked or not. */
export async function exclusionsByPath(
  repository: Repository,
  paths: readonly string[],
  signal?: AbortSignal,
): Promise<Map<string, Exclusion>> {
  const reasons = new Map<string, Exclusion>();
  const isBehindLink = linkFinder(repository.root);
  for (const path of paths) {
    const reason = exclusionByName(path) ?? (isBehindLink(path) ? "symlink" : undefined);
    if (reason) reasons.set(path, reason);
  }
  const open = paths.filter((path) => !reasons.has(path));
  if (open.length === 0) return reasons;
  const [ignored, { fields: attributes }] = await Promise.all([
    // check-ignore refuses literal mode, so "./" is what keeps a leading colon from being magic.
    repository.run(["check-ignore", "--no-index", "-z", "--stdin"], {
      input: nulTerminated(open.map((path) => `./${path}`)),
      environment: { GIT_LITERAL_PATHSPECS: "0" },
      accept: [0, 1],
      signal,
    }),
    repository.run(["check-attr", "--all", "-z", "--stdin"], { input: nulTerminated(open), signal }),
  ]);
  for (let index = 0; index < attributes.length; index += 3) {
    const [path = "", name, value = ""] = attributes.slice(index, index + 3);
    if (name === "filter" && ENCRYPTING_FILTER.test(value)) reasons.set(path, "secret");
    if (name === "linguist-generated" && (value === "set" || value === "true"))
      reasons.set(path, "generated");
  }
  for (const path of ignored.fields) reasons.set(path.slice(2), "ignored");
  return reasons;
}
