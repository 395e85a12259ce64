// A language server for what real ones will not do on request. It reports an error at each "BAD", hovers with
// the whole text as it has it, and exits when a file holds "CRASH". Its arguments choose how it behaves.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import * as lsp from "vscode-languageserver-protocol/node";

const is = (word) => process.argv.includes(word);
const log = (entry) => process.env.LOG && appendFileSync(process.env.LOG, `${JSON.stringify(entry)}\n`);
const connection = lsp.createProtocolConnection(process.stdin, process.stdout);
const texts = new Map();
let loading = is("loading");

function diagnose(uri) {
  return (texts.get(uri) ?? "").split("\n").flatMap((text, line) =>
    [...text.matchAll(/BAD/g)].map(({ index }) => ({
      range: { start: { line, character: index }, end: { line, character: index + 3 } },
      message: `${process.env.MESSAGE ?? "Bad word"}`,
    })),
  );
}

function update(uri, text) {
  if (text?.includes("CRASH")) {
    console.error("Error: told to crash\n    at update");
    process.exit(3);
  }
  texts.set(uri, text);
  if (!is("pull"))
    connection.sendNotification("textDocument/publishDiagnostics", { uri, diagnostics: diagnose(uri) });
}

function apply(text, { range, text: inserted }) {
  if (!range) return inserted;
  const lines = text.split(/(?<=\r\n|\r(?!\n)|\n)/);
  const offset = ({ line, character }) => lines.slice(0, line).join("").length + character;
  return text.slice(0, offset(range.start)) + inserted + text.slice(offset(range.end));
}

connection.onRequest("initialize", ({ rootUri }) => {
  const child = is("stubborn") ? spawn("sleep", ["600"]).pid : undefined;
  log({ pid: process.pid, child, rootUri });
  const textDocumentSync = { openClose: true, change: is("full") ? 1 : 2, save: true };
  return {
    capabilities: { textDocumentSync, hoverProvider: true, diagnosticProvider: is("pull") ? {} : undefined },
  };
});
connection.onNotification("initialized", async () => {
  log({
    settings: await connection.sendRequest("workspace/configuration", {
      items: [{ section: "a.b" }, { section: "c" }],
    }),
  });
  for (let file = 0; file < Number(process.env.FLOOD ?? 0); file++)
    update(`file:///flood/${file}.x`, "BAD\n".repeat(10));
  if (is("sloppy")) {
    const diagnostics = [null, { message: { value: "No range" }, severity: 9 }];
    for (const uri of ["untitled:1", "file:///sloppy"])
      connection.sendNotification("textDocument/publishDiagnostics", { uri, diagnostics });
  }
});
connection.onNotification("textDocument/didOpen", ({ textDocument: { uri, text } }) => update(uri, text));
connection.onNotification("textDocument/didChange", ({ textDocument: { uri }, contentChanges }) => {
  log({ sent: contentChanges.map(({ text }) => text) });
  update(uri, contentChanges.reduce(apply, texts.get(uri)));
});
connection.onNotification("textDocument/didSave", ({ textDocument: { uri } }) => log({ saved: uri }));
connection.onNotification("textDocument/didClose", ({ textDocument: { uri } }) => update(uri, undefined));
connection.onNotification("workspace/didChangeWatchedFiles", ({ changes }) => log({ changes }));
connection.onRequest("textDocument/hover", ({ textDocument: { uri } }) => ({
  contents: JSON.stringify(texts.get(uri)),
}));
connection.onRequest("textDocument/diagnostic", ({ textDocument: { uri } }) => {
  if (!loading) return { kind: "full", items: diagnose(uri) };
  loading = false;
  return new lsp.ResponseError(lsp.LSPErrorCodes.ServerCancelled, "Still loading");
});

if (is("stubborn")) process.on("SIGTERM", () => {});
else {
  connection.onRequest("shutdown", () => null);
  connection.onNotification("exit", () => process.exit(0));
}
if (is("noisy")) process.stdout.write("Welcome!\r\n\r\n");
connection.listen();
