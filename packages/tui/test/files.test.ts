import {
  chmodSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  watch,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { lacks, scratch } from "../../core/test/support/sandbox.ts";
import { decode, encode } from "../src/editor/bytes.ts";
import { newUser, SHIJIMI, startEditor } from "./support/editor.ts";
import { Screen } from "./support/screen.ts";

async function open(content, options = {}) {
  const cwd = scratch({ "a.txt": content });
  return { editor: await startEditor({ cwd, args: ["a.txt"], ...options }), cwd, path: join(cwd, "a.txt") };
}

/** The editor as an ordinary user with mounts of its own, after `setUp` has run in the folder. */
async function confined(cwd, setUp) {
  const script = `${setUp} && cd "$PWD" && exec unshare --user --map-user=1000 "$@"`;
  const args = [
    "--user",
    "--map-root-user",
    "--mount",
    "sh",
    "-c",
    script,
    "sh",
    process.execPath,
    SHIJIMI,
    "a.txt",
  ];
  const editor = new Screen("unshare", args, { cwd, environment: newUser(), columns: 100 });
  onTestFinished(() => editor.kill());
  await editor.see(" NOR ");
  return editor;
}

const copies = ({ HOME }) => {
  const folder = join(HOME, ".local/state/shijimi/unsaved");
  return existsSync(folder)
    ? readdirSync(folder)
        .filter((name) => name.endsWith(".json"))
        .map((name) => join(folder, name))
    : [];
};

describe("saving", () => {
  const SHIFT_JIS = Buffer.from("// \x93\xfa\x96\x7b\x8c\xea \x83\x5c\r\nx\r\n", "latin1");

  it.each([
    ["CRLF", Buffer.from("one\r\ntwo\r\n")],
    ["mixed endings", Buffer.from("one\r\ntwo\nthree\rfour\r\n")],
    ["no final newline", Buffer.from("one\ntwo")],
    ["Shift-JIS", SHIFT_JIS],
    ["binary", Buffer.from([65, 0, 255, 27, 91, 50, 74, 10, 0xed, 0xb2, 0x80])],
  ])("changes only the edited bytes: %s", async (_name, bytes) => {
    const { editor, path } = await open(bytes);
    editor.press("i", "Z", "Ctrl+S");
    await editor.see("Saved a.txt");
    expect(readFileSync(path)).toEqual(Buffer.concat([Buffer.from("Z"), bytes]));
  });

  it("gives back any bytes", async () => {
    const pieces = fc.oneof(
      fc.uint8Array(),
      fc.constantFrom("\n", "\ufeff", "日本😀", "\u{10080}").map((text) => Buffer.from(text)),
    );
    await fc.assert(
      fc.property(fc.array(pieces), (parts) =>
        encode(decode(Buffer.concat(parts))).equals(Buffer.concat(parts)),
      ),
      { numRuns: 500 },
    );
  });

  it("keeps the mode and writes through a link", async () => {
    const cwd = scratch({ "real.sh": "x\n" });
    chmodSync(join(cwd, "real.sh"), 0o751);
    symlinkSync("real.sh", join(cwd, "link.sh"));
    symlinkSync("absent.txt", join(cwd, "dangling.txt"));
    const editor = await startEditor({ cwd, args: ["link.sh"] });
    editor.press("iy", "Ctrl+S", "Esc", ":o dangling.txt\r", "iz", "Ctrl+S");
    await editor.see("Saved absent.txt");
    expect(
      ["link.sh", "dangling.txt"].map((name) => [
        lstatSync(join(cwd, name)).isSymbolicLink(),
        readFileSync(join(cwd, name), "utf8"),
      ]),
    ).toEqual([
      [true, "yx\n"],
      [true, "z"],
    ]);
    expect(statSync(join(cwd, "real.sh")).mode & 0o777).toBe(0o751);
  });

  it("takes a 1 MB Japanese paste whole, as text", async () => {
    const { editor, path } = await open("");
    const text = "日本語の文章です。:q!\x1b[2J\n".repeat(30_000);
    editor.paste(text);
    editor.press("Ctrl+S");
    await editor.see("Saved a.txt");
    expect(readFileSync(path, "utf8") === text).toBe(true);
  });

  it.skipIf(lacks("unshare"))("loses nothing on a full disk (unshare)", async () => {
    const editor = await confined(
      scratch(),
      'mount -t tmpfs -o size=64k none "$PWD" && echo original > "$PWD/a.txt"',
    );
    const elsewhere = join(scratch(), "b.txt");
    editor.paste("long line\n".repeat(20_000));
    editor.press("Ctrl+S");
    await editor.see("Not saved: the disk is full");
    editor.press(`:w ${elsewhere}\r`, ":o a.txt\r");
    await editor.see(/1 original.*\n\s+2\b.*\n[ │]*\n/);
    expect(readFileSync(elsewhere, "utf8")).toBe(`${"long line\n".repeat(20_000)}original\n`);
  });

  it.skipIf(lacks("unshare"))("leaves a read-only file alone (unshare)", async () => {
    const cwd = scratch({ "a.txt": "original\n" });
    const editor = await confined(cwd, "chmod 444 a.txt");
    editor.press("iX", "Ctrl+S");
    await editor.see("Not saved: it or its folder is read-only");
    expect(editor.text).toContain("Xoriginal");
    expect(readFileSync(join(cwd, "a.txt"), "utf8")).toBe("original\n");
  });

  it("leaves the old text or the new when killed in mid-save", async () => {
    const text = "a line of text\n".repeat(1_000_000);
    const { editor, cwd, path } = await open(text);
    // The first sign of writing in the folder is the moment.
    const watcher = watch(cwd, () => editor.kill("SIGKILL"));
    onTestFinished(() => watcher.close());
    editor.press("iX", "Ctrl+S");
    await editor.exited;
    expect([text.length, text.length + 1]).toContain(statSync(path).size);
    expect(readFileSync(path, "utf8").endsWith(text)).toBe(true);
  });

  it.each([
    ["Ctrl+S", ["Ctrl+S"], ["Ctrl+Q"]],
    ["quitting", ["Ctrl+Q", "s"], []],
  ])("asks for the name of text that has no file, at %s", async (_name, save, quit) => {
    const cwd = scratch();
    const editor = await startEditor({ cwd });
    editor.press("i", "メモ", ...save);
    await editor.see("Save as:");
    editor.press("Esc");
    await editor.see("This text has no file yet");
    editor.press(...save, "new note.txt", "Enter", ...quit);
    expect((await editor.exited).exitCode).toBe(0);
    expect(readFileSync(join(cwd, "new note.txt"), "utf8")).toBe("メモ");
  });

  it("asks before quitting with unsaved text", async () => {
    const { editor, path } = await open("a\n");
    editor.press("iX", "Ctrl+Q");
    await editor.see("Quit with unsaved changes?");
    editor.press("Enter", "s");
    expect((await editor.exited).exitCode).toBe(0);
    expect(readFileSync(path, "utf8")).toBe("Xa\n");
    expect(copies(editor.environment)).toEqual([]);
  });
});

describe("a change on disk", () => {
  it("reloads a clean buffer, also when the file is replaced", async () => {
    const { editor, path } = await open("first\n");
    for (const text of ["second", "third"]) {
      writeFileSync(`${path}.new`, `${text}\n`);
      renameSync(`${path}.new`, path);
      await editor.see(`1 ${text}`);
    }
    expect(editor.text).not.toContain("[+]");
  });

  it("keeps the cursor's place when the lines around it change", async () => {
    const { editor, path } = await open("a\nmiddle\nz\n");
    editor.press("jlll");
    await editor.see(" 2:4");
    writeFileSync(path, "first\nmiddle\nlast\n");
    await editor.see("3 last");
    expect(editor.text).toContain(" 2:4");
  });

  it("says when the file is gone, and sees it come back", async () => {
    const { editor, path } = await open("first\n");
    editor.press("l");
    await editor.see(" 1:2");
    rmSync(path);
    await editor.see("[not on disk]");
    writeFileSync(path, "back\n");
    await editor.see("1 back");
    expect(editor.text).not.toContain("[not on disk]");
  });

  it("does not keep :wa from saving the other files", async () => {
    const cwd = scratch({ "a.txt": "a\n", "b.txt": "b\n" });
    const editor = await startEditor({ cwd, args: ["a.txt", "b.txt"] });
    editor.press("r1", ":bn\r", "r2");
    await editor.see("b.txt [+]");
    writeFileSync(join(cwd, "a.txt"), "theirs\n");
    editor.press(":wqa\r");
    await editor.see(/b\.txt {2}[^]*\n NOR {2}b\.txt {2}[^]*a\.txt changed on disk/);
    expect(["a.txt", "b.txt"].map((name) => readFileSync(join(cwd, name), "utf8"))).toEqual([
      "theirs\n",
      "2\n",
    ]);
  });

  it("keeps both sides when the buffer has edits", async () => {
    const { editor, path } = await open("first\n");
    editor.press("imine ");
    await editor.see("mine first");
    writeFileSync(path, "theirs\n");
    await editor.see("[changed on disk]");
    editor.press("Ctrl+S", "Esc", ":reload\r");
    await editor.see("1 theirs");
    editor.press("u", ":w\r");
    await editor.see("Saved a.txt");
    expect(readFileSync(path, "utf8")).toBe("mine first\n");
  });

  it("is overwritten only by :w!", async () => {
    const { editor, path } = await open("first\n");
    editor.press("imine ");
    await editor.see("mine first");
    writeFileSync(path, "theirs\n");
    editor.press("Ctrl+S", "!");
    await editor.see("mine !first");
    expect(readFileSync(path, "utf8")).toBe("theirs\n");
    editor.press("Esc", ":w!\r");
    await editor.see("Saved a.txt");
    expect(readFileSync(path, "utf8")).toBe("mine !first\n");
  });
});

describe("unsaved text", () => {
  it.each(["SIGKILL", "SIGHUP", "SIGTERM"])("comes back after %s", async (signal) => {
    const { editor, cwd, path } = await open("a\r\n");
    const { environment } = editor;
    editor.press("i日本");
    await editor.see("日本a");
    if (signal === "SIGKILL") await expect.poll(() => copies(environment)).toHaveLength(1);
    await editor.kill(signal);

    const again = await startEditor({ cwd, environment });
    await again.see("Recovered unsaved text in a.txt");
    again.press(":wq\r");
    await again.exited;
    expect(readFileSync(path, "utf8")).toBe("日本a\r\n");
    expect(copies(environment)).toEqual([]);
  });

  it("comes back although another process now has its editor's id, but not while that editor runs", async () => {
    const { editor, cwd } = await open("a\n");
    const { environment } = editor;
    editor.press("imine");
    await expect.poll(() => copies(environment)).toHaveLength(1);
    const second = await startEditor({ cwd, environment, args: ["a.txt"] });
    second.press("l");
    await second.see(" 1:2");
    expect(second.text).not.toContain("mine");

    await editor.kill();
    const reused = copies(environment)[0].replace(/\d+-[^/]*$/, `${process.pid}-old.json`);
    renameSync(copies(environment)[0], reused);
    utimesSync(reused, 1, 1);
    await (await startEditor({ cwd, environment })).see("Recovered unsaved text in a.txt");
  });

  it("does not silently replace a file that changed meanwhile", async () => {
    const { editor, cwd, path } = await open("a\n");
    editor.press("imine");
    await editor.see("minea");
    await editor.kill();
    writeFileSync(path, "newer\n");
    const again = await startEditor({ cwd, environment: editor.environment });
    await again.see("[changed on disk]");
    again.press("Ctrl+S");
    await again.see(":w! keeps yours");
    expect(readFileSync(path, "utf8")).toBe("newer\n");
  });

  it("is given up by :q!, and a copy of another version is left alone", async () => {
    const { editor, cwd } = await open("a\n");
    const { environment } = editor;
    editor.press("imine");
    await expect.poll(() => copies(environment)).toHaveLength(1);
    const future = copies(environment)[0].replace(/\.json$/, "-2.json");
    writeFileSync(future, JSON.stringify({ version: 2, root: cwd }));
    editor.press("Esc", ":q!\r");
    await editor.exited;
    await (await startEditor({ cwd, environment })).see("could not be brought back");
    expect(copies(environment)).toEqual([future]);
  });
});
