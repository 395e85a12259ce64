import { relative } from "node:path";
import type { EditorHost, EditorSelection } from "@shijimi/core";
import { realPath } from "@shijimi/core/system";
import { isSecretPath } from "@shijimi/core/secrets";

/** The selection as an agent may read it. Selecting is not sending, so that of a file of secrets has no text. */
export async function sharedSelection(host: EditorHost): Promise<EditorSelection | undefined> {
  const selection = await host.selection?.();
  if (!selection?.text) return selection;
  const { path } = selection;
  const names = [relative(host.root, path), relative(realPath(host.root), realPath(path))];
  return names.some(isSecretPath) ? { ...selection, text: "" } : selection;
}
