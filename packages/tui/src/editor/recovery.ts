// Unsaved text is copied to the state folder, and comes back when its editor has died.
import { createHash, randomUUID } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
} from "node:fs";
import { uptime } from "node:os";
import { basename, join } from "node:path";
import { errorMessage } from "@shijimi/core";
import * as z from "zod/mini";
import { isRunning, writeWhole } from "@shijimi/core/system";
import type { App } from "../app/app.ts";
import { statePath } from "../paths.ts";
import type { TextBuffer } from "./buffer.ts";
import { toText } from "./text.ts";

/** A copy is written when typing pauses this long, and at least this often while it goes on, in milliseconds. */
const PAUSE_MS = 300;
const AT_LATEST_MS = 3000;
/** File times and the uptime may be this coarse. */
const CLOCK_SLACK_MS = 2000;

const copySchema = z.object({
  version: z.literal(1),
  root: z.string(),
  path: z.optional(z.string()),
  /** The SHA-256 of the text that the edits began from. */
  base: z.string(),
  text: z.string(),
});
type Copy = z.output<typeof copySchema>;

const hash = (text: string): string => createHash("sha256").update(text).digest("hex");

/** When a process began, by `Date.now`. Only Linux tells; elsewhere it is at least not before the machine's start. */
function earliestStart(pid: number): number {
  const boot = Date.now() - uptime() * 1000;
  const stat = existsSync(`/proc/${pid}/stat`) ? readFileSync(`/proc/${pid}/stat`, "utf8") : "";
  // The 22nd field counts hundredths of a second. The 2nd, in brackets, may hold spaces.
  return boot + Number(stat.slice(stat.lastIndexOf(")")).split(" ")[20] ?? 0) * 10;
}

/** Whether the editor that wrote a copy still runs. After a restart, some other process may have its id. */
function isInUse(file: string): boolean {
  const pid = parseInt(basename(file));
  const writtenAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
  return pid !== process.pid && isRunning(pid) && earliestStart(pid) < writtenAt + CLOCK_SLACK_MS;
}

export class Recovery {
  readonly #app: App;
  readonly #folder = statePath("unsaved");
  readonly #files = new WeakMap<TextBuffer, string>();
  readonly #stale = new Set<TextBuffer>();
  readonly #bases = new WeakMap<object, string>();
  #timer: NodeJS.Timeout | undefined;
  #deadline: number | undefined;
  #writing: Promise<void> = Promise.resolve();

  constructor(app: App) {
    this.#app = app;
    const note = (buffer: TextBuffer): void => this.#note(buffer);
    app.editor.on("changed", note).on("saved", note).on("closed", note);
    app.onQuit(() => this.#flush());
  }

  /** Brings back what dead editors left of this workspace, or of the files that are open. */
  restore(): void {
    const { editor, root } = this.#app;
    const left = (existsSync(this.#folder) ? readdirSync(this.#folder) : []).filter(
      (name) => /^\d+-.*\.json$/.test(name) && !isInUse(join(this.#folder, name)),
    );
    const names: string[] = [];
    for (const file of left.map((name) => join(this.#folder, name))) {
      try {
        const copy = copySchema.parse(JSON.parse(readFileSync(file, "utf8")));
        if (copy.root !== root && !(copy.path && editor.find(copy.path))) continue;
        const buffer = this.#takeIn(copy);
        if (buffer.dirty) names.push(editor.nameOf(buffer));
        // From here on it is this editor's copy, so no other brings it back too.
        utimesSync(file, new Date(), new Date());
        renameSync(file, this.#fileOf(buffer));
        this.#note(buffer);
      } catch {
        this.#app.say(`Some unsaved text could not be brought back. It is left in ${file}`, "warning");
      }
    }
    if (names.length > 0)
      this.#app.say(`Recovered unsaved text in ${names.join(", ")}. u undoes that.`, "warning");
  }

  #takeIn({ path, base, text }: Copy): TextBuffer {
    const { editor } = this.#app;
    // Of two copies of one file, the second goes into a scratch buffer.
    const free = path !== undefined && !editor.find(path)?.dirty;
    const buffer = free ? editor.open({ path, background: true }) : editor.add(undefined);
    buffer.replace(text);
    if (free && buffer.dirty && base !== hash(buffer.saved.toString())) {
      // The file has changed since. With no known base, saving asks first.
      buffer.saved = toText("");
      buffer.conflict = true;
    }
    if (editor.active.path === undefined && editor.active.doc.length === 0) editor.activate(buffer);
    return buffer;
  }

  #note(buffer: TextBuffer): void {
    this.#stale.add(buffer);
    this.#deadline ??= Date.now() + AT_LATEST_MS;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(
      () => void this.#flush(),
      Math.max(0, Math.min(PAUSE_MS, this.#deadline - Date.now())),
    );
  }

  async #flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#deadline = undefined;
    this.#writing = this.#writing.then(async () => {
      for (const buffer of [...this.#stale]) {
        this.#stale.delete(buffer);
        await this.#write(buffer).catch((error: unknown) => {
          this.#stale.add(buffer);
          this.#app.say(`Unsaved text cannot be kept against a crash: ${errorMessage(error)}`, "warning");
        });
      }
    });
    await this.#writing;
  }

  #fileOf(buffer: TextBuffer): string {
    const file = this.#files.get(buffer) ?? join(this.#folder, `${process.pid}-${randomUUID()}.json`);
    this.#files.set(buffer, file);
    return file;
  }

  async #write(buffer: TextBuffer): Promise<void> {
    const file = this.#fileOf(buffer);
    if (!buffer.dirty || !this.#app.editor.buffers.includes(buffer)) return rmSync(file, { force: true });
    const base = this.#bases.get(buffer.saved) ?? hash(buffer.saved.toString());
    this.#bases.set(buffer.saved, base);
    const copy: Copy = {
      version: 1,
      root: this.#app.root,
      path: buffer.path,
      base,
      text: buffer.doc.toString(),
    };
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    await writeWhole(file, JSON.stringify(copy), 0o600);
  }
}
