import { type EditorHost, ShijimiError } from "@shijimi/core";
import { realPath } from "@shijimi/core/system";
import type { App } from "../app/app.ts";
import { proposeDiff } from "../diff/propose.ts";
import { reload, save } from "./files.ts";
import { toPosition } from "./text.ts";

const withLf = (text: string): string => text.replaceAll("\r\n", "\n");

/** This editor as the libraries see any editor. */
export function editorHost(app: App): Required<EditorHost> {
  const { editor } = app;
  return {
    root: app.root,
    documents: () =>
      editor.buffers.flatMap((buffer) => {
        const { path, dirty, languageId } = buffer;
        return path === undefined ? [] : { path, dirty, languageId, active: buffer === editor.active };
      }),
    read(path) {
      const buffer = editor.find(path);
      return buffer && withLf(buffer.doc.toString());
    },
    selection() {
      const { path, doc, selection } = editor.active;
      const { from, to } = selection.main;
      const range = { start: toPosition(doc, from), end: toPosition(doc, to) };
      return path === undefined ? undefined : { path, range, text: withLf(doc.sliceString(from, to)) };
    },
    diagnostics: (path) => app.diagnostics.get(path && realPath(path)),
    reveal: (target) => editor.reveal(target),
    save(path) {
      const buffer = editor.find(path);
      if (!buffer) throw new ShijimiError("not-open", `${path} is not open`);
      return save(app, buffer);
    },
    reload(path) {
      const buffer = editor.find(path);
      if (buffer) reload(app, buffer);
    },
    proposeDiff: (proposal, options) => proposeDiff(app, proposal, options),
    subscribe(listener) {
      const documents = (): void => listener({ type: "documents" });
      const selection = (): void => listener({ type: "selection" });
      const diagnostics = (path: string): void => listener({ type: "diagnostics", path });
      const events = ["opened", "changed", "saved", "closed"] as const;
      for (const event of events) editor.on(event, documents);
      editor.on("moved", selection);
      app.on("diagnostics", diagnostics);
      return () => {
        for (const event of events) editor.off(event, documents);
        editor.off("moved", selection);
        app.off("diagnostics", diagnostics);
      };
    },
  };
}
