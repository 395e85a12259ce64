import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Follower, parseClaudeHook, parseCodexHook, parseToolCall } from "@shijimi/ide-bridge/follow";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { scratch, writeFiles } from "../../core/test/support/sandbox.ts";
import { diskHost } from "./support/client.ts";
import { edited } from "./support/hook.ts";

function start(files) {
  const root = scratch(files);
  const host = diskHost(root);
  const follower = new Follower({ host }).on("error", (error) => expect.unreachable(error.message));
  const where = () => {
    const selection = host.selection();
    return selection && `${selection.path.slice(root.length + 1)}:${selection.range.start.line + 1}`;
  };
  /** Sends a hook's payload, and says where the cursor is then. */
  const hook = async (event, tool_name, tool_input, tool_response) => {
    const payload = { cwd: root, hook_event_name: `${event}ToolUse`, tool_name, tool_input, tool_response };
    await follower.followHook(JSON.stringify(payload));
    return where();
  };
  const patch = (event, body) =>
    hook(event, "apply_patch", { command: `*** Begin Patch\n${body}\n*** End Patch` });
  return { root, host, follower, where, hook, patch, write: (changed) => writeFiles(root, changed) };
}

describe("Claude Code", () => {
  it.each([
    ["a plain file", (text) => text],
    ["a file with CRLF and a BOM", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ])("Edit of %s: to the place, then reloaded at the change", async (_, saved) => {
    const { root, host, hook, write } = start({ a: saved("0\nkeep\nold\n") });
    const input = { file_path: join(root, "a"), old_string: "keep\nold", new_string: "keep\nnew" };
    expect(await hook("Pre", "Edit", input)).toBe("a:3");
    write({ a: saved("top\n0\nkeep\nnew\n") });
    const structuredPatch = [{ newStart: 2, lines: [" 0", " keep", "-old", "+new"] }];
    expect(await hook("Post", "Edit", input, { structuredPatch })).toBe("a:4");
    expect(host.read(input.file_path)).toContain("new");
  });

  it("MultiEdit", async () => {
    const { hook, write } = start({ a: "0\n1\nold\n" });
    const input = { file_path: "a", edits: [{ old_string: "old", new_string: "new" }] };
    expect(await hook("Pre", "MultiEdit", input)).toBe("a:3");
    write({ a: "0\n1\nnew\n" });
    expect(await hook("Post", "MultiEdit", input)).toBe("a:3");
  });

  it("Write opens a new file only once it is there", async () => {
    const { hook, write } = start({});
    expect(await hook("Pre", "Write", { file_path: "n", content: "hi\n" })).toBeUndefined();
    write({ n: "hi\n" });
    expect(await hook("Post", "Write", { file_path: "n" }, { type: "create", structuredPatch: [] })).toBe(
      "n:1",
    );
  });

  it("NotebookEdit", async () => {
    const notebook = (source) => JSON.stringify({ cells: [{ id: "c1", source }] }, null, 1);
    const { hook, write } = start({ n: notebook("x = 1") });
    const input = { notebook_path: "n", cell_id: "c1", new_source: "x = 2" };
    expect(await hook("Pre", "NotebookEdit", input)).toBe("n:4");
    write({ n: notebook("x = 2") });
    const response = { original_file: notebook("x = 1"), updated_file: notebook("x = 2") };
    expect(await hook("Post", "NotebookEdit", input, response)).toBe("n:5");
  });
});

describe("Codex", () => {
  it("names each file of a patch, a moved one by its name at the time", () => {
    const command =
      "*** Begin Patch\r\n*** Add File: new file\r\n+*** Add File: not one\r\n*** Update File: /p/old\r\n" +
      "*** Move to: moved\r\n@@\r\n-x\r\n+y\r\n*** Delete File: gone\r\n*** End Patch";
    const paths = (hook_event_name) =>
      parseCodexHook({
        cwd: "/p/sub",
        hook_event_name,
        tool_name: "apply_patch",
        tool_input: { command },
      }).map(({ path }) => path);
    expect(paths("PreToolUse")).toEqual(["/p/sub/new file", "/p/old"]);
    expect(paths("PostToolUse")).toEqual(["/p/sub/new file", "/p/sub/moved"]);
  });

  it.each([
    ["below a header", "def a\n  x\ndef b\n  x\n", "@@ def b\n-  x\n+  y", 4],
    ["as a whole line", "max\nx\n", "@@\n-x\n+y", 2],
    ["despite indentation", "a\n\tb\n\tx\n", "@@\n b\n-x\n+y", 3],
    ["at the end of the file", "x\na\nx\n", "@@\n-x\n+y\n*** End of File", 3],
    ["where lines are added", "a\nb\nc\n", "@@\n b\n+new\n c", 3],
    ["with no @@ line", "a\nx\n", "-x\n+y", 2],
  ])("finds the place %s", async (_, text, chunk, line) => {
    expect(await start({ a: text }).patch("Pre", `*** Update File: a\n${chunk}`)).toBe(`a:${line}`);
  });

  it("finds the change though its new text is also elsewhere, and opens every file", async () => {
    const { host, patch, write } = start({ a: "y\nb\nx\n" });
    const body = "*** Add File: n\n+hi\n*** Update File: a\n@@\n-x\n+y";
    await patch("Pre", body);
    write({ a: "y\nb\ny\n", n: "hi\n" });
    expect(await patch("Post", body)).toBe("a:3");
    expect(host.documents()).toHaveLength(2);
  });

  it("lands on the changed line of any patch with context, before and after", async () => {
    const { patch, write } = start({});
    const size = fc.integer({ min: 0, max: 6 });
    const property = fc.property(
      size,
      size,
      size,
      size,
      fc.boolean(),
      async (above, gone, come, below, pre) => {
        fc.pre(gone + come > 0 && above > 0 && below > 0);
        const lines = (name, count) => Array.from({ length: count }, (_, index) => `${name} ${index}`);
        const [top, old, fresh, bottom] = Object.entries({ above, gone, come, below }).map((part) =>
          lines(...part),
        );
        const marked = (mark, part) => part.map((line) => mark + line);
        const chunk = [
          marked(" ", top.slice(-3)),
          marked("-", old),
          marked("+", fresh),
          marked(" ", bottom.slice(0, 3)),
        ];
        const body = `*** Update File: a\n@@\n${chunk.flat().join("\n")}`;
        write({ a: [...top, ...old, ...bottom].join("\n") });
        if (pre) expect(await patch("Pre", body)).toBe(`a:${above + 1}`);
        write({ a: [...top, ...fresh, ...bottom].join("\n") });
        expect(await patch("Post", body)).toBe(`a:${above + 1}`);
      },
    );
    await fc.assert(property, { numRuns: 50 });
  });
});

describe("ACP", () => {
  it("follows edits by their diff, else their location, and no other call", async () => {
    const { root, follower, where } = start({ a: "x\n1\nabove\nx\n" });
    const path = join(root, "a");
    const follow = async (call) => (await follower.follow(parseToolCall(call)), where());
    expect(await follow({ kind: "read", locations: [{ path, line: 2 }] })).toBeUndefined();
    expect(await follow({ kind: "edit", status: "failed", locations: [{ path }] })).toBeUndefined();
    expect(await follow({ kind: "edit", locations: [{ path, line: 2 }] })).toBe("a:2");
    const content = [{ type: "diff", path, oldText: "x", newText: "y" }];
    expect(await follow({ kind: "edit", locations: [{ path, line: 3 }], content })).toBe("a:4");
    expect(await follow({ kind: "edit", content })).toBe("a:1");
  });
});

describe("the follower", () => {
  it("leaves a dirty file, and does nothing while off", async () => {
    const { root, host, follower, where } = start({ a: "0\n1\n", b: "0\n1\n" });
    host.edit(join(root, "a"), "mine\nunsaved\n");
    await follower.followHook(JSON.stringify(edited(root, "a", 1)));
    follower.enabled = false;
    await follower.followHook(JSON.stringify(edited(root, "b", 1)));
    expect([where(), host.read(join(root, "a")), follower.label]).toEqual([
      "a:1",
      "mine\nunsaved\n",
      "Agent:OFF",
    ]);
  });

  it("opens nothing outside the workspace, nor for an agent outside it, nor what is not text", async () => {
    const { root, host, follower } = start({ a: "0\n", binary: "\0" });
    const outside = scratch({ b: "0\n" });
    symlinkSync(outside, join(root, "link"));
    mkdirSync(join(root, "folder"));
    const payloads = [join(outside, "b"), "link/b", "binary", "folder"].map((name) => edited(root, name, 0));
    for (const payload of [...payloads, edited(outside, join(root, "a"), 0)])
      await follower.followHook(JSON.stringify(payload));
    expect(host.documents()).toEqual([]);
  });

  it("reports a host's failure and goes on", async () => {
    const root = scratch({ a: "0\n" });
    const seen = [];
    const reveal = ({ passive }) => Promise.reject(new Error(`passive: ${passive}`));
    const follower = new Follower({ host: { root, documents: () => [], read() {}, reveal } });
    follower.on("error", ({ message }) => seen.push(message));
    await Promise.all([0, 0].map(() => follower.followHook(JSON.stringify(edited(root, "a", 0)))));
    expect(seen).toEqual(["passive: true", "passive: true"]);
  });

  it("has parsers that take any JSON", async () => {
    const marks = [
      "*** Update File: a",
      "*** Move to: b",
      "*** Add File: ",
      "*** End of File",
      "@@",
      "@@ x",
      "-",
      "+y",
      " ",
    ];
    const patch = fc.array(fc.oneof(fc.constantFrom(...marks), fc.string())).map((lines) => lines.join("\n"));
    const any = fc.jsonValue({ maxDepth: 2 });
    const payload = fc.record({
      cwd: fc.constant("/p"),
      hook_event_name: fc.constantFrom("PreToolUse", "PostToolUse"),
      tool_name: fc.constantFrom("Edit", "apply_patch"),
      tool_input: fc.oneof(
        any,
        fc.record({ command: patch, file_path: fc.string(), edits: any, old_string: any }),
      ),
      tool_response: fc.record({ structuredPatch: fc.array(fc.record({ newStart: any, lines: any })) }),
    });
    await fc.assert(
      fc.property(fc.oneof(any, payload), (value) => {
        for (const { path, line = 0 } of [...parseClaudeHook(value), ...parseCodexHook(value)])
          expect(path.startsWith("/") && Number.isInteger(line) && line >= 0).toBe(true);
      }),
      { numRuns: 500 },
    );
  });
});
